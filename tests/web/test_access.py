"""Tokens, Host, Origin and limits, against a real server."""

import http.client
import json
import os
import random
import re
import socket
import sys

import jsonschema
import pytest

from ledger_gate.base.loopback import is_loopback
from ledger_gate.web.access import host_name
from tests.web.server import GOVERNANCE, Server, running

TASK = {"task": "Speed up the slow report"}


def test_every_described_route_but_gate_health_checks_the_token(server, admin, developer):
    description = admin.get("/openapi.json").json()
    for schema in description["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    assert {"/route", "/hook/pre-tool-use", f"{GOVERNANCE}/enabled"} <= set(description["paths"])
    stranger = server.client("lgt_made_up")
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            assert operation["summary"], path
            if path == "/api/gate-health":
                continue
            assert server.client().request(method, path).status_code == 401, path
            assert stranger.request(method, path).status_code == 401, path
            if path.startswith(("/api/admin/", "/api/console/")):
                assert developer.request(method, path).status_code == 403, path


def test_a_token_is_stored_hashed_and_ends_with_its_sessions_when_revoked(server, installed):
    bearer = server.token("ana", "--admin")
    session = server.client(server.client(bearer).post("/api/console/session").json()["bearer"])
    assert session.get("/api/console/session").json()["developerId"] == "ana"
    assert session.post("/api/console/session").status_code == 403
    stored = b"".join(path.read_bytes() for path in installed.state.rglob("*") if path.is_file())
    assert bearer.encode() not in stored
    assert bearer not in installed.cli("token", "list").stdout

    installed.cli("token", "revoke", "ana")
    refused = server.client(bearer).post("/route", json=TASK)
    assert (refused.status_code, refused.json()["code"]) == (401, "revoked")
    assert session.get("/api/console/session").status_code == 401
    assert installed.json("token", "list")["tokens"][0]["revokedAt"]
    assert installed.cli("token", "revoke", "ana", check=False).returncode == 1
    assert installed.cli("token", "create", " ", check=False).returncode == 1


def test_an_admin_lists_creates_and_revokes_tokens_and_each_change_is_audited(server, admin):
    path = "/api/admin/tokens"
    made = admin.post(path, json={"developerId": "bo", "team": "web"}).json()
    bo = server.client(made.pop("bearer"))
    assert bo.post("/route", json=TASK).is_success
    assert bo.post(path, json={"developerId": "bo", "admin": True}).status_code == 403
    listed = admin.get(path).json()
    assert listed == server.home.json("token", "list")
    assert listed["tokens"][1] == made
    for body, field in (
        ({"developerId": " "}, "developerId"),
        ({"developerId": "x", "team": "a\nb"}, "team"),
    ):
        assert admin.post(path, json=body).json()["field"] == field

    assert admin.delete(f"{path}/{made['id']}").json()["tokens"][0]["revokedAt"]
    assert bo.post("/route", json=TASK).status_code == 401
    assert admin.delete(f"{path}/bo").status_code == 404
    trail = map(json.loads, server.home.cli("audit", "export").stdout.splitlines())
    named = f"token {made['id']} of bo (web, developer)"
    told = [(line["developerId"], line["rule"]) for line in trail if line["policy_file"] == named]
    assert told == [("root", "token-created"), ("root", "token-revoked")]


@pytest.mark.skipif(os.geteuid() != 0 or sys.platform != "linux", reason="acts as a second user")
def test_a_sign_in_link_is_useless_to_another_user_of_the_machine(installed):
    with running(installed, "console", "--no-open", "--port", "0") as link:
        server, code = Server(installed, link.partition("/#")[0]), link.partition("code=")[2]
        os.seteuid(65534)
        try:
            theirs = socket.socket()
        finally:
            os.seteuid(0)
        with theirs:
            theirs.connect(("127.0.0.1", int(server.url.rpartition(":")[2])))
            connection = http.client.HTTPConnection("127.0.0.1")
            connection.sock = theirs
            connection.request(
                "POST", "/api/console/session", headers={"Authorization": f"Bearer {code}"}
            )
            assert connection.getresponse().status == 403
        assert server.client(code).post("/api/console/session").is_success


def test_a_host_counts_as_loopback_only_if_it_holds_no_other_name():
    chance, local = random.Random(1), 0
    pieces = ["localhost", "127.0.0.1", "[::1]", "evil.example", ":", ":80", *"@/#?.[]\\ %"]
    for _ in range(20_000):
        host = "".join(chance.choices(pieces, k=chance.randint(1, 4)))
        if is_loopback(host_name(host)):
            local += 1
            assert re.fullmatch(r"(localhost|127\.0\.0\.1|\[::1\])(:\d*)?", host), host
    assert local > 100


def test_a_session_does_not_outlive_its_laptop_server(installed):
    with running(installed, "serve", "--port", "0") as url:
        bearer = Server(installed, url).token("ana", "--admin")
        session = Server(installed, url).client(bearer).post("/api/console/session").json()
    with running(installed, "serve", "--port", "0") as url:
        as_holder_of = Server(installed, url).client
        assert as_holder_of(session["bearer"]).get("/hook/health").status_code == 401
        assert as_holder_of(bearer).get("/hook/health").status_code == 200


def test_other_sites_and_proxies_are_kept_out(server, admin):
    def status(**headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return admin.get(f"{GOVERNANCE}/enabled", headers=named).status_code

    assert status() == status(Origin=server.url) == status(Host="localhost:1") == 200
    for host in ("evil.example", "127.0.0.1.evil.example", "evil.example@localhost", "[", ""):
        assert status(Host=host) == 403, host
    for origin in ("http://evil.example", "null", "http://127.0.0.1:1"):
        assert status(Origin=origin) == 403, origin
    assert status(Sec_Fetch_Site="same-site", Sec_Fetch_Mode="no-cors") == 403
    assert status(X_Forwarded_For="127.0.0.1") == status(Forwarded="for=10.0.0.1") == 403
    assert admin.get("/", headers={"Host": "evil.example"}).status_code == 403


def test_a_proxy_is_served_by_name_over_https_and_admin_is_a_choice(installed):
    proxied = {"Host": "gate.example", "X-Forwarded-Proto": "https"}
    serve = ("serve", "--port", "0", "--allow-host", "Gate.example")
    for choice, expected in (((), 403), (("--remote-admin",), 200)):
        with running(installed, *serve, *choice) as url:
            server = Server(installed, url)
            admin = server.client(server.token("root", "--admin"))
            assert admin.post("/route", json=TASK, headers=proxied).status_code == 200
            assert admin.get(f"{GOVERNANCE}/enabled", headers=proxied).status_code == expected
            plain = admin.post("/route", json=TASK, headers=proxied | {"X-Forwarded-Proto": "http"})
            assert (plain.status_code, plain.json()["code"]) == (403, "plain-http")


def test_bad_requests_name_their_cause(server, developer, installed):
    for body in ({}, {"task": 3}, {"task": "  "}):
        refused = developer.post("/route", json=body)
        assert (refused.status_code, refused.json()["field"]) == (400, "task")
    assert developer.post("/route", json={}).json()["error"] == "task: is required"
    for content in (b"{", b"\xff", b'{"task": "x", "y": ' + b"[" * 100_000):
        assert developer.post("/route", content=content).status_code == 400
    marked = developer.post("/route", content=b'\xef\xbb\xbf{"task": "Write the README"}')
    assert marked.json()["category"] == "docs"
    megabyte = b" " * 1024 * 1024
    assert developer.post("/route", content=megabyte * 9).status_code == 413
    assert developer.post("/route", content=iter([megabyte] * 9)).status_code == 413
    assert developer.get("/route").status_code == 405
    assert "error" in developer.get("/nowhere").json()
    taken = installed.cli("serve", "--port", server.url.rpartition(":")[2], check=False)
    assert (taken.returncode, "in use" in taken.stderr) == (1, True)
