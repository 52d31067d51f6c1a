"""What matters about a machine, without what changes from one minute or one node to the next."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..engine.checking import check_host
from ..engine.inspection import Inspection
from ..engine.package_requirements import INSTALLED
from ..engine.package_rules import adopt
from ..errors import InputError
from ..rules.catalog import Catalog
from .model import Snapshot, Summary

# In the order of their weight.
SECTIONS = ("error", "warning", "device", "area", "package", "variable", "value", "note")

_NOISE = re.compile(
    r",? ?\(?[\d.,]+ ?(?:of [\d.,]+ ?)?[KMGT]i?B (?:free|used|in use)\)?"
    r"|(?<=pid )\d+|(?<=GPU-)[0-9a-f-]{8,}|(?<=MIG-)[0-9a-f-]{8,}"
)
_VOLATILE_VARIABLE = re.compile(r"_ID$|PID$|^(?:OLD)?PWD$|^HOSTNAME$|_(?:HOST|PORT|RANK)$")
_DISTRIBUTION = re.compile(r"(.+?)-(\d.*)\.dist-info")


def summarise(catalog: Catalog, snapshot: Snapshot) -> Summary:
    # Each machine has its own packages, and so its own shipped rules.
    catalog, host = catalog.copy(), snapshot.host()
    adopt(catalog, host, replace(snapshot.options, goals=()))
    goals = tuple(goal for goal in snapshot.options.goals if goal in catalog.goals)
    options = replace(snapshot.options, goals=goals)
    report = check_host(catalog, host, options)
    summary: Summary = {section: {} for section in SECTIONS}
    for finding in report.findings:
        summary["note" if finding.severity == "info" else finding.severity][finding.id] = "found"
    for name in dict.fromkeys(f"{d.name} ({d.api})" for d in report.devices):
        tally = Counter(d.kernel for d in report.devices if f"{d.name} ({d.api})" == name)
        summary["device"][name] = ", ".join(f"{n} {end}" for end, n in sorted(tally.items()))
    summary["area"] = {status.title: status.text for status in report.statuses}
    inspection = Inspection(catalog, host, options)
    for name in sorted(
        {hook.function.__name__ for hook in catalog.packs.hooks("variable")} - {INSTALLED}
    ):
        with suppress(InputError):
            if (value := inspection.value(name)) is not None:
                summary["value"][name] = value if isinstance(value, str) else " ".join(value)
    summary["variable"] = {
        question[1]: answer
        for question, answer in snapshot.answers.items()
        if question[0] == "env" and isinstance(answer, str) and len(question) > 1
        if not _VOLATILE_VARIABLE.search(question[1])
    }
    for name, version in sorted(set(_packages(snapshot))):
        summary["package"][name] = f"{summary['package'].get(name, '')} {version}".strip()
    return {
        section: {name: _NOISE.sub("", text) for name, text in entries.items()}
        for section, entries in summary.items()
    }


def _packages(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    for question, answer in snapshot.answers.items():
        if question[0] == "list" and isinstance(answer, list):
            for match in filter(None, map(_DISTRIBUTION.fullmatch, answer)):
                yield match[1].lower().replace("_", "-"), match[2]
