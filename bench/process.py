"""Starts and ends a server's process, and says what went wrong with it."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from time import perf_counter
from typing import IO

from bench.servers import Server

PATIENCE_SECONDS = 60


class ServerError(Exception):
    """A server failed or answered wrongly, so its figures would mean nothing."""

    def __init__(self, name: str, complaint: str) -> None:
        super().__init__(f"{name} {complaint}")
        self.name = name
        self.log = ""


@dataclass(frozen=True)
class Process:
    pid: int
    launched: float
    stderr: IO[bytes]

    def log(self) -> str:
        # Without seeking, since the server writes at the same file position.
        file = self.stderr.fileno()
        return os.pread(file, os.fstat(file).st_size, 0).decode(errors="replace")


@contextmanager
def launch(
    server: Server,
    folder: Path,
    *options: str,
    stdin: int = subprocess.DEVNULL,
    stdout: int = subprocess.DEVNULL,
) -> Iterator[Process]:
    """Starts a fresh process that serves the folder, and ends it afterwards."""
    command, environment = [*server.command(folder), *options], {**os.environ, **server.environment}
    with TemporaryFile() as stderr:
        launched = perf_counter()
        child = subprocess.Popen(
            command, stdin=stdin, stdout=stdout, stderr=stderr, cwd=folder, env=environment
        )
        process = Process(child.pid, launched, stderr)
        try:
            yield process
        except ServerError as error:
            if error.name == server.name:  # other servers may be running beside this one
                error.log = process.log()[-2000:]
            raise
        finally:
            child.kill()
            child.wait()


@contextmanager
def deadline(name: str, complaint: str) -> Iterator[None]:
    """An alarm, because a timeout on the stream would add a system call to every timed read."""

    def expire(*_: object) -> None:
        raise ServerError(name, f"{complaint} in {PATIENCE_SECONDS} s")

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(PATIENCE_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
