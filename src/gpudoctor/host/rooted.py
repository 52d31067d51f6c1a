"""A mounted or unpacked file system. Links resolve inside it, and nothing runs."""

import errno
import os

from ..errors import InputError, Unknown
from .base import Host, Inapplicable
from .files import FileHost
from .live import LiveHost

_MAX_LINKS = 40  # as in Linux


class RootedHost(FileHost):
    _kernel_folders: tuple[str, ...] = ("proc", "sys", "dev")

    def __init__(self, root: str) -> None:
        super().__init__()
        if not os.path.isdir(root):
            raise InputError(f"--root {root}: no such folder")
        self._root = os.path.realpath(root).rstrip("/")

    def _locate(self, path: str, follow: bool = True) -> str:
        return self._root + self._resolve(path, follow)

    def _resolve(self, path: str, follow: bool) -> str:
        return resolve_below(self._root, path, follow, self._kernel_folders)

    def _own_shell(self) -> Host:
        return LiveHost()

    def _realpath(self, path: str) -> str:
        try:
            return self._resolve(path, follow=True)
        except (OSError, ValueError):
            return path

    def _env(self, name: str) -> str | None:
        raise Unknown("a mounted file system has no environment")

    def _run(self, *_question: object) -> dict[str, object]:
        raise Unknown("nothing runs in a mounted file system")

    def _resources(self) -> dict[str, int]:
        raise Unknown("a mounted file system has no processors or memory")

    def _system(self) -> dict[str, object]:
        return {"os": "linux"}


def resolve_below(root: str, path: str, follow: bool, unknown: tuple[str, ...] = ()) -> str:
    """`path` with its links resolved as if `root` were /."""
    done: list[str] = []
    pending = path.split("/")[::-1]
    links = 0
    while pending:
        part = pending.pop()
        if part == "..":
            del done[-1:]
        elif part not in ("", "."):
            done.append(part)
            if done[0] in unknown:
                raise Inapplicable(f"/{done[0]} is not part of a mounted file system")
            here = "/".join([root, *done])
            if (follow or pending) and os.path.islink(here):
                links += 1
                if links > _MAX_LINKS:
                    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
                target = os.readlink(here)
                done = [] if target.startswith("/") else done[:-1]
                pending += target.split("/")[::-1]
    return "/" + "/".join(done)
