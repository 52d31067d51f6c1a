"""The program behind a pyenv, asdf or mise shim, read from files: running one may download."""

import posixpath
import re
from collections.abc import Iterator
from typing import BinaryIO

from gpudoctor.plugin import Host, extractor, read_text

from .versions import dotted, dotted_of


def is_shim(path: str) -> bool:
    return posixpath.basename(posixpath.dirname(path)) == "shims"


def resolve_program(host: Host, name: str, tool: str, folder: str | None) -> str | None:
    """What `name` really runs when started in `folder`. `tool` is the version manager's name."""
    first = host.which(name)
    if first is None or not is_shim(first):
        return first
    behind = [entry for entry in host.path_list("PATH") if not is_shim(f"{entry}/{name}")]
    return resolve_shim(host, first, tool, folder) or host.which(name, behind)


def resolve_shim(host: Host, shim: str, tool: str, folder: str | None) -> str | None:
    """None when the chosen version is the system's, or is not installed."""
    home = posixpath.dirname(posixpath.dirname(shim))
    pyenv = host.is_dir(f"{home}/versions")
    installs = f"{home}/versions" if pyenv else f"{home}/installs/{tool}"
    versions = _pyenv_versions(host, home, folder) if pyenv else _tool_versions(host, tool, folder)
    installed = sorted(host.list(installs), key=lambda name: dotted(name) or dotted_of(0))
    for version in next((found for found in versions if found), []):
        close = [n for n in installed if n.startswith(f"{version}.") or version == "latest"]
        for name in (version, *reversed(close)):
            folders = [f"{installs}/{name}/bin", f"{installs}/{name}"]
            if program := host.which(posixpath.basename(shim), folders):
                return program
    return None


def upwards(folder: str | None) -> Iterator[str]:
    """The folder and those above it; the root comes as an empty string, ready for a name."""
    parts = (folder or "").rstrip("/").split("/")
    above = ("/".join(parts[:count]) for count in range(len(parts), 0, -1))
    # Each name in these is a user's home, which a snapshot renames.
    return (path for path in above if path not in ("/home", "/Users"))


def _pyenv_versions(host: Host, home: str, folder: str | None) -> Iterator[list[str]]:
    yield list(filter(None, (host.hint("PYENV_VERSION") or "").split(":")))
    for path in (*(f"{parent}/.python-version" for parent in upwards(folder)), f"{home}/version"):
        yield re.findall(r"^[ \t]*([^\s#]+)", host.try_read(path, 4096) or "", re.MULTILINE)


def _tool_versions(host: Host, tool: str, folder: str | None) -> Iterator[list[str]]:
    for manager in ("ASDF", "MISE"):
        yield (host.hint(f"{manager}_{tool.upper()}_VERSION") or "").split()
    home = host.hint("HOME")
    names = ("mise.local.toml", "mise.toml", ".mise.toml", ".tool-versions")
    paths = [f"{parent}/{name}" for parent in upwards(folder) for name in names]
    if home:
        paths += [f"{home}/.config/mise/config.toml", f"{home}/.tool-versions"]
    for path in paths:
        yield host.try_extract(_pinned, path, tool) or []


@extractor("pinned-tool")
def _pinned(file: BinaryIO, tool: str) -> list[str]:
    """Only the tool's own line, since a mise file may hold secrets too."""
    line = re.search(rf'^[ \t]*"?{re.escape(tool)}"?[ \t=]+([^#\n]*)', read_text(file), re.M)
    return re.findall(r"latest|system|\d[\w.-]*", line[1]) if line else []
