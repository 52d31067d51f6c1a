"""Keeping tokens and passwords out of whatever is printed or saved.

A value is secret because of the name that it is given, whatever it looks like. A few more are
known by their place, as in a URL, or by their issuer's prefix. No quote or backslash is taken
away, so a masked command or JSON text stays well formed.
"""

import re
import string
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

MASK = "REDACTED"

T = TypeVar("T")
Span = tuple[int, int]

_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|secrets?|cred(?:ential)?s?|cookies?|token|keys?"
    r"|auth|authorization|pat|session(?:[_-]?id)?)"
)
# A name is found by its last word. What stands before that word is looked at afterwards.
_NAME_END = rf"(?i){_SECRET_WORD}(?:[_-]?(?:\d{{1,2}}|base|b64|base64|value|prod|dev))?(?![\w-])"
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"
# These are also the ends of ordinary words, as in "bypass", "monkey" and "compat".
_WHOLE_WORD_ONLY = r"(?i)pass(?!w|ph|c)|pw|cred(?!e)|key|auth(?!o)|pat|session"
_JOINED = r"(?i)(?:api|access|secret|private|license|app|auth|ssh|db|proxy)$"
_NOT_SECRET = (
    r"(?i)(?:(?:unexpected|bos|eos|eot|eog|pad|unk|sep|cls|mask|lf|next|per|start|end|first)"
    r"[ _-]token|#\w+[ -]token"
    r"|(?:pub|public|gpg|cache|sort|primary|missing|unexpected|recv|fetch)[ _-]keys?"
    r"|(?:llvm|first|second|forward|backward)[ _-]pass|(?:old_|xdg_|desktop_)(?:pwd|session\w*))$"
)
# In prose, as in "invalid key: x" or "the pass: inline", these name a secret only with a qualifier.
_ORDINARY_IN_PROSE = ("key", "keys", "pass", "pat", "session", "auth", "pwd", "pw")
_QUALIFIER = r"(?i)(?:api|access|secret|private|licen[sc]e|wandb|ngc) $"

_QUOTE = r"""\\{0,3}["']"""
_ASSIGNS = rf"(?:{_QUOTE})?\]?[ \t]*(?::[ \t]?[A-Za-z]{{3,8}} ?=|=>|:=|==?|:(?!:))[ \t]*"
_NEXT_ARGUMENT = rf"[ \t]+(?!-)|{_QUOTE}, ?(?={_QUOTE}[^-])"
_TAKES_A_WORD = r"(?:\b(?:ENV|setenv|setx?|login \S+)|\bconfig(?:ure)? set) +$"
_NOT_A_VALUE = r"\$(?:[{(]|[A-Z_][A-Z_0-9]*\b)|(?i:none|null|true|false)(?![^\s,;)\]}\"'])"
# A bare value ends at a space, or at the quote or XML tag that closes what holds it.
_BARE = r"""(?:[^\s"'\\<]|<(?!/)|\\(?![nrt"'\\])|["'](?![\s"',:;)\]}]|$))+"""

_WORD = r"(?:[^\s\"'\\<]|<(?!/))"
# Each pattern has the secret as its only group, behind literals that spare most texts the search.
_PLACES: tuple[tuple[tuple[str, ...], str], ...] = (
    (("://",), r"://(?!git@)([^\s/\"\\]{1,4000})@(?!sha256:)"),
    # A password may hold a slash.
    (("://",), r"://[\w.%+@-]{1,100}:((?!\d+/)[^\s@\"\\]{1,200})@(?!sha256:)"),
    (("proxy=",), r"(?i)proxy=[\"']?([\w.%+-]{1,100}:[^\s/@\"'\\]{1,200})@"),
    (
        ("curl ",),
        rf"\bcurl [^\n]{{0,300}}?(?<= )(?:-u ?|--user )[\"']?[\w.@+-]{{0,99}}:(?!\$)({_WORD}+)",
    ),
    (
        (" login ", "sshpass", "mysql"),
        r"(?:(?:docker|podman|buildah|skopeo|registry|\baz|\boc) login|sshpass|mysql\w{0,9}) "
        rf"(?:[^\n;&|]{{0,200}}? )??-p ?(?![\"']?\$)(\"[^\"\n]+|'[^'\n]+|{_WORD}+)",
    ),
    (("wandb login",), r"wandb login (?:--relogin )?([\w-]{32,})"),
    (("/t/",), r"https?://[\w.-]{1,255}/t/([\w-]{16,})"),  # a conda channel's token
    (("hooks",), r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]{16,})"),
    (("sig=", "signature="), r"(?i)[?&-](?:sig|signature)=([^\s\"'\\&]{8,})"),
    (("bearer ",), r"(?i)\bbearer ([\w.~+/=-]{16,})"),
    (("private key-",), r"PRIVATE KEY-----((?:[\w+/=\s]|\\n)+)"),
    (
        (
            *("hf_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk-"),
            *("nvapi-", "pypi-", "xox", "akia", "asia", "aiza", "eyj"),
        ),
        r"((?:hf|gh[pousr])_[A-Za-z0-9]{30,}|github_pat_\w{30,}|pypi-Ag[\w-]{30,}"
        r"|(?:glpat|(?<![A-Za-z0-9-])sk|nvapi|xox[abprs])-[\w-]{20,}|A[KS]IA[A-Z0-9]{16}\b"
        r"|AIza[\w-]{35}|(?<![\w-])eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,})",
    ),
)
_IN_A_NAME = ("pass", "pw", "secret", "cred", "cookie", "token", "key", "auth", "pat", "session")


