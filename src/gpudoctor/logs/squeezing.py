"""Text in lower case and without spaces, quotes and line breaks.

Literals are compared in this form, so it does not matter how a message was spaced or wrapped.
"""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from .cleaning import CONTROLS
from .patterns.anchors import lower

_LOWER = bytes(range(256)).lower()
_DROPPED = b" \t\r\n'\"`" + CONTROLS.replace(b"\0", b"")
_FEW = 24  # places; where there are more, it is quicker to search every row


def squeeze(text: str) -> bytes:
    return squeeze_ascii(_encoded(text))


def squeeze_ascii(data: bytes) -> bytes:
    return data.translate(_LOWER, _DROPPED)


def _encoded(text: str) -> bytes:
    return (text if text.isascii() else lower(text)).encode()


class Squeezed:
    """Rows squeezed into one, which can still tell the row of each place."""

    def __init__(self, rows: str) -> None:
        self._rows = _encoded(rows).translate(_LOWER, _DROPPED.replace(b"\n", b"")).split(b"\n")
        self.data = b"".join(self._rows)

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, self._rows)))

    def places(self, literals: Iterable[bytes]) -> list[int] | None:
        """Where these literals start, or None if that is in more than a few places."""
        places: list[int] = []
        for literal in literals:
            place = -1
            while (place := self.data.find(literal, place + 1)) >= 0:
                places.append(place)
                if len(places) > _FEW:
                    return None
        return sorted(places)

    def rows_at(self, places: Iterable[int]) -> list[int]:
        return sorted({bisect_right(self._ends, place) for place in places})

    def rows_near(self, places: list[int], reach: int) -> list[range]:
        """In order, and joined where they touch."""
        runs: list[range] = []
        for place in places:
            start = bisect_right(self._ends, place - reach - 1) if place > reach else 0
            stop = min(bisect_right(self._ends, place + reach) + 1, len(self._rows))
            runs.append(range(runs.pop().start if runs and start <= runs[-1].stop else start, stop))
        return runs
