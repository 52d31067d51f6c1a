"""Which fix `gpudoctor fix` takes for each finding, or why it takes none. This changes nothing."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..model import Finding, Fix, Report
from ..steps import Program, Step, expand, paths_of
from . import bash, cmake
from .amending import amended
from .packages import name_in
from .safety import judge
from .variables import Place, fault_in, resolved

NEEDS_SYSTEM = "it changes more than the environment and the project: add --system"
PENDING = "it waits for a restart or a new login"


@dataclass(frozen=True)
class Item:
    finding: Finding
    fix: Fix | None = None
    steps: tuple[Step, ...] = ()  # those to apply
    obstacle: str | None = None  # why there are none
    saved_in: tuple[str, ...] = ()  # the files that will keep its variables
    amendment: Program | None = None  # options and variables for the user's command

    @property
    def afterwards(self) -> tuple[Step, ...]:
        """What is left to the user."""
        return tuple(step for step in self.fix.steps if step.is_afterthought) if self.fix else ()

    @property
    def is_pending(self) -> bool:
        """It takes effect only after a restart or a new login."""
        return any(step.kind in ("restart", "group") for step in (*self.steps, *self.afterwards))

    @property
    def actions(self) -> frozenset[object]:
        edits = self.fix.edits if self.fix else ()
        changes = (*(step.operations for step in self.steps), edits, self.amendment)
        return frozenset(filter(None, changes))


@dataclass(frozen=True)
class Plan:
    report: Report
    place: Place
    items: tuple[Item, ...]

    @property
    def ready(self) -> tuple[Item, ...]:
        return tuple(item for item in self.items if item.obstacle is None)

    @property
    def left(self) -> tuple[Item, ...]:
        return tuple(item for item in self.items if item.obstacle)


@dataclass
class History:
    """What this run has done. No action is taken twice."""

    kept: set[object] = field(default_factory=set)
    useless: set[object] = field(default_factory=set)


def make_plan(
    report: Report, place: Place, command: Sequence[str] = (), history: History | None = None
) -> Plan:
    """`command` is the one whose failure the report explains."""
    history = history or History()
    findings = [finding for finding in report.findings if finding.severity != "info"]
    if command:  # a warning beside an error is not why it failed
        findings = [f for f in findings if f.severity == "error" or f is findings[0]]
    items: list[Item] = []
    for finding in findings:
        item = _item(finding, place, command, history)
        if not (item.actions and any(item.actions == other.actions for other in items)):
            items.append(item)
    # The project's files decide what else is needed.
    items.sort(key=lambda item: not (item.fix and item.fix.edits))
    return Plan(report, place, tuple(items))


def _item(finding: Finding, place: Place, command: Sequence[str], history: History) -> Item:
    """An alternative gets its turn only when those before it need --system or do not work."""
    first_fault = None
    elsewhere = None if finding.system else "it is for another machine or container"
    for fix in finding.fixes:
        steps, obstacle = judge(finding, fix, is_tried=bool(command))
        steps, amendment = amended(steps, command)
        item = Item(finding, fix, steps, amendment=amendment)
        if (
            obstacle := place.obstacle
            or elsewhere
            or obstacle
            or _obstacle(item, fix, place, command)
        ):
            if first_fault and first_fault.obstacle != NEEDS_SYSTEM and not fix.steps:
                continue
            if obstacle != NEEDS_SYSTEM:
                return first_fault or Item(finding, fix, obstacle=obstacle)
            if not (first_fault and first_fault.obstacle == NEEDS_SYSTEM):
                first_fault = Item(finding, fix, obstacle=obstacle)
            continue
        if item.is_pending and item.actions <= history.kept:
            return Item(finding, fix, obstacle=PENDING)
        tried = item.actions & history.useless or item.actions <= history.kept
        if fault := "it did not help" if tried else next(_faults(item.steps, place), None):
            first_fault = first_fault or Item(finding, fix, obstacle=fault)
            continue
        fresh = tuple(s for s in item.steps if s.variables or s.operations not in history.kept)
        return replace(item, steps=fresh, saved_in=place.files_for(fresh))
    return first_fault or Item(finding, obstacle="no fix is known for this machine")


def _obstacle(item: Item, fix: Fix, place: Place, command: Sequence[str]) -> str | None:
    if item.finding.supplier:
        return f"its rule comes from {item.finding.supplier}"
    if not item.actions:
        return "it takes more than a command"
    added = [bash.line(item.amendment)] if item.amendment else []
    text = " ".join([*added, *(each for step in item.steps for each in step.commands)])
    typed = {name_in(word) or word for word in command}
    strange = (w for w in fix.untrusted if (name_in(w) or w) not in typed)
    # A word of the step that the user's own command has replaced does no harm.
    if word := next((w for w in strange if w in text or w not in " ".join(fix.commands)), None):
        return f"the doctor's own data does not know {word}"
    if any(not _lies_in(edit.path, place.project) for edit in fix.edits):
        return "it edits a file outside the project"
    for step in item.steps:
        if obstacle := _of_step(step, place, command):
            return obstacle
    is_wide = any(
        step.scope in ("user", "system") or _leads_out(step, place) for step in item.steps
    )
    if not place.system and (is_wide or place.needs_profile(item.steps)):
        return NEEDS_SYSTEM
    return None


def _leads_out(step: Step, place: Place) -> bool:
    """A project's link may lead anywhere."""
    homes = [place.project, *filter(None, [place.prefix])]
    named = (*step.changes, *(path for each in step.operations for path in paths_of(each)))
    paths = (os.path.join(place.project, expand(path, place.environment())) for path in named)
    is_local = step.kind in ("file", "cmake", "command")
    return is_local and not all(any(_lies_in(path, home) for home in homes) for path in paths)


