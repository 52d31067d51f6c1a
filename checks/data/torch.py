"""torch's builds on its own indexes, as of 2026-12. Those on PyPI are in releases/torch.json.

From PyTorch's RELEASE.md, its build scripts and https://pytorch.org/get-started/previous-versions.
"""

from typing import NamedTuple

from . import Pair


class Index(NamedTuple):
    first_torch: Pair
    last_torch: Pair
    is_offered: bool = True
    has_torchaudio: bool = True


INDEX = "https://download.pytorch.org/whl"
JETPACK_6_INDEX = "https://pypi.jetson-ai-lab.io/jp6/cu126"
STILL_OPEN = (99, 0)
# Of two that have the same torch and suit a machine, the earlier one is preferred.
INDEXES = {
    "cu130": Index((2, 9), (2, 14)),
    # https://github.com/pytorch/pytorch/issues/193651
    "cu132": Index((2, 12), STILL_OPEN, has_torchaudio=False),
    "cu126": Index((2, 6), (2, 14)),
    "cu128": Index((2, 7), (2, 11)),
    "cu124": Index((2, 4), (2, 6)),
    "cu121": Index((2, 1), (2, 5)),
    "cu118": Index((2, 0), (2, 7)),
    "cu129": Index((2, 8), STILL_OPEN, is_offered=False),
    "cu117": Index((1, 13), (2, 0), is_offered=False),
    "cu116": Index((1, 12), (1, 13), is_offered=False),
    "rocm7.2": Index((2, 11), (2, 13)),
    "rocm7.1": Index((2, 10), (2, 10)),
    "rocm6.4": Index((2, 8), (2, 9)),
    "rocm6.3": Index((2, 7), (2, 7)),
    "rocm6.2.4": Index((2, 6), (2, 6)),
    "rocm6.2": Index((2, 5), (2, 5)),
    "rocm6.1": Index((2, 4), (2, 4)),
    "rocm6.0": Index((2, 3), (2, 3)),
    "xpu": Index((2, 7), STILL_OPEN),
    "cpu": Index((1, 4), STILL_OPEN),
}
# The builds for ARM start at this CUDA, and have no kernels for GPUs older than this.
FIRST_CUDA_ON_ARM = (12, 6)
OLDEST_GPU_ON_ARM = (8, 0)
# The range of GPUs of a build whose files we have not read. Each row holds from its CUDA and its
# torch on, and gives the oldest capability and the newest major. The first that fits wins.
GPU_RANGES = (
    ((13, 0), (0, 0), (7, 5), 12),
    ((12, 8), (2, 11), (7, 5), 12),
    ((12, 8), (0, 0), (7, 0), 12),
    ((12, 0), (0, 0), (5, 0), 9),
    ((11, 8), (0, 0), (3, 5), 9),
    ((11, 0), (0, 0), (3, 5), 8),
    ((0, 0), (0, 0), (3, 5), 7),
)
# Those ranges are the widest, so a build is offered only from these capabilities on.
SURE_OLDEST_GPU = {(12, 8): (7, 5), (11, 8): (3, 7)}
FIRST_WITH_MPS = (1, 12)
FIRST_DARWIN_WITH_MPS = (21, 4)  # macOS 12.3
# The wheels took the C++11 ABI with this torch for this CUDA, and with the next torch for all.
FIRST_NEW_ABI = ((2, 6), (12, 6))
FIRST_ALL_NEW_ABI = (2, 7)

VENDOR_OF_FLAVOUR = {"cuda": "nvidia", "rocm": "amd", "xpu": "intel"}


def triton_beside(tag: str) -> tuple[str, ...]:
    """In a uv project an index supplies only the packages that name it, and PyPI lacks these."""
    return tuple(f"triton-{own}" for own in ("rocm", "xpu") if tag.startswith(own))
