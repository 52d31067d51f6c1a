"""`gpudoctor fix`: look, plan, ask, apply and look again, for a few rounds."""

import os
import shlex
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Protocol

from ..errors import InputError
from ..fixes import bash
from ..fixes.applying.apply import Applier, Failed
from ..fixes.applying.journal import Busy, Change, Journal
from ..fixes.applying.programs import uninterrupted
from ..fixes.outcome import Outcome
from ..fixes.plan import NEEDS_SYSTEM, PENDING, History, Item, Plan, make_plan
from ..logs.sources import text_source
from ..model import Finding, Report
from ..steps import Step, Variable, value_after
from .explain import explain
from .fix import Request, for_its_python, place_of
from .run import run
from .run.process import has_failed

_MOST_RETRIES = 5
_MOST_FIXES = 20


class Console(Protocol):
    def show(self, plan: Plan) -> None: ...
    def agrees(self, question: str) -> bool: ...
    def say(self, text: str) -> None: ...
    def running(self, command: str) -> None: ...


@dataclass
class _Round:
    """Fixes that were applied together, and how things stood before them."""

    items: Sequence[Item]
    report: Report
    command: tuple[str, ...]
    environment: dict[str, str]
    first_change: int
    variables: list[tuple[Step, Variable]] = field(default_factory=list)


def mend(request: Request, console: Console, dry_run: bool = False) -> Outcome:
    return _Mending(for_its_python(request), console).run(dry_run)


def undo(request: Request, console: Console, dry_run: bool = False) -> Outcome:
    place = place_of(request)
    if place.obstacle:
        raise InputError(f"nothing can be undone: {place.obstacle}")
    journal = Journal(place.prefix)
    try:
        with journal.locked():
            changes = [each for each in journal.changes if each.run == journal.changes[-1].run]
            if not changes:
                return Outcome(place, "nothing-to-undo")
            console.say(f"The last fix{f' of {place.prefix}' if place.prefix else ''}:")
            for change in changes:
                console.say(f"  {change.rule}: {change.summary}")
            if not changes[-1].finished:
                console.say("It was cut short, so later changes to its folders are reverted too.")
            if dry_run or not console.agrees("Revert it?"):
                return Outcome(place, "unchanged")
            remains = _revert(Applier(place, journal, console.running), changes)
            return Outcome(place, "undone", remains=remains)
    except Busy as busy:
        return Outcome(place, "refused", reason=str(busy))


def _revert(applier: Applier, changes: Sequence[Change]) -> tuple[str, ...]:
    with uninterrupted():
        return tuple(each for change in reversed(changes) for each in applier.revert(change))


