"""One small log, and the many ways in which terminals, collectors and editors mangle it."""

import html
import json
import textwrap

from tests.logs.reading import pattern, read

LOADER = (
    "ImportError: libacme.so.12: cannot open shared object file: No such file or directory, "
    "which was needed while loading the extension & its <helpers> from the second search path"
)
LINKER = "main.o: undefined reference to 'acmeCreate'"
LOG = f"starting the build\n{LOADER}\n{LINKER}\nmake: stopping\n{LINKER}\n"
PATTERNS = [
    pattern(r"(?P<library>lib[\w.]+): cannot open shared object file: No such file"),
    pattern(r"needed while loading the extension & its <helpers>"),
    pattern(r"undefined reference to '(?P<symbol>\w+)'"),
]
EXPECTED = [({"library": "libacme.so.12"}, 1), ({}, 1), ({"symbol": "acmeCreate"}, 2)]


def summary(log):
    result = read(log, *PATTERNS)
    return [(hit.captures, hit.count) for p in PATTERNS for hit in result.hits.get(p, ())]


def each_line(change):
    return lambda log: "".join(change(line) + "\n" for line in log.splitlines())


def prefixed(prefix):
    return each_line(lambda line: prefix + line)


def coloured(escape):
    return lambda log: log.replace("shared", f"{escape}[01;31m{escape}[Kshared{escape}[0m")


def word_wrapped(width):
    return each_line(lambda line: "\n".join(textwrap.wrap(line, width)))


def cut(width):
    return each_line(lambda s: "\n".join(s[i : i + width] for i in range(0, len(s), width)))


def boxed(log):
    return each_line(lambda line: f"│ {line:<56} │")(word_wrapped(56)(log))


PREFIXES = [
    *("#12 3.456 ", "3.456 ", "web-1  | ", "2025-03-01T10:00:00.1234567Z ", "[rank3]: ", "> > "),
    *("Mar  1 10:00:00 node7 ollama[812]: ", "      ", "(Worker pid=77) ", "[  12.345678] "),
    *("[2025-03-01T10:00:00.123Z] #5 0.3 ", "E       ", "1>", "| "),
]
IN_PLACE = {
    **{f"colour {e!r}": coloured(e) for e in ("\x1b", "←", "^[", r"\x1b", r"\u001b", r"\033")},
    **{f"prefix {prefix}": prefixed(prefix) for prefix in PREFIXES},
    "bare colour": lambda log: log.replace("shared", "[0;31mshared[0m"),
    "gcc colour": lambda log: log.replace("'acmeCreate'", "‘[01m[KacmeCreate[m[K’"),
    "hyperlink": lambda log: log.replace("open", "\x1b]8;;file:///a\x1b\\open\x1b]8;;\x1b\\"),
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "progress bar": prefixed(" 10%|#  |\r 90%|## |\r"),
    "curly": lambda log: log.replace("'acmeCreate'", "‘acmeCreate’"),
    "backtick": lambda log: log.replace("'acme", "`acme"),
    "spaces": lambda log: log.replace(" ", " \t "),
    "no-break spaces": lambda log: log.replace(" ", "\xa0"),
    "case": lambda log: log.replace("cannot open", "CANNOT Open"),
    "html": html.escape,
    "docker json": each_line(lambda line: json.dumps({"log": line + "\n", "stream": "stderr"})),
}
RESHAPED = {
    "json": lambda log: json.dumps({"error": coloured("\x1b")(log)}),
    "json twice": lambda log: json.dumps({"log": json.dumps({"error": log})}),
    "repr": lambda log: repr(log.replace("'acmeCreate'", "‘acmeCreate’").encode()),
    "notebook": lambda log: json.dumps({"traceback": log.splitlines(True)}, indent=1),
    "box": boxed,
    "uv": each_line(
        lambda line: textwrap.fill(line, 60, initial_indent="  ╰─▶ ", subsequent_indent=" " * 6)
    ),
    **{f"wrap after {p}": lambda log, p=p: prefixed(p)(word_wrapped(50)(log)) for p in PREFIXES},
    "cut after a prefix": lambda log: prefixed("#12 3.456 ")(cut(50)(log)),
}
FORMS = IN_PLACE | RESHAPED
