"""What breaks during the soak."""

import collections
import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import psutil

from tests.support.home import checkout_copy

HOUR = 3600
# Appended to the installed copy, so that its clock can jump while the machine's stays put.
SHIFTED_CLOCK = """
import os as _os, time as _time
_time.time = lambda real=_time.time: real() + int(_os.readlink({link!r}))
# version {version}
"""


class Clock:
    """Jumps only between calls, so that the model knows the time of each."""

    def __init__(self, link, sessions):
        self.link, self.shift = link, 0
        self._turns = [threading.Lock() for _ in range(sessions)]
        self._door = threading.Lock()
        link.symlink_to("0")

    @contextlib.contextmanager
    def steady(self, session_number):
        with self._door:
            self._turns[session_number].acquire()
        try:
            yield self.shift
        finally:
            self._turns[session_number].release()

    def jump(self, seconds):
        with self._door, contextlib.ExitStack() as held:
            for turn in self._turns:
                held.enter_context(turn)
            self.shift += seconds
            draft = self.link.with_suffix(".new")
            draft.symlink_to(str(self.shift))
            draft.replace(self.link)


class Chaos:
    def __init__(self, home, scratch, clock, dice):
        self.home, self.scratch, self.clock, self.dice = home, scratch, clock, dice
        self.counts = collections.Counter()
        self.memory = []
        self.disk_phase = 0  # odd while the disk is full

    def install(self):
        folder = checkout_copy(Path(tempfile.mkdtemp(dir=self.scratch)))
        with (folder / "lib/ledger_gate/__init__.py").open("a") as package:
            package.write(SHIFTED_CLOCK.format(link=str(self.clock.link), version=folder.name))
        self.home.installer("--apply", "--enable", checkout=folder)

    def kill_daemon(self, how=signal.SIGKILL):
        if pid := self.home.daemon_pid:
            with contextlib.suppress(psutil.Error, ProcessLookupError):
                self.memory.append(psutil.Process(pid).memory_info().rss / 2**20)
                os.kill(pid, how)

    def stop_daemon(self):
        self.kill_daemon(signal.SIGSTOP)

    def half_write_policy(self):
        file = self.home.config / self.dice.choice(["policy.json", "config.json"])
        whole = file.read_bytes()
        file.write_bytes(whole[: self.dice.randrange(len(whole) - 2)])
        time.sleep(0.5)
        file.write_bytes(whole)

    def fill_disk(self):
        filler = self.home.state / "filler"
        self.disk_phase += 1
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as stream:
            while True:
                stream.write(bytes(2**22))
        time.sleep(1)
        if self.dice.random() < 0.5:
            self.kill_daemon()
        time.sleep(1)
        filler.unlink()
        self.disk_phase += 1

    def disk_was_full_since(self, phase):
        return phase % 2 == 1 or phase != self.disk_phase

    def jump_clock(self):
        self.clock.jump(self.dice.choice([-HOUR, HOUR]))

    def run(self, finished, calls_sent, calls_between, may_fill):
        """Paced by calls: by the clock, a slow machine would do little but recover."""
        kinds = [self.kill_daemon, self.stop_daemon, self.half_write_policy, self.jump_clock]
        kinds += [self.install, *[self.fill_disk] * may_fill]
        while True:
            for kind in self.dice.sample(kinds, len(kinds)):
                due = calls_sent() + calls_between * self.dice.uniform(0.5, 1.5)
                while calls_sent() < due:
                    if finished.wait(0.1):
                        return
                kind()
                self.counts[kind.__name__] += 1


@contextlib.contextmanager
def small_disk(folder, megabytes):
    folder.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs", folder]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "-l", folder], check=True)
