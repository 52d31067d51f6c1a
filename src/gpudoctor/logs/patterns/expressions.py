"""Compiling patterns with RE2, and finding the rows that they match."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import Any

from ...errors import InputError
from .syntax import character_of, tokens_of

_MOST_COMPILED = 400  # kept at a time, as each takes about 100 kB
_DIGITS = [b"%d" % digit for digit in range(10)]


@lru_cache(_MOST_COMPILED)
def compiled(regex: str, *, one_row: bool = True) -> Any:
    import re2  # not before an anchor has been seen

    options = re2.Options()
    options.case_sensitive = False
    options.log_errors = False
    options.never_nl = one_row
    options.max_mem = 1 << 20
    try:
        return re2.compile(b"(?m)" + regex.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise InputError(f"the pattern {regex!r} is not valid RE2: {reason}") from error


@cache
def ignores_digit_values(regex: str) -> bool:
    """Whether it matches at the same places when a text's digits are swapped for others."""
    return not any(
        character_of(text).isdigit() if kind == "char" else _tells_digits_apart(text)
        for kind, text in tokens_of(regex)
        if kind in ("char", "set")
    )


@cache
def _tells_digits_apart(characters: str) -> bool:
    import re2

    regex = re2.compile(characters.encode())
    return len({regex.fullmatch(digit) is None for digit in _DIGITS}) > 1


class Text:
    """Rows joined for one search. Offsets are in bytes, as RE2 works on UTF-8."""

    def __init__(self, rows: Sequence[bytes]) -> None:
        self.rows = rows
        self.data = b"\n".join(rows)

    @cached_property
    def starts(self) -> list[int]:
        return [0, *accumulate([len(row) + 1 for row in self.rows])]

    def row_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def matches(self, regex: Any, rows: range | None = None) -> Iterator[tuple[int, Any]]:
        """The first match of each row, or of each of these rows, with the row's index."""
        offset, end = 0, len(self.data)
        if rows is not None:
            offset, end = self.starts[rows.start], self.starts[rows.stop] - 1
        while offset <= end and (match := regex.search(self.data, offset, end)):
            index = self.row_at(match.start())
            yield index, match
            offset = self.starts[index + 1]
