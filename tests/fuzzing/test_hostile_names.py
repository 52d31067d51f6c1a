"""Shell syntax and escape sequences in a machine's paths, versions and names stay text."""

import re
import subprocess

import pytest

from gpudoctor.reports import markdown, script, text
from tests.machines import FIXTURES, check, describe
from tests.sampling import every

# Bash cannot parse this unless it is quoted whole, whichever quote is open around it.
HOSTILE = "$(;)'$(;)\"$(;)\x1b[2J"
FOLDERS = re.compile(r"/home/dev|/opt/\w+|/usr/local/cuda-|(?<=^)cuda-(?=\d)")
NAMES = re.compile(r"GeForce|Radeon|(?<=\d\.\d)(?=\.dist-info)|(?<=__version__ = ')\d\.\d")
BROKEN = [
    path.stem
    for path in sorted((FIXTURES / "machines").glob("*.toml"))
    if not re.search("healthy|windows", path.stem)
]


def hostile(value):
    if isinstance(value, dict):
        return {hostile(key): hostile(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(hostile, value))
    if not isinstance(value, str):
        return value
    for pattern in (FOLDERS, NAMES):
        value = pattern.sub(lambda found: found[0] + HOSTILE, value)
    return value


@pytest.mark.parametrize("name", every(10, BROKEN))
def test_names_stay_text(name, catalog, tmp_path):
    description = describe(name)
    description["options"] = {"project": "/home/dev", **description.get("options", {})}
    description["system"] = {"cwd": "/home/dev", **description.get("system", {})}
    report = check(catalog, tmp_path, hostile(description))
    assert [skip for skip in report.skipped if skip.crashed] == []
    assert not any("\x1b" in form.render(report) for form in (text, markdown, script))
    fixes = [fix for finding in report.findings for fix in finding.fixes]
    commands = [line for fix in fixes for line in (*fix.commands, fix.verify or "")]
    parsed = subprocess.run(
        ["bash", "-n"], input="\n".join(commands), capture_output=True, text=True
    )
    assert parsed.returncode == 0, parsed.stderr


def test_the_names_do_reach_the_commands(catalog, tmp_path):
    report = check(catalog, tmp_path, hostile(describe("nvidia-5090-torch-cu124")))
    assert any("$(;)" in command for command in report.findings[0].fixes[0].commands)
