"""Reads logs once and finds every pattern in them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from ..errors import InputError
from .clans import clans_of
from .matcher import MOST_HITS, Matcher
from .model import Hit, Line, Pattern, Scan
from .outcome import SIGNS, Outcome
from .pages import SIZE, pages_of
from .search import Search
from .sheet import Sheet
from .sieve import Sieve
from .sources import Source
from .suspects import ALARM, Suspects

if TYPE_CHECKING:
    from .stats import Tally

TEXT_KEPT = 1 << 18

Progress = Callable[[int, int | None], None]


def scan(
    sources: Sequence[Source],
    patterns: Sequence[Pattern],
    progress: Progress | None = None,
    stats: "Tally | None" = None,
) -> Scan:
    """`progress` is told the bytes read so far, and the total if it is known."""
    sources = sorted(sources, key=lambda source: source.order)
    clans = clans_of(patterns)
    joined = {member for members in clans.values() for member in members}
    hints = {ALARM, *SIGNS}
    sieve = Sieve([*(p for p in patterns if p not in joined), *clans], hints)
    readings = {source: (Search(clans), Outcome(), _KeptText()) for source in sources}
    suspects = Suspects()
    lines: dict[Source, int] = {}
    for sheet, candidates in sieve.sift(_sheets(sources, patterns, progress)):
        search, outcome, kept = readings[sheet.origin]
        matched = list(
            search.read(sheet, {p: found for p, found in candidates.items() if p not in hints})
        )
        for matcher in matched:
            if matcher.finished:
                sieve.retire(matcher.pattern)
        outcome.read(sheet, candidates, search.last_position)
        kept.read(sheet, matched)
        suspects.read(sheet, alarmed=ALARM in candidates)
        if stats:
            stats.read(sheet)
        lines[sheet.origin] = sheet.page.number + sheet.page.lines - 1
    if all(kept.is_blank for *_, kept in readings.values()):
        names = ", ".join(source.name for source in sources)
        raise InputError(f"nothing to explain: the input is empty ({names})")
    hits: dict[Pattern, tuple[Hit, ...]] = {}
    last_errors: list[Line] = []
    for search, outcome, _ in readings.values():
        for pattern, found in search.hits(outcome).items():
            hits[pattern] = (*hits.get(pattern, ()), *found)
        last_errors += [error.line()] if (error := outcome.last_error) else []
    return Scan(
        hits,
        suspects.lines(),
        tuple(last_errors),
        tuple(kept.text for *_, kept in readings.values() if not kept.is_blank),
        sum(lines.values()),
        crashed=any(outcome.crashed for _, outcome, _ in readings.values()),
    )


class _KeptText:
    """The start of a source, and the pages around each match of a pattern that keeps text."""

    def __init__(self) -> None:
        self.text = ""
        self.is_blank = True
        self._skipped: Sheet | None = None
        self._wants_next = False
        self._pages: Counter[Pattern] = Counter()
        self._different: dict[Pattern, int] = {}

    def read(self, sheet: Sheet, matched: Sequence[Matcher]) -> None:
        self.is_blank = self.is_blank and not sheet.printed.strip()
        is_wanted = sum(self._wants(m) for m in matched if m.pattern.keeps_text) > 0
        if is_wanted and self._skipped:
            self.text += self._skipped.printed
        if is_wanted or self._wants_next or len(self.text) < TEXT_KEPT:
            self.text += sheet.printed
            self._skipped = None
        else:
            self._skipped = sheet
        self._wants_next = is_wanted

    def _wants(self, matcher: Matcher) -> bool:
        """Where a log repeats the same match for ever, only a different one is news."""
        pattern, different = matcher.pattern, len(matcher.found)
        is_new = different > self._different.get(pattern, 0)
        self._different[pattern] = different
        self._pages[pattern] += 1
        return is_new or self._pages[pattern] <= MOST_HITS


def _sheets(
    sources: Sequence[Source], patterns: Sequence[Pattern], progress: Progress | None
) -> Iterator[Sheet]:
    sizes = [source.size for source in sources if source.size is not None]
    total = sum(sizes) if len(sizes) == len(sources) else None
    phrases = [a for pattern in patterns for a in pattern.anchors if not a.isascii()]

    def read(source: Source, done: int) -> Iterator[bytes]:
        for chunk in source.chunks():
            yield chunk
            if progress:
                progress(done + source.done, total)

    position = done = 0
    for source in sources:
        for page in pages_of(read(source, done)):
            position += 0 if page.resumes else 2 * SIZE  # more than a page has rows
            yield Sheet(page, source, position, phrases)
        done += source.done
