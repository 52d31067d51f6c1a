"""Disposable child processes. Whatever one does, the caller is back by its deadline."""

import atexit
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from ..errors import Unknown, raise_if_exhausted
from ..privacy.secrets import mask
from .records import Run

OUTPUT_LIMIT = 8 << 20  # bytes of each stream
_DRAIN_SECONDS = 0.5
_POLL_SECONDS = 0.25

Account = tuple[int, int, tuple[int, ...]]  # user, group and further groups
IsStuck = Callable[[str], bool]  # is given what the child has printed

_running: set["subprocess.Popen[bytes]"] = set()
_starting: set[threading.Event] = set()
_exiting = threading.Event()


def run_child(
    argv: Sequence[str],
    timeout: float,
    environment: Mapping[str, str],
    files: Mapping[str, str] | None = None,
    account: Account | None = None,
    is_stuck: IsStuck | None = None,
) -> Run:
    if files is None:
        return _run_in(os.path.abspath(os.sep), argv, timeout, environment, account, is_stuck)
    import tempfile

    try:
        with tempfile.TemporaryDirectory(prefix="gpudoctor-", ignore_cleanup_errors=True) as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            if account:
                os.chown(folder, *account[:2])
            environment = {**environment, "TMPDIR": folder}
            return _run_in(folder, argv, timeout, environment, account, is_stuck)
    except OSError as error:
        raise Unknown(f"no temporary folder can be written: {error.strerror}") from error


def _run_in(
    folder: str,
    argv: Sequence[str],
    timeout: float,
    environment: Mapping[str, str],
    account: Account | None,
    is_stuck: IsStuck | None,
) -> Run:
    try:
        child = _start(folder, argv, environment, account)
    except (OSError, ValueError) as error:
        raise_if_exhausted(error)
        # A program whose interpreter is missing raises FileNotFoundError too.
        missing = isinstance(error, FileNotFoundError) and not os.path.exists(argv[0])
        return Run("missing" if missing else "unstartable", stderr=str(error))
    over = threading.Event()
    stdout, stderr = bytearray(), bytearray()
    readers = [
        threading.Thread(target=_collect, args=(pipe, buffer, over), daemon=True)
        for pipe, buffer in ((child.stdout, stdout), (child.stderr, stderr))
    ]
    # A child stuck in a driver outlives SIGKILL, so only a daemon thread ever waits for it.
    waiter = threading.Thread(target=_await, args=(child, over), daemon=True)
    for thread in (*readers, waiter):
        thread.start()
    _wait(timeout, is_stuck, over, stdout)
    code = child.returncode
    _kill(child)
    drained = time.monotonic() + _DRAIN_SECONDS
    for reader in readers:
        reader.join(max(0.0, drained - time.monotonic()))
    texts = [bytes(buffer).decode("utf-8", "replace") for buffer in (stdout, stderr)]
    if max(len(stdout), len(stderr)) >= OUTPUT_LIMIT:
        return Run("flooded", None, *(mask(text[:65536])[:4096] for text in texts))
    return Run("hung" if code is None else "crashed" if code < 0 else "exited", code, *texts)


def _wait(
    timeout: float, is_stuck: IsStuck | None, over: threading.Event, stdout: bytearray
) -> None:
    deadline = time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0 and not over.wait(min(left, _POLL_SECONDS)):
        if is_stuck and is_stuck(bytes(stdout).decode("utf-8", "replace")):
            return


def _start(
    folder: str, argv: Sequence[str], environment: Mapping[str, str], account: Account | None
) -> "subprocess.Popen[bytes]":
    # Probes go on while the doctor exits, and a child started then would be left behind.
    starting = threading.Event()
    _starting.add(starting)
    try:
        if _exiting.is_set():
            raise Unknown("the doctor is exiting")
        user, group, groups = account or (None, None, None)
        child = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd=folder,
            env=environment,
            start_new_session=True,
            user=user,
            group=group,
            extra_groups=groups,
        )
        _running.add(child)
        return child
    finally:
        starting.set()
        _starting.discard(starting)


def _await(child: "subprocess.Popen[bytes]", over: threading.Event) -> None:
    child.wait()
    over.set()


def _collect(pipe: IO[bytes], buffer: bytearray, over: threading.Event) -> None:
    with pipe:
        while chunk := pipe.read(1 << 16):
            buffer += chunk
            if len(buffer) >= OUTPUT_LIMIT:
                over.set()
                return


def _kill(child: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(child.pid, signal.SIGKILL)
        else:
            child.kill()
    _running.discard(child)


@atexit.register
def kill_all() -> None:
    _exiting.set()
    for starting in list(_starting):
        starting.wait(_DRAIN_SECONDS)
    for child in list(_running):
        _kill(child)
