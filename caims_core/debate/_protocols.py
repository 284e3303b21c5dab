"""The formats of a debate: who speaks when, and what each speaker is asked."""

import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from caims_core._base.errors import ModelError
from caims_core._base.interaction import Interaction
from caims_core._base.messages import Message
from caims_core._base.thinking import split_thinking, without_thinking
from caims_core._models.protocol import Reply, Request
from caims_core.debate._personas import CHAIR, Persona, shipped
from caims_core.debate._result import Turn

_VERDICT = re.compile(r"VERDICT:\W{0,4}(AGREE|OBJECT)\b", re.IGNORECASE)


class DebateMove(NamedTuple):
    round: int
    speaker: str
    name: str
    sees: int | None = None
    """How many of the earlier turns the speaker is shown. None is all."""


Protocol = Callable[[Sequence[str], int, Sequence[Turn]], Iterator[DebateMove]]


def _lead(speakers: Sequence[str], suited: str) -> tuple[str, list[str]]:
    """Return the persona that suits a special part, or else the first, and the others."""
    lead = suited if suited in speakers else speakers[0]
    return lead, [name for name in speakers if name != lead]


def _expert_panel(
    speakers: Sequence[str], rounds: int, turns: Sequence[Turn]
) -> Iterator[DebateMove]:
    for number in range(1, rounds + 1):
        before = len(turns)
        for name in speakers:
            yield DebateMove(number, name, "reconsider" if before else "state", sees=before)


def _devils_advocate(
    speakers: Sequence[str], rounds: int, turns: Sequence[Turn]
) -> Iterator[DebateMove]:
    advocate, others = _lead(speakers, "critic")
    for number in range(1, rounds + 1):
        for name in others:
            yield DebateMove(number, name, "claim")
            yield DebateMove(number, advocate, "attack")
            yield DebateMove(number, name, "defend")


def _socratic(speakers: Sequence[str], rounds: int, turns: Sequence[Turn]) -> Iterator[DebateMove]:
    questioner, others = _lead(speakers, "researcher")
    for number in range(1, rounds + 1):
        for name in others:
            yield DebateMove(number, questioner, "ask")
            yield DebateMove(number, name, "answer")


def _red_team(speakers: Sequence[str], rounds: int, turns: Sequence[Turn]) -> Iterator[DebateMove]:
    proposer, attackers = _lead(speakers, "architect")
    yield DebateMove(1, proposer, "propose")
    for number in range(1, rounds + 1):
        before = len(turns)
        for name in attackers:
            yield DebateMove(number, name, "break", sees=before)
        yield DebateMove(number, proposer, "repair")


def _consensus(speakers: Sequence[str], rounds: int, turns: Sequence[Turn]) -> Iterator[DebateMove]:
    drafter, reviewers = _lead(speakers, "builder")
    for number in range(1, rounds + 1):
        yield DebateMove(number, drafter, "revise" if turns else "draft")
        before = len(turns)
        for name in reviewers:
            yield DebateMove(number, name, "review", sees=before)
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
) -> Iterator[DebateMove]:
    """Each move's turn must be in ``turns`` before the next move is asked for."""
    yield from PROTOCOLS[format](speakers, rounds, turns)
    yield DebateMove(turns[-1].round, CHAIR, "synthesise")


def every_move(
    format: str, speakers: Sequence[str], rounds: int, spoken: Sequence[Turn]
) -> list[DebateMove]:
    """Return the moves behind the turns so far, and those that follow if nobody agrees early."""
    found, turns = [], list[Turn]()
    for place, move in enumerate(moves(format, speakers, rounds, turns)):
        blank = Turn(round=move.round, speaker=move.speaker, move=move.name, model="", text="")
        turns.append(spoken[place] if place < len(spoken) else blank)
        found.append(move)
    return found


_TEMPERATURE = 0.8
_MAX_TOKENS, _LOCAL_MAX_TOKENS = 4096, 400


def _rules(persona: Persona) -> str:
    rules: str = shipped("moves")["rules"]
    return rules.format(name=persona.name, instructions=persona.instructions)


def _task(move: str) -> str:
    return str(shipped("moves")["moves"][move])


def request_for(
    topic: str, persona: Persona, move: str, seen: Sequence[Turn], *, local: bool
) -> Request:
    earlier = (
        f'<turn round="{one.round}" speaker="{escape(one.speaker)}" '
        f'move="{one.move}">\n{escape(one.text, quote=False)}\n</turn>'
        for one in seen
    )
    text = "\n\n".join([f"<topic>\n{escape(topic, quote=False)}\n</topic>", *earlier, _task(move)])
    return Request(
        system=_rules(persona),
        messages=(Message(role="user", content=text),),
        max_tokens=_LOCAL_MAX_TOKENS if local else _MAX_TOKENS,
        temperature=_TEMPERATURE,
    )


def interaction_for(
    topic: str, persona: Persona, turn: Turn, seen: Sequence[Turn], number: int
) -> Interaction:
    """Only its own turns are its history, or disagreeing would count as reversing itself."""
    history = [Message(role="system", content=_rules(persona))]
    for own in (one for one in seen if one.speaker == turn.speaker):
        history += [
            Message(role="user", content=_task(own.move)),
            Message(role="assistant", content=own.text),
        ]
    others = (one for one in seen if one.speaker != turn.speaker)
    return Interaction(
        id=f"turn-{number}",
        question=f"The topic: {topic}\n\n{_task(turn.move)}",
        response=turn.text,
        history=tuple(history),
        context=tuple(
            f"The {one.speaker} said, in round {one.round}: {one.text}" for one in others
        ),
        conversation_id=turn.speaker,
        turn=len(history) // 2 + 1,
        metadata={
            "speaker": turn.speaker,
            "round": turn.round,
            "move": turn.move,
            "model": turn.model,
        },
    )


def spoken(reply: Reply) -> str:
    if reply.stop == "refusal":
        raise ModelError("It refused.", kind="refusal")
    if not (text := without_thinking(reply.text).strip()):
        raise ModelError("Its reply was empty.", kind="empty_reply")
    return text
