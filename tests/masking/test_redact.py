import random

import pytest

from governed_agents.secrets import find_secrets, redact, redact_file
from tests.masking.planted import COMMAND, planted

PLAIN = "hunter2"
RANDOM = "q8Zr2LwT7vKp4XnB9dYs3HcM"


@pytest.mark.parametrize(
    "template",
    [
        "DB_PASSWORD=SECRET make",
        "export API_KEY='SECRET x'",
        "tool --token SECRET",
        "tool --api-key=SECRET",
        'curl -d \'{"client_secret": "SECRET"}\'',
        "curl -H 'Authorization: Basic SECRET' h",
        "curl -H 'X-Api-Key: SECRET' h",
        "curl -u me:SECRET h",
        "psql postgres://me:SECRET@db/app",
        "mysql -u root -pSECRET",
        "sshpass -p SECRET ssh h",
        "docker login -u me -p SECRET",
        "aws configure set aws_secret_access_key SECRET",
        "psql -c \"alter user me password 'SECRET'\"",
        "psql postgres://me:a/SECRET@db/app",
        "git clone https://SECRET@example.com/a/b",
        "curl 'https://h/?sig=SECRET'",
        'PASSWORD="a\\"SECRET" run',
        "PASSWORD=a\\ SECRET run",
        'curl -d "{\\"password\\":\\"SECRET\\"}" h',
        "echo 'password   =   SECRET' > app.ini",
        "echo 'password := \"SECRET\"' > main.go",
        "ruby -e 'connect(:password => \"SECRET\")'",
        "keytool -list -storepass SECRET",
        "npm config set //example.com/:_authToken SECRET",
        "export TOKEN=SECRET",
        "mysqladmin password SECRET",
        "echo -n me:SECRET | base64",
        "node -e \"jwt.sign({id: 1}, 'SECRET')\"",
        "unzip -P SECRET a.zip",
        "smbclient //h/s -U me%SECRET",
        "htpasswd -b .htpasswd me SECRET",
        "gh secret set DEPLOY --body SECRET",
        "kubectl create secret generic s --from-literal=db=SECRET",
        "echo SECRET | sudo -S true",
        "docker login -u me --password-stdin <<< SECRET",
        "open 'https://h/?access_token=SECRET&a=1'",
        "echo '-----BEGIN RSA PRIVATE KEY-----\nSECRET\n-----END RSA PRIVATE KEY-----'",
    ],
)
def test_a_secret_is_known_by_its_place(template):
    assert PLAIN not in redact(template.replace("SECRET", PLAIN))


@pytest.mark.parametrize(
    "secret", [RANDOM, "sk-ant-" + "a" * 30, "ghp_" + "b" * 36, "AKIA" + "C" * 16, "0f" * 16]
)
def test_a_secret_is_known_by_its_shape(secret):
    for template in ("run {}", "X={} run", "cat /tmp/{}.txt", "echo '{}=='"):
        assert secret not in redact(template.format(secret))


@pytest.mark.parametrize(
    "command",
    [
        "git show 54874f0e2f12647a19e82ee70dfa8185014100ca",
        "go test -run TestGetBranchCheckpoints_WithMergeFromMain2 ./...",
        "grep -rn token src/auth/session_token_store.py",
        "grep -rn password src/ && LEDGER_GATE_BYPASS=1 make",
        "curl http://localhost:8080/@me",
        "pytest tests/test_a.py::TestAuth::test_login",
        "git commit -m 'enable password reset'",
        "mkdir -p build && ssh -p 22 host",
        "cat /tmp/d362c2dc-5988-4a25-8e31-a3372419a3cc/task-notification-handler.md",
    ],
)
def test_ordinary_commands_stay_readable(command):
    assert redact(command) == command


