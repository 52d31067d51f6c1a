"""Parsers for sycl-ls and xpu-smi."""

import json
import re
from contextlib import suppress

from .facts import ToolGpu

# [ext_oneapi_level_zero:gpu:0] became [level_zero:gpu][level_zero:0].
_SYCL_GPU = re.compile(
    r"^\[(?:ext_oneapi_)?(\w+):gpu\S* [^,\n]*, (.{1,200}?) (?:OpenCL )?[\d.]+(?: NEO)? +\[(.+)\]",
    re.M,
)


def sycl_ls(text: str) -> tuple[ToolGpu, ...]:
    """Each GPU comes once for each backend."""
    return tuple(
        ToolGpu(name, backend, driver) for backend, name, driver in _SYCL_GPU.findall(text)
    )


def xpu_smi(text: str) -> tuple[ToolGpu, ...]:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return tuple(
            ToolGpu(str(card["device_name"]), device_id=int(card["pci_device_id"], 16))
            for card in json.loads(text[text.find("{") :])["device_list"]
        )
    return ()
