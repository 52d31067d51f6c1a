"""OpenCL's loader is not started where it has nothing to load."""

import pytest

from gpudoctor.engine.checking import check_host
from tests.machines import FixtureHost, expand, options_of

LOADER = {"/usr/lib/x86_64-linux-gnu/libOpenCL.so.1": {"elf": {"soname": "libOpenCL.so.1"}}}


@pytest.mark.parametrize(
    ("files", "goals", "is_started"),
    [
        ({}, [], False),
        ({}, ["opencl"], True),
        ({"/etc/OpenCL/vendors/pocl.icd": "libpocl.so.2"}, [], True),
        ({"/dev/dri/renderD128": {"device": "rw"}}, [], True),
    ],
)
def test_listing_needs_a_driver_a_gpu_or_the_goal(catalog, tmp_path, files, goals, is_started):
    options = {"no_kernel": False, "goals": goals}
    description = expand({"include": ["ubuntu"], "files": LOADER | files, "options": options})
    host = FixtureHost(tmp_path, description)
    check_host(catalog, host, options_of(description))
    assert (("run", "kernel opencl list") in host._record) == is_started
