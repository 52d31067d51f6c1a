"""The catalog as a whole."""

import re
import subprocess
from fnmatch import filter as matching
from graphlib import TopologicalSorter

import pytest

from gpudoctor.rules.catalog import load_catalog
from gpudoctor.rules.draft import Draft
from gpudoctor.rules.template import names, required_names
from gpudoctor.rules.values import Values
from gpudoctor.rules.wording import word
from tests.explaining import commands, explain, ids

CATALOG = load_catalog()
RULES = list(CATALOG.rules.values())
AREAS = sorted({rule.area for rule in RULES})
each_area = pytest.mark.parametrize("area", AREAS)


def rules_of(area):
    return [rule for rule in RULES if rule.area == area]


def templates(rule):
    yield from (rule.title, rule.cause, rule.subject, rule.confirm or "")
    for fix in rule.fixes:
        yield from (fix.summary, *fix.commands, fix.install or "", fix.verify or "")


def test_every_file_and_module_loads():
    CATALOG.packs.hooks("check")
    assert CATALOG.packs.failures == []


def test_no_rule_explains_itself_through_others():
    graph = {
        rule.id: {id for glob in rule.explains for id in matching(CATALOG.rules, glob)} - {rule.id}
        for rule in RULES
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(RULES)


@each_area
def test_rules_name_only_what_exists(area):
    installable = {*CATALOG.components, *(h.mark.title for h in CATALOG.packs.hooks("installer"))}
    unknown = [
        (rule.id, name)
        for rule in rules_of(area)
        for name in (
            *(glob for glob in rule.explains if not matching(CATALOG.rules, glob)),
            *(goal for goal in (*rule.blocks, *rule.needed_by) if goal not in CATALOG.goals),
            *(
                fix.install
                for fix in rule.fixes
                if fix.install and "{{" not in fix.install and fix.install not in installable
            ),
        )
    ]
    assert unknown == []


@each_area
def test_rules_use_only_values_that_something_provides(area, pack_source):
    hooks = CATALOG.packs.hooks("derived") + CATALOG.packs.hooks("variable")
    declared = {*CATALOG.variables, *(hook.function.__name__ for hook in hooks)}
    unknown = set()
    for rule in rules_of(area):
        captured = re.findall(r"\(\?P<(\w+)>", " ".join([*rule.signatures, *rule.requires]))
        used = {name for template in templates(rule) for name in names(template)}
        used |= {*rule.when, *(name for fix in rule.fixes for name in (*fix.when, *fix.only))}
        for name in used - declared - set(captured):
            from_a_check = f'"{rule.id}"' in pack_source and re.search(
                rf'\b{name}[="]', pack_source
            )
            if not from_a_check:
                unknown.add((rule.id, name))
    assert unknown == set()


@pytest.fixture(scope="module")
def pack_source(request):
    return "\n".join(p.read_text("utf-8") for p in request.config.rootpath.glob("checks/**/*.py"))


@each_area
def test_each_rule_can_be_reached_and_has_a_source(area, pack_source):
    faults = []
    for rule in rules_of(area):
        # A rule that only the machine can decide has its example in fixtures/machines.
        if rule.signatures and not ((rule.examples or rule.when) and rule.links):
            faults.append(f"{rule.id} needs an example and a link")
        if not rule.signatures and f'"{rule.id}"' not in pack_source:
            faults.append(f"{rule.id} has neither a signature nor a check")
    assert faults == []


@each_area
def test_each_rule_has_a_fix_when_nothing_is_known(area):
    bare = (word(Draft(rule, Values(CATALOG), rule.severity, [])) for rule in rules_of(area))
    assert [f.id for f in bare if not f.fixes and f.severity != "info"] == []


def test_each_fix_reads_well_as_the_first():
    """Any fix may lead, and the report puts its own "Or" before the others."""
    assert [r.id for r in RULES for fix in r.fixes if re.match(r"Or\b", fix.summary)] == []


def test_no_rule_for_another_vendor_installs_nvidias_build():
    theirs = (r for r in CATALOG.rules.values() if re.search(r"^rocm\.|amd|^intel\.|-intel", r.id))
    bare = (word(Draft(rule, Values(CATALOG), rule.severity, [])) for rule in theirs)
    commands = ((f.id, command) for f in bare for fix in f.fixes for command in fix.commands)
    assert [each for each in commands if re.search(r"whl/cu\d|cuda-keyring", each[1])] == []


@each_area
def test_examples_rank_their_own_rule_first(area):
    faults = []
    for rule in rules_of(area):
        for example in rule.examples:
            report = explain(CATALOG, example)
            if ids(report)[:1] != [rule.id]:
                faults.append(f"{rule.id}: got {ids(report)[:3]} for {example!r}")
                continue
            finding = report.findings[0]
            unfilled = {f"<{name}>" for name in names(rule.title + rule.cause)}
            if any(mark in finding.title + finding.cause for mark in unfilled):
                faults.append(f"{rule.id}: a value is missing from the text for {example!r}")
            if "None" in commands(finding).replace("is None", "") and "None" not in example:
                faults.append(f"{rule.id}: a command holds Python's None for {example!r}")
    assert not faults, "\n".join(faults)


@each_area
def test_counterexamples_are_not_reported(area):
    assert [
        (rule.id, text)
        for rule in rules_of(area)
        for text in rule.counterexamples
        if rule.id in ids(explain(CATALOG, text))
    ] == []


@each_area
def test_shell_commands_parse(area):
    linux = Values(CATALOG, captures={"os": "linux"})
    faults = []
    for rule in rules_of(area):
        if "linux" not in rule.when.get("os", ["linux"]):
            continue
        fixes = word(Draft(rule, linux, rule.severity, [])).fixes
        script = "\n".join(line for fix in fixes for line in (*fix.commands, fix.verify or ""))
        parsed = subprocess.run(["bash", "-n"], input=script, capture_output=True, text=True)
        if parsed.returncode:
            faults.append(f"{rule.id}: {parsed.stderr}")
    assert not faults, "\n".join(faults)


def test_a_value_in_a_rules_text_comes_with_each_of_its_signatures():
    derived = {hook.function.__name__ for hook in CATALOG.packs.hooks("derived")}
    assert [
        (rule.id, name)
        for rule in RULES
        for name in set(required_names(rule.title + rule.cause)) - derived - set(rule.when)
        for signature in rule.signatures
        if f"(?P<{name}>" not in " ".join([signature, *rule.requires])
    ] == []
