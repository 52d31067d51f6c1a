import json
import re
import shlex
from datetime import date

import pytest

from gpudoctor.commands.pick import as_text
from tests.commands import doctor
from tests.explaining import explain
from tests.machines import FIXTURES, check
from tests.pick.machines import PACKAGES, nvidia, picks

SITE = "/home/dev/venv/lib/python3.12/site-packages"


def commands(choice, tool="pip"):
    return "\n".join(c for route in choice.routes if route.tool == tool for c in route.commands)


@pytest.mark.parametrize(
    ("card", "branch", "package", "expected"),
    [
        ("4090", 580, "torch", "whl/cu132"),
        ("4090", 535, "torch", "whl/cu126"),
        ("5090", 570, "torch", "whl/cu128"),
        ("1080", 580, "torch", "whl/cu126"),
        ("1080", 470, "torch", "whl/cu118"),
        ("780", 470, "torch", None),
        ("4090", 580, "jax", "jax[cuda13]"),
        ("1080", 580, "jax", "'jax[cuda12]==0.12.1' 'nvidia-cudnn-cu12<9.11'"),
        ("1080", 470, "jax", None),
        ("4090", 580, "tensorflow", "tensorflow[and-cuda]"),
        ("1080", 580, "cupy", "cupy-cuda12x"),
        ("780", 470, "cupy", "cupy-cuda11x"),
        ("4090", 570, "onnxruntime", "<1.27"),
        ("4090", 570, "vllm", "vllm<0.20"),
        ("1080", 580, "vllm", None),
        ("1080", 580, "flash-attn", None),
        ("5090", 580, "llama-cpp-python", "whl/cu130"),
        ("780", 470, "llama-cpp-python", "whl/vulkan"),
    ],
)
def test_the_gpu_and_the_driver_decide(catalog, tmp_path, card, branch, package, expected):
    choice = picks(catalog, tmp_path, package, nvidia(card, branch))[package]
    if expected is None:
        assert (choice.build, choice.routes) == (None, ())
        assert "too old" in choice.why or "Upgrade the driver" in choice.notes[0]
    else:
        assert expected in commands(choice)


@pytest.mark.parametrize(
    ("parts", "tag"),
    [([], "cpu"), (["amd-gpu"], "rocm"), (["intel-gpu"], "xpu"), (["intel-igpu"], "cpu")],
)
def test_other_hardware(catalog, tmp_path, parts, tag):
    found = picks(catalog, tmp_path, PACKAGES, *parts)
    assert f"whl/{tag}" in commands(found["torch"])
    assert not any("cuda" in commands(choice).lower() for choice in found.values())


def test_python_can_rule_out_the_only_build(catalog, tmp_path):
    files = {"/home/dev/venv/pyvenv.cfg": "home = /usr/bin\nversion = 3.14.0\n"}
    choice = picks(catalog, tmp_path, "torch", nvidia("1080", 470), files=files)["torch"]
    assert choice.build is None
    assert "to 3.13" in choice.why


def test_companions_go_with_the_installed_torch(catalog, tmp_path):
    found = picks(catalog, tmp_path, "flash_attn torchvision", nvidia("4090", 580), "torch-cuda")
    name = "flash_attn-2.8.3+cu12torch2.6cxx11abiFALSE-cp312-cp312-linux_x86_64.whl"
    assert found["flash-attn"].wheel == name
    assert commands(found["flash-attn"]).endswith(f"/v2.8.3/{name}")
    assert "torch==2.6.0 torchvision" in commands(found["torchvision"])
    assert "uninstall" not in commands(found["torchvision"])


def test_a_torch_that_does_not_suit_is_replaced(catalog, tmp_path):
    choice = picks(catalog, tmp_path, "torch", nvidia("5090", 580), "torch-cuda")["torch"]
    fetch, replacement, *_ = commands(choice).splitlines()
    assert "pip wheel --wheel-dir gpudoctor-wheels torch --index-url" in fetch
    assert "--force-reinstall --no-deps --no-index --find-links gpudoctor-wheels" in replacement
    assert commands(choice, "uv").endswith("--torch-backend=cu132 torch --reinstall-package torch")


