"""What --format script and --format dockerfile run, and what they leave as a comment."""

import re
import subprocess

import pytest

from gpudoctor.fixes.powershell import in_powershell
from gpudoctor.model import Finding, InspectedSystem, Report
from gpudoctor.reports import dockerfile, script
from tests.commands import doctor
from tests.explaining import explain
from tests.fixes.rendering import MACHINES, findings, fix_of
from tests.machines import FixtureHost, expand

HOST = InspectedSystem("linux", "bare-metal", "apt")
CONTAINER = InspectedSystem("linux", "container", "apt")
DISRUPTS = (
    r"systemctl (--user )?(restart|stop|isolate|disable)|gpu-reset|modprobe -r|rmmod|kill|reboot"
    r"|(apt-get|dnf|zypper) (purge|remove)|--erase|srun|sbatch|scontrol|wsl|docker run|mps-control"
)


def live(format, report):
    lines = (line.removesuffix(" || return") for line in format.render(report).splitlines())
    frame = ("#", "gpudoctor_fix", "}", "$Error", "$global")
    return [line for line in lines if line and not line.startswith(frame)]


def report_of(*steps, system=HOST, **facts):
    fixes = (fix_of(*steps, **facts),)
    finding = Finding(
        id="a.b", severity="error", kind="cause", title="t", cause="c", fixes=fixes, system=system
    )
    return Report(command="check", findings=(finding,))


@pytest.mark.parametrize("machine", MACHINES)
def test_no_line_of_the_catalog_disrupts_or_is_for_another_system(machine):
    foreign = {
        "container": r"systemctl|modprobe|dkms|usermod|nvidia-ctk|linux-headers",
        "fedora": r"apt-get|dpkg|/etc/apt",
        "unseen": r"sudo|install|\brm |\bln ",
    }.get(machine, r"dnf|zypper|pacman")
    report = Report(command="check", findings=tuple(findings(machine)))
    for format, unwanted in (
        (script, DISRUPTS),
        (dockerfile, f"{DISRUPTS}|systemctl|-smi|cmake -[BS]"),
    ):
        lines = live(format, report)
        assert len(lines) > 50
        harmless = r"/usr/lib/wsl\S*|wsl-gpu|--no-install-recommends xpu-smi|^(export|ENV) .*"
        bare = (re.sub(harmless, "", line) for line in lines)
        assert [line for line in bare if re.search(f"{unwanted}|{foreign}", line)] == []


@pytest.mark.parametrize(
    "step",
    [
        "acme-setup --repair",
        {"run": "nvidia-smi --gpu-reset", "scope": "system", "manual": True},
        {"restart": "systemctl restart docker"},
        {"reboot": "reboot"},
        {"apt": ["nvidia-driver-580"]},
        {"apt": ["linux-generic-hwe-24.04"]},
        {"dnf": ["gcc"]},
    ],
    ids=str,
)
def test_a_fix_with_one_step_that_may_not_run_is_all_comment(step):
    for format in (script, dockerfile):
        assert live(format, report_of({"pip": ["a"]}, step, {"set": {"B": "1"}})) == []


def test_only_a_restart_at_the_end_is_split_off():
    configure = "nvidia-ctk runtime configure --runtime=docker"
    step = {"run": configure, "scope": "system", "root": True, "host_only": True}
    report = report_of(step, {"restart": "systemctl restart docker"})
    assert live(script, report) == [f"sudo {configure}"]
    assert "#   sudo systemctl restart docker" in script.render(report)
    assert live(script, report_of(step, system=CONTAINER)) == []
    assert live(dockerfile, report) == []


def test_apt_installs_on_the_system_that_was_seen_and_removes_nothing():
    install = "apt-get install -y --no-remove --no-install-recommends g++"
    step = {"apt": ["g++"]}
    assert live(script, report_of(step)) == ["sudo apt-get update &&", f"sudo {install}"]
    assert live(script, report_of({"apt": ["{{distro}}-keyring"]}, distro=None)) == []
    mounted = report_of(step, system=InspectedSystem("linux", None, "apt"))
    assert live(script, mounted) == []
    assert live(dockerfile, mounted) == ["RUN apt-get update \\", f" && {install}"]


@pytest.mark.parametrize(("start", "code", "after"), [("bash", 1, ""), ("source", 0, "1 on\n")])
def test_a_failure_stops_the_script_but_not_a_shell_that_sources_it(tmp_path, start, code, after):
    steps = ({"run": each, "scope": "project"} for each in ("false", "echo went on"))
    text = script.render(report_of({"set": {"A": "1"}}, *steps))
    assert "run it with `source`" in text
    (tmp_path / "fix.sh").write_text(text)
    line = f"{start} fix.sh" + '; false; echo "$A on"' * (start == "source")
    done = subprocess.run(["bash", "-c", line], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (code, after)


def test_powershell_is_judged_alike():
    windows = {"system": InspectedSystem("windows", "bare-metal", None), "python": "python"}
    first, *rest = live(
        script, in_powershell(report_of({"pip": ["a"], "replaces": ["b"]}, **windows))
    )
    assert first == (
        "python -m pip wheel --wheel-dir gpudoctor-wheels a; "
        "if ($LASTEXITCODE) { Remove-Item -Recurse -ErrorAction Ignore 'gpudoctor-wheels' }"
    )
    assert rest[0] == "if ($LASTEXITCODE -eq 0) { python -m pip uninstall -y b a }"
    assert rest[-1] == "if ($LASTEXITCODE) { exit $LASTEXITCODE }"
    assert live(script, in_powershell(report_of({"set": {"A": "1"}}, **windows))) == [
        "$env:A = '1'"
    ]
    for command in ("Restart-Service docker", "wsl --shutdown", "taskkill /f /im python.exe"):
        assert live(script, in_powershell(report_of(command, **windows))) == []


@pytest.mark.parametrize(
    ("context", "is_live"),
    [
        ("", True),
        ("Fedora Linux 42", False),
        ("process did not complete successfully: exit code: 1", False),
        ("nv@jetson:~$ make", False),
    ],
)
def test_a_log_from_elsewhere_changes_nothing_here(catalog, tmp_path, context, is_live):
    host = FixtureHost(tmp_path, expand({"include": ["ubuntu"]}))
    log = f"{context}\na.c:1:10: fatal error: vulkan/vulkan.h: No such file or directory"
    assert bool(live(script, explain(catalog, log, host))) == is_live
    assert live(script, explain(catalog, log)) == []


def test_a_users_rule_is_held_to_the_same(tmp_path):
    (tmp_path / "rules.toml").write_text(
        '[rule."acme.stuck"]\ntitle = "t"\ncause = "c"\nsignatures = ["acme is stuck"]\n'
        '[[rule."acme.stuck".fix]]\nsummary = "s"\ncommands = ["killall acme"]\n'
    )
    done = doctor("explain", "--rules", tmp_path, "--format", "script", "acme is stuck")
    assert "\n#   killall acme\n" in done.stdout


def test_a_users_plain_export_is_still_a_variable(tmp_path):
    (tmp_path / "rules.toml").write_text(
        '[rule."acme.stuck"]\ntitle = "t"\ncause = "c"\nsignatures = ["acme is stuck"]\n'
        '[[rule."acme.stuck".fix]]\nsummary = "s"\ncommands = ["export ACME=1", "unset B"]\n'
    )
    for format, line in (("script", "export ACME=1\nunset B"), ("dockerfile", "ENV ACME=1")):
        done = doctor("explain", "--rules", tmp_path, "--format", format, "acme is stuck")
        assert f"\n{line}\n" in done.stdout
