"""`gpudoctor snapshot`: ask everything that any later replay could ask, then redact it."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..config import configure
from ..engine.checking import check_host
from ..engine.inspection import Inspection
from ..errors import Unknown, describe
from ..host.base import Host, Question
from ..model import Options, Report
from ..privacy.names import Identity, own_identity
from ..privacy.secrets import map_texts
from ..rules.catalog import Catalog, load_catalog
from ..snapshots.model import Snapshot
from ..snapshots.redaction import Redaction
from ..snapshots.summary import summarise
from ..threads import in_background, side_by_side
from .target import open_target


def snapshot(
    options: Options,
    root: str | None,
    service: str | None,
    rule_folders: Iterable[str],
    no_config: bool,
) -> tuple[Snapshot, bool]:
    host, options = open_target(options, root, service)
    catalog = load_catalog(rule_folders)
    options, _ = configure(catalog, host, options, no_config)
    return take_snapshot(catalog, host, options, own_identity())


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
    inspection = Inspection(catalog, host, needed)
    checked = in_background(lambda: check_host(catalog, host, options))
    inspection.facts.probe_all()
    for hook in catalog.packs.hooks("variable"):
        inspection.facts.call(hook, quiet=True)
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
