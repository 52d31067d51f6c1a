"""Real tools that misbehave."""

import os
import resource
import tempfile
import threading

import pytest

from gpudoctor.errors import Unknown
from gpudoctor.host import children
from gpudoctor.host.live import LiveHost
from gpudoctor.threads import side_by_side
from tests.commands import program
from tests.processes import has_ended


def run(script, **options):
    return LiveHost().run(["/bin/sh", "-c", script], **options)


def test_a_tool_that_hangs_and_ignores_sigterm_is_killed_with_its_children():
    result = run("trap '' TERM; sleep 300 & echo $$ $!; wait", timeout=1)
    assert (result.status, result.code) == ("hung", None)
    assert [has_ended(int(pid)) for pid in result.stdout.split()] == [True, True]


def test_a_child_that_is_left_holding_the_pipe_is_killed():
    result = run("sleep 300 & echo $!")
    assert result.ok
    assert has_ended(int(result.stdout))


@pytest.mark.parametrize("script", ["yes", "yes >&2", "cat /dev/zero"])
def test_a_flood_is_cut_off(script):
    result = run(script)
    assert result.status == "flooded"
    assert len(result.stdout + result.stderr) <= 4096


def test_crash_garbage_and_silence():
    assert (run("kill -SEGV $$").status, run("kill -SEGV $$").code) == ("crashed", -11)
    assert run(r"printf '\377a'").stdout == "\ufffda"
    assert run("read line; exit 3").code == 3


def test_missing_is_not_unstartable(tmp_path):
    tool = program(tmp_path, "tool", "")
    tool.write_text("#!/no/such/interpreter\n")
    assert LiveHost({"PATH": str(tmp_path)}).run([str(tool)]).status == "unstartable"
    assert LiveHost().run([str(tmp_path / "other")]).status == "missing"


def test_a_tool_runs_in_the_c_locale_and_a_neutral_folder():
    host = LiveHost({**os.environ, "LC_ALL": "de_DE.UTF-8", "LANGUAGE": "de"})
    assert host.run(["/bin/sh", "-c", "echo $LC_ALL$LANGUAGE; pwd"]).stdout == "C\n/\n"


def test_no_temporary_folder_is_unknown(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(Unknown, match="temporary folder"):
        run("true", files={"a.c": ""})


def test_no_child_starts_once_the_doctor_is_exiting(monkeypatch):
    monkeypatch.setattr(children, "_exiting", threading.Event())
    children.kill_all()
    with pytest.raises(Unknown, match="exiting"):
        run("true")


def test_probes_that_ask_at_once_share_one_run():
    host = LiveHost()
    results = side_by_side(lambda _: host.run(["/bin/sh", "-c", "sleep 0.1; echo $$"]), range(4))
    assert len(set(results)) == 1


def test_running_out_of_descriptors_blames_no_tool_and_empties_no_folder():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    host = LiveHost()
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        for ask in (lambda: host.run(["/bin/true"]), lambda: host.list("/")):
            with pytest.raises(Unknown, match="limit of the system"):
                ask()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert host.breakdowns() == {}
