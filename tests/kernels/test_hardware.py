"""`pytest -m gpu`: the whole doctor on a machine whose GPUs work."""

import os

import pytest

from gpudoctor.engine.checking import check_host
from gpudoctor.host.live import LiveHost
from gpudoctor.model import Options
from gpudoctor.reports import text

pytestmark = pytest.mark.gpu
SELECTORS = {"cuda": "CUDA_VISIBLE_DEVICES", "hip": "HIP_VISIBLE_DEVICES"}


@pytest.fixture(scope="module")
def report(catalog):
    return check_host(catalog, LiveHost(), Options())


def gpus(report, api):
    return [device for device in report.devices if (device.api, device.kind) == (api, "gpu")]


def test_some_gpu_passes(report):
    assert ("gpu", "passed") in [(d.kind, d.kernel) for d in report.devices], text.render(report)


def test_no_false_alarm(report):
    assert [f.id for f in report.findings if f.severity != "info"] == [], text.render(report)
    assert [skip for skip in report.skipped if skip.crashed] == []


@pytest.mark.parametrize("api", ["cuda", "hip", "level-zero", "vulkan", "opencl"])
def test_kernel_passes_on_every_gpu(api, report):
    if not gpus(report, api):
        pytest.skip(f"{api} lists no GPU")
    outcomes = {device.kernel for device in gpus(report, api)}
    assert outcomes - {"skipped"} == {"passed"}, text.render(report)
    assert all(device.pci or device.uuid for device in gpus(report, api))


@pytest.mark.parametrize("api", SELECTORS)
def test_hidden_gpus_are_left_alone(api, report, catalog):
    if not gpus(report, api):
        pytest.skip(f"{api} lists no GPU")
    hidden = check_host(catalog, LiveHost({**os.environ, SELECTORS[api]: "-1"}), Options())
    addresses = {device.pci for device in gpus(report, api)} - {None}
    assert [d for d in hidden.devices if d.pci in addresses and d.kernel != "skipped"] == []
