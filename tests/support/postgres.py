"""A real PostgreSQL of the tests' own, on loopback in a scratch folder."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH."""
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = packaged[-1] if packaged else shutil.which("initdb")
    assert found, "PostgreSQL is not installed; tests/run installs it"
    return Path(found).resolve().parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, folder, settings):
        self.folder, self.port, self.password = Path(folder), free_port(), secrets.token_hex(8)
        self._settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "''",
            **settings,
        }
        # PostgreSQL refuses to run as root.
        owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        self._as_owner = {}
        if owner:
            os.chown(folder, owner.pw_uid, owner.pw_gid)
            self._as_owner = {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []}
        (self.folder / "password").write_text(self.password)
        (self.folder / "password").chmod(0o644)
        access = ("-U", "gate", "-A", "scram-sha-256", "--pwfile", "password")
        self.run("initdb", "-D", "data", "-E", "UTF8", "--no-locale", "--no-sync", *access)

    def run(self, program, *arguments, check=True):
        finished = subprocess.run(
            [programs() / program, *arguments],
            cwd=self.folder,
            env={"PATH": os.defpath, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **self._as_owner,
        )
        assert not (check and finished.returncode), finished.stdout + finished.stderr

    def start(self):
        options = " ".join(f"-c {name}={value}" for name, value in self._settings.items())
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self, check=True):
        """As a crash does: the next start has to recover from the log."""
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate", check=check)

    def url(self, name="postgres"):
        return f"postgresql://gate:{self.password}@127.0.0.1:{self.port}/{name}"

    def new_database(self, options=""):
        name = f"team_{secrets.token_hex(4)}"
        query(self.url(), f"CREATE DATABASE {name} {options}")
        return self.url(name)


def query(url, sql, *parameters):
    with psycopg.connect(url, autocommit=True, row_factory=psycopg.rows.dict_row) as connection:
        cursor = connection.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def running_postgres(**settings):
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(folder, settings)
        try:
            server.start()
            yield server
        finally:
            server.stop(check=False)