def test_torchaudio_keeps_torch_on_the_index_that_has_it(catalog, tmp_path):
    files = {f"{SITE}/torchaudio-2.6.0.dist-info/METADATA": ""}
    found = picks(catalog, tmp_path, "torch", nvidia("5090", 580), "torch-cuda", files=files)
    assert "torchaudio --index-url https://download.pytorch.org/whl/cu130" in commands(
        found["torch"]
    )


@pytest.mark.parametrize(
    ("card", "branch", "package", "expected"),
    [
        ("4090", 580, "onnxruntime", "'onnxruntime-gpu[cuda,cudnn]'"),
        ("4090", 570, "onnxruntime", "Upgrade the driver to branch 580"),
        ("4090", 570, "torch", "whl/cu126"),
        ("4090", 470, "torch", "Upgrade the driver to branch 525"),
        ("1080", 580, "torch", "needs compute capability 8.0"),
    ],
)
def test_arm_has_fewer_builds(catalog, tmp_path, card, branch, package, expected):
    arm = {"machine": "aarch64"}
    choice = picks(catalog, tmp_path, package, nvidia(card, branch), system=arm)[package]
    assert expected in (commands(choice) or " ".join([choice.why, *choice.notes]))


def test_a_jetson_keeps_its_own_builds(catalog, tmp_path):
    found = picks(catalog, tmp_path, "torch torchvision onnxruntime", "jetson")
    assert [choice.routes for choice in found.values()] == [(), (), ()]


def test_packages_asked_for_together_agree(catalog, tmp_path):
    found = picks(catalog, tmp_path, "torch flash-attn", nvidia("5090", 580))
    assert "'torch<2.9' --index-url https://download.pytorch.org/whl/cu128" in commands(
        found["torch"]
    )
    assert found["flash-attn"].build == "cu12torch2.8cxx11abiTRUE"


def test_conda_gets_a_conda_command(catalog, tmp_path):
    files = {"/home/dev/venv/pyvenv.cfg": False, "/home/dev/venv/conda-meta": {"folder": True}}
    choice = picks(catalog, tmp_path, "cupy", nvidia("4090", 535), files=files)["cupy"]
    assert commands(choice, "conda").endswith("cupy 'cuda-version>=12,<13'")


def test_it_says_how_old_its_data_is(catalog, tmp_path):
    choice = picks(catalog, tmp_path, "jax")["jax"]
    year, month = map(int, choice.as_of.split("-"))
    assert "12 months ago" in as_text([choice], date(year + 1, month, 1))


def test_the_command_line():
    done = doctor("pick", "PyTorch", "--json", "--from", FIXTURES / "snapshots/version-1.json")
    assert done.returncode == 0, done.stderr
    assert [pick["package"] for pick in json.loads(done.stdout)["picks"]] == ["torch"]
    wrong = doctor("pick", "torhc")
    assert wrong.returncode == 2
    assert "did you mean 'torch'" in wrong.stderr


@pytest.mark.parametrize("package", PACKAGES.split())
def test_each_package_has_a_build_for_a_common_gpu(catalog, tmp_path, package):
    choice = picks(catalog, tmp_path, package, nvidia("4090", 535))[package]
    assert choice.build and commands(choice) and commands(choice, "uv")
    assert not re.search(r"cu13|cuda13", commands(choice))


