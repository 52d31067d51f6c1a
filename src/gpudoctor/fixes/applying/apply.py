"""Applying a plan's items, and reverting them."""

import getpass
import grp
import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...model import Edit
from ...steps import (
    Append,
    Attempt,
    Delete,
    JoinGroups,
    Program,
    Step,
    Variable,
    Write,
    expand,
    paths_of,
)
from .. import bash
from ..plan import Item
from ..system_packages import MANAGERS, drivers_among
from ..variables import Place, fault_in, resolved
from . import programs, saving
from .edits import edited
from .installed import conflicts, overwritten_by
from .journal import Change, Journal, Packages


class Failed(Exception):
    """A step did not work, or would do harm."""


class Applier:
    def __init__(self, place: Place, journal: Journal, say: Callable[[str], None]) -> None:
        self._place, self._journal, self._say = place, journal, say

    def apply(self, item: Item) -> list[tuple[Step, Variable]]:
        """Returns the variables that it set, which this process now has too."""
        assert item.fix is not None
        change = self._journal.begin(item.finding.id, item.fix.summary)
        variables: list[tuple[Step, Variable]] = []
        try:
            self._edit(item.fix.edits)
            for step in item.steps:
                for command in step.commands:
                    self._say(command)
                if step.variables:
                    variables += ((step, each) for each in self._set(step))
                else:
                    self._run(step, change)
            saved = [each for step, each in variables if step.scope != "shell"]
            if item.saved_in and saved:
                self._back_up(map(os.path.realpath, saving.touched(item.saved_in)))
                saving.save(item.saved_in, item.finding.id, saved)
            self._seal(change)
            change.finished = True
            self._journal.save()
            if not (change.backups or change.packages or change.undoing or change.lasting):
                self._journal.forget(change)  # it must not push out the last fix that can be undone
        except OSError as error:
            raise Failed(f"{error.filename or 'writing'}: {error.strerror or error}") from error
        return variables

    def _edit(self, edits: tuple[Edit, ...]) -> None:
        paths = list(dict.fromkeys(edit.path for edit in edits))
        self._back_up(map(os.path.realpath, paths))
        for path in paths:
            self._say(f"# editing {path}")
            old = Path(path).read_bytes() if os.path.exists(path) else b""
            try:
                saving.write(path, edited(old, [edit for edit in edits if edit.path == path]))
            except ValueError as error:
                raise Failed(f"{path} cannot be edited: {error}") from error

    def _set(self, step: Step) -> list[Variable]:
        variables = list(resolved(step.variables, environment := self._place.environment()))
        for variable in variables:
            if fault := fault_in(variable, environment, self._place):
                raise Failed(fault)
            os.environ.pop(variable.name, None)
            os.environ.update({n: v for n, v in environment.items() if n == variable.name})
        return variables

    def _run(self, step: Step, change: Change) -> None:
        sudo = "sudo " if step.root and not self._place.is_root else ""
        self._prepare(step, change, sudo)
        before = conflicts(self._place.site, self._place.python_version) if step.folders else {}
        for operation in step.operations:
            if step.kind == "apt" and isinstance(operation, Program):
                _refuse_drivers(operation)
            if code := programs.run(
                bash.line(operation, sudo), self._place.project, self._journal.lock
            ):
                raise Failed(f"a command of it ended with status {code}")
        after = conflicts(self._place.site, self._place.python_version) if step.folders else {}
        if new := sorted(after.keys() - before.keys()):
            raise Failed(f"it would break another package: {after[new[0]]}")
        for path in self._paths(step) if step.kind == "file" else ():
            if os.path.islink(path) and not os.path.exists(path):
                raise Failed(f"the link {path} leads nowhere")

    def _prepare(self, step: Step, change: Change, sudo: str) -> None:
        """One backup of a path serves the whole fix."""
        for folder in () if self._place.keeps_no_copies else step.folders:
            copied = overwritten_by(step, self._place.site)
            self._back_up([os.path.realpath(expand(folder, {}))], linked=True, copied=copied)
        deletes = any(isinstance(each, Delete) for each in step.operations)
        volatile = step.scope != "system" and (deletes or step.kind in ("cmake", "command"))
        self._back_up(self._paths(step), volatile=volatile, sudo=bool(sudo))
        if step.kind in MANAGERS:
            if not change.packages:
                change.packages.append(Packages(step.kind, programs.system_packages(step.kind)))
        elif step.undo:
            change.undoing.append(bash.line(step.undo, sudo))
        elif step.kind == "group" and isinstance(join := step.operations[0], JoinGroups):
            change.undoing += _leaving(join, sudo)
        elif (step.kind == "command" and not step.changes) or (
            step.folders and self._place.keeps_no_copies
        ):
            change.lasting += step.commands
        self._journal.save()

    def _paths(self, step: Step) -> Iterator[str]:
        def absolute(path: str) -> str:
            return os.path.normpath(
                os.path.join(self._place.project, expand(path, self._place.environment()))
            )

        yield from (os.path.realpath(absolute(path)) for path in step.changes)
        for operation in step.operations:
            writes = isinstance(operation, Write | Append | Attempt)
            for path in map(absolute, paths_of(operation)):
                yield os.path.realpath(path) if writes else path

    def _back_up(
        self,
        paths: Iterable[str],
        linked: bool = False,
        volatile: bool = False,
        sudo: bool = False,
        copied: Collection[str] = (),
    ) -> None:
        for path in paths:
            roots = (backup.root for backup in self._journal.changes[-1].backups)
            if not any(f"{path}/".startswith(f"{root}/") for root in roots):
                self._journal.back_up(path, linked, volatile, sudo, copied)
        self._journal.save()

    def _seal(self, change: Change) -> None:
        for backup in change.backups:
            if backup.after is None:
                backup.seal()
        for packages in change.packages:
            if packages.added is None:
                now, old = programs.system_packages(packages.manager), packages.before
                packages.upgraded = [f"{n} {old[n]}" for n in old if now.get(n) != old[n]]
                packages.added, packages.before = sorted(now.keys() - old.keys()), {}
        with suppress(OSError):  # a full disk must not keep us from going back
            self._journal.save()
            for backup in change.backups:
                backup.prune()

    def revert(self, change: Change) -> list[str]:
        """Returns what could not be reverted. The journal keeps a fix that is still whole."""
        self._seal(change)
        changed = (backup.changed_since() for backup in change.backups if change.finished)
        if path := next(filter(None, changed), None):
            return [f"{change.rule}: the whole fix, since {path} has changed after it"]
        remains = [f"{change.rule}: what this command did: {each}" for each in change.lasting]
        sudo = [] if self._place.is_root else ["sudo"]
        for packages in change.packages:
            removal = [*sudo, *MANAGERS[packages.manager].remove, *(packages.added or ())]
            if packages.added and self._run_for_undoing(shlex.join(removal)):
                return [f"{change.rule}: the fix, since not all of its packages can be removed"]
            if packages.upgraded:
                remains.append(
                    f"{change.rule}: the change to these packages: {', '.join(packages.upgraded)}"
                )
        change.finished = False  # so that it can go on after a kill
        with suppress(OSError):
            self._journal.save()
        try:
            if lost := [path for backup in reversed(change.backups) for path in backup.restore()]:
                others = f" and {len(lost) - 1} more files" * (len(lost) > 1)
                remains.append(f"{change.rule}: {lost[0]}{others}, which were overwritten")
        except OSError as error:
            return [f"{change.rule}: {error}; `gpudoctor fix --undo` tries again"]
        for command in dict.fromkeys(reversed(change.undoing)):
            remains += [f"{change.rule}: {command} failed"] * bool(self._run_for_undoing(command))
        self._journal.forget(change)
        return remains

    def _run_for_undoing(self, command: str) -> int:
        self._say(command)
        return programs.run(command, "/", self._journal.lock)


def _refuse_drivers(install: Program) -> None:
    """A library's dependencies can bring in a driver."""
    if "install" in install.words:
        coming = re.findall(r"^Inst (\S+)", programs.output([*install.words, "--simulate"]), re.M)
        if drivers := drivers_among(coming):
            raise Failed(f"apt would also install {drivers[0]}, which is yours to decide")


def _leaving(join: JoinGroups, sudo: str) -> Iterator[str]:
    user = join.user or getpass.getuser()
    for group in grp.getgrall():
        if group.gr_name in join.groups and user not in group.gr_mem:
            yield sudo + shlex.join(["gpasswd", "-d", user, group.gr_name])
