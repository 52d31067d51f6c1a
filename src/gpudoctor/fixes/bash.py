"""Steps as commands for bash. Those that we write ourselves are also POSIX."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from .. import steps
from ..model import Fix
from ..steps import Operation, Step, Variable, pieces
from .plain_commands import without_sudo

# Joins the parts of a step, which must stop at the first failure even when they are pasted.
AND_THEN = " &&\n"


def with_steps(fix: Fix, new: Iterable[Step], sudo: bool) -> Fix:
    rendered = tuple(replace(step, commands=commands(step, sudo)) for step in new)
    lines = tuple(command for step in rendered for command in step.commands)
    verify = fix.verify if sudo else fix.verify and without_sudo(fix.verify)
    return replace(fix, steps=rendered, commands=lines, verify=verify)


def commands(step: Step, sudo: bool = False) -> tuple[str, ...]:
    if step.variables:
        return tuple(assignments(step.variables))
    lead = "sudo " if sudo and step.root else ""
    text = AND_THEN.join(line(operation, lead) for operation in step.operations)
    return (text,) if text else ()


def assignments(variables: Sequence[Variable]) -> Iterator[str]:
    if unset := [each.name for each in variables if each.action == "unset"]:
        yield f"unset {' '.join(unset)}"
    if kept := [assignment(each) for each in variables if each.action != "unset"]:
        yield f"export {' '.join(kept)}"


def with_variables(words: Sequence[str], variables: Sequence[Variable]) -> str:
    """A command with these variables for it alone."""
    kept = [assignment(each) for each in variables if each.action != "unset"]
    unset = [f"-u {each.name}" for each in variables if each.action == "unset"]
    return " ".join([*kept, *["env"] * bool(unset), *unset, shlex.join(words)])


def assignment(variable: Variable) -> str:
    """An empty entry in a list of folders would stand for the current folder."""
    name, new = variable.name, _in_double_quotes(variable.value)
    if variable.action == "drop":
        between = shlex.quote(variable.separator)
        without = f"grep -v{'x' * variable.value.startswith('/')}F -e {word(variable.value)}"
        entries = f"printf '%s\\n' \"${{{name}:-}}\" | tr {between} '\\n'"
        return f'{name}="$({entries} | {without} | paste -sd {between} -)"'
    value = {
        "prepend": f'"{new}:$PATH"' if name == "PATH" else f'"{new}${{{name}:+:${name}}}"',
        "append": f'"$PATH:{new}"' if name == "PATH" else f'"${{{name}:+${name}:}}{new}"',
        "flags": f'"${{{name}:-}} {new}"',
    }.get(variable.action) or word(variable.value, tilde=False)
    return f"{name}={value}"


def word(text: str, tilde: bool = True) -> str:
    """A value or path that may refer to variables."""
    if tilde and text.startswith("$HOME/"):
        return f"~/{word(text.removeprefix('$HOME/'), tilde=False)}"
    if any(is_name for _, is_name in pieces(text)):
        return f'"{_in_double_quotes(text)}"'
    return shlex.quote(steps.expand(text, {}))


def _in_double_quotes(text: str) -> str:
    parts = list(pieces(text))
    written = ""
    for index, (each, is_name) in enumerate(parts):
        if not is_name:
            # An interactive shell expands ! even inside double quotes.
            written += re.sub(r'([\\"$`])', r"\\\1", each).replace("!", "\"'!'\"")
        elif index + 1 < len(parts) and re.match(r"\w", parts[index + 1][0]):
            written += f"${{{each}}}"
        else:
            written += f"${each}"
    return written


def line(operation: Operation, sudo: str = "") -> str:
    match operation:
        case steps.Variable():
            return next(assignments([operation]))
        case steps.Shell(text):
            return text if sudo else without_sudo(text)
        case steps.Program(output=str(output)):
            tidy = line(steps.Delete((output,)), sudo)
            return f"({line(replace(operation, output=None), sudo)} || ! {tidy})"
        case steps.Program(words, variables, otherwise):
            lead = sudo + "".join(f"{assignment(each)} " for each in variables)
            first = lead + shlex.join(words)
            return f"({first} || {lead}{shlex.join(otherwise)})" if otherwise else first
        case steps.Write(path, lines):
            return f"printf '%s\\n' {shlex.join(lines)} | {sudo}tee {word(path)}"
        case steps.Append():
            return _appending(operation, sudo)
        case steps.Link(path, None):
            folder, name = map(word, posixpath.split(path))
            return f"(cd {folder} && {sudo}ln -sf {name}.[0-9]* {name})"
        case steps.Link(path, target):
            return f"{sudo}ln -s {word(target or '')} {word(path)}"
        case steps.Move(path, destination):
            return f"{sudo}mv {word(path)} {word(destination)}"
        case steps.Delete(paths):
            return f"{sudo}rm -rf {' '.join(map(word, paths))}"
        case steps.MakeFolder(path):
            return f"{sudo}mkdir -p {word(path)}"
        case steps.JoinGroups(groups, user):
            who = shlex.quote(user) if user else '"$(id -un)"'
            return f"{sudo}usermod -aG {shlex.quote(','.join(groups))} {who}"
        case steps.Limit(letter, value):
            return shlex.join(["ulimit", f"-{letter}", value])
        case steps.Attempt(path, edits, test):
            file, copy = word(path), word(f"{path}.gpudoctor")
            tested = f"({line(test)} || ! mv {copy} {file})"
            return AND_THEN.join([f"cp {file} {copy}", *map(line, edits), tested, f"rm {copy}"])


def _appending(append: steps.Append, sudo: str) -> str:
    file = word(append.path)
    done = f"grep -qsF -e {shlex.quote(append.unless)} {file}"
    if append.below:
        start = re.sub(r"([][\\/.*^$])", r"\\\1", append.below)
        added = "\\n".join(each.replace("\\", "\\\\") for each in append.lines)
        return f"({done} || {sudo}sed -i {shlex.quote(f'/^{start}/a {added}')} {file})"
    # The file may not end with a line break.
    text = f"printf '%s\\n' {shlex.join(['', *append.lines])}"
    return f"({done} || {text} {'| sudo tee -a' if sudo else '>>'} {file})"
