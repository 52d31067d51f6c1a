"""Wording that the formats share, and keeping users' text inert."""

from ..model import SEVERITIES, Evidence, Finding, Report


def printable(text: str, keep: str = "") -> str:
    """Spell out control and direction characters, which could rewrite a terminal's screen."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def place(evidence: Evidence) -> str:
    if not evidence.source or evidence.source == "argument":
        return ""
    return f"{evidence.source}:{evidence.line}" if evidence.line else evidence.source


def quote(evidence: Evidence) -> str:
    return f"{place(evidence)}: {evidence.text}" if place(evidence) else evidence.text


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def goals_line(report: Report) -> str:
    if not report.goals:
        return "none given or inferred (name one with --for)"
    return ", ".join(report.goals) + (" (inferred)" if report.goals_inferred else "")


def verdict(report: Report) -> str:
    if report.command == "explain" and report.exit_code:
        if any(finding.kind == "wrapper" for finding in report.findings):
            return "The failure's cause was not recognised; the note says where to look for it."
        return "No known GPU problem was recognised."
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    errors = [finding for finding in report.findings if finding.severity == "error"]
    if errors and not any(finding.certain for finding in errors):
        nouns["error"] = "possible error"
    counts = {level: sum(f.severity == level for f in report.findings) for level in SEVERITIES}
    tally = ", ".join(plural(count, nouns[level]) for level, count in counts.items() if count)
    if counts["error"] or counts["warning"]:
        return f"Found {tally}."
    if report.exit_code:
        return "Part of the doctor failed, so the result is incomplete."
    if report.skipped:
        unchecked = plural(len(report.skipped), "check")
        return f"Incomplete: {unchecked} could not run. The others found nothing wrong."
    if report.suspects:
        return f"Found {tally}, but nothing that explains an error."
    return f"No problems found ({tally})." if tally else "No problems found."


def suspects_heading(report: Report) -> str:
    if any(finding.severity == "error" for finding in report.findings):
        return "The last error in the log:"
    return "The lines most likely to matter:"


def origin(finding: Finding) -> str:
    return f" (supplied by {finding.supplier})" if finding.supplier else ""


def heading(finding: Finding) -> str:
    level = "note" if finding.severity == "info" else finding.severity
    times = f" ({finding.count:,} times)" if finding.count > 1 else ""
    return (
        f"{'' if finding.certain else 'possible '}{level}: {finding.title}{times}{origin(finding)}"
    )


def details(finding: Finding) -> str:
    """A finding's body as unwrapped, printable lines."""
    lines = [*(f"Seen: {quote(line)}" for line in finding.evidence), f"Cause: {finding.cause}"]
    if finding.confirm:
        lines += ["To see whether this is the cause:", f"  {finding.confirm}"]
    for number, fix in enumerate(finding.fixes):
        lines.append(f"{'Or' if number else 'Fix'}: {fix.summary}")
        lines += [f"  {command}" for command in fix.dockerfile or fix.commands]
        lines += [f"Verify: {fix.verify}"] if fix.verify else []
    lines += [f"Read: {link}" for link in finding.links[:1]]
    return printable("\n".join(lines), keep="\n\t")
