"""What --format script and --format dockerfile run, and what they leave as a comment."""

import re
import subprocess

import pytest

from gpudoctor.fixes.powershell import in_powershell
from gpudoctor.model import Finding, Fix, InspectedSystem, Report
from gpudoctor.reports import dockerfile, script
from tests.commands import doctor
from tests.explaining import explain
from tests.fixes.rendering import MACHINES, findings
from tests.machines import FixtureHost, expand

HOST = InspectedSystem("linux", "bare-metal", "apt")
CONTAINER = InspectedSystem("linux", "container", "apt")
DISRUPTS = (
    r"systemctl (--user )?(restart|stop|isolate|disable)|gpu-reset|modprobe -r|rmmod|kill|reboot"
    r"|(apt-get|dnf|zypper) (purge|remove)|--erase|srun|sbatch|scontrol|wsl|docker run|mps-control"
)


def live(format, report):
    lines = format.render(report).splitlines()
    return [
        line for line in lines if line and not line.startswith(("#", "set -e", "$Error", "$global"))
    ]


def report_of(*commands, system=HOST, summary="Do it"):
    fixes = (Fix(summary, commands),)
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
        bare = (re.sub(r"/usr/lib/wsl\S*|wsl-gpu|^(export|ENV) .*", "", line) for line in lines)
        assert [line for line in bare if re.search(f"{unwanted}|{foreign}", line)] == []


@pytest.mark.parametrize(
    "command",
    [
        "sudo nvidia-smi --gpu-reset",
        "sudo service docker restart",
        "acme-setup --repair",
        "export A=$(pkill python)",
        'export A="$(echo "$(sudo reboot)")"',
        "export A=`reboot`",
        "export A=1; kill 1",
        "export A=1 & kill 1",
        "echo a\nkill 1",
        "echo 'unclosed",
        "echo 1 > /sys/bus/pci/devices/0000:01:00.0/remove",
        "echo 1 | sudo tee /sys/bus/pci/devices/0000:01:00.0/reset",
        "find /etc -name a -delete",
        """python -c 'import os; print(os.system("reboot"))'""",
        "python -m pip uninstall -y torch",
        "sudo apt-get install -y --auto-remove a",
        "sudo apt-get install -y nvidia-driver-580",
        "sudo modprobe -r nvidia",
        "rm -rf ~/.cache/../work",
    ],
)
def test_a_fix_with_one_command_that_is_not_known_to_be_safe_is_all_comment(command):
    for format in (script, dockerfile):
        assert live(format, report_of("python -m pip install a", command, "export B=1")) == []


def test_only_a_restart_at_the_end_is_split_off():
    configure = "sudo nvidia-ctk runtime configure --runtime=docker"
    report = report_of(configure, "sudo systemctl restart docker")
    assert live(script, report) == [configure]
    assert "#   sudo systemctl restart docker" in script.render(report)
    assert live(script, report_of(configure, system=CONTAINER)) == []
    assert live(dockerfile, report) == []


def test_apt_installs_on_the_system_that_was_seen_and_removes_nothing():
    install = "sudo apt-get install -y g++"
    assert live(script, report_of(install)) == ["sudo apt-get install --no-remove -y g++"]
    assert live(script, report_of(install, summary="Do it (assuming release 24.04)")) == []
    mounted = report_of(install, system=InspectedSystem("linux", None, "apt"))
    assert live(script, mounted) == []
    assert live(dockerfile, mounted) == ["RUN apt-get install --no-remove -y g++"]


def test_a_failure_inside_a_list_stops_the_script(tmp_path):
    text = script.render(report_of("cd nowhere && export A=1", "echo went on"))
    done = subprocess.run(["bash"], input=text, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")


def test_powershell_is_judged_alike():
    windows = InspectedSystem("windows", "bare-metal", None)
    chain = "python -m pip wheel a &&\npython -m pip uninstall -y b &&\npython -m pip install a"
    assert live(script, in_powershell(report_of(chain, system=windows))) == [
        "python -m pip wheel a",
        "if ($LASTEXITCODE -eq 0) { python -m pip uninstall -y b }",
        "if ($LASTEXITCODE -eq 0) { python -m pip install a }",
        "if ($LASTEXITCODE) { exit $LASTEXITCODE }",
    ]
    assert live(script, in_powershell(report_of("export A=1", system=windows)))[0] == "$env:A = '1'"
    for command in ("Restart-Service docker", "wsl --shutdown", "taskkill /f /im python.exe"):
        assert live(script, in_powershell(report_of(command, system=windows))) == []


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