@pytest.mark.parametrize("framework", ["jax", "cupy", "onnxruntime"])
def test_check_names_the_build_that_pick_does(catalog, tmp_path, framework):
    """The driver runs CUDA 12, and the toolkit is of CUDA 13."""
    parts = (nvidia("4090", 535), {"part": "cuda", "version": "13.0"})
    words = shlex.split(commands(picks(catalog, tmp_path / "a", framework, *parts)[framework]))
    picked = next(word for word in words[4:] if not word.startswith("-"))
    description = {"include": ["ubuntu", "venv", *parts], "options": {"goals": [framework]}}
    [finding] = [
        f
        for f in check(catalog, tmp_path / "b", description).findings
        if f.id == "frameworks.not-installed"
    ]
    assert shlex.split(finding.fixes[0].commands[0])[-1] == picked


@pytest.mark.parametrize("part", [nvidia("1080", 580), "amd-gpu"])
def test_both_commands_pin_the_same_torch(catalog, tmp_path, part):
    """Otherwise a newer torch on the index would be replaced with PyPI's build."""
    choice = picks(catalog, tmp_path, "bitsandbytes", part)["bitsandbytes"]
    first, second = re.findall(r"torch==[\d.]+", commands(choice))
    assert first == second


def test_cupy_gets_the_libraries_of_its_own_cuda(catalog, tmp_path):
    """The toolkit's NVRTC is of another major version, so its folder does not help."""
    description = {
        "include": ["ubuntu", "venv", nvidia("4090", 580), {"part": "cuda", "version": "13.0"}],
        "files": {f"{SITE}/cupy_cuda12x-13.6.0.dist-info/METADATA": ""},
        "options": {"goals": ["cupy"]},
    }
    fixes = check(catalog, tmp_path, description).findings[0].fixes
    assert "cupy-cuda12x[ctk]" in fixes[0].commands[0]
    assert not any("cuda-13" in command for fix in fixes for command in fix.commands)


@pytest.mark.parametrize(
    ("log", "wheel"),
    [
        (
            "undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12",
            "nvidia-nvjitlink-cu12",
        ),
        (
            "undefined symbol: __nvJitLinkCreate_13_0, version libnvJitLink.so.13",
            "nvidia-nvjitlink==13.*",
        ),
        (
            "jax_plugins/xla_cuda13/__init__.py\nCouldn't invoke ptxas --version",
            "nvidia-cuda-nvcc==13.*",
        ),
    ],
)
def test_a_wheel_of_nvidias_is_for_the_cuda_in_use(catalog, log, wheel):
    fixes = explain(catalog, log).findings[0].fixes
    assert any(wheel in command for fix in fixes for command in fix.commands)


@pytest.mark.parametrize(
    ("goal", "installed", "card", "expected"),
    [
        ("flash-attn", "flash_attn-2.7.4", "4090", []),
        ("flash-attn", "flash_attn-2.7.4", "1080", ["wheel.package-does-not-suit"]),
        ("flash-attn", "six-1.17.0", "1080", ["wheel.package-does-not-suit"]),
        ("flash-attn", "six-1.17.0", "4090", ["frameworks.not-installed"]),
        ("torchcodec", "torchcodec-0.2.1", "4090", []),
        ("torchcodec", "torchcodec-0.7.0", "4090", ["wheel.package-does-not-suit"]),
        ("sglang", "sglang-0.4.6", "1080", ["wheel.package-does-not-suit"]),
        ("ctranslate2", "ctranslate2-4.5.0", "4090", []),
        ("faiss", "faiss_cpu-1.9.0", "4090", ["frameworks.not-installed"]),
        ("triton", "triton-3.2.0", "4090", []),
    ],
)
def test_a_package_as_a_goal(catalog, tmp_path, goal, installed, card, expected):
    description = {
        "include": ["ubuntu", "venv", "torch-cuda", nvidia(card, 580)],
        "files": {f"{SITE}/{installed}.dist-info/METADATA": ""},
        "options": {"goals": [goal]},
    }
    errors = [f for f in check(catalog, tmp_path, description).findings if f.severity == "error"]
    assert [finding.id for finding in errors] == expected
    assert all(f"gpudoctor pick {goal}" in finding.fixes[0].commands for finding in errors)
