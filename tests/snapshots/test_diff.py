import json

import pytest

from gpudoctor.commands.diff import render_text
from gpudoctor.commands.snapshot import take_snapshot
from gpudoctor.privacy.names import Identity
from gpudoctor.snapshots import comparing
from gpudoctor.snapshots.file import serialise
from tests.commands import doctor
from tests.machines import FixtureHost, expand, options_of

SITE = "/home/dev/venv/lib/python3.12/site-packages"


@pytest.fixture(scope="module")
def node(catalog, tmp_path_factory):
    def take(*parts, numpy="2.1.0", **env):
        files = {f"{SITE}/numpy-{numpy}.dist-info": {"folder": True}}
        description = {"include": ["ubuntu", "venv", *parts], "env": env, "files": files}
        description = expand({**description, "options": {"goals": ["nvidia"]}})
        host = FixtureHost(tmp_path_factory.mktemp("root"), description)
        return serialise(take_snapshot(catalog, host, options_of(description), Identity())[0])

    return take


def test_what_matters_comes_first(node, tmp_path):
    (tmp_path / "a.json").write_text(node())
    (tmp_path / "b.json").write_text(node("pci-gpu", numpy="1.26.4", LD_LIBRARY_PATH="/x\x1b[2J"))
    done = doctor("diff", "a.json", "b.json", cwd=tmp_path)
    sections = [line.split()[0] for line in done.stdout.splitlines()[3:] if line[:1].isalpha()]
    assert done.returncode == 1
    assert sections[0] == "error"
    assert sections.index("package") < sections.index("variable")
    assert "numpy: 2.1.0 -> 1.26.4" in done.stdout
    assert "\x1b" not in done.stdout


def test_noise_is_no_difference(node, tmp_path):
    (tmp_path / "a.json").write_text(node(SLURM_JOB_ID="1", CUDA_VISIBLE_DEVICES="GPU-0123abcd-11"))
    (tmp_path / "b.json").write_text(node(SLURM_JOB_ID="2", CUDA_VISIBLE_DEVICES="GPU-4567abcd-22"))
    done = doctor("diff", tmp_path, "--json")
    assert done.returncode == 0, done.stdout
    assert len(json.loads(done.stdout)["groups"]) == 1


def test_a_fleet_is_replayed_once_for_each_kind_of_node(node, catalog, tmp_path, monkeypatch):
    usual = node()
    for number in range(100):
        (tmp_path / f"n{number:03}.json").write_text(usual)
    (tmp_path / "n000.json").write_text(node(numpy="1.26.4"))
    (tmp_path / "n050.json").write_text(node("pci-gpu"))
    (tmp_path / "n070.json").write_text(usual[:500])
    replays, summarise = [], comparing.summarise
    monkeypatch.setattr(comparing, "summarise", lambda *a: replays.append(1) or summarise(*a))
    comparison = comparing.compare(catalog, [str(tmp_path)])

    assert len(replays) == 3
    assert [(len(g.members), g.members[0][-9:-5]) for g in comparison.groups] == [
        (97, "n001"),
        (1, "n050"),
        (1, "n000"),
    ]
    assert "n070.json is truncated" in comparison.unreadable[0]
    assert comparison.exit_code == 2
    assert "99 snapshots in 3 groups" in render_text(comparison)


def test_one_snapshot_is_too_few(tmp_path):
    assert doctor("diff", tmp_path).returncode == 2
    assert "two snapshots" in doctor("diff", tmp_path / "a.json").stderr
