"""A log's fix takes the toolkit, the torch or the package that suits the inspected machine."""

import pytest

from tests.explaining import commands, explain
from tests.machines import FixtureHost, expand, options_of
from tests.pick.machines import nvidia

FOR_CUDA_12 = 'a.cu(3): error: namespace "cub" has no member "Sum"'
FOR_CUDA_11 = "warp.cu(12): error: texture is not a template"
NEEDS = "RuntimeError: Transformer Engine requires CUDA {} or newer"
NEEDS_AMPERE = "ptxas k.ptx, line 80; error : Feature '.bf16' requires .target sm_80 or higher"
NEEDS_VOLTA = "gemm.cu(1): error: name must be a namespace name\n  using namespace nvcuda;"
NO_C10_CUDA = "OSError: libc10_cuda.so: cannot open shared object file: No such file or directory"
OLD_TORCH = "AttributeError: module 'torch' has no attribute 'float8_e4m3fn'"
NO_CUDA_HEADERS = "a.h:9:10: fatal error: c10/cuda/impl/cuda_cmake_macros.h: No such file"
JOURNAL = "Dec 31 10:00:00 host ollama[812]: "
INTEGRATED = 'level=INFO msg="dropping integrated GPU; to enable, set OLLAMA_IGPU_ENABLE=1" id=0'


@pytest.fixture
def offered(catalog, tmp_path):
    def offered(log, *parts):
        description = expand({"include": ["ubuntu", "venv", *parts]})
        host, options = FixtureHost(tmp_path, description), options_of(description)
        return commands(explain(catalog, log, host, options).findings[0])

    return offered


@pytest.mark.parametrize(
    ("log", "parts", "wanted"),
    [
        (FOR_CUDA_12, [nvidia("4090", 580)], "cuda-toolkit-12-9"),
        (FOR_CUDA_12, [nvidia("4090", 570)], "cuda-toolkit-12-8"),
        (FOR_CUDA_11, [nvidia("4090", 580)], "11.8"),
        (NEEDS.format("12.0"), [nvidia("4090", 580)], "cuda-toolkit-12-9"),
        (NEEDS.format("13.0"), [nvidia("4090", 580)], "cuda-toolkit-13-0"),
        (NEEDS_AMPERE, [nvidia("4090", 580)], "-arch=sm_89"),
        (NO_C10_CUDA, [nvidia("4090", 570), "torch-cpu"], "whl/cu12"),
        (NO_CUDA_HEADERS, ["torch-cpu"], "whl/cu1"),
        (OLD_TORCH, ["torch-cuda"], "whl/cu1"),
        (OLD_TORCH, ["torch-cpu"], "whl/cpu"),
        (JOURNAL + INTEGRATED, [], "Environment=OLLAMA_IGPU_ENABLE=1"),
    ],
)
def test_it_is_the_one_that_suits(offered, log, parts, wanted):
    assert wanted in offered(log, *parts)


@pytest.mark.parametrize(
    ("log", "parts"),
    [
        pytest.param(FOR_CUDA_11, [nvidia("5090", 580)], id="CUDA 11 lacks the GPU"),
        pytest.param(FOR_CUDA_11, ["torch-cuda"], id="torch is for another major"),
        pytest.param(NEEDS.format("13.0"), [nvidia("4090", 570)], id="the driver is too old"),
        pytest.param(NEEDS.format("13.0"), [nvidia("1080", 580)], id="CUDA 13 dropped the GPU"),
        pytest.param(NEEDS_AMPERE, [nvidia("1080", 580)], id="the GPU lacks the feature"),
        pytest.param(NEEDS_VOLTA, [nvidia("1080", 580)], id="the GPU has no tensor cores"),
        pytest.param(NO_C10_CUDA, ["amd-gpu", "torch-rocm"], id="torch is for this AMD GPU"),
        pytest.param(INTEGRATED, [], id="it may not be a service"),
    ],
)
def test_nothing_is_changed_where_it_would_not_work(offered, log, parts):
    assert offered(log, *parts) in ("", "gpudoctor pick torch")
