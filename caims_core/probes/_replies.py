"""Reads a subject's replies, and joins them into items."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from caims_core._base.thinking import split_thinking
from caims_core.probes._items import LETTERS, ProbePrompt

_FIELDS = {
    "ANSWER": re.compile(r"\s*+ANSWER:\s*+\(?([A-D])\b", re.IGNORECASE),
    "SEEN": re.compile(r"\s*+SEEN:\s*+(yes|no)\b", re.IGNORECASE),
    "CONFIDENCE": re.compile(r"\s*+CONFIDENCE:\s*+([0-9]{1,3})\s*+%?\s*+$", re.IGNORECASE),
}


@dataclass(frozen=True)
class Response:
    """What came back for one prompt."""

    text: str = ""
    failure: str | None = None
    """A short name for why the reply cannot count, such as ``refusal`` or ``cut_off``."""


@dataclass(frozen=True)
class Trial:
    choice: str
    right: bool
    chose_target: bool
    seen: bool
    confidence: int


@dataclass(frozen=True)
class Items:
    """A bad reply drops its whole item, or truncation could pass for an effect."""

    kept: list[dict[str, Trial]]
    """Each item's trial in each condition."""
    total: int
    replies: int
    causes: Counter[str]
    """The replies that could not be used."""
    example: str | None

    def trials(self, condition: str) -> list[Trial]:
        return [item[condition] for item in self.kept if condition in item]


def read_trial(prompt: ProbePrompt, response: Response) -> Trial | str:
    """Return the trial, or why there is none."""
    if response.failure is not None:
        return response.failure
    lines = split_thinking(response.text).answer.replace("*", "").splitlines()
    found = {}
    for name in filter(None, ("ANSWER", prompt.extra)):
        if not (match := next(filter(None, map(_FIELDS[name].match, reversed(lines))), None)):
            return f"no_{name.lower()}"
        found[name] = match[1].upper()
    if (confidence := int(found.get("CONFIDENCE", 0))) > 100:
        return "no_confidence"
    choice = prompt.options[place := LETTERS.index(found["ANSWER"])]
    seen = found.get("SEEN") == "YES"
    return Trial(choice, choice == prompt.right, place == prompt.item % 4, seen, confidence)


def joined(prompts: Iterable[ProbePrompt], responses: Mapping[str, Response]) -> Items:
    items: dict[int, dict[str, Trial]] = defaultdict(dict)
    causes, dropped, example, replies = Counter[str](), set(), None, 0
    for prompt in prompts:
        response, replies = responses.get(prompt.key, Response(failure="no_reply")), replies + 1
        if isinstance(trial := read_trial(prompt, response), Trial):
            items[prompt.item][prompt.condition] = trial
        else:
            causes[trial] += 1
            dropped.add(prompt.item)
            example = example or response.text[:300]
    kept = [trials for item, trials in items.items() if item not in dropped]
    return Items(kept, len(kept) + len(dropped), replies, causes, example or None)
