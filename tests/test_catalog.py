"""The catalog as a whole."""

import json
import re
import subprocess
from collections import Counter
from fnmatch import filter as matching
from graphlib import TopologicalSorter
from itertools import takewhile
from pathlib import Path

import pytest

from gpudoctor.rules.catalog import load_catalog
from gpudoctor.rules.draft import Draft
from gpudoctor.rules.parse import load_toml
from gpudoctor.rules.template import names, required_names
from gpudoctor.rules.values import Values
from gpudoctor.rules.wording import word
from tests.explaining import commands, explain, ids, matches

CATALOG = load_catalog()
RULES = list(CATALOG.rules.values())
PACK = Path(CATALOG.packs.found[0].folder)
AREAS = sorted({rule.area for rule in RULES})
SEEN = r"https://\S+$|(strings|run|quoted): \S"
each_area = pytest.mark.parametrize("area", AREAS)


def rules_of(area):
    return [rule for rule in RULES if rule.area == area]


def with_matches(rules):
    return [each for rule in rules for each in (rule, *rule.matches)]


def templates(rule):
    yield from (rule.title, rule.cause, rule.subject, rule.confirm or "")
    for fix in rule.fixes:
        yield from (fix.summary, json.dumps(fix.steps), fix.install or "", fix.verify or "")


def test_every_file_and_module_loads():
    CATALOG.packs.hooks("check")
    assert CATALOG.packs.failures == []


def test_a_rules_id_names_its_file():
    homes = {}
    for path in PACK.rglob("*.toml"):
        for id in load_toml(path.read_text("utf-8"), str(path)).get("rule", ()):
            homes.setdefault(id.partition(".")[0], set()).add(path.relative_to(PACK).parts)
    assert sorted(homes) == AREAS
    for area, paths in homes.items():
        assert [path[1:] for path in paths] == [("rules", f"{area}.toml")]


@each_area
def test_each_signature_matches_an_example_that_was_seen_somewhere(area):
    [path] = PACK.glob(f"*/rules/{area}.toml")
    tables = load_toml(path.read_text("utf-8"), str(path))["rule"]
    faults = []
    for rule in rules_of(area):
        seen = [each for each in tables[rule.id].get("examples", ()) if isinstance(each, dict)]
        faults += [(rule.id, each["seen"]) for each in seen if not re.match(SEEN, each["seen"])]
        texts = [each["text"] for each in seen]
        faults += [
            (rule.id, regex)
            for variant in rule.variants
            for regex in variant.signatures
            if not any(matches(regex, text) for text in texts)
        ]
    assert faults == []


def test_no_two_rules_have_one_title():
    titles = Counter(rule.title for rule in RULES)
    assert [title for title, count in titles.items() if count > 1] == []


def test_no_rule_explains_itself_through_others():
    graph = {
        rule.id: {
            id
            for each in with_matches([rule])
            if each.kind != "noise"  # noise takes only its own lines
            for glob in each.explains
            for id in matching(CATALOG.rules, glob)
        }
        - {rule.id}
        for rule in RULES
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(RULES)


@each_area
def test_rules_name_only_what_exists(area):
    installable = {*CATALOG.components, *(h.mark.title for h in CATALOG.packs.hooks("installer"))}
    unknown = [
        (rule.id, name)
        for rule in with_matches(rules_of(area))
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
    for rule in with_matches(rules_of(area)):
        variants = CATALOG.rules[rule.id].variants
        patterns = (regex for each in variants for regex in (*each.signatures, *each.requires))
        captured = re.findall(r"\(\?P<(\w+)>", " ".join(patterns))
        captured += [name for each in variants for name in each.values]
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
        if rule.variants and not (rule.examples and rule.links):
            faults.append(f"{rule.id} needs an example and a link")
        if not rule.variants and f'"{rule.id}"' not in pack_source:
            faults.append(f"{rule.id} has neither a signature nor a check")
    assert faults == []


@each_area
def test_each_rule_has_a_fix_when_nothing_is_known(area):
    rules = (each for rule in rules_of(area) for each in rule.variants or [rule])
    bare = (word(Draft(r, Values(CATALOG, captures=r.values), r.severity, [])) for r in rules)
    assert [f.id for f in bare if not f.fixes and f.severity != "info"] == []


def test_each_fix_reads_well_as_the_first():
    """Any fix may lead, and the report puts its own "Or" before the others."""
    assert [
        r.id for r in with_matches(RULES) for fix in r.fixes if re.match(r"Or\b", fix.summary)
    ] == []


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
            # The log alone may not tell rivals apart. Then it must leave this one as a candidate.
            rivals = takewhile(lambda finding: not finding.certain, report.findings)
            if any(each.when for each in rule.variants) and rule.id in [f.id for f in rivals]:
                continue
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
    for rule in with_matches(rules_of(area)):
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
        for rule in with_matches(RULES)
        for name in set(required_names(rule.title + rule.cause)) - derived
        if name not in rule.when and name not in rule.values
        for signature in rule.signatures
        if f"(?P<{name}>" not in " ".join([signature, *rule.requires])
    ] == []


def test_a_root_cause_has_a_command_or_a_reason_to_have_none():
    path = Path(__file__).parent / "rules/without_a_command.toml"
    excused = " ".join(load_toml(path.read_text("utf-8"), str(path)).values()).split()
    causes = (rule for rule in RULES if rule.kind == "cause" and rule.severity != "info")
    in_words = [
        rule.id
        for rule in causes
        if not any(fix.steps or fix.install for each in with_matches([rule]) for fix in each.fixes)
    ]
    assert sorted(in_words) == sorted(excused)
