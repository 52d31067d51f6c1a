"""From the name that a build gives a library, or one of its headers, to its package."""

import re
from collections.abc import Iterator

from gpudoctor.plugin import Fix, Values, derived, installer

from ....base.derive.components import install_table

# As CMake, pkg-config and configure scripts name them, in lower case.
_COMPONENTS = {
    **{name: f"{name}-dev" for name in ("nccl", "cudnn", "cublas", "cufft", "curand", "nvrtc")},
    **{name: f"{name}-dev" for name in ("cusparse", "cusolver", "opencl", "shaderc", "ffnvcodec")},
    **dict.fromkeys(("tensorrt", "nvinfer", "nvonnxparser"), "tensorrt-dev"),
    **dict.fromkeys(("level-zero", "levelzero", "level_zero", "libze_loader"), "level-zero-dev"),
    **dict.fromkeys(("libva", "vaapi"), "libva-dev"),
    "clblast": "clblast",
    "vulkan": "vulkan-sdk",
}
_OWNER_OF_HEADER = re.compile(
    r"(?:lib|xf86)?(EGL|GL|drm|infiniband|numa|va)(?:/|if\.h|\.h)"
    r"|(Eigen|eigen3|glm|opencv2|boost|glog|gflags|sparsehash)/"
    r"|(cblas|hdf5|volk)\.h$"
    r"|(google)/(?:dense|sparse)_hash"
)


@installer("library-of-that-name")
def install_named(_component: str, values: Values) -> Iterator[Fix]:
    """The name may start a variable of CMake's, as in NCCL_INCLUDE_DIR."""
    names = map(values.known, ("library", "package", "variable", "part"))
    name = next(filter(None, names), "").lower()
    if component := _COMPONENTS.get(name) or _COMPONENTS.get(name.partition("_")[0]):
        yield from install_table({**values.components[component], "for_cmake": True}, values)


@derived
def header_folder(values: Values) -> str | None:
    """Which system library a header belongs to."""
    owner = _OWNER_OF_HEADER.match(values.known("header") or values.known("missing_file") or "")
    return owner and next(filter(None, owner.groups()))
