"""torch's flavour against the hardware, the driver and the GPU's architecture."""

from collections.abc import Iterator

from gpudoctor.plugin import Evidence, Goals, Options, Problem, check

from ...amd.rocm.facts import AmdGpus
from ...base.facts import Machine, Pci, PythonEnv
from ...base.load_faults import Severity, missing_versions, rejection
from ...base.torch_builds import gpu_range
from ...base.versions import dotted, dotted_of
from ...data.torch import VENDOR_OF_FLAVOUR
from ...intel.facts import IntelGpus
from ...nvidia.driver.facts import CudaAccess, NvidiaDriver, NvidiaGpus
from .facts import Torch, TorchLibraries

_CPU_BUILD_RULES = {
    "nvidia": "torch.cpu-build",
    "amd": "torch.cpu-build-on-amd",
    "intel": "torch.cpu-build-on-intel",
}


@check
def torch_is_installed(torch: Torch, env: PythonEnv, goals: Goals) -> Iterator[Problem]:
    if torch.version is None and goals.asks("torch"):
        where = f"{env.interpreter} has no torch" if env.interpreter else "there is no Python"
        yield Problem("torch.not-installed", Evidence(where))


@check
def flavour_suits_the_hardware(
    torch: Torch,
    nvidia: NvidiaGpus,
    amd: AmdGpus | None,
    intel: IntelGpus | None,
    pci: Pci | None,
    machine: Machine | None,
    goals: Goals,
    options: Options,
) -> Iterator[Problem]:
    if torch.flavour is None or (machine and machine.os == "macos"):
        return
    asked, seen = goals.asks("torch"), Evidence(torch.label)
    amds, intels = amd.gpus if amd else (), intel.gpus if intel else ()
    # A processor's own graphics count only for whoever asks, since most people never use them.
    cards = {
        "nvidia": bool(nvidia.gpus),
        "amd": any(not gpu.integrated for gpu in amds),
        "intel": any(gpu.family and gpu.family.discrete for gpu in intels),
    }
    present = {
        "nvidia": bool(nvidia.gpus or nvidia.withheld),
        "amd": bool(amds),
        "intel": bool(intels),
    }
    vendor = next((name for name, there in cards.items() if there), None)
    if asked and vendor is None and not options.build:
        vendor = next((name for name, there in present.items() if there), None)
    if torch.flavour == "cpu" and (vendor or (asked and options.build)):
        rule = _CPU_BUILD_RULES[vendor or "nvidia"]
        yield Problem(rule, seen, severity="error" if asked else "warning", gpu_vendor=vendor)
    elif options.build or present.get(VENDOR_OF_FLAVOUR.get(torch.flavour, "")):
        return
    elif vendor:
        found = Evidence(f"the GPU is {vendor.upper() if vendor != 'intel' else 'Intel'}'s")
        severity: Severity = "error" if asked else "warning"
        yield Problem("torch.wrong-vendor", seen, found, severity=severity, gpu_vendor=vendor)
    # WSL and Windows show no PCI bus, so there we cannot say that no GPU is present.
    elif asked and pci and not (machine and machine.wsl) and torch.flavour != "cuda":
        yield Problem("torch.no-gpu", seen, Evidence("no NVIDIA, AMD or Intel GPU was found"))


@check
def cuda_build_gets_a_gpu(torch: Torch, access: CudaAccess, goals: Goals) -> list[Problem]:
    return access.demand() if torch.flavour == "cuda" and goals.asks("torch") else []


@check
def driver_runs_torch(torch: Torch, driver: NvidiaDriver) -> Iterator[Problem]:
    if torch.cuda and driver.runs(torch.cuda) is False:
        yield Problem(
            "torch.driver-too-old",
            Evidence(f"{torch.label}; driver {driver.version} serves up to CUDA {driver.cuda}"),
            torch_cuda=torch.cuda,
            driver_cuda=driver.cuda,
        )


@check
def torch_has_kernels_for_the_gpus(torch: Torch, gpus: NvidiaGpus) -> Iterator[Problem]:
    if torch.cuda is None:
        return
    # From its files, or else the widest range that any build for that CUDA has.
    targets = torch.targets if torch.targets and torch.targets.machine_code else None
    build = gpu_range(torch.cuda, dotted(torch.release) or dotted_of(0))
    if targets:
        oldest, serves = min(targets.machine_code), targets.has_code_for
    elif build:
        oldest, serves = dotted_of(*build.oldest_gpu), lambda gpu: build.serves([gpu])
    else:
        return
    unserved = [
        (gpu, capability) for gpu, capability in gpus.with_capability if not serves(capability)
    ]
    for gpu, capability in unserved:
        by_ptx = bool(targets and targets.serves(capability))
        yield Problem(
            "torch.gpu-too-old" if capability < oldest else "torch.gpu-too-new",
            Evidence(f"{gpu.name} has compute capability {capability}"),
            Evidence(torch.label + (f" has kernels for {targets}" if targets else "")),
            severity="warning" if by_ptx or len(unserved) < len(gpus.with_capability) else None,
            capability=capability,
            compute_capability=capability,
        )


@check
def torch_can_load(libraries: TorchLibraries, machine: Machine) -> Iterator[Problem]:
    if libraries.loaded is None:
        return
    yield from missing_versions(libraries.loaded)
    for name, requirement in libraries.missing.items():
        lookup = libraries.loaded.lookups[name]
        # An image's LD_LIBRARY_PATH is unknown, and may well lead to the library.
        severity: Severity = "error" if machine.platform else "info"
        yield rejection(lookup, severity, requirement) or Problem(
            "torch.library-missing",
            Evidence(f"{lookup.wanted_by} needs {name}, which the loader does not find"),
            severity=severity,
            subject=requirement or "",
            library=name,
            requirement=requirement,
        )
