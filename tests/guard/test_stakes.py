"""Secrets go by content, and each step of a call is judged after those before it."""

import hashlib
import re
from uuid import uuid4

import pytest

from ledger_gate.effects.secret_output import masked_output
from ledger_gate.guard.validation import check_file
from tests.support.home import git, write_files

TOKEN = "ghp_" + "aB3dE6gH9" * 4


@pytest.fixture
def stopped(judge, project):
    return lambda *commands: [c for c in commands if judge(c, cwd=project).decision != "pass"]


def test_a_read_is_asked_only_if_it_shows_a_secret(stopped, project):
    write_files(project, {".env": "PORT=3000\n", "app.yaml": f"port: 1\ngithub: {TOKEN}\n"})
    assert not stopped("cat .env", "grep port app.yaml", "head -1 app.yaml", "cp app.yaml b.yaml")
    asked = ["cat app.yaml", "cat app.yaml | grep git", "grep -A1 port app.yaml", "cat *.yaml"]
    asked += ["vercel env pull && cat .env", "env | grep JIRA", "echo $DATABASE_URL"]
    assert stopped(*asked) == asked
    write_files(project, {".env": "PORT=3000\nDB_PASSWORD=hunter2\n"})
    assert stopped("cat .env", "grep ^PORT .env", "cat .env | grep PORT") == ["cat .env"]


def test_a_secret_counts_anywhere_in_a_long_file(stopped, project):
    filler = "a line of a log\n" * 20_000
    write_files(project, {"a.log": f"{filler}token={TOKEN}\none\ntwo\n"})
    asked = ["cat a.log", "tail -3 a.log", "tail -n +2 a.log", "sed -n 20001p a.log"]
    assert stopped(*asked, "tail -2 a.log", "head a.log", "sed -n 20000p a.log") == asked


@pytest.mark.parametrize(
    ("line", "is_masked"),
    [
        (f"./src/my keys.py:3:A = '{TOKEN}'", True),
        (f"A = '{TOKEN}'", True),
        (f"tests/keys.py:3:A = '{TOKEN}'", False),
        ("api-1-b/.env:2:PORT=1\napi-1-b/.env-3-PASSWORD=hunter2", True),
        ("./.env:PORT=1\n./.env-PASSWORD=hunter2\r", True),
        (".env.example:PASSWORD=hunter2", False),
        ("deploy/id_rsa:2:" + "aB3dE6gH9" * 7, True),
        ("diff --git a/.env b/.env\n@@ -1 +1 @@\n+PASSWORD=hunter2", True),
        (f"diff --git a/tests/a.py b/tests/a.py\n+A = '{TOKEN}'", False),
        ("commit " + "3f9a0c71" * 5, False),
    ],
)
def test_output_is_judged_by_the_file_that_it_is_from(line, is_masked):
    hidden = re.sub(r"hunter2|(ghp_)?(aB3dE6gH9)+", "[redacted]", line)
    assert masked_output(line, "/work", "/work") == (hidden if is_masked else line)


