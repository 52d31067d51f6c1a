import signal

import pytest
from hypothesis import settings

from gpudoctor.rules.catalog import load_catalog

# A background job ignores these, and the programs that the tests signal would inherit that.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def catalog():
    return load_catalog()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Tests that share a GPU or a cache of toolchains take turns."""
    return None if config.option.markexpr.startswith(("not ", "slow")) else 0
