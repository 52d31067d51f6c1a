"""Each tool that the doctor starts is named when it hangs or crashes."""

import json
import sys
from dataclasses import replace

import pytest

from gpudoctor.engine.checking import check_host
from gpudoctor.host.live import LiveHost
from gpudoctor.model import Options
from tests.commands import doctor, program

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are shell scripts")

HANG = "trap '' TERM; exec /bin/sleep 300"
GOALS = ("cuda-toolkit", "cmake", "opencl", "vulkan")
VERSIONS = {
    "nvcc": "Cuda compilation tools, release 12.4, V12.4.131",
    "gcc": "gcc (Debian 12.2.0-14) 12.2.0 Free Software Foundation",
}
VENDOR_TOOLS = ("nvidia-smi", "rocminfo", "amd-smi", "xpu-smi", "sycl-ls")


class Impatient(LiveHost):
    def __init__(self, environment):
        super().__init__(environment)
        self.started = []

    def _run(self, launch, *key):
        self.started.append(" ".join(launch.argv))
        return super()._run(replace(launch, timeout=2), *key)


def check(catalog, folder, broken):
    for name in ("bin", "include"):
        (folder / name).mkdir()
    (folder / "include/cuda_runtime.h").touch()
    for name, body in (
        {name: f"echo '{said}'" for name, said in VERSIONS.items()} | broken
    ).items():
        program(folder / "bin", name, body)
    # Debian's link tells gcc's version even when gcc does not.
    (folder / "bin/gcc").rename(folder / "bin/gcc-12")
    (folder / "bin/gcc").symlink_to("gcc-12")
    host = Impatient({"PATH": str(folder / "bin")})
    return check_host(catalog, host, Options(goals=GOALS, no_kernel=True)), host.started


def named(report, *rules):
    return {finding.title.split()[0] for finding in report.findings if finding.id in rules}


def test_every_hung_tool_is_named_once_and_not_asked_again(catalog, tmp_path):
    others = {"nvcc", "gcc", "cmake", "clinfo", "vulkaninfo"}
    report, started = check(catalog, tmp_path, dict.fromkeys([*others, *VENDOR_TOOLS], HANG))
    assert named(report, "tool.hung") == others
    own_rules = ("nvidia.smi-hangs", "rocm.tool-failed", "intel.tool-failed")
    assert named(report, *own_rules) == set(VENDOR_TOOLS)
    assert [c for c in started if c.startswith(f"{tmp_path}/bin/nvcc")] == [
        f"{tmp_path}/bin/nvcc --version"
    ]


def test_no_test_build_with_a_hung_host_compiler(catalog, tmp_path):
    report, started = check(catalog, tmp_path, {"gcc": HANG})
    assert named(report, "tool.hung") == {"gcc"}
    assert not any("test.cu" in command for command in started)


def test_crashing_and_flooding_tools_are_named(catalog, tmp_path):
    report, _ = check(catalog, tmp_path, {"nvcc": "kill -SEGV $$", "cmake": "exec /usr/bin/yes"})
    assert named(report, "tool.broken") == {"nvcc", "cmake"}


def test_a_framework_whose_import_aborts(tmp_path):
    (tmp_path / "jax-0.6.0.dist-info").mkdir()
    (tmp_path / "jax.py").write_text("import os\nos.abort()\n")
    arguments = ("--deep", "--build", "--json", "--python", sys.executable, "--only", "frameworks")
    done = doctor("check", *arguments, env={"PYTHONPATH": tmp_path})
    [finding] = json.loads(done.stdout)["findings"]
    assert (done.returncode, finding["id"]) == (1, "frameworks.trial-failed")
    assert finding["evidence"][0]["text"] == "jax was killed by SIGABRT"
