"""Runs on one source the patterns that the prefilter lets through, and keeps what they find."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from .chunk import Chunk
from .matcher import Found, Matcher, Occurrence
from .model import Hit, Pattern
from .outcome import Outcome
from .prefilter import Candidates


class Search:
    def __init__(self, groups: Mapping[Pattern, Sequence[Pattern]]) -> None:
        self._groups = groups
        self._matchers: dict[Pattern, Matcher] = {}
        self.last_position = -1  # of a match that is counted

    def read(self, chunk: Chunk, candidates: Candidates) -> Iterator[Matcher]:
        """Yields the matchers that found something on this chunk."""
        for pattern, literals in candidates.items():
            members = self._groups.get(pattern)
            if members and not self._matcher(pattern).may_occur(chunk, literals):
                continue
            for matcher in map(self._matcher, members or [pattern]):
                before = matcher.last_position
                if not matcher.finished:
                    matcher.search(chunk, literals)
                if matcher.last_position > before:
                    if not matcher.pattern.once:
                        self.last_position = max(self.last_position, matcher.last_position)
                    yield matcher

    def hits(self, outcome: Outcome) -> dict[Pattern, list[Hit]]:
        every = [(pattern, f) for pattern, matcher in self._matchers.items() for f in matcher.found]
        counted = (found for pattern, found in every if not pattern.once)
        positions = [end.excerpt.position for found in counted for end in (found.first, found.last)]
        runs, processes = outcome.later_runs(positions), outcome.later_processes(positions)
        last_error = outcome.last_error

        def judged(found: Found, occurrence: Occurrence) -> tuple[bool, int]:
            position = occurrence.excerpt.position
            return outcome.survived(position, found.says_error), runs.get(position, 0)

        hits: dict[Pattern, list[Hit]] = {}
        for pattern, found in every:
            survived, later_runs = judged(found, found.last)
            is_same = pattern.once or judged(found, found.first) == (survived, later_runs)
            shown, last = found.first if is_same else found.last, found.last.excerpt.position
            start, end = shown.excerpt.span
            hit = Hit(
                shown.excerpt.line(),
                shown.captures(),
                found.count,
                len(shown.excerpt.part((start, end))),
                "survived" if survived and found.standing == "error" else found.standing,
                later_runs,
                processes.get(last, 0),
                is_last_error=last_error is not None and last_error.position == last,
            )
            hits.setdefault(pattern, []).append(hit)
        return {pattern: _joined(found) for pattern, found in hits.items()}

    def _matcher(self, pattern: Pattern) -> Matcher:
        if pattern not in self._matchers:
            self._matchers[pattern] = Matcher(pattern)
        return self._matchers[pattern]


def _joined(hits: list[Hit]) -> list[Hit]:
    """In order of position, and as one where their rows differ only in how they are worded."""
    joined: dict[Hashable, Hit] = {}
    for hit in sorted(hits, key=lambda hit: hit.line.position):
        key = tuple(hit.captures.items()), hit.standing, hit.later_runs
        if first := joined.get(key):
            hit = replace(
                first,
                count=first.count + hit.count,
                later_processes=min(first.later_processes, hit.later_processes),
                is_last_error=first.is_last_error or hit.is_last_error,
            )
        joined[key] = hit
    return list(joined.values())
