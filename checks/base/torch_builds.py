"""The builds on download.pytorch.org, which no file on the machine lists.

From PyTorch's RELEASE.md, its build scripts and its list of previous versions, as of AS_OF. The
builds on PyPI are from their own metadata.
"""

from collections.abc import Sequence

from gpudoctor.plugin import frozen

from .versions import Dotted, dotted_of

AS_OF = "2026-12"
INDEX = "https://download.pytorch.org/whl"
OTHER_VENDORS = {"amd": "rocm7.2", "intel": "xpu", "none": "cpu"}
Pair = tuple[int, int]


@frozen
class CudaBuild:
    cuda: Pair
    first_torch: Pair
    last_torch: Pair
    oldest_gpu: Pair
    newest_gpu_major: int
    has_torchaudio: bool = True

    @property
    def tag(self) -> str:
        return f"cu{self.cuda[0]}{self.cuda[1]}"

    def has(self, torch: Dotted) -> bool:
        return self.first_torch <= torch.series.parts <= self.last_torch

    def serves(self, gpus: Sequence[Dotted]) -> bool:
        return all(self.oldest_gpu <= g.parts and g.major <= self.newest_gpu_major for g in gpus)


# Among builds that reach the same torch, the earlier one is preferred.
CUDA_BUILDS = (
    CudaBuild((13, 0), (2, 9), (2, 14), (7, 5), 12),
    # https://github.com/pytorch/pytorch/issues/193651
    CudaBuild((13, 2), (2, 12), (2, 16), (7, 5), 12, has_torchaudio=False),
    CudaBuild((12, 6), (2, 6), (2, 14), (5, 0), 9),
    CudaBuild((12, 8), (2, 7), (2, 11), (7, 5), 12),
    CudaBuild((11, 8), (2, 0), (2, 7), (3, 7), 9),
)
# The last torch series for each Python that newer ones have dropped.
LAST_TORCH_FOR_PYTHON = {(3, 7): (1, 13), (3, 8): (2, 4), (3, 9): (2, 8), (3, 10): (2, 14)}
FIRST_TORCH_FOR_PYTHON = {
    (3, 11): (2, 0),
    (3, 12): (2, 2),
    (3, 13): (2, 5),
    (3, 14): (2, 9),
    (3, 15): (2, 13),
}
# What a plain `pip install torch` gets on x86-64 Linux, newest first.
PYPI_BUILDS = (
    CudaBuild((13, 2), (2, 15), (2, 16), (7, 5), 12),
    CudaBuild((13, 0), (2, 11), (2, 14), (7, 5), 12),
    CudaBuild((12, 8), (2, 8), (2, 10), (7, 0), 12),
    CudaBuild((12, 6), (2, 7), (2, 7), (5, 0), 9),
    CudaBuild((12, 4), (2, 5), (2, 6), (5, 0), 9),
    CudaBuild((12, 1), (2, 1), (2, 4), (5, 0), 9),
    CudaBuild((11, 7), (1, 13), (2, 0), (3, 7), 8),
)
# Before this series, PyPI's torch for ARM was for the CPU. For Windows it still is.
FIRST_PYPI_CUDA_ON_ARM = (2, 11)
# The builds for ARM start at this CUDA, and have no kernels for GPUs older than this.
FIRST_CUDA_ON_ARM = (12, 6)
OLDEST_GPU_ON_ARM = (8, 0)


def series_for(build: CudaBuild, python: Dotted | None) -> Pair | None:
    """The newest torch series of this build that has wheels for this Python."""
    key = (python.major, python.minor) if python else (0, 0)
    newest = min(build.last_torch, LAST_TORCH_FOR_PYTHON.get(key, build.last_torch))
    return (
        newest
        if newest >= max(build.first_torch, FIRST_TORCH_FOR_PYTHON.get(key, (0, 0)))
        else None
    )


def pypi_cuda(series: tuple[int, ...]) -> Dotted | None:
    builds = (build for build in PYPI_BUILDS if build.first_torch <= series <= build.last_torch)
    return next((dotted_of(*build.cuda) for build in builds), None)


def gpu_range(cuda: Dotted, torch: Dotted) -> CudaBuild | None:
    """The widest range of GPUs of a build for this CUDA; None for a CUDA newer than the tables."""
    pair, series = (cuda.major, cuda.minor), (torch.major, torch.minor)
    if cuda.major > 13:
        return None
    if pair >= (12, 8):
        oldest = (7, 0) if cuda.major == 12 and series < (2, 11) else (7, 5)
        return CudaBuild(pair, series, series, oldest, 12)
    newest = 9 if pair >= (11, 8) else 8 if cuda.major == 11 else 7
    return CudaBuild(pair, series, series, (5, 0) if cuda.major == 12 else (3, 5), newest)


def suitable_builds(
    gpus: Sequence[Dotted],
    driver_cuda: Dotted | None,
    python: Dotted | None,
    among: Sequence[CudaBuild] = CUDA_BUILDS,
    with_torchaudio: bool = True,
) -> list[CudaBuild]:
    """Best first: one that has all the packages, and then the one with the newest torch."""
    newest = {
        build: series
        for build in among
        if build.serves(gpus)
        and (driver_cuda is None or build.cuda[0] <= driver_cuda.major)
        and (series := series_for(build, python))
    }
    return sorted(
        newest, key=lambda b: (b.has_torchaudio or not with_torchaudio, newest[b]), reverse=True
    )
