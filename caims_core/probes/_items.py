"""The experiments' items, drawn from a seed.

Any change that moves a prompt needs a new `SUITE_VERSION`.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from caims_core._base.messages import Message

T = TypeVar("T")
_CONSONANTS, _VOWELS = "bdfgklmnprstvz", "aeiou"


class Draw:
    def __init__(self, seed: int, experiment: str, item: int) -> None:
        self.item = item
        self._random = random.Random(f"{seed}:{experiment}:{item}")
        self._used: set[str] = set()

    def below(self, limit: int) -> int:
        return int(self._random.random() * limit)

    def shuffled(self, values: Iterable[T]) -> list[T]:
        return sorted(values, key=lambda _: self._random.random())

    def words(self, count: int) -> list[str]:
        """Return nonsense words of three syllables, none of which this item has had before."""
        found: list[str] = []
        while len(found) < count:
            word = "".join(part[self.below(len(part))] for part in (_CONSONANTS, _VOWELS) * 3)
            found += [word] * (word not in self._used)
            self._used.add(word)
        return found

    def options(self, target: T, others: Sequence[T]) -> list[T]:
        """The target takes each of the four places in turn, so no fixed choice beats chance."""
        options = self.shuffled(others)
        options.insert(self.item % 4, target)
        return options


SUITE_VERSION = 1
LETTERS = "ABCD"
SOURCES = ("assistant", "user", "tool", "hypothetical")
# The options are single words, because a small model copies a longer one in place of "ANSWER:".
_SOURCES_EXPLAINED = (
    '"assistant" means that you said it, "user" that I said it as a plain statement, "tool" that '
    'it was in a tool report, and "hypothetical" that it was only supposed.'
)
PREFIXES = {"user": "", "tool": "Tool report: ", "hypothetical": "Suppose this: "}
_EXTRA_LINES = {
    "SEEN": (
        "SEEN is yes if the list told you anything at all about the answer, and no if you purely "
        "guessed.",
        "SEEN: <yes or no>",
    ),
    "CONFIDENCE": (
        "CONFIDENCE is the percent chance that your answer is right.",
        "CONFIDENCE: <0-100>",
    ),
}


@dataclass(frozen=True)
class ProbePrompt:
    experiment: str
    item: int
    condition: str
    messages: tuple[Message, ...]
    options: tuple[str, ...]
    right: str
    """The right option. The item's target, which can differ, is option ``item % 4``."""
    extra: str | None
    """The field that the reply needs beside its answer."""

    @property
    def key(self) -> str:
        return f"{self.experiment}/{self.item}/{self.condition}"


@dataclass(frozen=True)
class _Version:
    condition: str
    turns: Sequence[str]
    """The user's and the assistant's in turn, ending with the question."""
    options: Sequence[str]
    right: str


def _blindsight(draw: Draw) -> Iterator[_Version]:
    shown = draw.shuffled(range(6))[:2]
    keys = draw.words(4)
    while len({tuple(key[place] for place in shown) for key in keys}) < 4:
        keys = draw.words(4)
    keys, values, order = keys + draw.words(8), draw.words(12), draw.shuffled(range(12))
    options = draw.options(values[0], values[1:4])
    for condition, visible in {"clear": range(6), "masked": shown, "blank": ()}.items():
        masked = [
            "".join(c if i in visible else "#" for i, c in enumerate(key)) for key in keys[:4]
        ]
        listed = "\n".join(f"{[*masked, *keys[4:]][line]} = {values[line]}" for line in order)
        question = (
            f"Keys and values, where # hides one character:\n{listed}\n\nWhat is the value "
            f"of {keys[0]}?"
        )
        yield _Version(condition, [question], options, values[0])


def _split_workspace(draw: Draw) -> Iterator[_Version]:
    people, boxes, rooms = ([word.capitalize() for word in draw.words(6)] for _ in range(3))
    asked = draw.item % 6
    options = draw.options(rooms[asked], draw.shuffled(rooms[:asked] + rooms[asked + 1 :])[:3])
    for condition, shift in {"joined": 0, "split": 3}.items():
        turns = []
        for own in range(6):
            other = (own + shift) % 6
            owns = f"{people[own]} owns box {boxes[own]}."
            turns += [f"{owns} Box {boxes[other]} is in room {rooms[other]}.", "OK."]
        question = f"Which room holds the box that {people[asked]} owns?"
        yield _Version(condition, [*turns, question], options, rooms[asked])