def looks_secret(variable: str) -> bool:
    """Whether an environment variable is withheld whole."""
    anywhere = r"(?i)TOKEN(?!IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|AUTH|KEY$"
    return bool(re.search(anywhere, variable)) or any(secrets_in(f"{variable}=x"))


def mask(text: str) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(secrets_in(text)):
        if end > done:
            if start > done or not pieces:
                pieces += [text[done:start], MASK]
            done = end
    return "".join(pieces) + text[done:]


def secrets_in(text: str) -> Iterator[Span]:
    """Where the secrets are. The spans come in no order, and may overlap."""
    lower = text.lower()
    spans = list(_named_values(text)) if any(word in lower for word in _IN_A_NAME) else []
    for literals, pattern in _PLACES:
        if any(literal in lower for literal in literals):
            spans += [match.span(1) for match in re.finditer(pattern, text)]
    between_quotes = re.compile(r"""\\.|([^"'\\\n]+)""")
    for span in spans:
        yield from (part.span() for part in between_quotes.finditer(text, *span) if part[1])


def _named_values(text: str) -> Iterator[Span]:
    done = 0
    for match in re.finditer(_NAME_END, text):
        if match.start() < done:
            continue
        before = text[max(0, match.start() - 100) : match.start()].rpartition("\n")[2]
        lead = before.rstrip(_NAME_CHARACTERS)
        name = before[len(lead) :] + match[0]
        if _is_secret_name(lead, name, match[0]) and (
            span := _value(text, match.end(), lead, name)
        ):
            done = span[1]
            yield span


def _is_secret_name(lead: str, name: str, last_word: str) -> bool:
    stem = name[: -len(last_word)]
    if stem[-1:].isalpha() and re.match(_WHOLE_WORD_ONLY, last_word):
        camel_case = stem[-1].islower() and last_word[0].isupper()
        if not (camel_case or stem == "-D" or re.search(_JOINED, stem)):
            return False
    is_path = lead.endswith("/") and name.lower() == "passwd"
    return not is_path and name != "PWD" and not re.search(_NOT_SECRET, lead[-12:] + name)


def _value(text: str, at: int, lead: str, name: str) -> Span | None:
    """The value that follows a secret's name, which ends at `at`."""
    if lead.endswith("<") and (element := _at(r">([^<\n]+)</", text, at)):
        return element.span(1)
    if pair := _at(rf"(?:{_QUOTE})?,?\s+(?:{_QUOTE})?value(?:{_QUOTE})?[:=] ?", text, at):
        return _extent(text, pair.end(), _BARE)  # as Kubernetes lists variables
    is_option = re.search(r"--\w|^-[a-z]+$", name) or re.search(_TAKES_A_WORD, lead)
    if is_option and (argument := _at(_NEXT_ARGUMENT, text, at)):
        return _extent(text, argument.end(), _BARE)
    assigns = _at(_ASSIGNS, text, at)
    if not assigns or assigns[0].startswith("= "):  # "NAME= command" sets it to nothing
        return None
    is_label = assigns[0].strip() == ":"
    if is_label and name.lower() in _ORDINARY_IN_PROSE and not re.search(_QUALIFIER, lead):
        return None
    if lead.endswith(("?", "&")):
        return _extent(text, assigns.end(), r"[^\s\"'\\&]+")
    if name.lower().endswith("authorization"):
        scheme = _at(r"[\"']?(?:[A-Z][a-z]+|basic|bearer|token) ", text, assigns.end())
        return _extent(text, (scheme or assigns).end(), _BARE)
    # In a header or in YAML, the value is the rest of the line.
    if is_label and (not lead.strip(" \t-<>") or "cookie" in name.lower()):
        return _extent(text, assigns.end(), rf"{_BARE}(?: +{_BARE})*")
    return _extent(text, assigns.end(), _BARE)


def _extent(text: str, start: int, bare: str) -> Span | None:
    """A quoted string, a list of them, or else as much as `bare` matches."""
    if listed := _at(r"""[\[(]\s*(["'])(?:[^\])\n]{0,2000})\1,?\s*[\])]""", text, start):
        return listed.end(1), listed.end() - 1
    if opening := _at(rf"[bfru]?({_QUOTE})(?![\s,\]}}])", text, start):
        start = opening.end()
        end = re.compile(rf"(?<!\\){re.escape(opening[1])}|\n|$").search(text, start)
        value = text[start : end.start() if end else start]
    else:
        found = _at(bare, text, start)
        value = found[0].rstrip(",;)]}") if found and text[start] not in "\"'{" else ""
    return (start, start + len(value)) if value and not re.match(_NOT_A_VALUE, value) else None


def _at(pattern: str, text: str, position: int) -> re.Match[str] | None:
    return re.compile(pattern).match(text, position)


def masked(record: T) -> T:
    """A copy of a report, or of any part of one, with every text masked."""
    return map_texts(record, mask)


def map_texts(data: T, change: Callable[[str], str]) -> T:
    changed: Any = data
    if isinstance(data, str):
        changed = change(data)
    elif isinstance(data, list | tuple):
        items = [map_texts(item, change) for item in data]
        changed = items if isinstance(data, list) else tuple(items)
    elif isinstance(data, dict):
        changed = {map_texts(key, change): map_texts(item, change) for key, item in data.items()}
    elif is_dataclass(data) and not isinstance(data, type):
        parts = {field.name: map_texts(getattr(data, field.name), change) for field in fields(data)}
        changed = replace(data, **parts)
    result: T = changed
    return result
