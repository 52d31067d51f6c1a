"""Only a fault that is certain to have put a GPU out of order carries the drain mark."""

import pytest

from tests.explaining import explain
from tests.kernels.test_evidence import CUDA, HIP
from tests.machines import check
from tests.multigpu.nodes import faults_of, node, report_of

# By the immediate action in NVIDIA's Xid catalog.
RESET_OR_REBOOT = (48, 54, 62, 64, 79, 95, 110, 119, 120, 136, 140, 143, 155)
IGNORE_OR_RESTART_THE_PROGRAM = (8, 13, 31, 43, 45, 60, 63, 94, 108, 121, 137, 157, 160, 161)


@pytest.mark.parametrize("code", RESET_OR_REBOOT + IGNORE_OR_RESTART_THE_PROGRAM)
def test_xid(code, catalog):
    [finding] = explain(catalog, f"NVRM: Xid (PCI:0000:17:00): {code}, pid=1, name=app").findings
    assert finding.drain == (code in RESET_OR_REBOOT)


@pytest.mark.parametrize(("word", "drain"), [("Fatal", True), ("Nonfatal", False)])
def test_a_link_error_that_the_driver_survived(word, drain, catalog):
    line = f"NVRM: Xid (PCI:0000:17:00): 145, RLW_SRC_TRACK {word} XC0 i0 Link 00"
    [finding] = explain(catalog, line).findings
    assert finding.drain == drain


def test_an_old_xid_does_not_drain_where_nvidia_smi_is_absent(catalog, tmp_path):
    runs = {"dmesg*": {"stdout": "NVRM: Xid (PCI:0000:01:00): 119, pid=5, Timeout"}}
    machine = {"include": ["ubuntu", "nvidia"], "files": {"/usr/bin/nvidia-smi": False}}
    assert faults_of(catalog, tmp_path, machine | {"runs": runs}) == ["xid.gsp-timeout?"]


@pytest.mark.parametrize(
    ("name", "links", "faults"),
    [
        ("Tesla V100-SXM2-16GB", [4, 4, 5, 5], []),
        ("Tesla V100-SXM2-16GB", [6] * 7 + [5], ["nvlink-down!"]),
        ("NVIDIA A100-SXM4-40GB", [12, 12, 12, 8], ["nvlink-down!"]),
    ],
)
def test_uneven_nvlinks(name, links, faults, catalog, tmp_path):
    description = node(report_of(len(links), name), links=dict(enumerate(links)))
    assert faults_of(catalog, tmp_path, description) == faults


def test_a_job_that_was_given_some_of_the_gpus(catalog, tmp_path):
    description = node(report_of(2), on_bus=report_of(4), expect_gpus=4)
    description["env"] = {"SLURM_JOB_ID": "7"}
    assert faults_of(catalog, tmp_path, description) == ["too-few-gpus"]


WRONG = {"outcome": "wrong"}
VULKAN = {"/usr/lib/x86_64-linux-gnu/libvulkan.so.1": {"elf": {}}}


@pytest.mark.parametrize(
    ("parts", "more", "drain"),
    [
        (["nvidia", CUDA | WRONG], {}, True),
        (["nvidia", CUDA, CUDA | WRONG | {"api": "vulkan"}], {"files": VULKAN}, False),
        (["amd-gpu", "rocm", HIP | WRONG], {}, True),
        (["amd-gpu", "rocm", HIP | WRONG], {"env": {"HSA_OVERRIDE_GFX_VERSION": "11.0.0"}}, False),
    ],
)
def test_wrong_values_that_software_may_explain(parts, more, drain, catalog, tmp_path):
    [finding] = check(catalog, tmp_path, {"include": ["ubuntu", *parts], **more}).findings
    assert (finding.id, finding.severity, finding.drain) == ("kernel.wrong-result", "error", drain)


def test_a_lost_gpu_is_found_under_any_amount_of_later_messages(catalog, tmp_path):
    lost = "NVRM: Xid (PCI:0000:01:00): 79, pid=1, GPU has fallen off the bus.\n"
    log = lost + "NVRM: nvAssertFailedNoLog: Assertion failed\n" * 5000
    runs = {
        "dmesg*": {"stdout": log},
        "nvidia-smi *": {"code": 6, "stdout": "No devices were found"},
    }
    machine = {"include": ["ubuntu", "nvidia"], "runs": runs}
    assert faults_of(catalog, tmp_path, machine) == ["nvidia.gpu-off-bus!"]


def test_a_node_check_says_that_it_could_not_read_the_kernel_log(catalog, tmp_path):
    description = node(report_of(2))
    description["runs"]["dmesg*"] = {"code": 1}
    reasons = [skip.reason for skip in check(catalog, tmp_path, description).skipped]
    assert any("kernel log" in reason for reason in reasons)
