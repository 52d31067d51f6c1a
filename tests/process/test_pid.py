"""--pid, on real child processes."""

import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import venv
from contextlib import suppress
from pathlib import Path

import pytest

import gpudoctor
from gpudoctor.host.process import ProcessHost
from gpudoctor.plugin import Unknown
from tests.commands import DOCTOR, TOKEN, doctor
from tests.process.running import (
    NOBODY,
    WAIT,
    area,
    finding,
    linux_only,
    report,
    root_only,
    running,
)

pytestmark = linux_only
MAP = "import mmap, os, sys; kept = [mmap.mmap(os.open(p, os.O_RDWR), 0) for p in sys.argv[1:]]"


@pytest.fixture
def public():
    """A folder that another user can reach, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def environment(folder, *packages):
    venv.create(folder, symlinks=True)
    for package in packages:
        (next(folder.glob("lib/*/site-packages")) / f"{package}.dist-info").mkdir()
    return folder / "bin/python"


def libraries(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("code")
    return [folder / name for name in names]


def test_it_shows_what_differs_from_the_shell():
    with running(env={"CUDA_VISIBLE_DEVICES": ""}) as child:
        ours = {"CUDA_VISIBLE_DEVICES": None, "LD_LIBRARY_PATH": "/opt/my cuda"}
        found = report("--pid", child.pid, env=ours)
    assert f"sh (pid {child.pid})" in area(found, "Process")
    assert "CUDA_VISIBLE_DEVICES is '' (shell: unset)" in area(found, "Unlike shell")
    commands = finding(found, "process.environment-differs")["fixes"][0]["commands"]
    assert {"unset CUDA_VISIBLE_DEVICES", "export LD_LIBRARY_PATH='/opt/my cuda'"} <= set(commands)


def test_a_library_that_an_upgrade_replaced(tmp_path):
    old, kept = libraries(tmp_path, "my libs/libcuda.so.550.54.14", "libcublas.so.12")
    with running(sys.executable, "-c", f"{MAP}; {WAIT}", old, kept) as child:
        before = report("--pid", child.pid, "--only", "process.deleted-library")
        old.unlink()
        after = report("--pid", child.pid)
    assert before["findings"] == []
    assert area(after, "Has loaded") == "libcublas.so.12, libcuda.so.550.54.14"
    seen = finding(after, "process.deleted-library")["evidence"]
    assert [line["text"] for line in seen] == [f"{old} (deleted)"]


def test_a_stub_and_two_cudnns_in_memory(tmp_path):
    paths = libraries(tmp_path, "stubs/libcuda.so", "a/libcudnn.so.9", "b/libcudnn_ops.so.9.1.0")
    with running(sys.executable, "-c", f"{MAP}; {WAIT}", *paths) as child:
        ids = {each["id"] for each in report("--pid", child.pid)["findings"]}
    assert {"process.stub-loaded", "process.cudnn-mixed"} <= ids


def test_a_notebook_whose_kernel_has_another_python(tmp_path):
    kernel, ours = environment(tmp_path / "kernel"), environment(tmp_path / "ours", "torch-2.6.0")
    (tmp_path / "ipykernel_launcher.py").write_text(WAIT)
    with running("kernel/bin/python", "-m", "ipykernel_launcher", cwd=tmp_path) as child:
        found = report("--pid", child.pid, env={"VIRTUAL_ENV": tmp_path / "ours"})
    other = finding(found, "process.other-python")
    assert other["severity"] == "warning"
    assert other["fixes"][0]["commands"][-1].startswith(f"{ours} -m ipykernel install")
    assert other["fixes"][-1]["commands"] == [f"{kernel} -m pip install torch"]


@pytest.mark.slow
def test_a_snapshot_replays_without_the_process_and_holds_no_secret(tmp_path):
    saved = tmp_path / "snapshot.json"
    variables = {"HF_TOKEN": TOKEN, "MY_PLAN": "plan-nine", "CUDA_VISIBLE_DEVICES": "7"}
    with running("/bin/sh", "-c", "echo; read line", "word-of-its-own", env=variables) as child:
        live = report("--pid", child.pid)
        doctor("snapshot", "--pid", child.pid, "--no-kernel", "-o", saved)
    replayed = report("--from", saved)
    assert [f["id"] for f in replayed["findings"]] == [f["id"] for f in live["findings"]]
    assert "CUDA_VISIBLE_DEVICES is '7'" in area(replayed, "Unlike shell")
    texts = saved.read_text() + json.dumps(live)
    assert [word for word in (TOKEN, "plan-nine", "word-of-its-own") if word in texts] == []


def test_a_process_that_has_gone():
    with running() as child:
        child.kill()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        with pytest.raises(gpudoctor.InputError, match="has ended"):
            gpudoctor.check(pid=child.pid)
    done = doctor("check", "--pid", child.pid)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"there is no process {child.pid}" in done.stderr


@root_only
def test_a_process_that_we_may_not_read():
    with running() as child:
        os.seteuid(65534)
        try:
            with pytest.raises(gpudoctor.InputError, match=r"may not be read.*sudo"):
                ProcessHost(child.pid)
        finally:
            os.seteuid(0)


@root_only
@pytest.mark.parametrize("groups", [[], [44]])
def test_access_is_what_the_kernel_grants_that_user(public, groups):
    who = {**NOBODY, "extra_groups": groups}
    (public / "closed").mkdir(0o700)
    paths = libraries(public, "group", "other", "owner", "acl", "closed/inside")
    for path, mode in zip(paths, (0o660, 0o604, 0o077, 0o660, 0o666), strict=True):
        os.chown(path, 65534 if path.name == "owner" else 0, 44)
        path.chmod(mode)
    entries = [(1, 6, 0), (2, 4, 65534), (4, 6, 0), (16, 6, 0), (32, 0, 0)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    with suppress(OSError):  # not every file system has ACLs
        os.setxattr(paths[3], "system.posix_acl_access", acl)
    with running(**who) as child:
        host = ProcessHost(child.pid)
    for path in paths:
        real = [x for x in "rwx" if not subprocess.run(["test", f"-{x}", path], **who).returncode]
        stat = host.stat(str(path))
        assert (stat.access if stat else "") == "".join(real), path
    with pytest.raises(Unknown):
        host.read(str(public / "owner"))


@root_only
def test_tools_run_as_that_user_with_its_variables():
    with running(env={"MARK": "theirs"}, **{**NOBODY, "extra_groups": [44]}) as child:
        run = ProcessHost(child.pid).run(["/bin/sh", "-c", 'echo "$(id -u) $(id -G) $MARK"'])
    assert run.stdout == "65534 65534 44 theirs\n"


@root_only
def test_nothing_runs_for_a_set_user_id_program(public):
    shell = Path(shutil.copy("/bin/sh", public))
    shell.chmod(0o4755)
    with running(shell, "-c", "echo; read line") as child, pytest.raises(Unknown):
        ProcessHost(child.pid).run(["/bin/true"])


@root_only
def test_a_sandbox_that_hides_the_devices(tmp_path):
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("this root may not make a mount namespace")
    # Both /dev folders are private, and the "GPU" is a second /dev/null.
    script = """
        mount -t tmpfs none /dev && mknod /dev/null c 1 3 && mknod /dev/nvidia0 c 1 3
        mkfifo ready
        unshare -m sh -c 'mount -t tmpfs none /dev; echo >ready; exec sleep 60' &
        read line <ready
        "$@" check --json --no-kernel --pid $!
        kill $!
    """
    argv = ["unshare", "-m", "sh", "-c", script, "sh", *DOCTOR]
    found = json.loads(subprocess.run(argv, cwd=tmp_path, capture_output=True).stdout)
    assert found["findings"][0]["id"] == "process.devices-closed"
