"""The machine, as far as it decides a choice of build."""

from gpudoctor.plugin import Host, Options, probe

from ...amd.rocm.facts import AmdGpus
from ...base.facts import Described, Machine, PythonEnv
from ...base.owning_project import Owner
from ...base.torch_builds import gpu_range
from ...base.versions import dotted, dotted_of, search_dotted
from ...data.amd import INTEGRATED_WITH_BUILDS
from ...data.intel import INTEGRATED_WITH_XPU, Family
from ...data.nvidia_gpus import JETPACKS
from ...frameworks.torch.facts import Torch
from ...intel.facts import IntelGpus
from ...nvidia.cuda.facts import Toolkits
from ...nvidia.driver.facts import NvidiaDriver, NvidiaGpus
from ...solver.model import Target
from .facts import Setup


@probe
def setup(
    host: Host,
    options: Options,
    machine: Machine,
    env: PythonEnv,
    owner: Owner,
    torch: Torch,
    described: Described,
    nvidia: NvidiaGpus,
    driver: NvidiaDriver,
    amd: AmdGpus | None,
    intel: IntelGpus | None,
    toolkits: Toolkits | None,
) -> Setup:
    greens = nvidia.working or nvidia.gpus or nvidia.withheld
    reds = [
        g for g in (amd.gpus if amd else ()) if not g.integrated or g.gfx in INTEGRATED_WITH_BUILDS
    ]
    blues = [
        gpu.family for gpu in (intel.gpus if intel else ()) if gpu.family and _runs_xpu(gpu.family)
    ]
    vendor: str | None
    if greens:
        vendor, name = "nvidia", " and ".join(sorted({gpu.name for gpu in greens}))
    elif described.vendor:
        vendor, name = described.vendor, described.name
    elif reds:
        vendor, name = "amd", f"AMD GPU ({reds[0].gfx or 'target unknown'})"
    elif blues:
        vendor, name = "intel", f"Intel GPU ({blues[0].name})"
    elif (machine.os, machine.architecture) == ("macos", "arm64"):
        vendor, name = "apple", "Apple silicon"
    else:
        vendor, name = None if options.build else "none", "no GPU"
    toolkit = toolkits.selected if toolkits else None
    l4t = search_dotted(r"\bR(\d+)", host.try_read("/etc/nv_tegra_release", 300))
    target = Target(
        os=machine.os,
        processor=machine.architecture or "x86_64",
        python=env.version,
        vendor=vendor,
        gpu=name,
        capabilities=tuple(sorted({gpu.capability for gpu in greens if gpu.capability})),
        driver=driver.version,
        driver_cuda=driver.cuda,
        # The cuDNN and NCCL wheels of two majors overwrite each other, so torch's comes first.
        preferred_cuda=torch.cuda.major if torch.cuda and torch.cuda.major >= 12 else None,
    )
    return Setup(
        target=target,
        env=env,
        project_tool=owner.tool,
        torch=torch,
        torch_suits=_suits(torch, target),
        toolkit=toolkit.version if toolkit and toolkit.nvcc else None,
        is_old_jetson=l4t is not None and l4t.major <= max(JETPACKS) and not options.gpu,
    )


def _runs_xpu(family: Family) -> bool:
    return family.discrete or family.name.startswith(INTEGRATED_WITH_XPU)


def _suits(torch: Torch, target: Target) -> bool:
    """Its own files outrank the tables."""
    flavour = {"nvidia": "cuda", "amd": "rocm", "intel": "xpu"}.get(target.vendor or "")
    if torch.version is None or flavour not in (None, torch.flavour):
        return False
    if flavour != "cuda" or torch.cuda is None:
        return True
    if target.driver_cuda and torch.cuda.major > target.driver_cuda.major:
        return False
    if torch.targets:
        return all(map(torch.targets.has_code_for, target.capabilities))
    widest = gpu_range(torch.cuda, dotted(torch.release) or dotted_of(0))
    return widest is None or widest.serves(target.capabilities)
