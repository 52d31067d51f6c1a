"""From a draft to a finding: its text filled in, and the fixes that apply."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..errors import Unknown, describe
from ..model import Finding, Fix, InspectedSystem, Skipped
from .draft import Draft
from .model import FixTemplate
from .template import outline, without_sudo
from .uv_projects import for_uv_project
from .values import Values


def word(draft: Draft) -> Finding:
    rule, values = draft.rule, draft.values
    fixes = [*draft.fixes, *(fix for template in rule.fixes for fix in _fixes(template, values))]
    fixes = [for_uv_project(fix, values) for fix in fixes]
    confirm = None if draft.certain else _optional_command(rule.confirm, values)
    if values.known("is_root") == "yes":
        fixes = [_as_root(fix) for fix in fixes]
        confirm = confirm and without_sudo(confirm)
    return Finding(
        id=rule.id,
        severity=draft.severity,
        kind=rule.kind,
        title=outline(rule.title, values.get),
        cause=outline(rule.cause, values.get),
        evidence=tuple(draft.evidence),
        fixes=tuple(dict.fromkeys(fixes)),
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


def _inspected_system(values: Values) -> InspectedSystem | None:
    """None also for a log from a container or from WSL that is explained outside it."""
    names = ("os", "platform", "package_manager")
    os, platform, package_manager = known = [values.known(name) for name in names]
    if os is None or known != [values._machine(name) for name in names]:
        return None
    return InspectedSystem(os, platform, package_manager)


def _fixes(template: FixTemplate, known: Values) -> Iterator[Fix]:
    if known._decide(template.when) is False or not known._decide(template.only):
        return
    values = known._with({}, assume=True)
    with suppress(Unknown):
        summary = values.fill(" ".join(template.summary.split()))
        commands = tuple(filter(None, map(values.command, template.commands)))
        verify = _optional_command(template.verify, known)
        if template.install is None:
            yield Fix(_labelled(summary, values), commands, verify)
            return
        component = values.fill(template.install)
        assumed = list(values._assumed)
        for route in _routes(component, values):
            label = _labelled(_with_route(summary, route.summary), values)
            yield Fix(label, route.commands + commands, verify or route.verify)
            values._assumed[:] = assumed


def _with_route(summary: str, route: str) -> str:
    """Not "install it, then reboot with apt"."""
    *earlier, last = re.split(r"[,;:] ", re.sub(r"\([^)]*\)", "", summary).rstrip(","))
    goes_on = earlier and not re.search(r"(?i)install|upgrade|update", last)
    if goes_on and not summary.endswith(",") and re.fullmatch(r"(with|from) \S+", route):
        return f"{route[0].upper()}{route[1:]}: {summary}"
    return f"{summary} {route}".strip()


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


def _as_root(fix: Fix) -> Fix:
    verify = fix.verify and without_sudo(fix.verify)
    return replace(fix, commands=tuple(map(without_sudo, fix.commands)), verify=verify)