class _Mending:
    def __init__(self, request: Request, console: Console) -> None:
        self._request, self._console = request, console
        self._command = request.command
        self._history = History()
        self._rounds: list[_Round] = []
        self._useless: list[Item] = []
        self._remains: tuple[str, ...] = ()
        self._code = 0
        self._place = place_of(request)  # refuses wrong options before the command runs
        self._report = self._look()

    def run(self, dry_run: bool) -> Outcome:
        if self._command:  # it may have made its environment
            self._request = for_its_python(self._request)
            self._place = place_of(self._request)
        self._journal = Journal(self._place.prefix)
        self._applier = Applier(self._place, self._journal, self._console.running)
        plan = self._plan()
        if self._command and not has_failed(self._code):
            return self._outcome("stopped" if self._code else "passes")
        if dry_run and plan.ready:
            self._console.show(plan)
            return self._outcome("unchanged")
        if not plan.ready:
            return self._outcome("passes" if self._passes() else "left")
        with ExitStack() as stack:
            try:
                stack.enter_context(self._journal.locked())
            except Busy as busy:
                return self._outcome("refused", str(busy))
            if not all(change.finished for change in self._journal.changes):
                reason = (
                    "an earlier fix was cut short; revert it first, with `gpudoctor fix --undo`"
                )
                return self._outcome("refused", reason)
            try:
                return self._mend()
            except BaseException as error:
                with uninterrupted():
                    while self._rounds:
                        self._take_back()
                if isinstance(error, Failed):
                    return self._outcome("failed", str(error))
                reason = "the doctor failed" if isinstance(error, Exception) else "it was stopped"
                self._console.say(self._outcome("failed", reason).summary)
                raise
            finally:
                self._journal.forget_earlier_runs()

    def _mend(self) -> Outcome:
        agreed: set[object] = set()
        for _ in range(_MOST_RETRIES if self._command else _MOST_FIXES):
            if not self._plan().ready:
                self._drop_what_did_not_help()
            plan = self._plan()
            # After each fix a check is cheap, and the next fix may no longer be needed.
            items = plan.ready if self._command else plan.ready[:1]
            if not items:
                break
            if not all(item.actions <= agreed for item in items):
                self._console.show(plan)
                if not self._console.agrees("Apply it?"):
                    if not self._rounds and not self._useless:
                        return self._outcome("unchanged")
                    break
                agreed.update(*(item.actions for item in plan.ready))
            self._apply(items)
            self._report = self._look()
            if self._command and not has_failed(self._code):
                return self._outcome("stopped" if self._code else "passes")
            is_pending = any(item.is_pending for item in items)
            if not is_pending and _states(self._report) == _states(self._rounds[-1].report):
                self._give_up_on_last()
        self._drop_what_did_not_help()
        if any(item.obstacle == PENDING for item in self._plan().items):
            return self._outcome("pending")
        return self._outcome("passes" if self._passes() else "left")

    def _drop_what_did_not_help(self) -> None:
        while self._rounds and not self._has_helped(self._rounds[-1]):
            self._give_up_on_last()

    def _apply(self, items: Sequence[Item]) -> None:
        first = len(self._journal.changes)
        self._rounds.append(
            now := _Round(items, self._report, self._command, dict(os.environ), first)
        )
        for item in items:
            self._console.say(f"\nFixing {item.finding.id}")
            try:
                now.variables += self._applier.apply(item)
            except Failed as failure:
                raise Failed(f"the fix for {item.finding.id} failed: {failure}") from failure
            self._history.kept |= item.actions
            if amendment := item.amendment:
                self._command += amendment.words
                os.environ.update(
                    {v.name: value_after(v, os.environ) or "" for v in amendment.variables}
                )
                now.variables += ((Step("variable", (), "shell"), v) for v in amendment.variables)

    def _has_helped(self, last: _Round) -> bool:
        """A fix stays only if its fault is gone, and nothing worse has taken its place."""
        if any(item.is_pending for item in last.items):
            return True
        if set(self._report.skipped) - set(last.report.skipped):  # its check may be among them
            areas = {skip.check.partition(".")[0] for skip in self._report.skipped}
            if areas & {item.finding.id.partition(".")[0] for item in last.items}:
                return False
        present = {_identity(f): f for f in self._report.findings if f.severity != "info"}
        cured = [item for item in last.items if _identity(item.finding) not in present]
        if self._command:  # it still fails, perhaps because of the fix
            return any(item.fix and item.fix.proven for item in cured)
        old = {_identity(f) for f in last.report.findings if f.severity == "error"}
        errors = [item for item in self._plan().items if item.finding.severity == "error"]
        new = [
            i
            for i in errors
            if _identity(i.finding) not in old and i.obstacle not in (None, NEEDS_SYSTEM)
        ]
        return bool(cured) and not (new and len(errors) >= len(old))

    def _give_up_on_last(self) -> None:
        items = self._rounds[-1].items
        self._console.say("That did not help, so it is reverted.")
        self._useless += items
        self._history.useless.update(*(item.actions for item in items))
        self._take_back()

    def _take_back(self) -> None:
        last = self._rounds.pop()
        self._remains += _revert(self._applier, self._journal.changes[last.first_change :])
        self._history.kept.difference_update(*(item.actions for item in last.items))
        self._report, self._command = last.report, last.command
        os.environ.clear()
        os.environ.update(last.environment)

    def _plan(self) -> Plan:
        return make_plan(self._report, self._place, self._command, self._history)

    def _look(self) -> Report:
        if not self._command:
            return self._request.check()
        if self._rounds:
            self._console.say(f"\nRunning it again: {shlex.join(self._command)}")
        request, program = self._request, self._command[0]
        self._code, report = run(self._command, request.options.python, request.rule_folders)
        if isinstance(report, Exception):
            raise report
        if isinstance(report, str):  # it passed, but without the GPU
            self._console.say(f"gpudoctor: {report}")
            report = None
        if report is None and self._code == 127 and not shutil.which(program):
            report = explain(
                [text_source(f"sh: {os.path.basename(program)}: command not found")],
                no_host=False,
                python=request.options.python,
                snapshot=None,
                stats=False,
                rule_folders=request.rule_folders,
            )
        report = report or Report(command="explain")
        wanted = (
            f for f in report.findings if not {f.id, f.id.partition(".")[0]} & set(request.ignore)
        )
        return replace(report, findings=tuple(wanted))

    def _passes(self) -> bool:
        return not self._command and self._report.exit_code == 0

    def _outcome(self, result: str, reason: str = "") -> Outcome:
        variables = [each for done in self._rounds for each in done.variables]
        for_now = [variable for step, variable in variables if step.scope == "shell"]
        is_amended = for_now or self._command != self._request.command
        return Outcome(
            self._place,
            result,
            reason=reason,
            plan=self._plan(),
            applied=tuple(item for done in self._rounds for item in done.items),
            useless=tuple(self._useless),
            remains=self._remains,
            can_be_undone=any(each.run == self._journal.run for each in self._journal.changes),
            variables=tuple(variable for step, variable in variables if step.scope != "shell"),
            command=self._request.command,
            amended=bash.with_variables(self._command, for_now) if is_amended else None,
            status=self._code,
        )


def _identity(finding: Finding) -> tuple[str, str, str]:
    return finding.id, finding.subject, finding.title


def _states(report: Report) -> set[object]:
    """Whatever would make the next plan differ."""
    findings = (finding for finding in report.findings if finding.severity != "info")
    return {(_identity(f), f.certain, f.fixes[0].commands if f.fixes else ()) for f in findings}
