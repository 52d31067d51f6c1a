"""Whether a device selector can leave an Intel GPU visible."""

import re

_BACKENDS = ("*", "level_zero", "opencl", "cuda", "hip", "native_cpu", "offload")
_DEVICE = re.compile(r"(\*|cpu|gpu|fpga|acc|\d{1,9})(\.(\*|\d+)){0,2}", re.ASCII)


def selector_hides_all(value: str, count: int | None) -> bool:
    """For ONEAPI_DEVICE_SELECTOR. `count` is an upper bound on the number of GPUs."""
    accepting, accepted = False, False
    for term in filter(None, value.lower().split(";")):
        backend, _, devices = term.strip().removeprefix("!").partition(":")
        matches = [_DEVICE.fullmatch(device.strip()) for device in devices.split(",")]
        if backend not in _BACKENDS or not all(matches):
            return True
        names = [match[1] for match in matches if match]
        if term.strip().startswith("!"):
            if backend == "*" and {"*", "gpu"} & set(names):
                return True
            continue
        accepting = True
        # OpenCL numbers CPUs too, so only Level Zero's numbers can be judged.
        limit = count if backend == "level_zero" else None
        if backend in ("*", "level_zero", "opencl"):
            accepted |= any(name in ("*", "gpu") or _exists(name, limit) for name in names)
    return accepting and not accepted


def mask_hides_all(value: str, count: int | None) -> bool:
    """For ZE_AFFINITY_MASK."""
    entries = (entry.strip().partition(".")[0] for entry in value.split(","))
    return value != "default" and not any(_exists(entry, count) for entry in entries)


def _exists(index: str, count: int | None) -> bool:
    return index.isdecimal() and len(index) < 10 and (count is None or int(index) < count)