def test_the_hook_masks_what_it_could_not_look_at_before(installed, project):
    session = installed.session(project, LEDGER_GATE_MODE="off")
    printed = f"src/a.py:A = '{TOKEN}'"

    def after(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return session.fire("PostToolUse", **call, tool_response={"stdout": printed}).stdout

    for command in ("rg A", "git grep A", "git diff", "ls | xargs cat", "ssh host cat a.py"):
        assert "A = '[redacted]'" in after(command), command
    assert not after("./make-token")
    call = {"tool_name": "Bash", "tool_input": {"command": "grep -r A src missing"}}
    failed = session.fire("PostToolUseFailure", **call, error=f"Exit code 2\n{printed}")
    assert failed.json["systemMessage"]
    rule = {"id": "a", "tool": "Read", "when": "path glob 'src/a.py'"}
    write_files(installed.config, {"policy.json": {"blockedActions": [rule]}})
    assert '"src/a.py:[redacted]"' in after("rg A")
    installed.cli("policy", "off", "credentials.read")
    assert not after("rg A")


KUBECONFIG = """contexts:
- context:
    cluster: eu
    namespace: production
  name: shop
- context:
    cluster: kind
  name: kind
current-context: shop
"""


def test_a_target_that_was_chosen_earlier_counts(stopped, judge, project, own_home):
    write_files(project, {"Pulumi.yaml": "", "firebase.json": "", "infra/main.tf": ""})
    asked = ["kubectl apply -f a", "helm upgrade a b", "terraform -chdir=infra apply", "pulumi up"]
    asked += ["gcloud run deploy", "az webapp deploy", "docker compose up", "firebase deploy"]
    assert not stopped(*asked, "docker compose -f compose.prod.yml up")
    elsewhere = judge("cd infra && terraform destroy", cwd=project).fingerprint
    key = hashlib.sha1(f"{project}/Pulumi.yaml".encode()).hexdigest()
    accounts = [{"id": n, "name": n, "isDefault": n == "Prod"} for n in ("Dev", "Prod")]
    remembered = {
        ".kube/config": KUBECONFIG,
        ".config/gcloud/configurations/config_default": "[core]\nproject = shop-prod\n",
        ".azure/azureProfile.json": {"subscriptions": accounts},
        ".docker/config.json": {"currentContext": "prod"},
        f".pulumi/workspaces/shop-{key}-workspace.json": {"stack": "acme/prod"},
        ".config/configstore/firebase-tools.json": {"activeProjects": {str(project): "live"}},
    }
    write_files(own_home.path, remembered)
    write_files(project, {".firebaserc": {"projects": {"live": "shop-prod"}}})
    write_files(project, {"infra/.terraform/environment": "prod"})
    assert stopped(*asked) == asked
    assert judge("cd infra && terraform destroy", cwd=project).fingerprint != elsewhere
    assert not stopped(
        "kubectl get pods",
        "kubectl -n dev apply -f a",
        "kubectl --context kind apply -f a",
        "kubectl config use-context kind && kubectl apply -f a",
        "cd infra && TF_WORKSPACE=dev terraform apply",
        "gcloud run deploy --project dev",
    )


def test_a_push_goes_to_the_branch_that_an_earlier_step_chose(stopped, project):
    push = "git push --force-with-lease"
    unsure = f"git switch -c a; {push}"
    assert stopped(f"git checkout -b a && {push}", unsure) == [unsure]
    git(project, "checkout", "-qb", "a")
    assert stopped(push, f"git checkout main && {push}") == [f"git checkout main && {push}"]


def test_only_a_new_secret_stops_a_commit(stopped, project):
    both = ["git add -A && git commit -m a", "git commit -am a"]
    write_files(project, {"tests/keys.py": f"A = '{TOKEN}'\n"})
    assert not stopped(*both)
    write_files(project, {"src/keys.py": f"A = '{TOKEN}'\n"})
    assert stopped(*both, "git add README.md && git commit -m a") == both[:1]
    git(project, "add", ".")
    assert stopped(*both) == both
    git(project, "commit", "-qm", "Keys")
    write_files(project, {"src/keys.py": f"B = '{TOKEN}'\n"})
    assert not stopped(*both)


def test_earlier_steps_count(stopped, project):
    write_files(project, {".gitignore": "private/\n"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Ignore")
    write_files(project, {"src/app.py": "edited", "private/notes.md": "mine"})
    write_files(project, {"../template/src/app.py": "blank"})
    git(project, "add", ".")
    assert not stopped(
        "git stash -u && git reset --hard",
        "git commit -m 'a (b)' && rm -rf src",
        "echo a >> .gitignore && git clean -fd",
        "cp src/app.py /tmp/app.py && echo a > src/app.py",
        "sed s/a/b/ src/app.py > next && mv next src/app.py",
    )
    asked = [
        "git restore --staged . && git restore .",
        "git commit -m a; git reset --hard",
        "git commit -m a && git reset --hard HEAD~1",
        "git stash || git reset --hard",
        "git stash push README.md && git reset --hard",
        "rm .gitignore && git clean -fd",
        "echo a > private/notes.md",
        "cp -r ../template/src .",
        "cat src/app.py | grep a; cp README.md src/app.py",
    ]
    assert stopped(*asked) == asked


def test_a_remote_branch_may_go_once_it_is_merged(stopped, project):
    for name in ("main", "done"):
        git(project, "update-ref", f"refs/remotes/origin/{name}", "HEAD")
    git(project, "commit", "-q", "--allow-empty", "-m", "More")
    git(project, "update-ref", "refs/remotes/origin/open", "HEAD")
    asked = [f"git push origin --delete {names}" for names in ("main", "done open", "unseen")]
    assert stopped("git push origin :done", *asked) == asked


def test_a_worktree_holds_ignored_files_of_its_own(stopped, project):
    git(project, "worktree", "add", "-q", "../tree")
    write_files(project, {".git/info/exclude": ".env\n", ".env": "A=1", "../tree/.env": "A=1"})
    assert not stopped("git worktree remove ../tree")
    write_files(project, {"../tree/.env": "A=22"})
    assert stopped("git worktree remove ../tree")


def test_a_folder_rule_holds_from_the_top_of_the_project(judge):
    rules = {"blockedActions": [{"id": "a", "when": "cwd glob 'infra/prod/**'"}]}
    assert judge("terraform -chdir=infra/prod plan", policies=[rules]).decision == "deny"
    assert judge("terraform -chdir=infra/dev plan", policies=[rules]).decision == "pass"


@pytest.mark.parametrize(
    "rule",
    [
        {"when": "folder ~= 'prod'"},
        {"when": "db/migrations/**"},
        {"tool": "terraform"},
        {"tool": "Bash(rm:*)"},
        {"tool": "github__merge"},
        {"tool": "Edit", "when": "cmd ~= 'a'"},
        {"when": "loss == 'wrok'"},
        {"when": "program == 'git push'"},
    ],
)
def test_a_rule_that_cannot_fire_is_reported(tmp_path, rule):
    write_files(tmp_path, {"policy.json": {"blockedActions": [{"id": "a", **rule}]}})
    assert len(check_file(tmp_path / "policy.json", []).warnings) == 1


def test_only_the_sessions_own_work_may_be_lost(installed, project):
    session = installed.session(project, LEDGER_GATE_MODE="off")
    for name in ("src/app.py", "try.py"):
        call = {"tool_name": "Write", "tool_use_id": name}
        call["tool_input"] = {"file_path": str(project / name), "content": "print(1)\n"}
        session.fire("PreToolUse", **call)
        write_files(project, {name: "print(1)\n"})
        session.fire("PostToolUse", **call, tool_response={})
    losing = ("git checkout -- src/app.py", "rm try.py", "echo a > try.py", "git clean -fd")
    losing += ("git checkout .",)

    def decision(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        call["tool_use_id"] = str(uuid4())
        answer = session.fire("PreToolUse", **call)
        session.fire("PostToolUse", **call, tool_response={})
        return answer.decision

    assert set(map(decision, losing)) == {"pass"}
    write_files(project, {"src/app.py": "a person's edit", "try.py": "and another"})
    assert set(map(decision, losing)) == {"ask"}
