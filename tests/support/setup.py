"""Fetches the programs that tests drive, so that no test's time limit has to cover a download."""

from tests.support.tools import client_binary

if __name__ == "__main__":
    client_binary()
