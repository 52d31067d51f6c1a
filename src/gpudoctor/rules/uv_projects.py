"""Fixes that were written for pip, put so that `uv run` and `uv sync` do not undo them.

Those two make the environment match uv.lock, so in a uv project a fix has to change the project.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from ..model import Fix
from .template import AND_THEN
from .values import Values

_ARGUMENTS = r"""((?: ?(?:'[^']*'|"[^"\\]*"|[^\s&|)'"\\]))+)"""
_REQUIREMENT = re.compile(r"([A-Za-z][\w.-]*)(?:\[[\w,-]*\])?(?:[<>=~!][\w.,<>=~!*+]*)?")
_KEPT = ("--no-build-isolation", "--no-cache-dir", "--offline", "--verbose", "-v")
_FOR_EACH = {
    "--force-reinstall": "--reinstall-package",
    "--upgrade": "--upgrade-package",
    "-U": "--upgrade-package",
}
_WITH_VALUE = {
    "--reinstall-package": "--reinstall-package",
    "--no-binary": "--no-binary-package",
    "-r": "-r",
}


def for_uv_project(fix: Fix, values: Values) -> Fix:
    if not any("uv pip " in command for command in fix.commands) or not values.known("uv_project"):
        return fix
    return _Project(values).adapt(fix)


class _Project:
    def __init__(self, values: Values) -> None:
        self.folder = values.known("uv_project") or ""
        self.file = shlex.quote(f"{self.folder}/pyproject.toml")
        self.locked, self.edges, self.settings = (
            tuple(values.get(name) or ())
            for name in ("uv_locked", "uv_dependencies", "uv_settings")
        )
        self.install, self.uninstall = (
            re.compile(f"{re.escape(values.command(tool))} {_ARGUMENTS}")
            for tool in ("{{pip_install}}", "{{pip_uninstall}}")
        )
        self.indexes: set[str] = set()  # those that this fix has added so far
        self.added: list[str] = []
        self.overridden: list[str] = []

    def adapt(self, fix: Fix) -> Fix:
        commands = tuple(
            self.uninstall.sub(self._remove, self.install.sub(self._add, command))
            for command in fix.commands
        )
        if not self.overridden:
            return replace(fix, commands=commands)
        entries = ", ".join(map(_override, self.overridden))
        summary = f"{fix.summary}. For uv, add {entries} to override-dependencies in [tool.uv]"
        if "override-dependencies" in self.settings:
            return Fix(f"{summary}, and run the doctor again for the remaining steps")
        return replace(fix, summary=summary, commands=commands)

    def _uv(self, action: str, *words: str) -> str:
        return shlex.join(["uv", action, "--project", self.folder, *words])

    def _add(self, install: re.Match[str]) -> str:
        """An install from a folder, or of the locked version, already lasts."""
        if "$" in install[1]:
            return install[0]
        requirements, names, options, for_each, url = [], [], [], [], None
        words = iter(shlex.split(install[1]))
        for word in words:
            if word in ("--index-url", "--extra-index-url"):
                url = next(words, None)
            elif word in _WITH_VALUE:
                options += [_WITH_VALUE[word], next(words, "")]
            elif word in _KEPT:
                options.append(word)
            elif word in _FOR_EACH:
                for_each.append(_FOR_EACH[word])
            elif requirement := _REQUIREMENT.fullmatch(word):
                requirements.append(word)
                names.append(requirement[1])
            elif word != "--no-deps":
                return install[0]
        self.added += names
        if url is None and requirements and set(requirements) <= set(self.locked):
            return install[0]
        options += [word for option in for_each for name in names for word in (option, name)]
        if url is None:
            return self._uv("add", *requirements, *options)
        sync = self._uv("sync", "--inexact", *options)
        if url in self.indexes:
            return sync
        self.indexes.add(url)
        return AND_THEN.join([*self._from_index(requirements, url), sync])

    def _from_index(self, requirements: list[str], url: str) -> Iterator[str]:
        """An index supplies every package that it has, such as numpy, unless it is declared as
        explicit and is not on the command line that resolves. So the project is edited first, and
        put back if it cannot be locked."""
        copy = shlex.quote(f"{self.folder}/pyproject.toml.gpudoctor")
        yield f"cp {self.file} {copy}"
        index = next((each for each in self.settings if each.endswith(f"={url}")), None)
        if index is None:
            table = (f'name = "{_index_name(url)}"', f'url = "{url}"', "explicit = true")
            yield self._append(table[0], "[[tool.uv.index]]", *table)
        index = index or f"{_index_name(url)}={url}"
        yield self._uv("add", "--frozen", *requirements, "--index", index)
        yield f"({self._uv('lock')} || ! mv {copy} {self.file})"
        yield f"rm {copy}"

    def _remove(self, uninstall: re.Match[str]) -> str:
        names = shlex.split(uninstall[1])
        users = [edge.partition(">")[::2] for edge in self.edges]
        direct = [name for name in names if (".", name) in users]
        needed = {name for user, name in users if user not in (".", *names, *self.added)}
        self.overridden += [n for n in names if n in needed and f"-{n}" not in self.settings]
        steps = [self._uv("remove", "--no-sync", *direct)] if direct else []
        if self.overridden:
            line = f"override-dependencies = [{', '.join(map(_override, self.overridden))}]"
            script = shlex.quote(rf"/^\[tool\.uv\]/a {line}")
            inserted = (
                f"(grep -qF override-dependencies {self.file} || sed -i {script} {self.file})"
            )
            appended = self._append("override-dependencies", "[tool.uv]", line)
            steps.append(inserted if "[tool.uv]" in self.settings else appended)
        return AND_THEN.join([*steps, uninstall[0]])

    def _append(self, sign: str, *lines: str) -> str:
        present = f"grep -qF {shlex.quote(sign)} {self.file}"
        return f"({present} || printf '%s\\n' {shlex.join(['', *lines])} >> {self.file})"


def _override(name: str) -> str:
    """A requirement that never applies, which keeps the package out."""
    return f"\"{name}; python_version < '0'\""


def _index_name(url: str) -> str:
    address = urlsplit(url)
    owner = (address.hostname or "").split(".")[-2:][0]
    return re.sub(r"[^\w-]", "", f"{owner}-{address.path.rstrip('/').rpartition('/')[2]}")
