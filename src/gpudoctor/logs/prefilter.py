"""Picks the few patterns that can match on a chunk, by their literals."""

import functools
import os
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any

from .chunk import Chunk
from .cleaning import CODE_SIGN, PREFIX
from .model import Pattern
from .patterns.anchors import unmet_need
from .patterns.literals import Finder, native_finder, plain_finder
from .squeezing import squeeze, squeeze_ascii

_SMALL = 3 << 18  # bytes, past which a native finder repays its preparation
_TINY = 1 << 16  # a chunk that is cleaned sooner than it is tested for needing it
_FIRST_TEST = 4  # of the chunks that hold a pattern's anchor; a power of two
_WORTH_RENEWING = 2000  # needless candidates cost about as much as preparing a new index
_CHUNKS_UNTHREADED = 64
_BATCH = 8
_BATCHES_AHEAD = 4

# For each pattern that can match, squeezed literals of which each of its matches here holds one.
Candidates = dict[Pattern, list[bytes]]
Filtered = tuple[Chunk, bytes, Candidates]
_Index = tuple[Finder, list[Pattern], list[bytes]]  # each literal, and the pattern that has it


class Prefilter:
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
        self._index = _first_index(tuple(self._patterns))

    def candidates(self, chunks: Iterator[Chunk]) -> Iterator[tuple[Chunk, Candidates]]:
        for chunk, squeezed, candidates in self._filtered(chunks):
            holds = functools.cache(functools.partial(_holds, squeezed))
            yield (
                chunk,
                {p: found for p, found in candidates.items() if self._is_possible(p, holds)},
            )

    def retire(self, pattern: Pattern) -> None:
        self._instead[pattern] = ()

    def _filtered(self, chunks: Iterator[Chunk]) -> Iterator[Filtered]:
        for count, chunk in enumerate(chunks):
            self._advance(chunk)
            yield self._look_at(chunk)
            if count == _CHUNKS_UNTHREADED:
                for batch in _ahead(self._batches(chunks)):
                    yield from _emptied(batch)

    def _batches(self, chunks: Iterator[Chunk]) -> Iterator[Callable[[], list[Filtered]]]:
        while batch := list(islice(chunks, _BATCH)):
            for chunk in batch:
                self._advance(chunk)
            yield functools.partial(list, map(self._look_at, batch))

    def _advance(self, chunk: Chunk) -> None:
        self._bytes += len(chunk.raw.own)
        if self._needless > _WORTH_RENEWING or (self._bytes > _SMALL and not self._is_native):
            self._index = _index(self._patterns, self._instead, native_finder)
            self._is_native, self._needless = True, 0

    def _look_at(self, chunk: Chunk) -> Filtered:
        find, owners, literals = self._index
        raw = b"".join((b"\n", *chunk.raw[:3]))
        if len(raw) > _TINY and _is_plain(raw):
            squeezed = squeeze_ascii(raw)
        else:
            squeezed = chunk.squeezed_bodies.data
            if chunk.bare is not chunk.spaced:
                squeezed += chunk.squeezed_rows.data
        candidates: Candidates = {}
        for index in find(squeezed):
            candidates.setdefault(owners[index], []).append(literals[index])
        return chunk, squeezed, candidates

    def _is_possible(self, pattern: Pattern, holds: Callable[[str], bool]) -> bool:
        if pattern in self._hints:
            return True
        if (known := self._instead.get(pattern)) is not None and not any(map(holds, known)):
            self._needless += 1
            return False
        # Working out a pattern's other literals costs more than searching a few chunks with it, so
        # one that keeps passing is tested ever more rarely.
        self._sightings[pattern] += 1
        run = self._sightings[pattern]
        if run < _FIRST_TEST or run.bit_count() > 1:
            return True
        if need := unmet_need(pattern.regex, holds):
            self._instead[pattern] = need
            self._sightings[pattern] = _FIRST_TEST - 1
        return not need


def _index(
    patterns: Sequence[Pattern],
    instead: Mapping[Pattern, Iterable[str]],
    finder: Callable[[list[bytes]], Finder],
) -> _Index:
    chosen = [instead.get(p, p.anchors) if instead else p.anchors for p in patterns]
    owners = [p for p, anchors in zip(patterns, chosen, strict=True) for _ in anchors]
    joined = "\0".join([anchor for anchors in chosen for anchor in anchors])
    literals = squeeze(joined).split(b"\0") if owners else []
    return finder(literals), owners, literals


@functools.lru_cache(2)  # one run scans each failed tool's output with the same patterns
def _first_index(patterns: tuple[Pattern, ...]) -> _Index:
    return _index(patterns, {}, plain_finder)


def _ahead(batches: Iterable[Callable[[], list[Filtered]]]) -> Iterator[list[Filtered]]:
    """Their results in order. Hyperscan lets go of the interpreter's lock, so threads help."""
    pending: deque[Future[list[Filtered]]] = deque()
    with ThreadPoolExecutor(4 if (os.cpu_count() or 1) > 4 else 2) as pool:
        for batch in batches:
            pending.append(pool.submit(batch))
            if len(pending) > _BATCHES_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _emptied(batch: list[Filtered]) -> Iterator[Filtered]:
    """Lets go of each chunk in turn: one that has been searched holds many times its size."""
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
