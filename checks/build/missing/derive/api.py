"""What the index of API names says about a name that a compiler or a loader does not know."""

import re

from gpudoctor.plugin import Values, derived

from ....base.versions import Dotted, dotted, dotted_of
from ....data.api import Declared, declared

# Each product's name, and the variable with its version.
_PRODUCTS = {
    "cuda": ("CUDA", "cuda_version"),
    "cudnn": ("cuDNN", "cudnn_version"),
    "nccl": ("NCCL", "nccl_version"),
    "hip": ("ROCm", "rocm_version"),
    "torch": ("torch", "torch_version"),
}
_FIRST_INDEXED = {"cuda": dotted_of(11, 8), "cudnn": dotted_of(8, 5), "nccl": dotted_of(2, 13)}
_PREFIXES = {
    "cuDNN": r"cudnn[A-Z]|CUDNN_",
    "NCCL": r"nccl[A-Z]|NCCL_",
    "CUDA": r"(cu(da|blas|fft|rand|solver|sparse|pti)|nv(ml|rtc)|[Nn]pp[is]?)[A-Z]|CU[a-z]+\w*_v\d"
    r"|(CU(BLAS|FFT|RAND|SOLVER|SPARSE|PTI)|NVML|CUDA_(ERROR|R|C))_",
}
_OF_TORCH = r"(at|c10|torch)\b.*|(AT|C10|TORCH|STABLE_TORCH)_\w+|(ATen|c10|torch|THC?)/.+"


def _entry(values: Values) -> Declared | None:
    name, scope = values.known("api_name") or "", values.known("api_scope") or ""
    if not scope:
        found = declared(name)
        # torch's names are ordinary ones, which other libraries have too.
        return found if found and (found.product != "torch" or re.match(_OF_TORCH, name)) else None
    if re.fullmatch(_OF_TORCH, scope):
        return found if (found := declared(name)) and found.product == "torch" else None
    return declared(f"{scope}::{name}")


def _series(text: str | None) -> Dotted | None:
    version = dotted(text)
    return version.series if version and len(version.parts) > 1 else None


def _has(entry: Declared, version: Dotted) -> bool:
    added, removed = dotted(entry.added), dotted(entry.removed)
    return not (added and version < added) and not (removed and version >= removed)


@derived
def api_state(values: Values) -> str:
    """newer (than the release in use), removed, declared, or unlisted."""
    entry = _entry(values)
    if entry is None:
        return "unlisted"
    in_use, added = _series(api_in_use(values)), dotted(entry.added)
    if in_use and added and in_use < added:
        return "newer"
    if entry.removed and not (in_use and _has(entry, in_use)):
        return "removed"
    if added and not in_use:
        return "newer"
    is_indexed = not in_use or in_use >= _FIRST_INDEXED.get(entry.product, in_use)
    return "declared" if entry.header and (added or is_indexed) else "unlisted"


@derived
def api_in_use(values: Values) -> str | None:
    entry = _entry(values)
    if entry is None:
        return None
    stated = values.known(_PRODUCTS[entry.product][1])
    # nvcc includes this header by itself, so the nvcc that ran is not one that has the name.
    is_included = entry.header == "cuda_runtime.h" and values.known("nvcc_wording")
    version = _series(stated)
    return None if is_included and entry.added and version and _has(entry, version) else stated


@derived
def api_product(values: Values) -> str | None:
    """Also for a name that the index lacks, where its prefix or its namespace tells."""
    if entry := _entry(values):
        return _PRODUCTS[entry.product][0]
    if scope := values.known("api_scope"):
        return "torch" if re.fullmatch(_OF_TORCH, scope) else "other"
    name = values.known("api_name") or ""
    return next((title for title, prefix in _PREFIXES.items() if re.match(prefix, name)), "other")


@derived
def api_added(values: Values) -> str | None:
    return (entry := _entry(values)) and (entry.added or None)


@derived
def api_removed(values: Values) -> str | None:
    return (entry := _entry(values)) and (entry.removed or None)


@derived
def api_header(values: Values) -> str | None:
    return (entry := _entry(values)) and (entry.header or None)


@derived
def toolkit_with_api(cuda_toolkits: tuple[str, ...], values: Values) -> str | None:
    """The folder of the newest toolkit on this machine that declares it."""
    entry = _entry(values)
    found = [
        (version, folder)
        for text, _, folder in (each.partition("=") for each in cuda_toolkits)
        if (version := _series(text)) and entry and entry.product == "cuda" and _has(entry, version)
    ]
    return max(found)[1] if found else None


@derived
def symbol_release(missing_symbol: str) -> str | None:
    entry = declared(missing_symbol)
    return f"{_PRODUCTS[entry.product][0]} {entry.added}" if entry and entry.added else None


@derived
def standard_of_name(name: str) -> int:
    """The C++ standard that brought this member of std, of those that a rule looks for."""
    return 20 if name == "span" else 17
