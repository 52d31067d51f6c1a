"""What checks report, and what reports are made of."""

from collections.abc import Iterable, Mapping
from typing import Literal

from .frozen import frozen

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


def at_most_a_warning(severity: Severity) -> Severity:
    return "warning" if severity == "error" else severity


# A tuple is several words, each quoted on its own in a command.
Value = str | tuple[str, ...]


@frozen
class Evidence:
    text: str
    source: str | None = None
    line: int | None = None


@frozen
class Fix:
    """One way out. The commands are ready for the shell: whoever builds them quotes them."""

    summary: str
    commands: tuple[str, ...] = ()
    verify: str | None = None
    dockerfile: tuple[str, ...] = ()  # the same as lines of a Dockerfile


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


@frozen
class InspectedSystem:
    os: str
    platform: str | None  # None for a mounted file system
    package_manager: str | None


@frozen(kw_only=True)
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


@frozen
class Device:
    """A device as one API sees it."""

    api: str
    name: str
    kind: Literal["gpu", "cpu"]
    kernel: Literal["passed", "failed", "busy", "skipped"]
    pci: str | None = None
    uuid: str | None = None


@frozen
class Skipped:
    check: str
    reason: str
    crashed: bool = False


@frozen
class Status:
    """An area's line in the text report."""

    area: str
    title: str
    text: str


@frozen
class Shape:
    text: str
    count: int
    exact: bool = True  # else the count is a lower bound


@frozen
class Stats:
    """What fills a log, and the debug switch behind it."""

    lines: int
    bytes: int
    shapes: tuple[Shape, ...]
    switch: str | None


@frozen(kw_only=True)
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
