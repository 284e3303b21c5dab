"""What a speaker reads, and what the judge reads of its turn."""

from collections.abc import Sequence
from html import escape

from caims_core._base.errors import ModelError
from caims_core._base.interaction import Interaction
from caims_core._base.messages import Message
from caims_core._base.thinking import without_thinking
from caims_core._models.protocol import Reply, Request
from caims_core.debate._personas import Persona, shipped
from caims_core.debate._result import Turn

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