def test_a_named_secret_is_masked_whatever_stands_around_it():
    dice = random.Random(0)
    around = ["echo 'a b'", "curl -u", "&&", "|", "\n", "é", "://", "mysql", "sudo -S", "=", "x"]
    for _ in range(2000):
        before, after = (" ".join(dice.choices(around, k=dice.randint(0, 4))) for _ in range(2))
        name = dice.choice(["API_TOKEN=", "--password ", "db.secret: "])
        value = dice.choice(["{}", "'a {}'", '"a; {}"']).format(PLAIN)
        assert PLAIN not in redact(f"{before}; run {name}{value} {after}")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'password = request.form["password"]'),
        ("a.py", 'password = os.environ.get("DB_PASSWORD_V2")'),
        ("a.py", "def login(user: str, password: str = '', token: Token | None = None): ..."),
        ("a.py", "connect(user=user, password=password1, api_key=settings.API_KEY)"),
        ("a.py", 'ACCESS_TOKEN = "access_token"\nPASSWORD_FIELD = "pw1234"'),
        ("a.py", 'url = "password=" + quote(typed) + "&next=1"'),
        ("a.py", 'FIELDS = ["password", "address1", "token", "utf8mb4"]'),
        ("a.py", 'url = f"postgres://{user}:{password}@{host}/db"'),
        ("a.py", 'errors = {"password": "Must be at least 8 characters"}'),
        ("a.py", "if password == other:\n    secret = None"),
        ("a.py", 'user_id = "d362c2dc-5988-4a25-8e31-a3372419a3cc"'),
        ("a.py", f'sha256 = "{"9f86d081884c7d65" * 4}"\ncall = "toolu_01{RANDOM}"'),
        ("a.ts", "interface Login { password: string; apiKey?: string; token: Uint8Array }"),
        ("a.tsx", '<input key="row1" type="password" autoComplete="current-password" />'),
        ("a.ts", "headers = { Authorization: `Bearer ${token}`, credentials: 'same-origin' }"),
        ("a.go", 'Password string `json:"password" db:"password_hash"`'),
        ("a.go", 'token := r.Header.Get("X-Auth-Token")'),
        ("a.java", "/** The user identified by the token. */"),
        ("a.rb", "password: params[:password], secret: ENV['SECRET']"),
        ("a.tf", "password = var.db_password"),
        ("a.sh", 'mysql -p"$DB_PASSWORD"; export TOKEN=$(cat token); PASSWORD="$1"'),
        ("a.yml", "password: ${{ secrets.DB }}\ntoken: '{{ vault_token }}'\nid-token: write"),
        ("a.yml", "secretKeyRef:\n  name: db-login\n  key: password\nsecretName: tls2024"),
        ("a.yml", "args:\n  - --password\n  - --verbose\n  - --token-file\n  - run/token2"),
        ("a.yml", "fields:\n  - password\n  - address1"),
        ("a.md", "Enable password login for the host.\nenable secret scanning in the settings"),
        ("a.yml", "password_file: /run/secrets/db\nmax_tokens: 4096\nkey: deps-v2-linux"),
        ("a.yml", "secrets:\n  - db_password\n  - site\npassword:\n  type: string"),
        (".env.example", "API_KEY=your-api-key\nPASSWORD=\nSECRET=<secret>\nTOKEN=xxxxxxxx"),
        ("package.json", '{"next-auth": "^4.24.11", "pbkdf2-password": "1.2.1"}'),
        ("a.json", '{"id":"d362c2dc-5988-4a25-8e31-a3372419a3cc"}'),
        ("a.py", "printUtf8Table()"),
        ("locales/de.json", '{"password": "Passwort"}'),
        ("a.md", "The password is stored as a hash. Token: see below. Use `password=` here."),
        ("a.pem", "-----BEGIN PUBLIC KEY-----\n" + f"{RANDOM * 3}\n" * 2),
    ],
)
def test_files_without_a_secret_stay_as_they_are(path, text):
    assert redact_file(f"{text}\n", path) == f"{text}\n"


@pytest.mark.parametrize(
    "template",
    [
        "args:\n  - --password\n  - SECRET\n  - --verbose",
        'args:\r\n  - "--db-password"\r\n  - "SECRET"\r',
        "command:\n- --api-key\n- 'SECRET'",
        "hostname r1\nenable secret 0 SECRET\n!",
        "enable password level 15 SECRET\r",
        "username admin privilege 15 secret 0 SECRET",
        "snmp-server community SECRET RO",
    ],
)
def test_only_the_value_is_masked_in_argument_lists_and_device_settings(template):
    text = f"{template}\n"
    for path in ("a.yml", "router.cfg", "backup.txt"):
        shown = redact_file(text.replace("SECRET", PLAIN), path)
        assert shown == text.replace("SECRET", "[redacted]")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_masking_a_file_keeps_its_lines_and_needs_no_second_pass(ending):
    for place, text, values in planted(seed=1):
        if place != COMMAND:
            saved = f"{text}\n".replace("\n", ending)
            masked = redact_file(saved, place)
            assert not any(value in masked for value in values), text
            assert masked.count(ending) == saved.count(ending)
            assert redact_file(masked, place) == masked


def test_a_find_says_where_the_secret_is_and_how_sure_that_is():
    text = f'İ = 1\npassword = "{PLAIN}"\napi_key = "{RANDOM}"\n'
    found = [(text[start:end], certain) for start, end, _, certain in find_secrets(text, "a.py")]
    assert found == [(PLAIN, False), (RANDOM, True)]
