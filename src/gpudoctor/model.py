"""The public records: what the user asks for, what checks report, and what reports hold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal

from .steps import Step

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


def at_most_a_warning(severity: Severity) -> Severity:
    return "warning" if severity == "error" else severity


# A tuple is several words, each quoted on its own in a command.
Value = str | tuple[str, ...]


@dataclass(frozen=True)
class Evidence:
    text: str
    source: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Edit:
    """A change to one line of a file. Line numbers are those from before any edit."""

    path: str
    line: int | None  # None for the end of the file
    old: str | None  # the text to replace; None for the whole line, "" to add lines after it
    new: str | None  # None removes the line


@dataclass(frozen=True)
class Fix:
    """One way out. A pack gives either `steps`, or plain `commands` that it has quoted for the
    shell. In a report both are filled in, and the commands are the steps' own."""

    summary: str
    commands: tuple[str, ...] = ()
    verify: str | None = None
    dockerfile: tuple[str, ...] = ()  # the same as lines of a Dockerfile
    edits: tuple[Edit, ...] = ()  # made before the commands
    steps: tuple[Step, ...] = ()
    proven: bool = False  # `fix` has cured this fault with such steps, on real tools
    assumed: tuple[str, ...] = ()  # what was not known, and has been guessed
    untrusted: tuple[str, ...] = ()  # words in the steps that only a log or a plugin vouches for
    origin: str = ""  # a checksum of the rule's steps, before they were filled in

    @property
    def proof(self) -> str:
        """What a scenario must have run for this fix to be proven. Other steps void the proof."""
        kinds = dict.fromkeys(step.kind for step in self.steps if not step.is_afterthought)
        return " ".join([*["edit"] * bool(self.edits), *kinds, self.origin]).strip()


class Problem:
    """A check's claim that a rule applies. Further keywords are values for the rule's text.

    `log` is an error text to put through the catalog's signatures; a rule that matches it takes
    this one's place. `fixes` come before the rule's own.
    """

    def __init__(
        self,
        rule: str,
        /,
        *evidence: Evidence,
        subject: str = "",
        severity: Severity | None = None,
        certain: bool = True,
        log: str | None = None,
        fixes: Iterable[Fix] = (),
        **values: object,
    ) -> None:
        if severity not in (None, *SEVERITIES):
            raise ValueError(f"severity must be error, warning or info, not {severity!r}")
        if not all(isinstance(seen, Evidence) for seen in evidence):
            raise TypeError("what follows the rule's id must be Evidence")
        self.rule = rule
        self.evidence = evidence
        self.subject = subject
        self.severity = severity
        self.certain = certain
        self.log = log
        self.fixes = tuple(fixes)
        self.values: Mapping[str, Value] = {
            name: as_value(value) for name, value in values.items() if value is not None
        }

    def __repr__(self) -> str:
        return f"Problem({self.rule!r}, subject={self.subject!r}, **{self.values!r})"


def as_value(value: object) -> Value:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if type(value) in (tuple, list):
        assert isinstance(value, Iterable)
        return tuple(map(str, value))
    return str(value)


@dataclass(frozen=True)
class InspectedSystem:
    os: str
    platform: str | None  # None for a mounted file system
    package_manager: str | None


@dataclass(frozen=True, kw_only=True)
class Finding:
    id: str
    severity: Severity
    kind: str
    title: str
    cause: str
    evidence: tuple[Evidence, ...] = ()
    fixes: tuple[Fix, ...] = ()
    links: tuple[str, ...] = ()
    subject: str = ""
    count: int = 1
    symptoms: tuple[str, ...] = ()
    certain: bool = True
    confirm: str | None = None
    supplier: str | None = None  # who brought the rule, when it is not built in
    drain: bool = False  # the node itself is at fault, and should take no more jobs
    shipped: bool = False  # the rule came with inspected software, so its commands are not trusted
    system: InspectedSystem | None = None  # None when the doctor did not see the one at fault


@dataclass(frozen=True)
class Device:
    """A device as one API sees it."""

    api: str
    name: str
    kind: Literal["gpu", "cpu"]
    kernel: Literal["passed", "failed", "busy", "skipped"]
    pci: str | None = None
    uuid: str | None = None


@dataclass(frozen=True)
class Skipped:
    check: str
    reason: str
    crashed: bool = False


State = Literal["fine", "none", "warning", "error"]  # none: absent, unused or not tested


@dataclass(frozen=True)
class Status:
    """An area's line in the text report."""

    area: str
    title: str
    text: str
    state: State = "fine"


@dataclass(frozen=True)
class Shape:
    text: str
    count: int
    exact: bool = True  # else the count is a lower bound


