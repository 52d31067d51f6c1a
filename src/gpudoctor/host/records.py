"""The answers that a host gives."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Stat:
    kind: Literal["file", "dir", "device", "other"]
    size: int
    mtime: int
    mode: int  # permission bits
    gid: int
    access: str  # what this user may do: some of "rwx"


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    timeout: float
    env: Mapping[str, str | None]
    files: Mapping[str, str] | None
    keep: str | None
    is_stuck: Callable[[str], bool] | None = None


@dataclass(frozen=True)
class Run:
    """How a child ended. `code` is negative for a signal, and None when it did not end itself."""

    status: Literal["exited", "crashed", "hung", "flooded", "missing", "unstartable"]
    code: int | None = None
    stdout: str = ""
    stderr: str = ""

    @property
    def ok(self) -> bool:
        return self.status == "exited" and self.code == 0

    @property
    def output(self) -> str:
        return "\n".join(part for part in (self.stdout.strip(), self.stderr.strip()) if part)


@dataclass(frozen=True)
class System:
    """The running system and user. Of a mounted file system only `os` is known."""

    os: str  # linux, windows, macos
    machine: str | None = None
    kernel: str | None = None
    uid: int | None = None
    gids: tuple[int, ...] = ()
    cwd: str | None = None
    own_prefix: str | None = None  # the environment that the doctor itself runs from


@dataclass(frozen=True)
class Process:
    """The process that --pid or --service names."""

    pid: int
    name: str
    user: str
    executable: str
    python: str | None = None  # its interpreter, by the path that selects its environment
    contained: bool = False  # it has another root file system
    service: str | None = None  # its systemd unit
    user_service: bool = False
    closed_devices: bool = False  # the unit may open only `allowed_devices`
    allowed_devices: tuple[str, ...] = ()

    def drop_in(self, name: str, settings: Sequence[str]) -> tuple[str, ...]:
        """The commands that add these lines to its unit and restart it.

        The last drop-in by name wins, and any EnvironmentFile= overrides every Environment=. So
        this one sorts after override.conf, and repeats its variables in a file.
        """
        base, sudo, control = "/etc/systemd/system", "sudo ", "sudo systemctl"
        if self.user_service:
            base, sudo, control = "~/.config/systemd/user", "", "systemctl --user"
        folder, stem = f"{base}/{shlex.quote(f'{self.service}.d')}", f"zz-gpudoctor-{name}"
        files = {"conf": ["[Service]", *settings]}
        if variables := list(filter(None, map(_for_environment_file, settings))):
            path = f"{base.replace('~', '%h')}/{self.service}.d/{stem}.env"
            files = {"conf": [*files["conf"], f"EnvironmentFile=-{path}"], "env": variables}
        return (
            f"{sudo}mkdir -p {folder}",
            *(
                f"printf '%s\\n' {shlex.join(lines)} | {sudo}tee {folder}/{stem}.{suffix}"
                for suffix, lines in files.items()
            ),
            f"{control} daemon-reload",
            f"{control} restart {shlex.quote(self.service or '')}",
        )


def _for_environment_file(setting: str) -> str | None:
    """Such a file knows the escapes of a quoted Environment= line, but for %% and \\n."""
    line = re.fullmatch(r'Environment="(\w+)=(.*)"', setting)
    if line is None:
        return None
    value = re.sub(r"%%|\\.", lambda m: {"%%": "%", "\\n": "\n"}.get(m[0], m[0]), line[2])
    return f'{line[1]}="{value}"'


@dataclass(frozen=True)
class Distribution:
    id: str
    version: str
    name: str
    like: tuple[str, ...] = ()


@dataclass(frozen=True)
class Resources:
    cpus: int
    memory: int  # bytes


@dataclass(frozen=True)
class Extractor:
    """Summarises a big or private file as JSON data. A change of its output needs a new version."""

    name: str
    version: int
    summarise: Callable[..., Any]
    seconds: float = 0.0  # how long it may take, when that is past the probes' deadline


def extractor(
    name: str, version: int = 1, seconds: float = 0.0
) -> Callable[[Callable[..., Any]], Extractor]:
    """Mark `function(file: BinaryIO, *strings)`. It raises ValueError for a malformed file."""
    return lambda function: Extractor(name, version, function, seconds)
