"""What no file on the machine says of CUDA's releases: their GPUs, and the drivers they need."""

from .versions import Dotted, dotted_of

# The oldest driver that runs each CUDA major version, by minor-version compatibility.
# https://docs.nvidia.com/deploy/cuda-compatibility/minor-version-compatibility.html, 2026-12.
MINIMUM_DRIVER = {11: 450, 12: 525, 13: 580}

ARCH = r"[1-9]\d{1,2}[af]?"  # what follows sm_ or compute_
RENAMED = dotted_of(10, 1)  # Thor, which is 11.0 from CUDA 13 on

# For when no nvcc can be asked. From the toolkits' release notes, as of 2026-12.
# The first toolkit that compiles for each compute capability:
_INTRODUCED = {
    (6, 0): (8, 0),
    (6, 1): (8, 0),
    (6, 2): (8, 0),
    (7, 0): (9, 0),
    (7, 2): (9, 1),
    (7, 5): (10, 0),
    (8, 0): (11, 0),
    (8, 6): (11, 1),
    (8, 7): (11, 4),
    (8, 8): (13, 0),
    (8, 9): (11, 8),
    (9, 0): (11, 8),
    (10, 0): (12, 8),
    (10, 1): (12, 8),
    (10, 3): (12, 9),
    (10, 7): (13, 4),
    (11, 0): (13, 0),
    (12, 0): (12, 8),
    (12, 1): (12, 9),
}
# The last toolkit for each capability below the one on the left:
_LAST_BELOW = (((3, 0), (8, 0)), ((3, 5), (10, 2)), ((5, 0), (11, 8)), ((7, 5), (12, 9)))


def first_toolkit_for(capability: Dotted) -> Dotted | None:
    parts = _INTRODUCED.get((capability.major, capability.minor))
    return dotted_of(*parts) if parts else None


def last_toolkit_for(capability: Dotted) -> Dotted | None:
    """None while the newest known toolkit still compiles for it."""
    return next((dotted_of(*last) for below, last in _LAST_BELOW if capability.parts < below), None)


def misfit_rule(cuda: Dotted, capability: Dotted) -> str | None:
    """The rule for a capability that this toolkit, by the tables, does not compile for."""
    first, last = first_toolkit_for(capability), last_toolkit_for(capability)
    if first and cuda.series < first:
        return "cuda.arch-too-new"
    dropped = (last and cuda.major > last.major) or (capability == RENAMED and cuda.major >= 13)
    return "cuda.arch-too-old" if dropped else None


def release_of(number: int) -> Dotted:
    """12.8 for 12080, which is how CUDA's headers and its driver give a version."""
    return dotted_of(number // 1000, number % 1000 // 10)
