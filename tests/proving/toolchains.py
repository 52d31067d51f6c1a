"""Real toolchains from conda-forge and PyPI, each fetched once into a cache."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("CI_CACHE", "/var/tmp/gpudoctor-ci")) / "proving"
NVIDIA_TOOLKIT = Path("/usr/local/cuda")
BASE_PYTHON = os.path.realpath(sys._base_executable)


def needed(condition, what):
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def _once(name, *commands):
    prefix = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another worker may be fetching it
        if not (done := CACHE / f"{name}.done").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            for command in commands:
                subprocess.run([word.format(prefix) for word in command], check=True)
            done.touch()
    return prefix.resolve()


def conda_command(prefix, *packages):
    needed(shutil.which("micromamba"), "micromamba")
    return ["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge", *packages]


def conda(name, *packages):
    return _once(name, conda_command("{}", *packages))


def cuda_12():
    return conda("cuda-12", "cuda-nvcc=12.4", "cuda-cudart-dev=12.4", "cuda-driver-dev=12.4")


def cuda_13():
    """In NVIDIA's own layout."""
    if not (NVIDIA_TOOLKIT / "lib64/libcudart.so.13").exists():
        pytest.skip("needs CUDA 13 in /usr/local/cuda")
    return NVIDIA_TOOLKIT


def gcc_14():
    return conda("gcc-14", "gxx=14")


def pip(name, *packages):
    """pip, not uv, since only pip uses wheels that a machine keeps on disk."""
    install = ["{}/bin/pip", "install", "--quiet", "--no-compile", *packages]
    return _once(name, [BASE_PYTHON, "-m", "venv", "{}"], install)


def torch():
    return pip("torch", "torch==2.14.1", "torchvision==0.29.1", "ninja", "setuptools")


def installers():
    """Only the programs themselves, without the Python that they bring."""
    prefix = conda("installers", "pixi", "conda", "poetry", "uv", "zsh")
    names = ("pixi", "poetry", "uv", "zsh")
    links = [f"{prefix}/bin/{name}" for name in names] + [shutil.which("micromamba")]
    return _once("installer-links", ["mkdir", "{}"], ["ln", "-s", *links, "{}"])


def conda_itself():
    installers()
    return CACHE / "installers/condabin"


def venv():
    return _once("venv", [BASE_PYTHON, "-m", "venv", "{}"])


def jax():
    return pip("jax", "jax[cuda12-local]==0.10.2")


def cupy():
    return pip("cupy", "cupy-cuda13x")


def cupy_11():
    return pip("cupy-11", "cupy-cuda11x")


def onnxruntime():
    return pip("onnxruntime", "onnxruntime-gpu")


def torch_cpu():
    return pip("torch-cpu", "torch==2.13.0")


def cudnn():
    return next(torch().glob("lib/python*/site-packages/nvidia/cudnn"))


def nccl():
    return cudnn().with_name("nccl")


def conda_python():
    return conda("python-3.11", "python=3.11")


def old_libstdcxx():
    return conda("libstdcxx-9", "libstdcxx-ng=9") / "lib"


def runtimes():
    """lavapipe, PoCL and their tools, which .ci/install/kernels.sh unpacks."""
    needed("GPU_RUNTIMES" in os.environ, "$GPU_RUNTIMES")
    return Path(os.environ["GPU_RUNTIMES"])


def debian():
    """A minimal Debian with its package lists, and nothing else."""
    needed(os.geteuid() == 0 and "DEBIAN_ROOT" in os.environ, "root and $DEBIAN_ROOT")
    return _debian("debian", os.environ["DEBIAN_ROOT"])


def debian_with_gcc():
    return _debian("debian-gcc", debian(), "gcc", "libc6-dev", "make", "cmake", "python3-venv")


def debian_with_other_managers():
    managers = ("dnf", "zypper", "pacman-package-manager")
    for_repositories = ("makepkg", "libarchive-tools", "createrepo-c")
    return _debian("debian-managers", debian_with_gcc(), *managers, *for_repositories)


def _debian(name, base, *packages):
    # The root trusts the package servers that this machine trusts.
    bundle = "/etc/ssl/certs/ca-certificates.crt"
    quick = "echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/quick; apt-get update -qq"
    install = "apt-get install -qqy --no-install-recommends " + " ".join(packages)
    return _once(
        name,
        ["cp", "-a", str(base), "{}"],
        ["cp", "-L", "/etc/resolv.conf", "/etc/hosts", "{}/etc"],
        ["chroot", "{}", "sh", "-ec", f"{quick}; {install} >/dev/null; apt-get clean"],
        ["install", "-D", bundle, "{}" + bundle],
    )


def tests():
    return Path(__file__).parents[1]