def _of_step(step: Step, place: Place, command: Sequence[str]) -> str | None:
    if step.kind == "limit" or (step.scope == "shell" and not command):
        return "it is a setting for one shell"
    if step.instead and command:
        return "it takes the place of your command"
    if step.variables:
        return place.why_not_saved if step.scope != "shell" else None
    if step.kind == "cmake":
        return cmake.obstacle(step, place.project, command)
    if step.root and not place.is_root and not shutil.which("sudo"):
        return "it needs root, and there is no sudo"
    if step.kind not in ("pip", "uv", "poetry", "pixi", "conda"):
        return None
    if not step.folders or not all(os.access(expand(f, {}), os.W_OK) for f in step.folders):
        return "this Python is not yours to change: use a virtual environment"
    unnamed = [each for each in step.packages if not name_in(each)]
    if unnamed and unnamed[0] != "-r":
        return "it builds from a folder that only you know"
    return None


def _faults(steps: Sequence[Step], place: Place) -> Iterator[str]:
    """What shows beforehand that the steps cannot work."""
    environment, is_unchanged = place.environment(), True
    for step in steps:
        for variable in resolved(step.variables, environment):
            if is_unchanged and (fault := fault_in(variable, environment, place)):
                yield fault
        if program := _missing_program(step, place):
            yield f"{program} is not on PATH"
        is_unchanged &= bool(step.variables)


def _missing_program(step: Step, place: Place) -> str | None:
    """sudo also looks in the folders that a user's PATH leaves out."""
    of_sudo = ["/usr/sbin", "/sbin"] if step.root and not place.is_root else []
    path = os.pathsep.join([*os.get_exec_path(), *of_sudo])
    names = (each.words[0] for each in step.operations[:1] if isinstance(each, Program))
    return next((name for name in names if not shutil.which(name, path=path)), None)


def _lies_in(path: str, folder: str) -> bool:
    return os.path.realpath(path).startswith(os.path.join(os.path.realpath(folder), ""))
