"""Running a command within limits of time and output, leaving no process behind."""

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

MAX_OUTPUT_BYTES = 32 << 20
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0
_TAIL_CHARACTERS = 3000


@dataclass(frozen=True)
class Completed:
    exit_code: int | None  # None when it did not start, or when we stopped it
    stdout: str = ""
    stderr: str = ""
    fault: str = ""  # why there is no exit code
    started: bool = True

    @property
    def output(self) -> str:
        return f"{self.stdout}\n{self.stderr}"

    @property
    def tail(self) -> str:
        return self.output.strip()[-_TAIL_CHARACTERS:]


def run(
    argv: Sequence[str],
    cwd: Path,
    timeout: float,
    *,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] | None = None,
) -> Completed:
    """`env` is added to our own. `on_line` gets each line of stdout soon after it is printed."""
    marker = f"GOVERNED_JOB_{os.urandom(16).hex()}"
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**os.environ, **(env or {}), "PWD": str(cwd), marker: "1"},
                stdin=given,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        except OSError as error:
            return Completed(
                None, fault=f"`{argv[0]}` cannot start: {error.strerror}", started=False
            )
        follower = _Follower(out, on_line)
        try:
            with _killed_on_exit(process, marker):
                limit = _wait(process, timeout, (out, err), follower)
        finally:
            follower.finish()
        if limit:
            return Completed(None, _text(out), _text(err), f"`{argv[0]}` was stopped {limit}")
        return Completed(process.returncode, _text(out), _text(err))


class _Follower:
    """Hands on the lines of a file that is still being written."""

    def __init__(self, file: IO[bytes], on_line: Callable[[str], None] | None) -> None:
        self._file, self._on_line = file, on_line
        self._position = 0
        self._unfinished = b""

    def catch_up(self) -> None:
        if self._on_line is None:
            return
        size = min(os.fstat(self._file.fileno()).st_size, MAX_OUTPUT_BYTES)
        # The writer shares the file's offset, which pread leaves alone.
        new = os.pread(self._file.fileno(), max(size - self._position, 0), self._position)
        self._position += len(new)
        *lines, self._unfinished = (self._unfinished + new).split(b"\n")
        for line in lines:
            self._on_line(line.decode(errors="replace"))

    def finish(self) -> None:
        self.catch_up()
        if self._on_line and self._unfinished:
            self._on_line(self._unfinished.decode(errors="replace"))


def _wait(
    process: subprocess.Popen[bytes],
    timeout: float,
    outputs: Sequence[IO[bytes]],
    follower: _Follower,
) -> str:
    """Return the limit that was reached, if any. A thread sees the exit sooner than polling."""
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    deadline = time.monotonic() + timeout
    while True:
        waiter.join(_POLL_SECONDS)
        if sum(os.fstat(file.fileno()).st_size for file in outputs) > MAX_OUTPUT_BYTES:
            return f"after printing more than {MAX_OUTPUT_BYTES >> 20} MB"
        if not waiter.is_alive():
            return ""
        if time.monotonic() > deadline:
            return f"at the time limit of {timeout:.3g} s"
        follower.catch_up()


@contextlib.contextmanager
def _killed_on_exit(process: subprocess.Popen[bytes], marker: str) -> Iterator[None]:
    # The watchdog kills the group when its pipe closes, so also if we are killed outright.
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", f"read _; kill -s KILL -- -{process.pid}"],
        env={},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        if process.returncode is None:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(_GRACE_SECONDS)
        watchdog.communicate()
        _kill_strays(marker)
        process.wait()


def _kill_strays(marker: str) -> None:
    """Where /proc exists, find by their environment the descendants that left the group."""
    with contextlib.suppress(FileNotFoundError):
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as environ:
                if marker.encode() in environ.read():
                    os.kill(int(pid), signal.SIGKILL)


def _text(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES))
    return file.read().decode(errors="replace")
