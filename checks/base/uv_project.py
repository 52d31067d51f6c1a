"""The uv project that owns the Python environment, and what a fix must know to change it."""

import posixpath
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from typing import Any, BinaryIO

from gpudoctor.plugin import Host, Unknown, decode, extractor, frozen, probe, variable

from .facts import PythonEnv

_OVERRIDES = "override-dependencies"


@frozen
class UvProject:
    folder: str | None = None
    lists: Mapping[str, list[str]] = field(default_factory=dict)  # by the name of their variable


@probe
def owning_project(host: Host, env: PythonEnv) -> UvProject:
    if not (env.kind == "venv" and env.prefix and env.prefix.endswith("/.venv")):
        return UvProject()
    folder = posixpath.dirname(env.prefix)
    with suppress(Unknown):
        lock = host.extract(_lock, f"{folder}/uv.lock")
        settings = lock and host.extract(_settings, f"{folder}/pyproject.toml")
        # An environment with pip in it may have been made by uv too.
        if settings and re.search("^uv ", host.read(f"{env.prefix}/pyvenv.cfg") or "", re.M):
            return UvProject(folder, {**lock, **settings})
    return UvProject()


@extractor("uv-lock-graph")
def _lock(file: BinaryIO) -> dict[str, list[str]]:
    """uv writes this file, always in one layout, and a TOML parser takes seconds for a big one."""
    locked, edges = [], []
    for table in decode(file.read(1 << 25)).replace("\r", "").split("\n[[package]]\n")[1:]:
        if head := re.match(r'name = "([\w.-]+)"\n(?:version = "([^"]+)")?', table):
            locked.append(f"{head[1]}=={head[2]}")
            main, _, others = table.partition("\n[package.metadata")[0].partition("\n[package.")
            is_root = re.search(r'^source = \{ (?:virtual|editable) = "\." ', main, re.MULTILINE)
            for user, text in (("." if is_root else head[1], main), (f"{head[1]}[]", others)):
                edges += [f"{user}>{name}" for name in re.findall(r'\{ name = "([\w.-]+)"', text)]
    return {"uv_locked": locked, "uv_dependencies": edges}


@extractor("uv-settings")
def _settings(file: BinaryIO) -> dict[str, list[str]]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    text = decode(file.read(1 << 18))
    try:
        uv: dict[str, Any] = tomllib.loads(text).get("tool", {}).get("uv", {})
        indexes = [
            f"{each['name']}={each['url']}" for each in uv.get("index", ()) if "name" in each
        ]
        kept_out = [each.partition(";")[0] for each in uv.get(_OVERRIDES, ()) if ";" in each]
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError("not a pyproject.toml") from error
    header = ["[tool.uv]"] if re.search(r"^\[tool\.uv\]", text, re.MULTILINE) else []
    overrides = [_OVERRIDES, *(f"-{name.strip()}" for name in kept_out)] if _OVERRIDES in uv else []
    # Fixes name only public indexes, so a private one's address stays out of snapshots.
    public = [index for index in indexes if "=https://download.pytorch.org/" in index]
    return {"uv_settings": [*header, *overrides, *public]}


@variable
def uv_project(project: UvProject) -> str | None:
    return project.folder


@variable
def uv_locked(project: UvProject) -> list[str] | None:
    return project.lists.get("uv_locked")


@variable
def uv_dependencies(project: UvProject) -> list[str] | None:
    return project.lists.get("uv_dependencies")


@variable
def uv_settings(project: UvProject) -> list[str] | None:
    return project.lists.get("uv_settings")
