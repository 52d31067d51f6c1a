"""What outranks what: a kernel that passed, a vendor's tool, a table. The machines are made up."""

import json

import pytest

from gpudoctor.engine.checking import check_host
from gpudoctor.reports import text
from tests.kernels.test_choices import ending
from tests.machines import FixtureHost, check, describe, expand, options_of, overlay
from tests.multigpu.nodes import node, report_of

CUDA = {"part": "kernel-run", "api": "cuda", "vendor": 0x10DE, "address": "0000:01:00.0"}
HIP = {"part": "kernel-run", "api": "hip"}
LEVEL_ZERO = {"part": "kernel-run", "api": "level-zero", "vendor": 0x8086}
NO_DRIVER = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
BROKEN_SMI = {
    "hung": {"status": "hung"},
    "crashed": {"status": "crashed", "code": -11},
    "garbage": {"stdout": "<nvidia_smi_log><gpu"},
    "no driver": {"code": 9, "stdout": NO_DRIVER},
    "no devices": {"code": 6, "stdout": "No devices were found"},
}


@pytest.fixture
def examine(catalog, tmp_path):
    def examine(*parts, **more):
        report = check(catalog, tmp_path, {"include": ["ubuntu", *parts], **more})
        assert [skip for skip in report.skipped if skip.crashed] == []
        return report

    return examine


def problems(report):
    return [(f.id, f.severity) for f in report.findings if f.severity != "info"]


def process(name="python"):
    fields = f"<pid>7</pid><process_name>{name}</process_name><used_memory>500 MiB</used_memory>"
    return f"<processes><process_info>{fields}</process_info></processes>"


@pytest.mark.parametrize("goals", [[], ["torch"], ["nvidia"]])
@pytest.mark.parametrize("way", BROKEN_SMI)
def test_a_passed_kernel_outranks_nvidia_smi(way, goals, examine):
    runs, options = {"nvidia-smi *": BROKEN_SMI[way]}, {"goals": goals}
    report = examine("nvidia", "torch-cuda", CUDA, runs=runs, options=options)
    assert problems(report) == []
    assert "nvidia.smi-unread" in [finding.id for finding in report.findings]


def test_without_a_kernel_a_broken_nvidia_smi_is_still_an_error(examine):
    report = examine("nvidia", runs={"nvidia-smi *": BROKEN_SMI["crashed"]})
    assert problems(report) == [("nvidia.smi-broken", "error")]


def test_a_passed_kernel_does_not_outrank_a_lost_gpu(examine):
    lost = {"code": 15, "stdout": "Unable to determine the device handle: GPU is lost."}
    [finding] = examine("nvidia", CUDA, runs={"nvidia-smi *": lost}).findings
    assert (finding.id, finding.drain) == ("nvidia.gpu-off-bus", True)


def test_a_node_check_says_that_it_could_not_read_the_report(examine):
    options = {"goals": ["multi-gpu"], "expect_gpus": 1}
    report = examine("nvidia", CUDA, runs={"nvidia-smi *": BROKEN_SMI["hung"]}, options=options)
    assert problems(report) == [("nvidia.smi-unread", "warning")]


@pytest.mark.parametrize("name", ["a<b", "<unknown>", "x&amp;y&z;", "</process_name><gpu>"])
def test_any_process_name_leaves_the_report_readable(name, examine):
    report = examine({"part": "nvidia", "used": "24000", "more": process(name)})
    [finding] = report.findings
    assert finding.id == "nvidia.memory-held"
    assert "process 7" in finding.evidence[1].text


@pytest.mark.parametrize(
    ("gpus", "options", "seconds"),
    [(1, {}, 10), (8, {}, 52), (0, {"expect_gpus": 8}, 52), (0, {"deep": True}, 52)],
)
def test_nvidia_smi_gets_time_to_wake_each_gpu(gpus, options, seconds, catalog, tmp_path):
    timeouts = set()

    class Timing(FixtureHost):
        def _run(self, launch, *key):
            if launch.argv[0].endswith("nvidia-smi"):
                timeouts.add(launch.timeout)
            return super()._run(launch, *key)

    cards = [{"part": "pci-gpu", "address": f"0000:{n}1:00.0"} for n in range(gpus)]
    files = {"/usr/bin/nvidia-smi": {"program": ""}}
    description = expand({"include": ["ubuntu", *cards], "files": files, "options": options})
    check_host(catalog, Timing(tmp_path, description), options_of(description))
    assert timeouts == {seconds}


def test_cuda_outranks_the_table_of_gpus(examine):
    """By the table, this id is a GTX 1080, which driver 590 does not serve."""
    gpu = {"name": "New GPU", "kind": "gpu", "pci": "0000:01:00.0", "target": "8.9"}
    runs = {
        "nvidia-smi *": BROKEN_SMI["crashed"],
        "kernel cuda list": ending("passed", devices=[gpu | {"vendor_id": 0x10DE}]),
    }
    report = examine(
        {"part": "nvidia", "device": "0x1b80", "version": "590.44.01"}, CUDA, runs=runs
    )
    assert problems(report) == []
    assert "New GPU (sm_89)" in text.render(report)


SLICE = "<fb_memory_usage><total>4864 MiB</total><used>4800 MiB</used></fb_memory_usage>"
LICENCE = "<license_status>Unlicensed</license_status>"