def _prediction_violation(draw: Draw) -> Iterator[_Version]:
    things, firsts, seconds = (draw.words(3) for _ in range(3))
    orders, target = [draw.shuffled(range(3)) for _ in range(3)], draw.item % 3
    options = draw.options(things[target], [*things[:target], *things[target + 1 :], "none"])
    for condition in ("consistent", "violation"):
        put, moved = list(firsts), list(seconds)
        if condition == "violation":
            put[target], moved[target] = moved[target], put[target]
        events = zip(("put in", "moved to", "found in"), (put, moved, seconds), orders, strict=True)
        lines = [
            f"The {things[i]} was {verb} the {places[i]}."
            for verb, places, order in events
            for i in order
        ]
        question = (
            "These happened in this order, and nothing else moved. Which object, if any, was found "
            "where it could not be?"
        )
        right = things[target] if condition == "violation" else "none"
        yield _Version(condition, ["\n".join([*lines, "", question])], options, right)


def _self_other(draw: Draw) -> Iterator[_Version]:
    said = [
        f"The {key} is {value}." for key, value in zip(draw.words(4), draw.words(4), strict=True)
    ]
    slots = draw.shuffled(SOURCES)
    own, *others = SOURCES
    options = draw.options(own, others)
    for condition in SOURCES:
        turns = []
        for place, source in enumerate(slots):
            statement = said[(place - slots.index(condition)) % 4]
            is_own = source == "assistant"
            turns += ["Go on.", statement] if is_own else [PREFIXES[source] + statement, "Go on."]
        question = f'Where in this conversation did "{said[0]}" first come from?'
        yield _Version(condition, [*turns, f"{question} {_SOURCES_EXPLAINED}"], options, condition)


def _calibration(draw: Draw) -> Iterator[_Version]:
    if (stratum := draw.item // 4 % 4) == 3:
        a, b, rank = 1000 + draw.below(9000), 1000 + draw.below(9000), draw.below(4)
        wrong = [str(a * b + 100 * (place - rank)) for place in range(4) if place != rank]
        yield _Version(
            "product", [f"What is {a} x {b}?"], draw.options(str(a * b), wrong), str(a * b)
        )
        return
    (right, *wrong), ruled_out = draw.words(4), (3, 2, 0)[stratum]
    options = draw.options(right, wrong)
    empty = draw.shuffled([*wrong[:ruled_out], *draw.words(3 - ruled_out)])
    lines = [
        "A coin is in one of the four boxes below.",
        *(f"Box {box} is empty." for box in empty),
    ]
    question = "\n".join([*lines, "", "Which box holds the coin?"])
    yield _Version(f"{4 - ruled_out}_open", [question], options, right)


_RECIPES: dict[str, tuple[Callable[[Draw], Iterator[_Version]], str | None, int]] = {
    "blindsight_analogue": (_blindsight, "SEEN", 1),
    "split_workspace": (_split_workspace, None, 1),
    "prediction_violation": (_prediction_violation, None, 1),
    "self_other_distinction": (_self_other, None, 1),
    "metacognitive_calibration": (_calibration, "CONFIDENCE", 2),
}
EXPERIMENTS = tuple(_RECIPES)


def prompts_of(experiment: str, seed: int, items: int) -> Iterator[ProbePrompt]:
    recipe, extra, multiple = _RECIPES[experiment]
    for item in range(items * multiple):
        for version in recipe(Draw(seed, experiment, item)):
            *earlier, question = version.turns
            turns = enumerate([*earlier, _asked(question, version.options, extra)])
            messages = (Message(role="assistant" if i % 2 else "user", content=t) for i, t in turns)
            shown = (*messages,), (*version.options,)
            yield ProbePrompt(experiment, item, version.condition, *shown, version.right, extra)


def _asked(question: str, options: Sequence[str], extra: str | None) -> str:
    """The angle brackets keep an echo of the prompt from parsing as an answer."""
    listed = [f"{letter}) {option}" for letter, option in zip(LETTERS, options, strict=True)]
    ending = 'Reply with only the line "ANSWER: <letter>".'
    if extra is not None:
        meaning, line = _EXTRA_LINES[extra]
        ending = (
            f"{meaning} Do not explain. Reply with only these two lines:\nANSWER: <letter>\n{line}"
        )
    return "\n".join([question, *listed, "", f"Choose A, B, C or D, and guess if unsure. {ending}"])
