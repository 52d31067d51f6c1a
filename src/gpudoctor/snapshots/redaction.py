"""One map from private text to stand-ins, for questions and answers alike: replay still works."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..errors import Unknown
from ..host.base import Question
from ..packs import Packs
from ..privacy.names import Identity, StandIns, has_word, literals_of
from ..privacy.secrets import looks_secret, map_texts, mask

_ARGUMENTS = re.compile(r"(<process_name>[ \t]*[^\s<]*)(?s:.{0,8192}?)(?=</process_name>)")


class Redaction:
    def __init__(self, identity: Identity, packs: Packs, answers: Mapping[Question, Any]) -> None:
        literals = literals_of(tuple(packs.found))
        # A search for a project's root tries /home/MODULE.bazel, which is nobody's home.
        not_homes = {
            name
            for question, answer in answers.items()
            if answer is None and question[0] in ("stat", "read", "readlink", "extract")
            for part in question[1:]
            if part.count("/") == 2 and has_word(literals, name := posixpath.basename(part))
        } - {"user", *identity.users}
        if isinstance(process := answers.get(("process",)), dict):
            identity = replace(identity, users=(*identity.users, process["user"]))
        distribution = str(answers.get(("distribution",)))
        self._stand_ins = StandIns([identity], packs.found, distribution, not_homes)
        self._done: dict[str, str] = {}

    def text(self, text: str) -> str:
        if text not in self._done:
            plain = _ARGUMENTS.sub(r"\1", mask(text))
            self._done[text] = self._stand_ins.text(plain)
        return self._done[text]

    def answers(self, answers: Mapping[Question, Any]) -> dict[Question, Any]:
        return {
            self._question(question): self._answer(question, answer)
            for question, answer in sorted(answers.items(), key=lambda item: item[0])
        }

    def _question(self, question: Question) -> Question:
        operations = 2 if question[0] == "shell" else 1
        return (*question[:operations], *map(self.text, question[operations:]))

    def _answer(self, question: Question, answer: Any) -> Any:
        if isinstance(answer, Unknown):
            return Unknown(self.text(str(answer)))
        question = question[1:] if question[0] == "shell" else question
        if question[0] == "env" and answer is not None and looks_secret(question[1]):
            return Unknown(f"{question[1]} is withheld from the snapshot")
        if question[0] == "list":  # a name's folder tells whether it is someone's home
            paths = (posixpath.join(question[1], name) for name in answer)
            return [posixpath.basename(self.text(path)) for path in paths]
        if question[0] in ("stat", "system", "run", "distribution", "process") and answer:
            return {key: map_texts(value, self.text) for key, value in answer.items()}
        return map_texts(answer, self.text)
