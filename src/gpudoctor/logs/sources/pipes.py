"""Opening a file that the user names, which may be a named pipe."""

import errno
from concurrent.futures import wait
from pathlib import Path
from typing import BinaryIO, Literal

from ...threads import in_background

PIPE_SECONDS = 10.0


def open_in_time(path: str, mode: Literal["rb", "wb"]) -> BinaryIO:
    """Opening a named pipe waits for its other end. Once that is there, it may take its time."""
    if not Path(path).is_fifo():
        return open(path, mode)
    opening = in_background(lambda: open(path, mode))  # noqa: SIM115
    if not wait([opening], PIPE_SECONDS).done:
        raise OSError(errno.ENXIO, "it is a pipe with nothing at its other end")
    return opening.result()
