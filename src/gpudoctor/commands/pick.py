"""`gpudoctor pick`: the packs' answers for a machine, as text or JSON."""

import json
import os
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from datetime import date
from typing import NamedTuple

from ..engine.inspection import Inspection
from ..errors import InputError
from ..fixes import bash, powershell
from ..fixes.packages import normalised
from ..host.base import Host
from ..model import Choice, Options, Route, Wanted
from ..privacy.secrets import masked
from ..reports.plain import plural, printable, some_of
from ..rules.catalog import Catalog, load_catalog
from ..rules.steps import make_fix
from ..rules.values import Values
from .target import open_for_advice

_INDENT = " " * 9


class Answer(NamedTuple):
    groups: list[tuple[tuple[str, ...], list[Choice]]]  # without names for a single machine
    unreadable: list[str]

    @property
    def is_complete(self) -> bool:
        return all(choice.build for _, choices in self.groups for choice in choices)


def answer(
    names: Sequence[str],
    python: str | None = None,
    snapshot: str | None = None,
    gpu: str | None = None,
    driver: str | None = None,
    rule_folders: Iterable[str] = (),
) -> Answer:
    catalog = load_catalog(rule_folders)

    def for_one(path: str | None) -> list[Choice]:
        return pick(catalog, *open_for_advice(python, path, gpu, driver), names)

    if snapshot is None or not os.path.isdir(snapshot):
        return Answer([((), for_one(snapshot))], [])
    from .fleet import grouped

    return Answer(*grouped(snapshot, for_one, tuple))


def pick(catalog: Catalog, host: Host, options: Options, names: Iterable[str]) -> list[Choice]:
    pickers = {name: h for h in catalog.packs.hooks("picker") for name in h.mark.title.split()}
    hooks = {}
    for name in names:
        hook = pickers.get(normalised(name))
        if hook is None:
            from ..rules.parse import unknown_name

            known = {hook.mark.title.split()[0] for hook in pickers.values()}
            raise InputError(unknown_name("package", name, list(known)))
        hooks[hook.mark.title.split()[0]] = hook
    inspection = Inspection(catalog, host, options)
    facts, values = inspection.facts, Values(catalog, machine=inspection.value)
    facts.give(Wanted(tuple(hooks)))
    choices = []
    for name, hook in hooks.items():
        if (choice := facts.call(hook)) is None:
            crash = next((skip for skip in facts.skipped if skip.crashed), None)
            if crash or not facts.skipped:
                raise RuntimeError(f"{crash.check}: {crash.reason}" if crash else "no answer")
            raise InputError(f"too little is known to pick {name}: {facts.skipped[-1].reason}")
        routes = tuple(with_commands(route, values) for route in choice.routes)
        choices.append(replace(choice, routes=routes))
    return masked(choices)


def with_commands(route: Route, values: Values) -> Route:
    if not route.steps:
        return route
    fix = make_fix(values._with(route.values, assume=True), route.remark, route.steps)
    if values.known("os") == "windows":
        commands = tuple(filter(None, map(powershell.command, fix.steps)))
    else:
        commands = bash.with_steps(fix, fix.steps, sudo=False).commands
    return Route(route.tool, commands, fix.summary.removeprefix(". "))


def _data(choice: Choice) -> dict[str, object]:
    routes = [{"tool": r.tool, "commands": r.commands, "remark": r.remark} for r in choice.routes]
    return {**asdict(choice), "routes": routes}


def as_json(answer: Answer) -> str:
    nodes = [{"names": names, "picks": list(map(_data, found))} for names, found in answer.groups]
    fleet = {"nodes": nodes, "unreadable": answer.unreadable} if nodes[0]["names"] else {}
    return json.dumps({"schema": 1, "picks": nodes[0]["picks"], **fleet}, indent=2) + "\n"


def render(answer: Answer, today: date) -> str:
    parts = [
        (f"== {printable(some_of(names))}\n" if names else "") + as_text(choices, today)
        for names, choices in answer.groups
    ]
    return "\n".join([*parts, *(f"skipped: {printable(why)}\n" for why in answer.unreadable)])


def as_text(choices: Sequence[Choice], today: date) -> str:
    lines = [line for choice in choices for line in (*_lines(choice), "")]
    as_of = min(choice.as_of for choice in choices)
    year, month = map(int, as_of.split("-")[:2])
    months = 12 * (today.year - year) + today.month - month
    age = f", {plural(months, 'month')} ago" if months > 0 else ""
    caveat = "No index was asked, so newer builds may exist, and a file named here may not."
    lines += textwrap.wrap(f"This is from data of {as_of}{age}. {caveat}", 80)
    return "".join(f"{printable(line)}\n" for line in lines)


def _lines(choice: Choice) -> Iterator[str]:
    yield f"{choice.package}: {choice.build or 'no build suits this machine'}"
    yield from _field("Why", choice.why)
    if choice.wheel:
        yield from _field("Wheel", choice.wheel)
    for route in choice.routes:
        texts = [f"# {route.remark}"] * bool(route.remark)
        texts += (line for command in route.commands for line in command.split("\n"))
        for number, text in enumerate(texts):
            yield (_INDENT if number else f"  {route.tool}".ljust(len(_INDENT))) + text
    for note in choice.notes:
        yield from _field("Note", note)


def _field(label: str, text: str) -> list[str]:
    return textwrap.wrap(
        text,
        80,
        initial_indent=f"  {label}".ljust(len(_INDENT)),
        subsequent_indent=_INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )
