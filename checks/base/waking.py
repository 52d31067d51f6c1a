"""How much longer a machine with many GPUs gets to answer.

Without persistence mode, the first call of each process initialises every GPU, for seconds each.
"""

from collections import Counter

from gpudoctor.plugin import Options

from .facts import DeviceNodes, Pci

SECONDS_PER_GPU = 6.0
TOOL_SECONDS = 10.0
_USUAL_SERVER, _MOST = 8, 32


def gpu_count(pci: Pci | None, nodes: DeviceNodes | None, options: Options) -> int:
    """Of the vendor that has most. Where none can be seen, the options say how patient to be."""
    on_bus = Counter(gpu.vendor for gpu in (pci.gpus() if pci else ()) if not gpu.reserved)
    seen = max(len(nodes.nvidia_cards) if nodes else 0, *on_bus.values(), 0)
    unseen = _USUAL_SERVER if options.deep or "multi-gpu" in options.goals else 1
    return min(max(seen or unseen, options.expect_gpus or 0), _MOST)


def tool_timeout(pci: Pci | None, nodes: DeviceNodes | None, options: Options) -> float:
    return TOOL_SECONDS + SECONDS_PER_GPU * (gpu_count(pci, nodes, options) - 1)
