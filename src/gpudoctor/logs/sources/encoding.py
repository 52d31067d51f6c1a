"""Turns the bytes of a log into text, whatever wrote them."""

import codecs
from collections.abc import Iterator, Sequence

from ...errors import InputError
from ..patterns.anchors import lower
from .archives import peek

_SAMPLE = 1 << 14
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_NOT_LOGS = {
    b"\x7fELF": "a program or library",
    b"MZ\x90\0": "a program or library",
    b"PK\x03\x04": "a zip archive: unpack it and name the logs in it",
    b"\x89PNG": "a picture: paste its text instead",
    b"\xff\xd8\xff": "a picture: paste its text instead",
    b"%PDF-": "a PDF document: paste its text instead",
}
_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
CODE_PAGES = ("cp1252", "gb18030", "cp932", "cp949", "cp950", "cp1251", "cp866", "cp850", "cp1250")


def as_utf8(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Transcodes UTF-16 and UTF-32, and refuses what is not text."""
    head, blocks = peek(blocks, _SAMPLE)
    for magic, what in _NOT_LOGS.items():
        if head.startswith(magic):
            raise InputError(f"{name} is not a text log but {what}")
    if encoding := _wide_encoding(head[:_SAMPLE]):
        texts = codecs.iterdecode(blocks, encoding, errors="replace")
        head, blocks = peek((text.encode() for text in texts), _SAMPLE)
    # A rotated or preallocated log can start with any number of NULs, but /dev/zero never ends.
    skipped = 0
    while head and not head.strip(b"\0") and skipped < 1 << 28:
        skipped += len(next(blocks))
        head, blocks = peek(blocks, _SAMPLE)
    solid = head.lstrip(b"\0")[:_SAMPLE].replace(b"\0", b"")
    controls = len(solid) - len(solid.translate(None, _CONTROLS))
    if controls > 4 + len(solid) // 25 or (skipped and not solid):
        raise InputError(f"{name} is a binary file, not a text log")
    yield from blocks


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if b"\0" not in head:
        return None
    # Without a mark: any log has much ASCII, which only the right encoding brings out. Reading
    # with the wrong byte order, or reading UTF-8 in pairs, gives Chinese.
    for encoding in _WIDE:
        text = head.decode(encoding, errors="replace").replace("\0", "")
        plain = len(text.encode("ascii", errors="ignore"))
        if plain > max(1, len(text) * (0.6 if "32" in encoding else 0.25)):
            return encoding
    return None


def decode(data: bytes, phrases: Sequence[str] = ()) -> str:
    """UTF-8 where a line is that; else the code page that brings out one of the phrases."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        pass
    code_page = _code_page(data, phrases)
    return "\n".join([_decode_line(line, code_page) for line in data.split(b"\n")])


def _code_page(data: bytes, phrases: Sequence[str]) -> str:
    foreign = b"\n".join({line for line in data.split(b"\n") if not line.isascii()})
    for code_page in CODE_PAGES if phrases else ():
        text = lower(foreign.decode(code_page, errors="replace"))
        if any(phrase in text for phrase in phrases):
            return code_page
    return CODE_PAGES[0]


def _decode_line(line: bytes, code_page: str) -> str:
    text = line.decode(errors="replace")
    invalid = text.count("\ufffd")
    if not invalid:
        return text
    if code_page == CODE_PAGES[0] and len(text) - len(text.encode("ascii", "ignore")) > invalid:
        return text  # UTF-8 with a stray byte
    return line.decode(code_page, errors="replace")