@dataclass(frozen=True)
class Stats:
    """What fills a log, and the debug switch behind it."""

    lines: int
    bytes: int
    shapes: tuple[Shape, ...]
    switch: str | None


Verdict = Literal["works", "needs-changes", "cannot-work", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Project:
    """Whether a project will work on the machine."""

    folder: str
    verdict: Verdict
    summary: str
    manifest: str | None = None  # the one that suits best
    install: tuple[str, ...] = ()  # the commands that install it
    steps: tuple[str, ...] = ()  # the first fix of each finding that stands in the way, in order
    read: tuple[str, ...] = ()
    unread: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class Nodes:
    """The snapshots of a fleet that get the same answer."""

    names: tuple[str, ...]
    passes: bool
    summary: str
    findings: tuple[str, ...]  # the ids of its errors and warnings


FORMATS = ("text", "json", "markdown", "html", "junit", "github", "script", "dockerfile")


@dataclass(frozen=True, kw_only=True, repr=False)
class Report:
    command: Literal["check", "explain"]
    findings: tuple[Finding, ...] = ()
    goals: tuple[str, ...] = ()
    goals_inferred: bool = False
    skipped: tuple[Skipped, ...] = ()
    devices: tuple[Device, ...] = ()
    statuses: tuple[Status, ...] = ()
    suspects: tuple[Evidence, ...] = ()  # the log's errors that no finding shows
    notes: tuple[str, ...] = ()
    stats: Stats | None = None
    project: Project | None = None
    nodes: tuple[Nodes, ...] = ()
    strict: bool = False
    shell: Literal["bash", "powershell"] = "bash"  # for which the fixes are written

    def fails(self, finding: Finding) -> bool:
        return finding.severity == "error" or (self.strict and finding.severity == "warning")

    @property
    def exit_code(self) -> int:
        crashed = any(skip.crashed for skip in self.skipped)
        if self.command == "explain":
            recognised = any(finding.kind != "wrapper" for finding in self.findings)
            return 0 if recognised else 3 if crashed else 1
        return 1 if any(map(self.fails, self.findings)) else 3 if crashed else 0

    def render(self, format: str = "text", *, all_fixes: bool = False) -> str:
        """What `--format` prints. Without `all_fixes`, text and HTML shorten long alternatives."""
        if format not in FORMATS:
            raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
        shortens = format in ("text", "html")
        return str(_writer(format).render(self, *([all_fixes] if shortens else [])))

    def __repr__(self) -> str:
        return self.render().rstrip("\n")

    def _repr_html_(self) -> str:
        return str(_writer("html").fragment(self))


def _writer(format: str) -> Any:
    return import_module(f"{__package__}.reports.{format}")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The switches that probes and checks may depend on. Paths are the inspected machine's."""

    goals: tuple[str, ...] = ()  # those asked for, with the goals that they need
    build: bool = False
    python: str | None = None
    project: str | None = None
    no_kernel: bool = False
    deep: bool = False
    explaining: bool = False  # a log has shown the failure, so no test has to provoke it
    pid: int | None = None  # look as this process does
    with_files: tuple[str, ...] = ()  # as if these were installed; they are `Host.shell()`'s
    expect_gpus: int | None = None
    gpu: str | None = None  # answer for this GPU and this driver, in place of the machine's
    driver: str | None = None
    local_project: str | None = None  # a folder of `Host.shell()`, in place of a snapshot's project

    @property
    def has_hardware(self) -> bool:
        """Whether the machine's own GPUs and drivers are looked at."""
        return not self.build and self.gpu is None


@dataclass(frozen=True)
class Goals:
    """What has to work. A goal that was only inferred never demands hardware or build tools."""

    asked: frozenset[str] = frozenset()
    inferred: frozenset[str] = frozenset()

    def asks(self, *goals: str) -> bool:
        return not self.asked.isdisjoint(goals)

    def wants(self, *goals: str) -> bool:
        return self.asks(*goals) or not self.inferred.isdisjoint(goals)


@dataclass(frozen=True)
class Wanted:
    """All the packages asked for, since one may decide another's version."""

    packages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Route:
    """One way to install. A picker gives either `commands` that are ready for the shell, or
    `steps` as a rule file writes them, with `values` that take the place of the machine's."""

    tool: str  # pip, uv, conda, poetry or pixi
    commands: tuple[str, ...] = ()
    remark: str = ""
    steps: tuple[Mapping[str, object] | str, ...] = field(default=(), compare=False)
    values: Mapping[str, Value] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, kw_only=True)
class Choice:
    package: str
    build: str | None  # None when no build suits the machine
    why: str
    as_of: str  # the month of the data behind it, as 2026-12
    wheel: str | None = None  # in the spelling of the project's file names; * is any text
    routes: tuple[Route, ...] = ()
    notes: tuple[str, ...] = ()
