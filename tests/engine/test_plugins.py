"""Rules and checks from outside the project, through the command line."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import tomli

EXAMPLES = Path(__file__).parents[2] / "examples"


def doctor(*arguments, **environment):
    command = [sys.executable, "-m", "gpudoctor", *arguments, "--json"]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout)


@pytest.fixture
def plugin(tmp_path):
    """The example package, laid out as an installer would."""
    project = tomli.loads((EXAMPLES / "acme-plugin/pyproject.toml").read_text())["project"]
    ((group, entries),) = project["entry-points"].items()
    info = tmp_path / "acme_doctor-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: acme-doctor\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nacme = {entries['acme']}\n")
    return Path(shutil.copytree(EXAMPLES / "acme-plugin/acme_doctor", tmp_path / "acme_doctor"))


def check(plugin, **environment):
    return doctor(
        "check", "--build", "--only", "acme", PYTHONPATH=str(plugin.parent), **environment
    )


def test_a_folder_of_toml_adds_a_rule():
    arguments = ("explain", "--no-host", "acme.h: No such file or directory")
    code, report = doctor(*arguments, "--rules", str(EXAMPLES / "acme-rules"))
    assert (code, report["findings"][0]["id"]) == (0, "acme.header-missing")
    assert doctor(*arguments)[0] == 1


def test_a_package_adds_a_check(plugin):
    code, report = check(plugin, ACME_DEVICE="cpu")
    assert code == 1
    assert [(f["id"], f["supplier"]) for f in report["findings"]] == [("acme.gpu-off", "acme")]
    assert check(plugin)[0] == 0


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("broken.py", "import no_such_module", "no_such_module"),
        ("broken.py", "raise SystemExit(9)", "SystemExit"),
        (
            "raising.py",
            "from gpudoctor.plugin import check\n@check\ndef c(): 1 / 0",
            "ZeroDivision",
        ),
        *(
            (
                "wrong.py",
                f"from gpudoctor.plugin import *\n@{role}\ndef f(): return {result}",
                reason,
            )
            for role, result, reason in [
                ("check", "Problem('acme.gpu-off')", "must yield Problem"),
                ("check", "[Problem('acme.gpu-off', severity='fatal')]", "severity must be"),
                ("check", "[Problem('acme.gpu-off', 'text')]", "must be Evidence"),
                ("ships", "['rules.toml']", "must yield Shipment"),
                ("infers", "'acme'", "must yield str"),
            ]
        ),
        ("taken.toml", '[rule."torch.cpu-build"]\ntitle = "t"\ncause = "c"', "already defined"),
    ],
)
@pytest.mark.slow
def test_a_faulty_plugin_is_reported_and_the_rest_still_runs(plugin, name, text, reason):
    (plugin / name).write_text(text)

    code, report = check(plugin)
    assert code == 3
    assert any(reason in skip["reason"] for skip in report["skipped"])

    code, report = check(plugin, ACME_DEVICE="cpu")
    assert (code, report["findings"][0]["id"]) == (1, "acme.gpu-off")


@pytest.mark.slow
def test_an_extractor_that_gives_no_json_does_not_cost_the_snapshot(plugin, tmp_path):
    (plugin / "sets.py").write_text(
        "from gpudoctor.plugin import *\n"
        "class Odd: pass\n"
        "@extractor('odd')\n"
        "def odd(file): return {b'bytes'}\n"
        "@probe\n"
        "def look(host: Host) -> Odd:\n"
        "    host.extract(odd, __file__)\n"
        "    return Odd()\n"
    )
    saved = tmp_path / "machine.json"
    command = [sys.executable, "-m", "gpudoctor", "snapshot", "--no-kernel", "-o", saved]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(plugin.parent)}, check=True)
    [call] = (c for c in json.loads(saved.read_text())["calls"] if "odd/1" in c["ask"])
    assert "not JSON" in call["unknown"]
