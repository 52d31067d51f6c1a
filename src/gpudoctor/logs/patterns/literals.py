"""Three ways to tell which of many literals occur in a text."""

import sys
import threading
from collections.abc import Callable, Sequence

Finder = Callable[[bytes], list[int]]  # gives the indexes of the literals that occur
_SHORT = 1 << 11
# With a one-byte literal, Hyperscan tests every position rather than every other, and so has far
# fewer false starts to check. This byte is never in UTF-8.
_EVERY_POSITION = b"\xff"


def plain_finder(literals: Sequence[bytes]) -> Finder:
    """Slow, but ready at once."""

    def find(data: bytes) -> list[int]:
        likely = range(len(literals)) if len(data) < _SHORT else _likely(literals, data)
        return [index for index in likely if literals[index] in data]

    return find


def quads_of(data: bytes) -> set[bytes]:
    """Its runs of four bytes."""
    quads: set[int] = set()
    for start in range(4):
        quads.update(memoryview(data)[start : len(data) - (len(data) - start) % 4].cast("I"))
    return {quad.to_bytes(4, sys.byteorder) for quad in quads}


def _likely(literals: Sequence[bytes], data: bytes) -> list[int]:
    """Those whose runs of four bytes occur."""
    known = quads_of(data)
    return [
        index
        for index, literal in enumerate(literals)
        if len(literal) < 4
        or (
            literal[-4:] in known
            and literal[:4] in known
            and all(literal[at : at + 4] in known for at in range(1, len(literal) - 4))
        )
    ]


def native_finder(literals: Sequence[bytes]) -> Finder:
    """One pass for all literals, after some tenths of a second of preparation."""
    if not literals:
        return plain_finder(literals)
    try:
        import hyperscan
    except ImportError:
        return _re2_finder(literals)
    database = hyperscan.Database()
    try:
        database.compile(
            expressions=[*literals, _EVERY_POSITION],
            ids=list(range(len(literals) + 1)),
            flags=hyperscan.HS_FLAG_SINGLEMATCH,
            literal=True,
        )
    except hyperscan.error:  # a processor that it does not support
        return _re2_finder(literals)

    per_thread = threading.local()

    def find(data: bytes) -> list[int]:
        if not hasattr(per_thread, "scratch"):
            per_thread.scratch = hyperscan.Scratch(database)
        found: list[int] = []
        database.scan(data, lambda index, *_: found.append(index), scratch=per_thread.scratch)
        return [index for index in found if index < len(literals)]

    return find


def _re2_finder(literals: Sequence[bytes]) -> Finder:
    import re2

    options = re2.Options()
    options.literal = True
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 48 << 20
    expressions = re2.Set.SearchSet(options)
    for literal in literals:
        expressions.Add(literal)
    expressions.Compile()
    return lambda data: expressions.Match(data) or []
