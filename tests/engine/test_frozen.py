from dataclasses import FrozenInstanceError, field

import pytest

from gpudoctor.plugin import frozen


def test_it_is_the_standard_frozen_dataclass():
    @frozen(kw_only=True)
    class Card:
        name: str
        heat: int = field(default=0, compare=False)

        def __post_init__(self):
            if not self.name:
                raise ValueError("no name")

    assert Card(name="a", heat=1) == Card(name="a", heat=2) != Card(name="b")
    with pytest.raises(ValueError, match="no name"):
        Card(name="")
    with pytest.raises(TypeError):
        Card("a")
    with pytest.raises(FrozenInstanceError):
        Card(name="a").name = "b"
