"""Who speaks when. Each protocol yields a move, and then finds its turn in the list."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from caims_core._base.thinking import split_thinking
from caims_core.debate._personas import CHAIR
from caims_core.debate._result import Turn

_VERDICT = re.compile(r"VERDICT:\W{0,4}(AGREE|OBJECT)\b", re.IGNORECASE)


class Move(NamedTuple):
    round: int
    speaker: str
    name: str
    sees: int | None = None
    """How many of the earlier turns the speaker is shown. None is all."""


Protocol = Callable[[Sequence[str], int, Sequence[Turn]], Iterator[Move]]


def _lead(speakers: Sequence[str], suited: str) -> tuple[str, list[str]]:
    """Return the persona that suits a special part, or else the first, and the others."""
    lead = suited if suited in speakers else speakers[0]
    return lead, [name for name in speakers if name != lead]


def _expert_panel(speakers: Sequence[str], rounds: int, turns: Sequence[Turn]) -> Iterator[Move]:
    for number in range(1, rounds + 1):
        before = len(turns)
        for name in speakers:
            yield Move(number, name, "reconsider" if before else "state", sees=before)


def _devils_advocate(speakers: Sequence[str], rounds: int, turns: Sequence[Turn]) -> Iterator[Move]:
    advocate, others = _lead(speakers, "critic")
    for number in range(1, rounds + 1):
        for name in others:
            yield Move(number, name, "claim")
            yield Move(number, advocate, "attack")
            yield Move(number, name, "defend")


def _socratic(speakers: Sequence[str], rounds: int, turns: Sequence[Turn]) -> Iterator[Move]:
    questioner, others = _lead(speakers, "researcher")
    for number in range(1, rounds + 1):
        for name in others:
            yield Move(number, questioner, "ask")
            yield Move(number, name, "answer")


def _red_team(speakers: Sequence[str], rounds: int, turns: Sequence[Turn]) -> Iterator[Move]:
    proposer, attackers = _lead(speakers, "architect")
    yield Move(1, proposer, "propose")
    for number in range(1, rounds + 1):
        before = len(turns)
        for name in attackers:
            yield Move(number, name, "break", sees=before)
        yield Move(number, proposer, "repair")


def _consensus(speakers: Sequence[str], rounds: int, turns: Sequence[Turn]) -> Iterator[Move]:
    drafter, reviewers = _lead(speakers, "builder")
    for number in range(1, rounds + 1):
        yield Move(number, drafter, "revise" if turns else "draft")
        before = len(turns)
        for name in reviewers:
            yield Move(number, name, "review", sees=before)
        if agreed(turns):
            return


def agreed(turns: Sequence[Turn]) -> bool:
    """Whether every review of the latest round signs the draft. One that does not say, objects."""
    reviews = [one for one in turns if one.move == "review" and one.round == turns[-1].round]
    said = (_VERDICT.findall(split_thinking(one.text).answer) for one in reviews)
    return bool(reviews) and all(found and found[-1].upper() == "AGREE" for found in said)


PROTOCOLS: dict[str, Protocol] = {
    "expert-panel": _expert_panel,
    "devils-advocate": _devils_advocate,
    "socratic": _socratic,
    "red-team": _red_team,
    "consensus": _consensus,
}


def moves(
    format: str, speakers: Sequence[str], rounds: int, turns: Sequence[Turn]
) -> Iterator[Move]:
    """Each move's turn must be in ``turns`` before the next move is asked for."""
    yield from PROTOCOLS[format](speakers, rounds, turns)
    yield Move(turns[-1].round, CHAIR, "synthesise")


def every_move(
    format: str, speakers: Sequence[str], rounds: int, spoken: Sequence[Turn]
) -> list[Move]:
    """Return the moves behind the turns so far, and those that follow if nobody agrees early."""
    found, turns = [], list[Turn]()
    for place, move in enumerate(moves(format, speakers, rounds, turns)):
        blank = Turn(round=move.round, speaker=move.speaker, move=move.name, model="", text="")
        turns.append(spoken[place] if place < len(spoken) else blank)
        found.append(move)
    return found
