"""A real server process, and requests to it."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2

GOVERNANCE = "/api/admin/governance"


@contextmanager
def running(home, *arguments, env=None, cwd=None):
    """Run a command that serves, and give the first address that it prints."""
    process = subprocess.Popen(
        [home.command, *arguments],
        env=home.environment | (env or {}),
        cwd=cwd or home.path,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        found = next(filter(None, (re.search(r"http://\S+", line) for line in process.stdout)))
        yield found[0]
    finally:
        process.terminate()
        process.communicate(timeout=30)


@dataclass
class Server:
    home: object
    url: str

    def token(self, name, *options):
        return self.home.cli("token", "create", name, *options).stdout.strip()

    def client(self, bearer=None):
        headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
        # Plain HTTP needs no certificates, and loading them is slow.
        return httpx2.Client(
            base_url=self.url, headers=headers, trust_env=False, timeout=60, verify=False
        )
