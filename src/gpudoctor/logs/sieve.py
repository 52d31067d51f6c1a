"""Picks the few patterns that can match on a page, by their literals."""

import functools
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ..threads import ahead
from .anchors import unmet_need
from .clean import CODE_SIGN
from .literals import Finder, native_finder, plain_finder
from .model import Pattern
from .prefixes import PREFIX
from .sheet import Sheet
from .squeezing import squeeze, squeeze_ascii

_SMALL = 3 << 18  # bytes, past which a native finder repays its preparation
_TINY = 1 << 16  # a page that is cleaned sooner than it is tested for needing it
_FIRST_TEST = 4  # of the pages that hold a pattern's anchor; a power of two
_WORTH_RENEWING = 2000  # needless candidates cost about as much as preparing a new index
_SHEETS_UNTHREADED = 64
_BATCH = 8

# For each pattern that can match, squeezed literals of which each of its matches here holds one.
Candidates = dict[Pattern, list[bytes]]
Sifted = tuple[Sheet, bytes, Candidates]


class Sieve:
    """Starts from each pattern's anchors, and turns to its other literals if those are common."""

    def __init__(self, patterns: Sequence[Pattern], hints: Collection[Pattern] = ()) -> None:
        """`hints` are let through on their anchors alone."""
        self._patterns = [*patterns, *hints]
        self._hints = hints
        self._instead: dict[Pattern, Iterable[str]] = {}
        self._sightings: Counter[Pattern] = Counter()
        self._needless = 0  # candidates that a new index would not have given
        self._bytes = 0
        self._is_native = False
        self._index = self._indexed(plain_finder)

    def sift(self, sheets: Iterator[Sheet]) -> Iterator[tuple[Sheet, Candidates]]:
        for sheet, squeezed, candidates in self._sifted(sheets):
            holds = functools.cache(functools.partial(_holds, squeezed))
            yield (
                sheet,
                {p: found for p, found in candidates.items() if self._is_possible(p, holds)},
            )

    def retire(self, pattern: Pattern) -> None:
        self._instead[pattern] = ()

    def _sifted(self, sheets: Iterator[Sheet]) -> Iterator[Sifted]:
        for count, sheet in enumerate(sheets):
            self._advance(sheet)
            yield self._look_at(sheet)
            if count == _SHEETS_UNTHREADED:
                for batch in ahead(self._batches(sheets)):
                    yield from _emptied(batch)

    def _batches(self, sheets: Iterator[Sheet]) -> Iterator[Callable[[], list[Sifted]]]:
        while batch := list(islice(sheets, _BATCH)):
            for sheet in batch:
                self._advance(sheet)
            yield functools.partial(list, map(self._look_at, batch))

    def _advance(self, sheet: Sheet) -> None:
        self._bytes += len(sheet.page.own)
        if self._needless > _WORTH_RENEWING or (self._bytes > _SMALL and not self._is_native):
            self._index = self._indexed(native_finder)
            self._is_native, self._needless = True, 0

    def _indexed(
        self, finder: Callable[[list[bytes]], Finder]
    ) -> tuple[Finder, list[Pattern], list[bytes]]:
        instead = self._instead
        chosen = [instead.get(p, p.anchors) if instead else p.anchors for p in self._patterns]
        owners = [p for p, anchors in zip(self._patterns, chosen, strict=True) for _ in anchors]
        joined = "\0".join([anchor for anchors in chosen for anchor in anchors])
        literals = squeeze(joined).split(b"\0") if owners else []
        return finder(literals), owners, literals

    def _look_at(self, sheet: Sheet) -> Sifted:
        find, owners, literals = self._index
        raw = b"".join((b"\n", *sheet.page[:3]))
        if len(raw) > _TINY and _is_plain(raw):
            squeezed = squeeze_ascii(raw)
        else:
            squeezed = sheet.squeezed_bodies.data
            if sheet.bare is not sheet.spaced:
                squeezed += sheet.squeezed_rows.data
        candidates: Candidates = {}
        for index in find(squeezed):
            candidates.setdefault(owners[index], []).append(literals[index])
        return sheet, squeezed, candidates

    def _is_possible(self, pattern: Pattern, holds: Callable[[str], bool]) -> bool:
        if pattern in self._hints:
            return True
        if (known := self._instead.get(pattern)) is not None and not any(map(holds, known)):
            self._needless += 1
            return False
        # Working out a pattern's other literals costs more than searching a few pages with it, so
        # one that keeps passing is tested ever more rarely.
        self._sightings[pattern] += 1
        run = self._sightings[pattern]
        if run < _FIRST_TEST or run.bit_count() > 1:
            return True
        if need := unmet_need(pattern.regex, holds):
            self._instead[pattern] = need
            self._sightings[pattern] = _FIRST_TEST - 1
        return not need


def _emptied(batch: list[Sifted]) -> Iterator[Sifted]:
    """Lets go of each sheet in turn: one that has been searched holds many times its size."""
    while batch:
        yield batch.pop(0)


def _holds(squeezed: bytes, literal: str) -> bool:
    return squeeze(literal) in squeezed


def _is_plain(raw: bytes) -> bool:
    """Whether squeezing gives the same with and without cleaning, which is many times slower."""
    if not raw.isascii() or b"\x1b" in raw or b"\0" in raw:
        return False
    return not any(first in raw and sign.search(raw) for first, sign in _signs().items())


@functools.cache
def _signs() -> dict[bytes, Any]:
    """Signs of what cleaning removes. RE2 is quickest when an expression has one first byte."""
    import re2

    signs = {
        b"\n": rf"\n *(?:{PREFIX}|\|)",
        b"\r": rf"\r *(?:{PREFIX}|\|)",
        b"[": CODE_SIGN,
        b"&": r"&#?\w{2,5};",
        b"\\": r"""\\[nrtbfux"'/\\]""",
    }
    return {first: re2.compile(sign.encode()) for first, sign in signs.items()}
