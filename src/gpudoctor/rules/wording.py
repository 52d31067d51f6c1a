"""From a draft to a finding: its text filled in, and the fixes that apply."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from ..errors import Unknown, describe
from ..fixes.bash import with_steps
from ..fixes.plain_commands import plain, without_sudo
from ..model import Finding, Fix, InspectedSystem, Skipped
from .draft import Draft
from .model import FixTemplate
from .provenance import only_from_the_log
from .steps import make_fix
from .template import outline
from .values import Values


def word(draft: Draft) -> Finding:
    rule, values = draft.rule, draft.values
    own = [_rendered(fix, values) for fix in draft.fixes]
    remedies = [list(_fixes(template, draft)) for template in _in_order(rule.fixes, values)]
    if values.known("is_root") is None:
        # With no machine to choose an installer, each remedy is named before another route to one.
        remedies = [*(routes[:1] for routes in remedies), *(routes[1:] for routes in remedies)]
    fixes = [*own, *(fix for routes in remedies for fix in routes)]
    proofs = values._catalog.proven.get(rule.id, ())
    fixes = [replace(fix, proven=True) if fix.proof in proofs else fix for fix in fixes]
    confirm = None if draft.certain else _optional_command(rule.confirm, values)
    if values.known("is_root") == "yes":
        confirm = confirm and without_sudo(confirm)
    return Finding(
        id=rule.id,
        severity=draft.severity,
        kind=rule.kind,
        title=outline(rule.title, values.get),
        cause=outline(rule.cause, values.get),
        evidence=tuple(draft.evidence),
        fixes=_distinct(fixes),
        links=tuple(rule.links),
        subject=draft.subject,
        count=draft.count,
        symptoms=tuple(draft.symptoms),
        certain=draft.certain,
        confirm=confirm,
        supplier=rule.supplier,
        shipped=rule.shipped,
        drain=rule.drain and draft.certain and draft.severity == "error",
        system=_inspected_system(values),
    )


def _in_order(fixes: Sequence[FixTemplate], values: Values) -> list[FixTemplate]:
    """Those for one case alone stay in front. Then come those that the set-up points to."""
    special = list(takewhile(lambda fix: fix.only, fixes))
    rest = fixes[len(special) :]
    return special + sorted(rest, key=lambda fix: not (fix.first and values._decide(fix.first)))


def _inspected_system(values: Values) -> InspectedSystem | None:
    """None also for a log from a container or from WSL that is explained outside it."""
    names = ("os", "platform", "package_manager")
    os, platform, package_manager = known = [values.known(name) for name in names]
    if os is None or known != [values._machine(name) for name in names]:
        return None
    return InspectedSystem(os, platform, package_manager)


def _distinct(fixes: list[Fix]) -> tuple[Fix, ...]:
    first: dict[object, Fix] = {}
    for fix in fixes:
        first.setdefault((fix.summary, fix.commands, fix.verify), fix)
    return tuple(first.values())


def _fixes(template: FixTemplate, draft: Draft) -> Iterator[Fix]:
    known = draft.values
    if known._decide(template.when) is False or not known._decide(template.only):
        return
    values = known._with({}, assume=True)
    origin = f"{zlib.crc32(json.dumps([template.install, template.steps]).encode()):08x}"
    with suppress(Unknown):
        summary = values.fill(" ".join(template.summary.split()))
        own = make_fix(values, "", template.steps, _optional_command(template.verify, known))
        if template.install is None:
            yield _finished(
                replace(own, summary=summary + own.summary, origin=origin), draft, values
            )
            return
        component = values.fill(template.install)
        assumed = list(values._assumed)
        for route in _routes(component, values):
            fix = Fix(
                _with_route(summary, route.summary) + own.summary,
                steps=(*(route.steps or map(plain, route.commands)), *own.steps),
                origin=origin,
                verify=own.verify or route.verify,
                untrusted=(component,) if component in values._catalog.supplied else (),
            )
            yield _finished(fix, draft, values)
            values._assumed[:] = assumed


def _finished(fix: Fix, draft: Draft, values: Values) -> Fix:
    fix = replace(fix, summary=_labelled(fix.summary, values), assumed=tuple(values._assumed))
    fix = _rendered(fix, draft.values)
    runs = "\n".join(command for step in fix.steps if not step.manual for command in step.commands)
    if draft.positions and runs:
        return replace(fix, untrusted=fix.untrusted + only_from_the_log(runs, draft.rule, values))
    return fix


def _rendered(fix: Fix, values: Values) -> Fix:
    steps = fix.steps or tuple(map(plain, fix.commands))
    return with_steps(fix, steps, sudo=values.known("is_root") != "yes")


def _with_route(summary: str, route: str) -> str:
    """Not "install it, then reboot with apt"."""
    *earlier, last = re.split(r"[,;:] ", re.sub(r"\([^)]*\)", "", summary).rstrip(","))
    goes_on = earlier and not re.search(r"(?i)install|upgrade|update", last)
    if goes_on and not summary.endswith(",") and re.fullmatch(r"(with|from) \S+", route):
        return f"{route[0].upper()}{route[1:]}: {summary}"
    return f"{summary}{'' if route.startswith('.') else ' '}{route}".strip()


def _routes(component: str, values: Values) -> Iterator[Fix]:
    packs = values._catalog.packs
    hooks = {hook.mark.title: hook for hook in reversed(packs.hooks("installer"))}
    hook = hooks.get(component) or hooks.get("*")
    try:
        yield from hook.function(component, values) if hook else ()
    except Unknown:
        raise
    except Exception as error:
        packs.failures.append(Skipped(hook.name if hook else component, describe(error), True))


def _labelled(summary: str, values: Values) -> str:
    if not values._assumed:
        return summary
    return f"{summary.rstrip('.')} (assuming {', '.join(values._assumed)})"


def _optional_command(template: str | None, known: Values) -> str | None:
    with suppress(Unknown):
        return template and known._with({}, assume=True).command(template)
    return None
