"""Adds up what the drivers, the device files and the PCI bus say."""

from collections.abc import Iterator

from gpudoctor.plugin import Goals, Options, probe, supersedes, variable

from ...amd.rocm.facts import AmdGpus
from ...base.facts import Described, DeviceNodes, Pci
from ...data.torch import VENDOR_OF_FLAVOUR
from ...frameworks.torch.facts import Torch
from ...intel.facts import IntelGpus
from ...nvidia.driver.facts import NvidiaGpus
from ..kernel.facts import Kernels
from .facts import Vendors

_APIS = {"amd": "hip", "intel": "level-zero"}
_AREAS = {"nvidia": "nvidia", "amd": "rocm", "intel": "intel"}


@probe
def vendors(
    nvidia: NvidiaGpus | None,
    amd: AmdGpus | None,
    intel: IntelGpus | None,
    kernels: Kernels | None,
    pci: Pci | None,
    nodes: DeviceNodes | None,
    torch: Torch | None,
) -> Vendors:
    working = {vendor for vendor, api in _APIS.items() if kernels and kernels.passed(api)}
    working |= {"nvidia"} if nvidia and nvidia.working else set()
    present = working | {gpu.vendor for gpu in (pci.gpus() if pci else ()) if not gpu.reserved}
    if (nvidia and nvidia.gpus) or (nodes and {"/dev/nvidiactl", "/dev/nvidia0"} & {*nodes.nodes}):
        present.add("nvidia")
    if amd and amd.gpus:
        present.add("amd")
    is_card = {
        "nvidia": True,
        "amd": not (amd and amd.gpus and all(gpu.integrated for gpu in amd.gpus)),
        "intel": bool(intel and any(gpu.discrete for gpu in intel.gpus)),
    }
    cards = [
        vendor for vendor in ("nvidia", "intel", "amd") if vendor in present and is_card[vendor]
    ]
    others = [vendor for vendor in ("amd", "intel") if vendor in present and vendor not in cards]
    of_torch = VENDOR_OF_FLAVOUR.get(torch.flavour or "") if torch else None
    return Vendors((*cards, *others), frozenset(cards), frozenset(working), of_torch)


@variable
def gpu_vendor(
    vendors: Vendors | None, pci: Pci | None, described: Described, options: Options
) -> str | None:
    """Only a PCI bus that can be read shows that there is no GPU."""
    if described.vendor or vendors is None:
        return described.vendor
    return next(iter(vendors.present), "none" if pci and not options.build else None)


@supersedes
def unused_vendors(vendors: Vendors, goals: Goals) -> Iterator[str]:
    for vendor in vendors.unused(goals):
        yield f"{_AREAS[vendor]}.*"
