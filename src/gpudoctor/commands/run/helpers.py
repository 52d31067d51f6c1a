"""Two small programs that `run` starts beside a command, each in a process of its own."""

import contextlib
import os
import signal
import sys

PROGRAM = [sys.executable, "-I", "-S", "-B", os.path.abspath(__file__)]


def witness(command: int) -> None:
    """Says whether a signal went to our whole process group. It starts with them blocked."""
    while asked := os.read(0, 1):
        pending = asked[0] in signal.sigpending()
        if pending:
            signal.sigwait([asked[0]])
        os.write(1, bytes([pending]))
    # The doctor was killed by a signal that it could not pass on.
    os.kill(command, signal.SIGKILL)


def copy() -> None:
    """Carries the output of background children that outlive the doctor."""
    while data := os.read(0, 1 << 16):
        write_all(1, data)


def write_all(fd: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(fd, data) :]
        except BlockingIOError:
            import select

            select.select([], [fd], [])


if __name__ == "__main__":
    with contextlib.suppress(OSError):
        if sys.argv[1] == "witness":
            witness(int(sys.argv[2]))
        else:
            copy()