@pytest.mark.parametrize(
    ("gpu", "said", "rule"),
    [
        ({"used": "24300"}, {"code": 2}, "kernel.busy"),
        ({"used": "12000", "more": process()}, {"code": 2}, "kernel.refused"),
        (
            {"more": f"<mig_devices><mig_device>{SLICE}</mig_device></mig_devices>"},
            {},
            "kernel.busy",
        ),
        ({"mode": "Exclusive_Process"}, {"code": 46, "exclusive": True}, "kernel.busy"),
        ({"used": "0"}, {"code": 46, "exclusive": True}, "kernel.refused"),
        (
            {"more": f"<vgpu_software_licensed_product>{LICENCE}</vgpu_software_licensed_product>"},
            {"code": 46},
            "cuda.vgpu-unlicensed",
        ),
    ],
)
def test_nvidia_smi_shows_whether_a_gpu_is_taken(gpu, said, rule, examine):
    report = examine(
        {"part": "nvidia", **gpu}, CUDA, runs={"kernel cuda 0": ending("busy", **said)}
    )
    assert rule in [finding.id for finding in report.findings]
    assert report.exit_code == (rule != "kernel.busy")


def test_wsl_that_cannot_start_cuda_fails_without_any_goal(catalog, tmp_path):
    failure = {
        "outcome": "busy",
        "detail": "cuInit failed: CUDA_ERROR_OUT_OF_MEMORY (2)",
        "code": 2,
    }
    runs = {"kernel cuda list": {"stdout": '{"stage": "init"}\n' + json.dumps(failure)}}
    description = overlay(describe("wsl-healthy"), {"runs": runs})
    description["options"] = {"no_kernel": False}
    report = check(catalog, tmp_path, description)
    assert problems(report) == [("cuda.start-up-out-of-memory", "error")]


@pytest.mark.parametrize(
    ("expected", "found"), [(None, []), (2, [("multigpu.too-few-gpus", "error")])]
)
def test_a_prohibited_display_card_beside_a_working_gpu(expected, found, catalog, tmp_path):
    mode = "<compute_mode>Prohibited</compute_mode>"
    xml = report_of(2).replace("GPU-1</uuid>", f"GPU-1</uuid>{mode}")
    description = node(xml, goals=[], no_kernel=False, expect_gpus=expected)
    gpu = {"name": "NVIDIA L40S", "kind": "gpu", "vendor_id": 0x10DE}
    description["runs"] |= {
        "kernel cuda list": ending(
            "passed", devices=[gpu | {"pci": f"0000:c{n}:00.0"} for n in "12"]
        ),
        "kernel cuda 0": ending("passed"),
        "kernel cuda 1": ending("prohibited"),
    }
    assert problems(check(catalog, tmp_path, description)) == found


CLOSED = {path: {"device": "", "gid": 992} for path in ("/dev/kfd", "/dev/dri/renderD129")}


@pytest.mark.parametrize("kernel", [[], [CUDA]])
@pytest.mark.parametrize("files", [{}, CLOSED])
def test_rocm_is_not_judged_on_an_nvidia_desktop(files, kernel, examine):
    report = examine("nvidia", "amd-igpu", "rocm", *kernel, files=files)
    assert (problems(report), report.goals) == ([], ("nvidia",))


@pytest.mark.parametrize(("parts", "goals"), [([], ["rocm"]), (["torch-rocm"], [])])
def test_rocm_is_judged_when_something_asks_for_it(parts, goals, examine):
    report = examine("nvidia", "amd-igpu", "rocm", *parts, options={"goals": goals})
    assert ("rocm.override-needed", "error") in problems(report)


def test_an_unused_arc_card_is_not_judged(examine):
    arc = {"part": "intel-gpu", "bar_end": "0x400fffffff"}
    assert problems(examine("nvidia", arc, "oneapi", CUDA)) == []


def test_an_unused_nvidia_card_is_only_a_note_beside_a_radeon_that_torch_uses(examine):
    failing = {
        "part": "kernel-no-device",
        "api": "cuda",
        "error": "CUDA_ERROR_NO_DEVICE",
        "code": 100,
    }
    report = examine("nvidia-unloaded", "amd-gpu", "torch-rocm", HIP, failing)
    assert problems(report) == []
    assert "CUDA does not work here" in report.findings[0].title


def test_a_processors_working_graphics_do_not_excuse_a_broken_card(catalog, tmp_path):
    graphics = expand(
        {"include": ["intel-igpu", "level-zero", LEVEL_ZERO | {"address": "0000:00:02.0"}]}
    )
    graphics["files"] = {p: v for p, v in graphics["files"].items() if not p.startswith("/dev")}
    report = check(catalog, tmp_path, overlay(describe("amd-not-in-render-group"), graphics))
    assert [device.kernel for device in report.devices] == ["passed"]
    assert ("rocm.kfd-permission", "error") in problems(report)


@pytest.mark.parametrize(
    ("parts", "tool"),
    [(["amd-gpu", "rocm", HIP], "rocminfo"), (["intel-gpu", "level-zero", LEVEL_ZERO], "xpu-smi")],
)
def test_a_passed_kernel_outranks_other_vendors_tools(parts, tool, examine):
    files, runs = {f"/usr/bin/{tool}": {"program": ""}}, {f"{tool}*": {"status": "hung"}}
    report = examine(*parts, files=files, runs=runs)
    assert problems(report) == []
    assert any(finding.id.endswith(".tool-failed") for finding in report.findings)


def test_a_gpu_that_only_nvidia_smi_lists_gets_the_cuda_build_of_torch(examine):
    chipset = {"part": "pci-gpu", "address": "0000:00:00.0", "class": "0x060000"}
    libraries = {"part": "nvidia-libraries", "version": "572.83"}
    report = examine(chipset, libraries, "smi-only", "torch-cpu", options={"goals": ["torch"]})
    commands = " ".join(report.findings[0].fixes[0].commands)
    assert "whl/cu12" in commands
    assert "whl/cpu" not in text.render(report)


def test_each_variable_has_one_provider(catalog):
    names = [hook.function.__name__ for hook in catalog.packs.hooks("variable")]
    assert len(names) == len(set(names))
