"""From the tables in a fix's `steps`, and the values of a machine, to steps."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .. import steps as ops
from ..errors import Unknown
from ..fixes.cmake import cmake_step
from ..fixes.packages import Environment, Request, conda_step, pip_step
from ..fixes.plain_commands import plain
from ..fixes.system_packages import MANAGERS, install_step
from ..model import Fix, Value
from ..steps import Action, Operation, Scope, Step, Variable, literal
from .template import Lookup, fill
from .values import Values

Table = Mapping[str, Any]

_ACTIONS: tuple[Action, ...] = ("set", "drop", "prepend", "append", "flags")


def make_fix(
    values: Values,
    summary: str,
    steps: Iterable[Table | str],
    verify: str | None = None,
    **more: Value,
) -> Fix:
    """A fix from steps as a rule file writes them. `more` are further values for their templates.

    Raises Unknown when a value is missing.
    """
    builder = _Builder(values, more)
    built = tuple(step for table in steps for step in builder.steps(table))
    if any(not step.operations for step in built):  # the user has to do something first
        built = ()
    return Fix(summary + builder.remarks, verify=verify, steps=built)


class _Builder:
    def __init__(self, values: Values, more: Mapping[str, Value]) -> None:
        self._values, self._more = values, more
        self.remarks = ""

    def steps(self, table: Table | str) -> Iterator[Step]:
        if isinstance(table, str):
            yield from map(plain, filter(None, [self._command(table)]))
            return
        assumed = list(self._values._assumed)
        try:
            step = self._step(table)
        except Unknown:
            if not table.keys() & {"otherwise", "optional"}:
                raise
            self._values._assumed[:] = assumed
            yield from self.steps(table.get("otherwise", ""))
            return
        marks = {
            key: table[key]
            for key in table.keys() & {"scope", "root", "manual", "host_only", "instead"}
        }
        marks["undo"] = self._program(table["undo"]) if "undo" in table else None
        yield replace(
            step, **marks, changes=(*step.changes, *self._paths(table.get("changes", ())))
        )

    def _step(self, table: Table) -> Step:
        if variables := tuple(self._variables(table)):
            return Step("variable", variables, "environment")
        if table.keys() & {"pip", "remove"}:
            step, remark = pip_step(request := self._request(table), self._environment())
            self.remarks += remark
            extra = ("--extra-index-url", request.extra_index) if request.extra_index else ()
            return replace(step, options=(*request.options, *extra), removes=request.replaces or ())
        if "conda" in table:
            channel = self._text(table.get("channel", "")) or None
            return conda_step(self._words(table["conda"]), channel, self._environment())
        if tool := next((tool for tool in MANAGERS if tool in table), None):
            return install_step(tool, self._words(table[tool]))
        if "cmake" in table:
            return cmake_step(self._words(table["cmake"]), self._text("{{build_folder|build}}"))
        if "repository" in table:
            tool = table["manager"]
            lines = tuple(ops.Shell(self._command(each)) for each in table["repository"])
            return Step(tool, lines, "system", root=True, changes=MANAGERS[tool].sources)
        if "groups" in table:
            groups = ops.JoinGroups(tuple(dict.fromkeys(self._words(table["groups"]))))
            return Step("group", (groups,), "system", root=True, host_only=True)
        if "limit" in table:
            return Step(
                "limit", tuple(ops.Limit(*pair) for pair in table["limit"].items()), "shell"
            )
        if operation := self._file_operation(table):
            scope = table.get("scope") or self._scope_of(ops.paths_of(operation)[0])
            is_seen = "scope" in table or bool(self._values.known("is_root"))
            return Step("file", (operation,), scope, root=scope == "system" and is_seen)
        return self._running(table)

    def _scope_of(self, path: str) -> Scope:
        def lies_in(variable: str) -> bool:
            value = self._values._strict.get(variable) or ()
            folders = (value,) if isinstance(value, str) else value
            return any(posixpath.normpath(path).startswith(f"{literal(f)}/") for f in folders)

        if lies_in("python_folders") and self._values.known("python_manager") != "system":
            return "environment"
        if lies_in("project_folder") or not path.startswith(("/", "$", "..")):
            return "project"
        return "user" if path.startswith("$HOME/") or lies_in("home_folder") else "system"

    def _running(self, table: Table) -> Step:
        if "then" in table:
            return plain(self._command(table["then"]), "follow-up")
        if "run" in table:
            return Step(table.get("manager", "command"), (self._program(table["run"]),))
        program = self._program(table.get("restart") or table["reboot"])
        reboot = "reboot" in table
        return Step("restart", (program,), "system", True, reboot, manual=True, host_only=True)

    def _program(self, template: str) -> ops.Program:
        return ops.Program(self._words([template]))

    def _file_operation(self, table: Table) -> Operation | None:
        if "delete" in table:
            return ops.Delete(self._paths(table["delete"]))
        if "folder" in table:
            return ops.MakeFolder(self._path(table["folder"]))
        if "link" in table:
            return ops.Link(self._path(table["link"]), self._path(table.get("to", "")) or None)
        if "move" in table:
            return ops.Move(self._path(table["move"]), self._path(table["to"]))
        lines = tuple(map(self._text, table.get("lines", ())))
        if "write" in table:
            return ops.Write(self._path(table["write"]), lines)
        if "add_to" in table:
            return ops.Append(self._path(table["add_to"]), lines, lines[-1])
        return None

    def _variables(self, table: Table) -> Iterator[Variable]:
        for name in self._words(table.get("unset", ())):
            yield Variable(_checked(name), action="unset")
        for action in _ACTIONS:
            for key, template in table.get(action, {}).items():
                name, value = _checked(self._text(key)), self._referring(template)
                # An empty list of folders would stand for the current folder.
                is_emptied = not value and name.endswith("PATH")
                yield Variable(name, value, "unset" if is_emptied else action)

    def _request(self, table: Table) -> Request:
        replaces = table.get("replaces", table.get("remove"))
        return Request(
            packages=self._words(table.get("pip", ())),
            index=self._text(table.get("index", "")) or None,
            extra_index=self._text(table.get("extra_index", "")) or None,
            upgrade=table.get("upgrade", False),
            reinstall=table.get("reinstall", False),
            replaces=None if replaces is None else self._names(replaces),
            shares=self._names(table.get("shares", ())),
            conda_replaces=self._names(table.get("conda_replaces", ())),
            options=self._words(table.get("options", ())),
            variables=tuple(self._variables({"set": table.get("with", {})})),
        )

    def _environment(self) -> Environment:
        values = self._values

        def words(name: str) -> tuple[str, ...]:
            value = values.get(name) or ()
            return (value,) if isinstance(value, str) else value

        tool = next((t for t in ("uv", "poetry", "pixi") if values.known(f"{t}_project")), None)
        edges = (edge.partition(">") for edge in words("locked_dependencies"))
        return Environment(
            python=values.fill("{{python}}"),
            install=words("pip_install"),
            uninstall=words("pip_uninstall"),
            conda=words("conda_install"),
            scope="system" if values.known("python_manager") == "system" else "environment",
            folders=tuple(map(literal, words("python_folders"))),
            prefix=values.known("python_prefix"),
            tool=tool,
            project=values.known(f"{tool}_project") or "",
            locked=words("locked_packages"),
            needs=[(user, name) for user, _, name in edges],
            settings=words("uv_settings"),
        )

    def _lookups(self) -> tuple[Lookup, Lookup]:
        more, values = self._more, self._values
        return (
            lambda name: more[name] if name in more else values.get(name),
            lambda name: more[name] if name in more else values._strict.get(name),
        )

    def _text(self, template: str) -> str:
        return fill(template, *self._lookups())

    def _command(self, template: str) -> str:
        return self._values.command(template, **self._more)

    def _words(self, templates: Sequence[str]) -> tuple[str, ...]:
        """A value is one word, unless it is a tuple."""
        return tuple(word for each in templates for word in shlex.split(self._command(each)))

    def _names(self, templates: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for template in templates for name in self._text(template).split())

    def _referring(self, template: str) -> str:
        """Only the template itself can refer to the environment."""

        def escaping(lookup: Lookup) -> Lookup:
            def get(name: str) -> Value | None:
                value = lookup(name)
                return (
                    literal(value)
                    if isinstance(value, str)
                    else value and tuple(map(literal, value))
                )

            return get

        get, known = map(escaping, self._lookups())
        return fill(re.sub("^~/", "$HOME/", template), get, known)

    def _path(self, template: str) -> str:
        path = self._referring(template)
        return f"./{path}" if path.startswith("-") else path

    def _paths(self, templates: Sequence[str]) -> tuple[str, ...]:
        return tuple(map(self._path, templates))


def _checked(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise Unknown(f"{name} is not the name of a variable")
    return name
