"""Ranking and folding, on a catalog of its own so that each rule of judgement shows alone."""

import pytest

from gpudoctor.errors import InputError
from gpudoctor.rules.catalog import load_catalog
from tests.explaining import explain, ids

RULES = """
[fragments]
acme = 'acme|acmetool'

[variable.acme_build]
summary = "Which build"
signs = { fast = ['acme-fast=='], slow = ['acme-slow=='] }

[rule."acme.broken"]
title = "{{part}} is broken"
cause = "It broke."
subject = "{{part}}"
signatures = ['{{acme}}: (?P<part>\\w+) is broken']
explains = ["acme.stalled"]

[rule."acme.jammed"]
title = "Jammed"
cause = "It jammed."
signatures = ['acme: jammed']
unless = ['acme: recovered']

[rule."acme.stalled"]
kind = "symptom"
title = "Stalled"
cause = "Many things stall it."
signatures = ['acme: stalled']

[rule."acme.failed"]
kind = "wrapper"
title = "Failed"
cause = "See above."
signatures = ['acme: failed']

[rule."acme.retried"]
kind = "noise"
title = "Retried"
cause = "Harmless."
signatures = ['acme: jammed, retrying']
explains = ["acme.jammed"]

[rule."acme.anything"]
fallback = true
title = "Something"
cause = "General."
signatures = ['acme: \\w+ is \\w+ here']

[rule."acme.fast-refused"]
title = "Fast"
cause = "The fast build."
signatures = ['acme: refused']
when = { acme_build = ["fast"] }
confirm = "acme --build"

[rule."acme.slow-refused"]
title = "Slow"
cause = "The slow build."
signatures = ['acme: refused']
when = { acme_build = ["slow"] }
confirm = "acme --build"
"""


@pytest.fixture(scope="module")
def acme(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    (folder / "acme.toml").write_text(RULES)
    catalog = load_catalog([folder])
    return lambda *lines: explain(catalog, "\n".join(lines))


def test_a_cause_leads_and_takes_in_its_symptom_and_the_wrapper(acme):
    [finding] = acme("acme: failed", "acme: stalled", "acme: gear is broken").findings
    assert finding.title == "gear is broken"
    assert set(finding.symptoms) == {"acme.stalled", "acme.failed"}


def test_a_symptom_that_nothing_explains_stays_behind_a_cause(acme):
    assert ids(acme("acme: stalled", "acme: jammed")) == ["acme.jammed", "acme.stalled"]


def test_a_wrapper_alone_is_no_diagnosis(acme):
    assert [f.severity for f in acme("acme: failed").findings] == ["info"]


def test_repeats_fold_by_subject(acme):
    report = acme(*["acme: gear is broken"] * 3, "acmetool: belt is broken")
    assert [(f.subject, f.count) for f in report.findings] == [("gear", 3), ("belt", 1)]


def test_the_earlier_error_leads_unless_it_only_warned(acme):
    assert ids(acme("acme: jammed", "acme: gear is broken"))[0] == "acme.jammed"
    assert ids(acme("UserWarning: acme: jammed", "acme: gear is broken"))[0] == "acme.broken"


def test_noise_claims_its_own_line(acme):
    report = acme("acme: jammed, retrying")
    assert [(f.id, f.severity) for f in report.findings] == [("acme.retried", "info")]


def test_noise_does_not_hide_the_same_error_on_a_later_line(acme):
    assert ids(acme("acme: jammed, retrying", "acme: jammed"))[0] == "acme.jammed"


def test_unless_cancels_a_rule(acme):
    assert ids(acme("acme: jammed", "acme: recovered")) == []


def test_a_fallback_yields_only_on_the_same_line(acme):
    assert ids(acme("acme: gear is broken here")) == ["acme.broken"]
    assert ids(acme("acme: gear is loose here", "acme: jammed")) == ["acme.anything", "acme.jammed"]


def test_undecided_rules_are_candidates_with_a_command(acme):
    findings = acme("acme: refused").findings
    assert [(f.certain, f.confirm) for f in findings] == [(False, "acme --build")] * 2


def test_the_log_decides_between_candidates(acme):
    [finding] = acme("acme-slow==1.0", "acme: refused").findings
    assert (finding.id, finding.certain) == ("acme.slow-refused", True)


@pytest.mark.parametrize(
    "line", ["SKIPPED [1] test_a.py:3: acme: jammed", "test_a.py::test[x] XFAIL (acme: jammed)"]
)
def test_a_line_that_only_quotes_an_error_is_not_one(acme, line):
    assert ids(acme(line)) == []
    assert ids(acme(line, "step skipped, acme: jammed")) == ["acme.jammed"]


def test_an_unknown_fragment_is_refused(tmp_path):
    (tmp_path / "a.toml").write_text(RULES.replace("{{acme}}", "{{acne}}"))
    with pytest.raises(InputError, match="unknown fragment 'acne'; did you mean 'acme'"):
        load_catalog([tmp_path])
