"""A team's database and its replicas, run as an operator runs them."""

import re
import subprocess
import sys
import time
import uuid
from pathlib import Path

from ledger_gate import __version__
from ledger_gate.base.identity import Identity
from ledger_gate.store.postgres import PostgresDatabase
from ledger_gate.team.backend import TeamBackend
from ledger_gate.web import tokens
from tests.support.home import Home
from tests.support.postgres import query
from tests.web.server import GOVERNANCE, Server


class Replica(Server):
    def __init__(self, home, database, port=0, options=()):
        command = [home.command, "serve", "--port", str(port), "--database", database, *options]
        self.process = subprocess.Popen(
            command,
            env=home.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        super().__init__(home, re.search(r"http://\S+", self.process.stdout.readline())[0])
        self.port = int(self.url.rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.communicate()


class Deployment:
    def __init__(self, folder, database, command=None, options=()):
        self.home, self.database, self.replicas = Home(folder), database, []
        self.home.command = command or Path(sys.executable).with_name("ledger-gate")
        self.replica = self.start_replica(options=options)
        self.store = PostgresDatabase(database)
        self.admin_token = self.token("root", admin=True)
        self.admin = self.replica.client(self.admin_token)

    def start_replica(self, port=0, options=()):
        self.replicas.append(Replica(self.home, self.database, port, options))
        return self.replicas[-1]

    def close(self):
        self.admin.close()
        self.store.close()
        for replica in self.replicas:
            if replica.process.returncode is None:
                replica.kill()

    def token(self, developer, team="", admin=False):
        owner = Identity(developer, team)
        return tokens.issue(TeamBackend(self.store), owner, admin=admin).bearer

    def cli(self, *arguments, **options):
        return self.home.cli(*arguments, "--database", self.database, **options)

    def query(self, sql, *parameters):
        return query(self.database, sql, *parameters)

    def calls(self):
        """The tool calls that the server holds, oldest first."""
        return self.query("SELECT * FROM decisions WHERE event = 'PreToolUse' ORDER BY id")

    def get(self, path, **parameters):
        return self.admin.get(path, params=parameters).raise_for_status().json()

    def put(self, name, content):
        return self.admin.put(f"{GOVERNANCE}/{name}", json=content).raise_for_status()

    def forbid(self, program):
        """Turn governance on, with one rule. Returns the policy's revision."""
        self.put("enabled", {"enabled": True})
        return self.put("policy", forbidding(program)).headers["ETag"].strip('"')

    def laptop_of(self, developer):
        laptops = self.get("/api/admin/team/fleet")["laptops"]
        return next(laptop for laptop in laptops if laptop["developer"] == developer)


def forbidding(program):
    rule = {"id": f"no-{program}", "tool": "Bash", "when": f"runs('{program}')", "reason": "No."}
    return {"blockedActions": [rule]}


def record(**fields):
    usual = {"event": "PreToolUse", "verdict": "pass", "tool": "Read", "session_id": "s"}
    return {"call_id": uuid.uuid4().hex, "at": time.time()} | usual | fields


def report(status="healthy", **counts):
    health = {"status": status, "window_minutes": 60, "counts": counts}
    return {"name": "laptop", "version": __version__, "governed": True, "health": health}


def push(client, records=(), **fields):
    """Speak the protocol by hand, as a laptop of another version or a broken one would."""
    message = {
        "protocol": 1,
        "laptop": "laptop-one",
        "sent_at": time.time(),
        "report": {"governed": True},
        "batch": {"after": {}, "through": {}, "records": list(records)},
    }
    return client.post("/api/team/sync", json=message | fields)
