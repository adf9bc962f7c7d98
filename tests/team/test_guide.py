"""A server set up from the text of docs/teams.md: a wheel, its unit's command, nginx and TLS."""

import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess
import sysconfig
import venv
from contextlib import closing, contextmanager

import httpx2
import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.support.home import wait_until
from tests.support.postgres import free_port
from tests.support.tools import CHECKOUT
from tests.team.deployment import Deployment, push, record
from tests.web.server import GOVERNANCE

GUIDE = (CHECKOUT / "docs/teams.md").read_text()
HOST = "localhost"


def install_wheel(folder):
    """The guide's two pip commands, but that the locked packages are this environment's."""
    [wheel] = WheelBuilder(str(CHECKOUT)).build(directory=str(folder), versions=["standard"])
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    shutil.unpack_archive(wheel, packages, "zip")
    (packages / "locked.pth").write_text(sysconfig.get_path("purelib"))
    command = folder / "bin/ledger-gate"
    command.write_text(f'#!/bin/sh\nexec {shlex.quote(f"{folder}/bin/python")} -m ledger_gate "$@"')
    command.chmod(0o755)
    return command


def make_certificate(folder):
    folder.mkdir()
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
        f"-keyout gate.key -out gate.pem -subj /CN={HOST} -addext subjectAltName=DNS:{HOST}"
    )
    subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    return folder / "gate.pem"


@contextmanager
def nginx(folder, replicas):
    """Yields the public address."""
    site, port = re.search(r"```nginx\n(.*?)```", GUIDE, re.DOTALL)[1], free_port()
    local = {
        "127.0.0.1:7433;": f"127.0.0.1:{replicas[0].port};",
        "127.0.0.1:7434;": f"127.0.0.1:{replicas[1].port};",
        "listen 443 ": f"listen 127.0.0.1:{port} ",
        "gate.example.com": HOST,
        "/etc/ssl": str(folder),
    }
    for written, here in local.items():
        assert written in site
        site = site.replace(written, here)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}} "
        f"http {{ access_log off; {scratch} {site} }}"
    )
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "nginx is not installed; tests/run installs it"

    def is_listening():
        assert process.poll() is None, "nginx refused the guide's configuration"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [program, "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
    with subprocess.Popen(command) as process:
        try:
            wait_until(is_listening)
            yield f"https://{HOST}:{port}"
        finally:
            process.kill()


@pytest.fixture
def team(postgres, tmp_path):
    options = re.search(r"ExecStart=\S+/ledger-gate serve --port %i (.*)", GUIDE)[1]
    options = options.replace("gate.example.com", HOST).split()
    command, database = install_wheel(tmp_path / "opt"), postgres.new_database()
    with closing(Deployment(tmp_path / "server", database, command, options)) as deployment:
        deployment.start_replica(options=options)
        yield deployment


def test_the_guides_server_serves_a_laptop_through_tls(team, installed, project, tmp_path):
    assert team.get(f"{GOVERNANCE}/managed-settings/export")["hooks"]
    assert team.replica.client().get("/").is_success
    token = team.cli("token", "create", "ana", "--team", "payments").stdout
    team.forbid("terraform")
    authority = make_certificate(tmp_path / "ssl")
    with nginx(authority.parent, team.replicas) as url:
        untrusted = installed.cli("join", url, input=token, check=False)
        assert (untrusted.returncode, "--ca-file" in untrusted.stderr) == (1, True)
        installed.cli("join", url, "--ca-file", "gate.pem", input=token, cwd=authority.parent)
        team.replicas[1].kill()
        assert "no-terraform" in installed.session(project).bash("terraform plan").reason
        installed.cli("team", "sync")
        assert [(row["developer"], row["rule"]) for row in team.calls()] == [
            ("ana", "no-terraform")
        ]

        trust = ssl.create_default_context(cafile=authority)
        headers = {"Authorization": f"Bearer {team.admin_token}"}
        with httpx2.Client(base_url=url, verify=trust, headers=headers, trust_env=False) as proxied:
            assert proxied.get("/api/admin/team/fleet").status_code == 403
            proxied.headers["Authorization"] = f"Bearer {team.token('bo')}"
            # Over the 1 MB that nginx takes by default.
            assert push(proxied, [record(future="x" * 2_000_000)]).status_code == 200
