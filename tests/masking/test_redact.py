import random

import pytest

from governed_agents.secrets import redact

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
