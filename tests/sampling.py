"""A sweep over many cases runs whole in CI, and as a sample in the quick suite."""

import pytest


def every(step, cases):
    return [
        pytest.param(case, marks=pytest.mark.slow) if number % step else case
        for number, case in enumerate(cases)
    ]
