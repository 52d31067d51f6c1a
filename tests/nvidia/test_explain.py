"""One message, and the cause and fix that the log and the machine lead to."""

import pytest

from tests.explaining import commands, explain, ids
from tests.machines import FixtureHost, describe, options_of

SMI = """
| NVIDIA-SMI 535.183.01   Driver Version: 535.183.01   CUDA Version: 12.2 |
|   0  NVIDIA GeForce RTX 4090   Off | 00000000:01:00.0  On | Off |
"""
NOT_COMPILED = "AssertionError: Torch not compiled with CUDA enabled"


@pytest.fixture
def on(catalog, tmp_path):
    def explained(machine, text):
        description = {**describe(machine), "options": {}}
        return explain(catalog, text, FixtureHost(tmp_path, description), options_of(description))

    return explained


@pytest.mark.parametrize(
    ("machine", "rule", "command"),
    [
        ("cudnn-absent", "cudnn.header-missing", "libcudnn9-dev-cuda-12"),
        ("cudnn-runtime-only", "cudnn.runtime-only", "libcudnn8-dev"),
        ("cudnn-in-a-wheel", "cudnn.header-misplaced", "site-packages/nvidia/cudnn/include"),
        ("cudnn-header-alone", "cudnn.headers-incomplete", "libcudnn9-dev-cuda-12"),
    ],
)
def test_the_machine_decides_why_cudnn_is_not_found(on, machine, rule, command):
    (finding,) = on(machine, "Could not find any cudnn.h").findings
    assert (finding.id, finding.certain) == (rule, True)
    assert command in commands(finding)


def test_without_a_machine_each_cause_is_a_candidate_with_a_test(catalog):
    findings = explain(catalog, "Could not find any cudnn.h").findings
    assert findings[0].id == "cudnn.header-missing"
    assert len(findings) > 2
    assert all(finding.confirm and not finding.certain for finding in findings)


@pytest.mark.parametrize(
    ("machine", "rule"),
    [
        ("nvidia-cpu-torch", "torch.cpu-build"),
        ("no-gpu", "torch.no-gpu"),
        ("intel-healthy-torch", "torch.xpu-build-asked-for-cuda"),
        ("amd-healthy", "torch.cpu-build-on-amd"),
        ("nvidia-healthy-4090-sm86-wheel", "torch.other-environment"),
    ],
)
def test_the_machine_decides_why_torch_has_no_cuda(on, machine, rule):
    assert ids(on(machine, NOT_COMPILED)) == [rule]


@pytest.mark.parametrize(
    ("machine", "text", "rule"),
    [
        (
            "nvidia-5090-torch-cu124",
            "CUDA error: no kernel image is available",
            "torch.gpu-too-new",
        ),
        ("cuda-nvcc-not-on-path", "bash: nvcc: command not found", "cuda.nvcc-not-on-path"),
        ("cuda-toolkit-missing", "bash: nvcc: command not found", "cuda.toolkit-missing"),
        (
            "cuda-nvcc-symlinked",
            "fatal error: cuda_runtime.h: No such file or directory",
            "cuda.nvcc-symlinked",
        ),
    ],
)
def test_the_machine_names_the_cause_of_a_symptom(on, machine, text, rule):
    assert ids(on(machine, text))[0] == rule


def test_a_log_from_another_machine_is_not_mixed_with_this_one(on):
    report = on("cudnn-runtime-only", f"{SMI}Debian GNU/Linux 12\nCould not find any cudnn.h")
    assert ids(report)[0] == "cudnn.header-missing"
    assert "another machine" in report.notes[0]


def test_checks_run_on_a_pasted_report(catalog):
    (finding,) = explain(catalog, f"{SMI}$ pip list\ntorch   2.11.0+cu130\n").findings
    assert finding.id == "torch.driver-too-old"
    assert "whl/cu126" in commands(finding)


def test_nvidia_smi_and_nvcc_may_differ(catalog):
    report = explain(catalog, f"{SMI}Cuda compilation tools, release 11.8, V11.8.89")
    assert [(f.id, f.severity) for f in report.findings] == [("cuda.versions-differ", "info")]


@pytest.mark.parametrize(
    ("arch", "release", "rule", "toolkit"),
    [
        ("89", "11.5", "cuda.arch-too-new", "11-8"),
        ("120", "12.4", "cuda.arch-too-new", "12-8"),
        ("61", "13.0", "cuda.arch-too-old", "12-9"),
        ("35", "12.1", "cuda.arch-too-old", "11-8"),
    ],
)
def test_one_wording_for_opposite_faults(catalog, arch, release, rule, toolkit):
    text = f"-- The CUDA compiler identification is NVIDIA {release}.1\n"
    text += f"nvcc fatal : Unsupported gpu architecture 'compute_{arch}'"
    (finding,) = explain(catalog, text).findings
    assert finding.id == rule
    assert f"cuda-toolkit-{toolkit}" in commands(finding)


@pytest.mark.parametrize(("ptx", "cuda"), [("9.4", "13.4"), ("9.5", "13.5")])
def test_a_new_ptx_version_names_its_cuda(catalog, ptx, cuda):
    log = f"ptxas application ptx input, line 9; fatal : Unsupported .version {ptx}; "
    log += "current version is '9.0'"
    assert f"(CUDA {cuda})" in explain(catalog, log).findings[0].title
