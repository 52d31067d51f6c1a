"""Putting values into a plain command, so that none becomes shell syntax."""

import re
import shlex


def quoted(words: tuple[str, ...], quote: str) -> str:
    text = " ".join(words)
    if quote == "'":
        return text.replace("'", "'\\''")
    if quote == '"':
        # An interactive shell expands ! even inside double quotes.
        return re.sub(r'([\\"$`])', r"\\\1", text).replace("!", "\"'!'\"")
    return shlex.join(words)


def open_quote(command: str) -> str:
    """The quote that is open at the end of `command`. Inside $( ) quoting starts afresh."""
    stack = [""]
    for token in re.finditer(r"\\['\"\\$]?|\$\(|['\")]", command):
        mark = token[0]
        if stack[-1] == "'":
            stack[-1] = "" if mark.endswith("'") else "'"
        elif mark == "$(":
            stack.append("")
        elif mark == ")" and not stack[-1] and len(stack) > 1:
            stack.pop()
        elif mark == '"':
            stack[-1] = "" if stack[-1] else '"'
        elif mark == "'" and not stack[-1]:
            stack[-1] = "'"
    return stack[-1]
