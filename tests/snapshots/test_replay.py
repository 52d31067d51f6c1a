"""A snapshot gives the findings of the live run, and names nobody."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from jsonschema import validate

import gpudoctor
from gpudoctor.commands.snapshot import take_snapshot
from gpudoctor.engine.checking import check_host
from gpudoctor.errors import Unknown
from gpudoctor.privacy.names import Identity
from gpudoctor.privacy.secrets import map_texts
from gpudoctor.snapshots.file import read_snapshot, save, serialise
from gpudoctor.snapshots.redaction import Redaction
from gpudoctor_checks.base.elf import read_elf
from tests.commands import OUT_OF_MEMORY, TOKEN, doctor, program
from tests.machines import FIXTURES, FixtureHost, describe, expand, options_of
from tests.sampling import every

NAMES = sorted(path.stem for path in (FIXTURES / "machines").glob("*.toml"))
DEV = Identity(users=("dev",), hosts=("ubuntu",), homes=("/home/dev",))
ALICE = Identity(("alice",), ("rig7.corp.example", "rig7"), ("/data/people/asmith",))


@pytest.mark.parametrize("name", every(20, NAMES))
def test_replay_equals_the_live_run(name, catalog, tmp_path):
    description = describe(name)
    host, options = FixtureHost(tmp_path / "root", description), options_of(description)
    taken, faithful = take_snapshot(catalog, host, options, DEV)
    save(serialise(taken), str(tmp_path / "s.json"))
    snapshot = read_snapshot(str(tmp_path / "s.json"))
    redaction = Redaction(DEV, catalog.packs, host._record)
    redaction.answers(host._record)

    assert faithful
    assert "/home/dev" not in (tmp_path / "s.json").read_text()
    for goals in (options.goals, tuple(catalog.goals)):
        live = check_host(catalog, host, replace(options, goals=goals))
        replayed = check_host(catalog, snapshot.host(), replace(snapshot.options, goals=goals))
        assert replayed == map_texts(live, redaction.text)


def test_this_machine_replays_and_nothing_runs(tmp_path):
    home = tmp_path / "quentin"
    (home / "bin").mkdir(parents=True)
    said = f"quentin on rig7 {TOKEN} <serial>1650923008</serial>"
    program(home / "bin", "nvidia-smi", f"echo ran >> {tmp_path}/ran; echo '{said}'; exit 9")
    env = {"HOME": home, "USER": "quentin", "HOSTNAME": "rig7", "PATH": f"{home}/bin:/usr/bin:/bin"}
    env["UNRELATED"] = "nobody-asks"
    live = json.loads(doctor("check", "--json", env=env, cwd=home).stdout)
    assert doctor("snapshot", "-o", tmp_path / "s.json", env=env, cwd=home).returncode == 0
    (tmp_path / "ran").unlink()
    replayed = json.loads(doctor("check", "--json", "--from", tmp_path / "s.json", env=env).stdout)

    assert not (tmp_path / "ran").exists()
    assert [f["id"] for f in replayed["findings"]] == [f["id"] for f in live["findings"]]
    assert (replayed["devices"], replayed["skipped"]) == (live["devices"], live["skipped"])
    text = (tmp_path / "s.json").read_text()
    assert "user on host REDACTED" in text
    assert [
        word for word in ("quentin", "rig7", TOKEN, "1650923008", "nobody-asks") if word in text
    ] == []
    validate(
        json.loads(text), json.loads(Path(FIXTURES, "../schema/snapshot.schema.json").read_text())
    )


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        (
            "/data/people/asmith/venv:/scratch/alice/lib",
            "/data/people/user/venv:/scratch/user2/lib",
        ),
        ("/home/bob/a /home/carol/b /home/bob", "/home/user3/a /home/user4/b /home/user3"),
        (r"C:\Users\bob\a", r"C:\Users\user3\a"),
        (
            "alice@rig7.corp.example rig7 kernel: malice rig77",
            "someone@example.org host kernel: malice rig77",
        ),
        (
            "<serial>1650923</serial><serial>N/A</serial>",
            "<serial>REDACTED</serial><serial>N/A</serial>",
        ),
        ("NVRM: GPU Board Serial Number: 1650923", "NVRM: GPU Board Serial Number: REDACTED"),
        (
            '{"asic_serial": "0xA1B2", "Unique ID": "0x12"}',
            '{"asic_serial": "REDACTED", "Unique ID": "REDACTED"}',
        ),
        ("unique_id 1234567\nnum_xcc 1", "unique_id 0\nnum_xcc 1"),
        (
            "<process_name>python a.py --data <b>\nc</process_name>",
            "<process_name>python</process_name>",
        ),
    ],
)
def test_redaction(catalog, text, redacted):
    assert Redaction(ALICE, catalog.packs, {}).text(text) == redacted


def test_a_name_that_probes_use_as_a_word_is_hidden_only_in_homes(catalog):
    jetson = Redaction(Identity(("nvidia",), ("nvidia",), ("/home/nvidia",)), catalog.packs, {})
    assert jetson.text("/home/nvidia/a /proc/driver/nvidia") == "/home/user/a /proc/driver/nvidia"


def test_listings_follow_the_map_and_secret_variables_are_withheld(catalog):
    answers = {("list", "/home"): ["bob"], ("stat", "/home/bob"): None, ("env", "HF_TOKEN"): "a"}
    redacted = Redaction(Identity(), catalog.packs, answers).answers(answers)
    assert isinstance(redacted.pop(("env", "HF_TOKEN")), Unknown)
    assert redacted == {("list", "/home"): ["user"], ("stat", "/home/user"): None}


def test_what_was_not_recorded_is_unknown_and_never_absent(catalog):
    snapshot = read_snapshot(str(FIXTURES / "snapshots/version-1.json"))
    bare = replace(snapshot, answers={("system",): snapshot.answers["system",]})
    with pytest.raises(Unknown, match="not recorded"):
        bare.host().exists("/usr/bin/nvcc")
    report = check_host(catalog, bare.host(), replace(bare.options, goals=tuple(catalog.goals)))
    assert report.findings == ()
    assert any("not recorded" in skip.reason for skip in report.skipped)
    assert not any(skip.crashed for skip in report.skipped)


def test_a_version_1_snapshot_always_opens():
    path = FIXTURES / "snapshots/version-1.json"  # never to be regenerated
    report = gpudoctor.check(snapshot=path)
    assert "Ubuntu 24.04" in report.statuses[0].text
    assert report.exit_code in (0, 1)
    assert gpudoctor.explain(OUT_OF_MEMORY, snapshot=path).exit_code == 0


@pytest.mark.parametrize("wrong", ["text", 7, [None], {"needed": 1}])
def test_a_summary_of_the_wrong_shape_is_unknown(wrong, catalog, tmp_path):
    description = expand({"include": ["ubuntu", "torch-cuda"]})
    taken, _ = take_snapshot(catalog, FixtureHost(tmp_path, description), options_of({}), DEV)
    damaged = {question: wrong for question in taken.answers if question[0] == "extract"}
    host = replace(taken, answers={**taken.answers, **damaged}).host()
    with pytest.raises(Unknown, match="is damaged"):
        read_elf(host, next(question[2] for question in damaged if question[1].startswith("elf/")))
    assert [skip for skip in check_host(catalog, host, taken.options).skipped if skip.crashed] == []


def test_tools_that_crash_are_not_laid_to_redaction(tmp_path):
    for name in ("nvcc", "gcc", "g++", "cmake", "clang", "hipcc", "rocminfo", "sycl-ls"):
        program(tmp_path, name, "kill -SEGV $$")
    done = doctor("snapshot", "-o", "-", env={"PATH": tmp_path})
    assert (done.returncode, done.stderr) == (0, "")
