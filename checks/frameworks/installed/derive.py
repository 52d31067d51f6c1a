"""Why torch ran out of GPU memory, and which build of a framework a fix should name."""

import re
from dataclasses import replace

from gpudoctor.plugin import Values, derived

from ...base.versions import dotted

_UNITS = {"bytes": 1, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}
_SIZE = r"(\d{1,12}(?:\.\d{1,6})?) (bytes|[KMG]iB)"


def _size(report: str, *wordings: str) -> float | None:
    for wording in wordings:
        if found := re.search(wording.format(_SIZE), report, re.IGNORECASE):
            return float(found[1]) * _UNITS[found[2].lower()]
    return None


@derived
def memory_shortage(memory_report: str) -> str:
    """fragmented, others (other processes hold most of the GPU) or full."""
    wanted = _size(memory_report, "Tried to allocate {}")
    total = _size(memory_report, "total capaci?ty of {}", "{} total capacity")
    free = _size(memory_report, "{} is free", "{} free")
    used = _size(memory_report, "{} is allocated by PyTorch", "{} already allocated")
    if wanted is None or total is None or free is None or used is None:
        return "full"
    reserved = _size(memory_report, "{} reserved in total")
    idle = reserved - used if reserved else _size(memory_report, "{} is reserved by PyTorch") or 0
    if wanted < total - used - idle and total - free - used - idle > total / 2:
        return "others"
    # A little of the cache is always idle, so it counts only when it is a real share of the GPU.
    return "fragmented" if idle > max(wanted, total / 10) else "full"


@derived
def framework_requirement(framework: str, values: Values) -> str | None:
    """The requirement that brings a framework together with its CUDA libraries."""
    if framework == "numba":
        found = _suitable("cupy", values)  # it has an extra for each CUDA that CuPy has a wheel for
        return found and f"numba-cuda[cu{found[0]}]"
    found = _suitable(framework, values)
    return framework if framework == "bitsandbytes" else found and found[1]


@derived
def framework_cuda(framework: str, values: Values) -> int | None:
    found = _suitable("cupy" if framework == "numba" else framework, values)
    return found and found[0]


@derived
def cupy_cuda(values: Values) -> int | None:
    return framework_cuda("cupy", values)


@derived
def jax_for_cuda(values: Values) -> str | None:
    return framework_requirement("jax", values)


@derived
def numba_for_cuda(values: Values) -> str | None:
    return framework_requirement("numba", values)


@derived
def onnxruntime_requirement(values: Values, keeper: str | None = None) -> str:
    """The installed release, or else the newest that suits the machine."""
    found = None if keeper else _suitable("onnxruntime", values)
    return keeper or (re.sub(r"\[.*\]", "", found[1]) if found else "onnxruntime-gpu")


@derived
def newest_onnxruntime(installed_packages: tuple[str, ...], values: Values) -> str | None:
    """Of the one package that is installed. The newest for a GPU may need another CUDA."""
    names = (each.partition("==")[0] for each in installed_packages)
    match [name for name in names if name in ("onnxruntime", "onnxruntime-gpu")]:
        case ["onnxruntime"]:
            return "onnxruntime"
        case ["onnxruntime-gpu"]:
            return onnxruntime_requirement(values)
    return None


@derived
def torchcodec_version(installed_packages: tuple[str, ...]) -> str | None:
    """Each release is built for one torch, so a fix keeps it."""
    versions = dict(each.partition("==")[::2] for each in installed_packages)
    return versions.get("torchcodec", "").partition("+")[0] or None


@derived
def nvjitlink_wheel(values: Values) -> str:
    return _nvidia_wheel("nvidia-nvjitlink", values)


@derived
def nvcc_wheel(values: Values) -> str:
    return _nvidia_wheel("nvidia-cuda-nvcc", values)


@derived
def runtime_wheel(values: Values) -> str:
    return _nvidia_wheel("nvidia-cuda-runtime", values)


def _nvidia_wheel(name: str, values: Values) -> str:
    """For the CUDA of the other wheels. From 13 on, the name no longer tells it."""
    major = _cuda_in_use(values) or int(values.text("cuda_major") or 12)
    return f"{name}=={major}.*" if major >= 13 else f"{name}-cu{major}"


def _cuda_in_use(values: Values) -> int | None:
    """The cuDNN and NCCL wheels of two majors overwrite each other, so the installed one leads."""
    found = map(dotted, map(values.known, ("wheel_cuda", "torch_cuda", "cuda_major")))
    return next((version.major for version in found if version), None)


def _suitable(family: str, values: Values) -> tuple[int | None, str] | None:
    """The CUDA major of the build that suits the machine, and its requirement."""
    from ...solver.from_values import target_of
    from ...solver.model import Want
    from ...solver.requirements import requirement_of
    from ...solver.search import solve

    if family not in ("jax", "tensorflow", "cupy", "onnxruntime"):
        return None
    # No extra brings the libraries of CUDA 11.
    in_use = _cuda_in_use(values)
    in_use = in_use if in_use and in_use >= 12 else None
    target = replace(target_of(values), os="linux", preferred_cuda=in_use)
    build = solve(target, [Want(family=family, variants=None)]).builds.get(family)
    if build is None:
        return None
    return build.cuda.major if build.cuda else None, requirement_of(build, target)


@derived
def is_shadowed(own_module: str, module: str) -> bool:
    return own_module == module
