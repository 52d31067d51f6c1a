"""scripts/gpu-acceptance, really prepared, and run against the test libcuda.

nvidia-smi and torch are stand-ins. The stub libcuda and the cubins are NVIDIA's own.
"""

import gzip
import json
import os
import subprocess
import sys
import tarfile

import pytest

import gpudoctor
from tests.commands import program
from tests.kernels import runtimes

SCRIPT = runtimes.PROJECT / "scripts/gpu-acceptance"
SMI = """
case $1 in --query-gpu*) printf 'pci.bus_id, compute_cap\\n00000000:C1:00.0, 8.9\\n'; exit; esac
echo "<nvidia_smi_log><driver_version>580.65.06</driver_version><cuda_version>13.0</cuda_version>
<gpu id='00000000:C1:00.0'><product_name>Test GPU</product_name><fb_memory_usage>
<total>8192 MiB</total><used>$(cat "$USED_FILE") MiB</used></fb_memory_usage></gpu>
</nvidia_smi_log>\""""
TORCH = """
import ctypes
from types import SimpleNamespace

cuda = SimpleNamespace(device_count=lambda: 1, is_available=lambda: True)
backends = SimpleNamespace()
ERRORS = {
    2: "CUDA error: out of memory",
    34: "Unexpected error from cudaGetDeviceCount(). Error 34: CUDA driver is a stub library",
    100: "No CUDA GPUs are available",
}


class tensor:
    def __init__(self, values, device=None):
        self.tolist = lambda: values

    def __add__(self, other):
        return tensor([a + b for a, b in zip(self.tolist(), other.tolist())])


def ones(size, device):
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    if code := driver.cuInit(0) or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0):
        raise RuntimeError(ERRORS[code])
"""


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    subprocess.run([sys.executable, SCRIPT, "prepare", "--folder", folder], check=True)
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 50e6
    return folder


@pytest.fixture
def accept(prepared, tmp_path):
    """Runs it with a Python that has no packages, not even pip."""
    home = tmp_path / "home/jdoe77"
    driver, environment = home / "driver", home / "venv"
    driver.mkdir(parents=True)
    runtimes.header("cuda")
    source = runtimes.PROJECT / "tests/kernels/c/cuda.c"
    runtimes.compile_c(source, driver / "libcuda.so.1", "-shared", "-fPIC")
    program(driver, "nvidia-smi", SMI)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)

    def accept(*, torch=False, used=0, folder=prepared, **variables):
        (driver / "used").write_text(str(used))
        if torch:
            [site] = environment.glob("lib/*/site-packages")
            (site / "torch-2.11.0+cu130.dist-info").mkdir()
            (site / "torch").mkdir()
            (site / "torch/__init__.py").write_text(TORCH)
            (site / "torch/version.py").write_text("__version__ = '2.11.0+cu130'\ncuda = '13.0'\n")
        env = {"PATH": f"{driver}:{os.defpath}", "LD_LIBRARY_PATH": str(driver), **variables}
        env |= {"HOME": str(home), "USER": "jdoe77", "USED_FILE": str(driver / "used")}
        argv = [
            environment / "bin/python",
            SCRIPT,
            "run",
            "--folder",
            folder,
            "--out",
            tmp_path / "out",
        ]
        done = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=300)
        print(done.stdout, done.stderr)
        steps = (tmp_path / "out/summary.txt").read_text().splitlines()[:-1]
        return done.returncode, {line[8:28].strip(): line[:8].strip() for line in steps}

    return accept


def test_every_step_passes_and_leaves_fixtures(accept, tmp_path):
    code, steps = accept(torch=True)
    assert (code, list(steps.values())) == (0, ["passed"] * 8)
    assert sorted(os.listdir(tmp_path / "out")) == ["results.tar.gz", "summary.txt"]
    with tarfile.open(tmp_path / "out/results.tar.gz") as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive}
    records = {name: gzip.decompress(data) for name, data in files.items() if name.endswith(".gz")}
    assert [name for name, data in (files | records).items() if b"jdoe77" in data] == []
    assert len(records) == 4
    for record in map(json.loads, records.values()):
        snapshot = tmp_path / "machine.json"
        snapshot.write_text(record["snapshot"], "utf-8")
        assert gpudoctor.check(snapshot=snapshot).findings[0].id == record["rule"]
        assert gpudoctor.explain(record["log"], snapshot=snapshot).findings[0].id == record["rule"]


def test_a_step_that_cannot_run_does_not_pass(accept, tmp_path):
    code, steps = accept(used=4000)
    assert code == 2
    assert [step for step in steps if steps[step] != "passed"] == [
        "check --deep",
        "memory exhausted",
    ]
    assert (tmp_path / "home/jdoe77/driver/used").read_text() == "4000"


def test_a_gpu_that_computes_wrong_values_fails(accept):
    code, steps = accept(FAULT="kernel:wrong")
    assert (code, steps["check"], steps["gpu tests"]) == (1, "FAILED", "FAILED")
    assert steps["stub libcuda"] == "not run"


def test_nothing_runs_without_the_prepared_folder(accept, tmp_path):
    code, steps = accept(folder=tmp_path / "absent")
    assert (code, set(steps.values())) == (2, {"not run"})
