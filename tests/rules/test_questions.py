"""Problems that are told in plain words."""

import pytest

from gpudoctor.model import Options
from tests.commands import doctor
from tests.explaining import commands, explain, ids
from tests.machines import FixtureHost, describe, expand, options_of
from tests.pick.machines import nvidia


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("torch 1.7.1+cpu", "torch.cpu-build"),
        ("TensorFlow 2.14, Windows 10, no GPU", "tensorflow.no-gpu-on-windows"),
        ("TensorFlow 2.10, Windows 10, no GPU", "tensorflow.does-not-see-gpu"),
        ("tensorflow 2.14 in WSL on Windows 11 finds no GPU", "tensorflow.does-not-see-gpu"),
        ("pytorch 2.4.1+cu121 on my 5090", "torch.gpu-too-new"),
        ("torch 2.9.0+cu128, GTX 1080 Ti", "torch.gpu-too-old"),
        ("torch 2.9.0+cu130 with driver 550.54", "torch.driver-too-old"),
        ("torch 2.6.0+cu124 and an RX 7900 XTX", "torch.wrong-vendor"),
        ("torch says cuda not available", "torch.does-not-see-gpu"),
        ("ollama runs on the cpu", "gpu.described-as-unused"),
        ("training is slow", "gpu.described-as-slow"),
        ("my vllm server freezes", "gpu.described-as-hanging"),
        ("After sleep mode my jobs no longer use the GPU", "cuda.unknown-error"),
        ("my container loses the GPU after a few hours", "nvml.container-lost-gpu"),
        ("Training on two GPUs hangs at 100%, and a single GPU works", "nccl.p2p-broken"),
        ("building wheel for flash-attn takes hours", "extension.slow-source-build"),
        ("I installed CUDA 12.4, but nvcc -V says 11.5", "cuda.older-nvcc-on-path"),
        (
            "I installed CUDA 12.4, and nvcc -V says 12.4. torch sees no GPU",
            "torch.does-not-see-gpu",
        ),
        ("my gcc is 14.1 and nvcc 12.4 gives an error", "cuda.host-compiler-too-new"),
        ("tensorflow 1.15 gives wrong results on my RTX 3090", "tensorflow.gpu-too-new"),
        ("ROCm does not list my RX 580", "rocm.gpu-too-old"),
        ("rocminfo works with sudo but not for my user", "rocm.kfd-permission"),
        (
            "I am on a MacBook.\nAssertionError: Torch not compiled with CUDA enabled",
            "torch.cuda-on-mac",
        ),
        (
            "### TensorFlow version\n2.18.0\n### OS\nWindows 11\nThe GPU is missing",
            "tensorflow.no-gpu-on-windows",
        ),
        ("my gpu stopped working after an update", "gpu.broke-after-update"),
    ],
)
def test_without_a_machine(catalog, text, rule):
    report = explain(catalog, text)
    assert (ids(report)[:1], report.skipped) == ([rule], ())


@pytest.mark.parametrize(
    "text",
    [
        "my laptop is slow",
        "torch cannot find my data set",
        "which editor should I use",
        "torch 2.9.0+cu128 on my 5090",
        "12:00:01 training is slow today",
        "INFO model is stuck in a local minimum",
        "ld: warning: libz.so.1, needed by /torch/nvidia/cudnn/lib/libcudnn_graph.so.9, not found",
    ],
)
def test_what_is_not_ours_gets_a_next_step_and_no_finding(catalog, text):
    report = explain(catalog, text)
    assert ids(report) == []
    assert "gpudoctor check" in report.notes[-1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("which torch for my 5090", "whl/cu130"),
        ("what pytorch do I need for a GTX 1080", "whl/cu126"),
        ("which torch for an RX 7900 XTX", "whl/rocm"),
        ("how do I install jax on an A100 with driver 580", "jax[cuda13]"),
    ],
)
def test_what_to_install(catalog, text, expected):
    assert expected in commands(explain(catalog, text).findings[0])


@pytest.mark.parametrize(
    ("torch", "rule", "note"),
    [
        ("torch-cpu", "torch.cpu-build", "found by checking this machine"),
        ("torch-cuda", "torch.does-not-see-gpu", "nothing is wrong with its set-up"),
    ],
)
def test_the_machine_is_checked(catalog, tmp_path, torch, rule, note):
    description = expand({"include": ["ubuntu", "venv", torch, nvidia("4090", 580)]})
    host, options = FixtureHost(tmp_path, description), options_of(description)
    report = explain(catalog, "torch says cuda not available", host, options)
    assert ids(report) == [rule]
    assert note in report.notes[0]


@pytest.mark.parametrize(
    ("said", "first"),
    [
        ("", "driver"),
        ("I run it in Docker.\n", "container"),
    ],
)
def test_the_fix_that_the_text_points_to_comes_first(catalog, said, first):
    report = explain(catalog, f"{said}RuntimeError: Found no NVIDIA driver on your system.")
    assert first in report.findings[0].fixes[0].summary


def test_a_stated_distribution_gets_its_own_package_manager(catalog):
    report = explain(catalog, "On CentOS 9 I get\nfatal error: cudnn.h: No such file or directory")
    assert "apt-get" not in commands(report.findings[0])


def test_a_gpu_that_a_message_asks_for_is_not_taken_for_the_user_s(catalog):
    text = "torch 2.4.1+cu121\nthe kernel requires an RTX 5090"
    assert "torch.gpu-too-new" not in ids(explain(catalog, text))


def test_a_compiler_s_error_outranks_that_of_cmake(catalog):
    log = (
        "CMake Error at CMakeDetermineHIPCompiler.cmake:217 (message):\n"
        "  does not contain the HIP runtime CMake package, expected at one of:\n"
        "clang++: error: cannot find ROCm device library; provide its path via '--rocm-path'"
    )
    assert ids(explain(catalog, log)) == ["rocm.device-libs-missing", "rocm.cmake-package-missing"]


def test_a_guess_is_a_note_and_no_finding(catalog):
    report = explain(catalog, "ninja says that Vulkan::glslc, the shader compiler, is not there")
    assert (ids(report), report.exit_code) == ([], 1)
    assert report.notes[0].startswith("A guess")
    assert "vulkan.glslc-missing" in report.notes[0]


@pytest.mark.parametrize(
    ("output", "is_told"), [("No GPU/TPU found, falling back to CPU.", True), ("done", False)]
)
def test_run_says_when_a_command_succeeded_on_the_cpu(output, is_told):
    done = doctor("run", "--", "echo", output)
    assert (done.returncode, done.stdout) == (0, f"{output}\n")
    assert [" ran on the CPU" in line for line in done.stderr.splitlines()] == [True] * is_told


def test_a_log_s_fault_is_checked_for_the_goal_that_it_belongs_to(catalog, tmp_path):
    description = expand(describe("opencl-override-hides-gpu"))
    host = FixtureHost(tmp_path, description)
    report = explain(catalog, "clGetPlatformIDs failed: -1001", host, Options())
    assert ids(report) == ["opencl.override-hides-gpu"]


def test_sample_text_in_a_long_log_is_nobody_s_complaint(catalog):
    steps = "".join(f"step {n}: loss 0.{n} on cuda:0\n" for n in range(200))
    samples = "I am on a Mac\nI waited for hours\nBuilding wheel for peft\n"
    assert ids(explain(catalog, steps + samples)) == []
