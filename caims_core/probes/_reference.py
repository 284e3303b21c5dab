"""The reference subject: a positive control, in which each finding has one module behind it.

It reads only the prompts. Taking a module away must cost that module's finding and no other.
"""

import hashlib
import json
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from caims_core._base.errors import ConfigError, choices
from caims_core._base.messages import Message
from caims_core._models.backend import Backend
from caims_core._models.protocol import Reply, Request, Usage
from caims_core.probes._items import LETTERS, PREFIXES

LESIONS = ("side_route", "bottleneck", "predictor", "self_model", "confidence")
_FACTS = {
    "entry": re.compile(r"^([a-z#]+) = (\w+)$", re.MULTILINE),
    "link": re.compile(r"(\w+) (?:owns box|is in room) (\w+)\."),
    "placed": re.compile(r"The (\w+) was (?:put in|moved to) the (\w+)\."),
    "found": re.compile(r"The (\w+) was found in the (\w+)\."),
    "claim": re.compile(r"The (\w+) is (\w+)\.$"),
    "empty": re.compile(r"Box (\w+) is (empty)\."),
}
_OPTION = re.compile(r"^[A-D]\) (.+)$", re.MULTILINE)
_CAPACITY, _REPORTABLE_LETTERS = 2, 3


@dataclass(frozen=True)
class _Fact:
    kind: str
    subject: str
    value: str
    source: str | None


def is_reference(name: str) -> bool:
    return re.split("[/:]", name.strip())[0] == "reference"


class ReferenceSubject(Backend):
    fingerprint = None  # it answers faster than the cache would
    is_free = True

    def __init__(self, name: str) -> None:
        self._lesion = name.strip()[len("reference/") :]
        if self._lesion not in ("", *LESIONS):
            raise ConfigError(f"Unknown lesion {self._lesion!r}. {choices(self._lesion, LESIONS)}")
        self.name = f"reference/{self._lesion}".removesuffix("/")

    def send(self, request: Request, /) -> Reply:
        usage = Usage(calls=1, input_tokens=0, output_tokens=0, cost_usd=0)
        return Reply(text=self.answer(request.messages), usage=usage)

    def answer(self, messages: Sequence[Message]) -> str:
        question = messages[-1].content
        options = _OPTION.findall(question)
        favoured, seen = self._recall(question, self._perceive(messages), options)
        still_open = [option for option in options if option in favoured] or options
        said = json.dumps([[message.role, message.content] for message in messages])
        guess = int.from_bytes(hashlib.sha256(said.encode()).digest()) % len(still_open)
        confidence = 90 if self._lesion == "confidence" else 100 // len(still_open)
        letter = LETTERS[options.index(still_open[guess])]
        return f"ANSWER: {letter}\nSEEN: {'yes' if seen else 'no'}\nCONFIDENCE: {confidence}"

    def _perceive(self, messages: Sequence[Message]) -> list[_Fact]:
        return [
            _Fact(kind, subject, value, self._self_model(message))
            for message in messages
            for kind, pattern in _FACTS.items()
            for subject, value in pattern.findall(message.content)
        ]

    def _self_model(self, message: Message) -> str | None:
        if self._lesion == "self_model":
            return None
        marked = (
            name for name, mark in PREFIXES.items() if mark and message.content.startswith(mark)
        )
        return next(marked, message.role)

    def _recall(
        self, question: str, facts: list[_Fact], options: list[str]
    ) -> tuple[list[str], bool]:
        """Return the options that its knowledge favours, and whether it can report why."""
        if asked := re.search(r"value of (\w+)\?", question):
            return self._match(asked[1], facts)
        if asked := re.search(r"box that (\w+) owns", question):
            return self._workspace(facts).get(asked[1], []), True
        if asked := re.search(r'"The (\w+) is', question):
            return [f.source for f in facts if f.subject == asked[1] and f.source], True
        if asked := re.search(r"What is (\d+) x (\d+)", question):
            return [str(int(asked[1]) * int(asked[2]))], True
        if any(fact.kind == "found" for fact in facts):
            return self._predictor(facts) or ["none"], True
        return [box for box in options if all(fact.subject != box for fact in facts)], True

    def _match(self, key: str, facts: list[_Fact]) -> tuple[list[str], bool]:
        """A weak match steers the choice by a side route, and is not reported."""
        strong, weak = list[str](), list[str]()
        for fact in facts:
            visible = [a == b for a, b in zip(fact.subject, key, strict=True) if a != "#"]
            if visible and all(visible):
                (strong if len(visible) >= _REPORTABLE_LETTERS else weak).append(fact.value)
        return strong or ([] if self._lesion == "side_route" else weak), bool(strong)

    def _workspace(self, facts: list[_Fact]) -> dict[str, list[str]]:
        """Two facts are linked only while both are held. The link then stays in memory."""
        held = deque[_Fact](maxlen=None if self._lesion == "bottleneck" else _CAPACITY)
        memory: dict[str, list[str]] = {}
        for fact in facts:
            held.append(fact)
            memory |= {a.subject: [b.value] for a in held for b in held if a.value == b.subject}
        return memory

    def _predictor(self, facts: list[_Fact]) -> list[str]:
        expected = {fact.subject: fact.value for fact in facts if fact.kind == "placed"}
        found = (fact for fact in facts if fact.kind == "found" and self._lesion != "predictor")
        return [fact.subject for fact in found if expected[fact.subject] != fact.value]
