"""Which children start, and how much each failure matters. The children's output is made up."""

import json

import pytest

from gpudoctor.engine.checking import check_host
from tests.machines import FixtureHost, expand, options_of

LIBRARIES = ("libcuda.so.1", "libvulkan.so.1", "libOpenCL.so.1")
FIRST, SECOND = "0000:01:00.0", "0000:02:00.0"


class Recording(FixtureHost):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.timeouts = {}

    def _run(self, launch, *key):
        if key[0].startswith("kernel "):
            self.timeouts[key[0].removeprefix("kernel ")] = launch.timeout
        return super()._run(launch, *key)


def listing(*addresses, name="NVIDIA H100"):
    devices = [{"name": name, "kind": "gpu", "vendor_id": 0x10DE, "pci": a} for a in addresses]
    return ending("passed", devices=devices)


def ending(outcome, **fields):
    return {"stdout": '{"stage": "context"}\n' + json.dumps({"outcome": outcome, **fields})}


@pytest.fixture
def examine(catalog, tmp_path):
    def examine(runs, gpus=(FIRST,), libraries=LIBRARIES, parts=(), env=None, smi=None, **options):
        defaults = {"* list": listing(*gpus), "* [0-9]": ending("passed")}
        description = expand(
            {
                "include": ["ubuntu", *({"part": "pci-gpu", "address": a} for a in gpus), *parts],
                "files": {f"/usr/lib/x86_64-linux-gnu/{name}": {"elf": {}} for name in libraries},
                "runs": {f"kernel {key}": run for key, run in {**defaults, **runs}.items()},
                "env": env or {},
                "options": {"no_kernel": False, **options},
            }
        )
        if smi:
            description["files"]["/usr/bin/nvidia-smi"] = {"program": ""}
            description["runs"]["nvidia-smi *"] = smi
        host = Recording(tmp_path, description)
        report = check_host(catalog, host, options_of(description), only=["kernel"])
        return [(finding.id, finding.severity) for finding in report.findings], host.timeouts

    return examine


@pytest.mark.parametrize("gpus", [(), (FIRST,)])
def test_no_runtime_library_starts_no_child(gpus, examine):
    assert examine({}, gpus, libraries=())[1] == {}


@pytest.mark.parametrize("option", ["no_kernel", "build"])
def test_options_that_start_no_child(option, examine):
    assert examine({}, **{option: True}) == ([], {})


EIGHT = [f"0000:{bus}0:00.0" for bus in range(1, 9)]
HUNG = {"status": "hung", "code": None, "stdout": '{"stage": "init"}'}


def test_many_gpus_get_longer_to_wake(examine):
    findings, timeouts = examine({}, EIGHT)
    assert findings == []
    assert len(timeouts) == 3 + 3 * 8
    assert timeouts["cuda list"] > 45


def test_many_gpus_that_miss_the_long_deadline_are_stuck(examine):
    assert examine({"cuda list": HUNG}, EIGHT)[0] == [("kernel.hung", "error")]


def test_a_hung_listing_neither_holds_up_cuda_nor_adds_to_another_hang(examine):
    findings, timeouts = examine({"opencl list": HUNG, "vulkan [0-9]": HUNG})
    assert findings == [("kernel.unused-api-failed", "info")]
    assert timeouts["cuda 0"] >= 11
    assert timeouts["opencl list"] + timeouts["vulkan 0"] < 15


def test_a_hung_nvidia_smi_takes_no_time_from_the_kernel(examine):
    assert examine({}, smi=HUNG)[1]["cuda 0"] >= 11


def test_no_api_touches_a_gpu_that_cuda_visible_devices_hides(examine):
    hiding = {"CUDA_VISIBLE_DEVICES": "1"}
    findings, started = examine({"cuda list": listing(SECOND)}, (FIRST, SECOND), env=hiding)
    assert findings == []
    assert {task for task in started if "list" not in task} == {"cuda 0", "vulkan 1", "opencl 1"}


def test_hiding_every_gpu_is_no_driver_fault(examine):
    runs = {"cuda list": ending("error", detail="CUDA_ERROR_NO_DEVICE", code=100)}
    findings, started = examine(runs, env={"CUDA_VISIBLE_DEVICES": ""})
    assert findings == []
    assert all(task.endswith("list") for task in started)


@pytest.mark.parametrize(
    ("outcome", "finding"), [("busy", ("kernel.busy", "info")), ("hung", ("kernel.hung", "error"))]
)
def test_other_apis_leave_a_taken_or_stuck_gpu_alone(outcome, finding, examine):
    findings, started = examine({"cuda 0": ending(outcome, exclusive=True)})
    assert findings == [finding]
    assert "vulkan 0" not in started


@pytest.mark.parametrize("task", ["vulkan 0", "vulkan list", "opencl 0"])
def test_unused_api_is_only_a_note_when_cuda_works(task, examine):
    assert examine({task: ending("crashed")})[0] == [("kernel.unused-api-failed", "info")]


def test_api_that_was_asked_for_must_work(examine):
    findings, _ = examine({"vulkan 0": ending("crashed")}, goals=["vulkan"])
    assert findings == [("kernel.crashed", "error")]


def test_wrong_values_on_a_card_are_an_error_through_any_api(examine):
    assert examine({"opencl 0": ending("wrong")})[0] == [("kernel.wrong-result", "error")]


def test_gpu_that_no_api_lists(examine):
    findings, _ = examine({"* list": listing(FIRST)}, (FIRST, SECOND))
    assert findings == [("kernel.gpu-unreachable", "warning")]


@pytest.mark.parametrize(
    ("name", "parts", "env"),
    [
        ("NVIDIA H100 80GB HBM3 MIG 1g.10gb", (), {}),
        ("NVIDIA H100", ("container",), {}),
        ("NVIDIA H100", (), {"SLURM_JOB_ID": "7"}),
    ],
)
def test_part_of_a_machine_is_not_a_missing_gpu(name, parts, env, examine):
    runs = {"* list": listing(FIRST, name=name)}
    assert examine(runs, (FIRST, SECOND), parts=parts, env=env)[0] == []


@pytest.mark.parametrize("igpu", ["intel-igpu", "amd-igpu"])
def test_unused_integrated_gpu_beside_nvidia(igpu, examine):
    assert examine({}, parts=[igpu])[0] == []


def test_child_killed_in_mid_line(examine):
    cut = {"status": "crashed", "code": -9, "stdout": '{"stage": "launch"}\n{"call": "cuLau'}
    assert examine({"cuda 0": cut})[0] == [("kernel.crashed", "error")]


def test_no_transfers_after_a_hang(examine):
    _, started = examine({"cuda 0": HUNG}, EIGHT, goals=["multi-gpu"])
    assert "cuda 7" in started
    assert not any("peers" in task for task in started)
