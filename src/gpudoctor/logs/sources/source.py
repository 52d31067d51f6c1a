"""Where a log comes from: a file, a pipe or an argument, compressed or not."""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import BinaryIO

from ...errors import InputError
from .archives import unpacked
from .encoding import as_utf8
from .notebooks import outputs_of_notebook
from .pipes import open_in_time

BLOCK = 1 << 20


class Source:
    """One input. It is opened when it is read, and a stream can be read only once."""

    def __init__(
        self,
        name: str,
        opener: Callable[[], AbstractContextManager[BinaryIO]],
        size: int | None = None,
        *,
        any_bytes: bool = False,
        text: str = "",
    ) -> None:
        self.name = name
        self.order = name, text  # sources are read in this order, however they were given
        self.size = size  # as stored, if known
        self.done = 0  # how much of that has been read
        self._opener = opener
        self._any_bytes = any_bytes

    def blocks(self) -> Iterator[bytes]:
        """The content, unpacked and as UTF-8 if it was UTF-16 or 32. Of a notebook, its outputs."""
        text = self._stored()
        if not self._any_bytes:
            text = as_utf8(unpacked(text, self.name), self.name)
        return outputs_of_notebook(text, self.name)

    def _stored(self) -> Iterator[bytes]:
        self.done = 0
        try:
            with self._opener() as stream:
                while block := stream.read(BLOCK):
                    self.done += len(block)
                    yield block
        except OSError as error:
            raise _unreadable(self.name, error) from error


def file_source(path: str | os.PathLike[str]) -> Source:
    name = os.fspath(path)
    try:
        status = os.stat(name)
    except (OSError, ValueError) as error:
        raise _unreadable(name, error) from error
    if stat.S_ISDIR(status.st_mode):
        raise InputError(f"{name} is a directory: name the log files in it")
    size = status.st_size if stat.S_ISREG(status.st_mode) else None
    return Source(name, lambda: open_in_time(name, "rb"), size or None)


def stdin_source() -> Source:
    if sys.stdin is None:
        raise InputError("cannot read stdin: it is closed")
    return stream_source(sys.stdin.buffer, "stdin")


def text_source(text: str, name: str = "argument") -> Source:
    try:
        data = text.encode(errors="surrogateescape")  # how Python holds an argument's raw bytes
    except UnicodeEncodeError:
        data = text.encode(errors="replace")
    return Source(name, lambda: io.BytesIO(data), len(data), any_bytes=True, text=text)


def stream_source(stream: BinaryIO, name: str, *, any_bytes: bool = False) -> Source:
    """With `any_bytes`, the content is taken for text whatever it looks like."""
    return Source(name, lambda: nullcontext(stream), any_bytes=any_bytes)


def _unreadable(name: str, error: Exception) -> InputError:
    reason = getattr(error, "strerror", None) or str(error)
    return InputError(f"cannot read {name}: {reason[:1].lower()}{reason[1:]}")
