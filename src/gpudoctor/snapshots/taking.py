"""`gpudoctor snapshot`: ask everything that any later replay could ask, then redact it."""

import json
from dataclasses import replace
from typing import Any

from ..anonymity import Identity
from ..checking import check_host
from ..errors import Unknown, describe
from ..examination import Examination
from ..findings import Report
from ..host.base import Host, Question
from ..masking import map_texts
from ..options import Options
from ..rules.catalog import Catalog
from ..threads import Task, side_by_side
from .model import Snapshot
from .redaction import Redaction
from .summary import summarise


def take_snapshot(
    catalog: Catalog, host: Host, options: Options, identity: Identity
) -> tuple[Snapshot, bool]:
    """The snapshot, and whether redaction has left its findings as they were."""
    catalog.with_needs(options.goals)
    catalog.packs.hooks("probe")  # loaded here, since the threads would race to do it
    host.system()
    every_goal = replace(options, goals=tuple(catalog.goals))
    variants = [options, replace(options, goals=()), every_goal, replace(every_goal, build=True)]
    # Side by side, so that a probe that hangs costs its deadline once.
    side_by_side(lambda v: _ask_all(catalog, host, v), dict.fromkeys(variants))
    answers = {ask: _storable(ask, answer) for ask, answer in host._record.copy().items()}
    redaction = Redaction(identity, catalog.packs, answers)
    snapshot = Snapshot(map_texts(options, redaction.text), redaction.answers(answers))
    # Not the live report, which also names the tools that broke down for the other variants.
    live = check_host(catalog, Snapshot(options, answers).host(), options)
    replayed = check_host(catalog, snapshot.host(), snapshot.options)
    faithful = _outline(replayed) == _outline(live)
    return replace(snapshot, summary=summarise(catalog, snapshot)), faithful


def _ask_all(catalog: Catalog, host: Host, options: Options) -> None:
    needed = replace(options, goals=catalog.with_needs(options.goals))
    examination = Examination(catalog, host, needed)
    checked = Task(lambda: check_host(catalog, host, options))
    examination.facts.probe_all()
    for hook in catalog.packs.hooks("variable"):
        examination.facts.call(hook, quiet=True)
    checked.result()


def _storable(question: Question, answer: Any) -> Any:
    """A plugin's faulty extractor costs its own answer, not the snapshot."""
    if "extract" in question[:2] and not isinstance(answer, Unknown):
        try:
            json.dumps(answer)
        except (TypeError, ValueError) as error:
            return Unknown(f"the extractor's summary is not JSON ({describe(error)})")
    return answer


def _outline(report: Report) -> list[tuple[str, str]]:
    return [(finding.id, finding.severity) for finding in report.findings]
