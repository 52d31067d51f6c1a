"""One error has different remedies, by the library and the machine that the log shows."""

import pytest

from tests.explaining import commands, explain

OLD_DRIVER = "CUDA driver version is insufficient for CUDA runtime version"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
CUDNN = "Loaded runtime CuDNN library: {} but source was compiled with: {}."


@pytest.mark.parametrize(
    ("log", "wanted", "unwanted"),
    [
        (f"cupy_backends.cuda.api.runtime.CUDARuntimeError: {OLD_DRIVER}", "cupy-cuda12x", "jax"),
        (f"jaxlib.XlaRuntimeError: {OLD_DRIVER}", "jax[cuda12]", "cupy"),
        (f"[TRT] [E] {OLD_DRIVER}", "tensorrt-cu12", "onnxruntime"),
        (f"nv@jetson:~$ python a.py\n{NO_KERNEL}", "jetson-ai-lab", "download.pytorch.org"),
        ("nv@jetson:~$ make\nfatal error: cudnn.h: No such file", "nvidia-jetpack", "keyring"),
        (CUDNN.format("9.1.0", "9.3.0"), "nvidia-cudnn-cu12~=9.3", "cu11"),
        (CUDNN.format("8.1.0", "8.6.0"), "nvidia-cudnn-cu11~=8.6", "cu12"),
        (CUDNN.format("7.1.4", "7.6.4"), "cudnn=7.6", "nvidia-cudnn"),
        ("libtorch_cuda.so: undefined symbol: ncclCommRegister", '"nvidia-nccl" in r', "cudnn"),
        ("import torch\nlibnuma.so.1: cannot open shared object file", "libnuma1", "openmpi"),
        ("Library cublas64_12.dll is not found or cannot be loaded", "nvidia-cublas-cu12", "apt"),
        ("a.c(3): fatal error C1083: Cannot open include file: 'cudnn.h'", "cudnn", "apt"),
    ],
)
def test_the_remedy_suits_what_the_log_shows(catalog, log, wanted, unwanted):
    offered = commands(explain(catalog, log).findings[0])
    assert wanted in offered
    assert unwanted not in offered


def test_a_pasted_torch_is_reinstalled_or_pip_would_keep_it(catalog):
    log = f"GPU 0: NVIDIA GeForce RTX 5090\nPyTorch version: 2.5.1+cu124\n{NO_KERNEL}"
    fetch, install, *_ = commands(explain(catalog, log).findings[0]).splitlines()
    assert "--index-url" in fetch
    assert "--force-reinstall --no-deps" in install
