"""What a log's numbers and a machine's say of CUDA's versions and architectures."""

import re

from gpudoctor.plugin import Values, derived

from ....base.cuda_releases import (
    ARCH,
    RENAMED,
    first_toolkit_for,
    last_toolkit_for,
    release_of,
)
from ....base.versions import capability_of, dotted
from ....data.cuda import MINIMUM_DRIVER, PTX_RELEASES, UNPUBLISHED
from ....data.generated import table


@derived
def cuda_version(values: Values) -> str | None:
    """With no toolkit in sight, a fix installs the CUDA of torch, or else that of the driver."""
    if not values.assuming:
        return None
    version = values.known("torch_cuda") or values.known("driver_toolkit")
    gpu, wanted = dotted(values.known("compute_capability")), dotted(version)
    last = last_toolkit_for(gpu) if gpu else None
    return str(last) if last and wanted and wanted > last else version


@derived
def cuda_major(cuda_version: str) -> str:
    return cuda_version.partition(".")[0]


@derived
def cuda_dashed(cuda_version: str) -> str:
    return "-".join(cuda_version.split(".")[:2])


@derived
def driver_cuda(driver_cuda_number: str) -> str:
    return release_of(int(driver_cuda_number)).text


@derived
def driver_toolkit(driver_cuda: str) -> str:
    return UNPUBLISHED.get(driver_cuda, driver_cuda)


@derived
def minimum_driver(cuda_major: str) -> int | None:
    return MINIMUM_DRIVER.get(int(cuda_major)) if cuda_major.isdecimal() else None


@derived
def newest_gcc(values: Values) -> int | None:
    """For a fix, where neither the log nor the toolkit's own header says."""
    version = dotted(values.known("cuda_version")) if values.assuming else None
    found: int | None = (
        table("toolkits").get(version.series.text if version else "", {}).get("newest_gcc")
    )
    return found


@derived
def ptx_cuda(ptx_version: str) -> str | None:
    return PTX_RELEASES.get(ptx_version)


@derived
def ptx_limit_cuda(ptx_limit: str) -> str | None:
    release = PTX_RELEASES.get(ptx_limit)
    return release and UNPUBLISHED.get(release, release)


@derived
def arch_state(arch: str, cuda_version: str | None = None) -> str | None:
    """nvcc has the same words for an architecture that it has dropped and one that it predates."""
    capability, toolkit = capability_of(arch), dotted(cuda_version)
    if capability is None or not re.fullmatch(ARCH, arch):
        return "malformed"
    first = first_toolkit_for(capability)
    if toolkit and first and toolkit < first:
        return "too-new"
    last = last_toolkit_for(capability)
    if toolkit and last and toolkit.series <= last:
        return "too-new"  # this toolkit has not dropped it, so the nvcc that ran is an older one
    renamed = capability == RENAMED and toolkit is not None and toolkit.major >= 13
    return "dropped" if renamed or last else "too-new"


@derived
def arch_first_cuda(arch: str) -> str | None:
    capability = capability_of(arch)
    first = first_toolkit_for(capability) if capability else None
    # Hopper's own instructions, and family targets, came a release after their GPUs.
    if arch == "90a" or arch.endswith("f"):
        return "12.0" if arch == "90a" else "12.9"
    return first.text if first else None


@derived
def arch_last_cuda(arch: str) -> str | None:
    capability = capability_of(arch)
    last = last_toolkit_for(capability) if capability else None
    return last.text if last else None


@derived
def gpu_arch(compute_capability: str) -> str:
    return compute_capability.replace(".", "")


@derived
def gpu_capabilities(values: Values) -> str | None:
    """Those of the log's GPU, or else of this machine's, as a list for TORCH_CUDA_ARCH_LIST."""
    named, own = values.known("named_capability"), values.known("compute_capabilities") or ""
    first = values.known("compute_capability") or named
    return ";".join(dict.fromkeys(own.split())) if first in own.split() else first


@derived
def gpu_archs(gpu_capabilities: str) -> str:
    """The same for CMake."""
    return gpu_capabilities.replace(".", "")


@derived
def oldest_gpu_arch(gpu_archs: str) -> int:
    return min(map(int, gpu_archs.split(";")))


@derived
def old_nvcc_arch(oldest_gpu_arch: str) -> int:
    """CUDA 11.0 knows nothing after compute_80, whose PTX runs on every later GPU."""
    return min(int(oldest_gpu_arch), 80)


@derived
def usable_capabilities(gpu_capabilities: str, arch: str = "") -> str | None:
    """None when a GPU's own architecture is the one that the build refuses."""
    return None if arch.removesuffix("+PTX") in gpu_capabilities.split(";") else gpu_capabilities


@derived
def sufficient_capabilities(gpu_capabilities: str, arch: str = "") -> str | None:
    """None when a GPU is older than the architecture that the code needs."""
    needed = capability_of(arch.removeprefix("sm_")) if arch else None
    gpus = filter(None, map(dotted, gpu_capabilities.split(";")))
    return None if needed and any(gpu < needed for gpu in gpus) else gpu_capabilities


@derived
def arch_is_needed(arch: str, gpu_arch: str) -> bool:
    return arch == gpu_arch


@derived
def cuda_home(distro: str, values: Values) -> str | None:
    """Where Arch's package puts it."""
    is_unknown = values.assuming and not values.known("cuda_home")
    return "/opt/cuda" if is_unknown and distro == "arch" else None
