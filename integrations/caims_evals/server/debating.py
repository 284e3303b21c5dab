"""Advances a stored debate by one turn. A turn is stored before it is judged."""

from typing import Any

from sqlalchemy import Row

from caims_core import Usage, Verdict
from caims_core._models import total_usage
from caims_core.debate import Debate, Persona, Turn
from caims_core.debate._internal import (
    CHAIR,
    DebateMove,
    every_move,
    interaction_for,
    record_of,
    request_for,
    shipped,
)
from caims_evals.server.errors import Refusal, not_found
from caims_evals.server.models import Choice
from caims_evals.server.services import Services
from caims_evals.server.storage import debates
from caims_evals.server.storage.debates import Stored

FORMATS = {  # the original's names, and ours
    "expert_panel": "expert-panel",
    "devil_advocate": "devils-advocate",
    "socratic": "socratic",
    "red_team": "red-team",
    "consensus_build": "consensus",
}


def persona_of(name: str) -> Persona:
    return Persona(name=name, instructions=shipped("personas")[name]["instructions"])


def cast_of(agent_ids: list[str], *, chaired: bool) -> list[str]:
    known = {f"agt-{name}": name for name in shipped("personas")}
    speakers = [known[one] for one in agent_ids if known.get(one, CHAIR) != CHAIR]
    if set(agent_ids) - set(known) or len(set(agent_ids)) < len(agent_ids) or len(speakers) < 2:
        message = f"agentIds needs two speakers beside the {CHAIR}, each once, from: "
        raise Refusal(400, "INVALID_AGENTS", f"{message}{', '.join(known)}.")
    return [*speakers, *[CHAIR] * chaired]


def moves_of(debate: Row[Any], turns: list[Turn], rounds: int | None = None) -> list[DebateMove]:
    """Return the moves that were made, and then the most that can follow."""
    speakers = [name for name in debate.personas if name != CHAIR]
    moves = every_move(FORMATS[debate.format], speakers, rounds or debate.rounds, turns)
    return moves if CHAIR in debate.personas else moves[:-1]


async def advance(
    services: Services, name: str, rounds: int | None, model: str | None, request_key: str | None
) -> tuple[Stored, int]:
    """Return the debate and the new turn's place. Requests that overlap get the same turn."""
    seen = (await services.database.read(debates.get, name)).turns
    async with services.claims.hold("debate", name):
        stored = await services.database.read(debates.whole, name)
        repeated = (one.place for one in stored.records if request_key == one.request_key)
        place = next(repeated, stored.debate.turns) if request_key else seen
        if place == stored.debate.turns:
            await _speak(services, stored, rounds, model, request_key)
            await score_turn(services, name, place)
        return await services.database.read(debates.whole, name), place


async def _speak(
    services: Services,
    stored: Stored,
    rounds: int | None,
    chosen: str | None,
    request_key: str | None,
) -> None:
    debate, turns = stored.debate, stored.turns
    if debate.is_concluded:
        raise Refusal(400, "DEBATE_NOT_ACTIVE", "This debate has ended.")
    rounds = max(rounds or debate.rounds, turns[-1].round if turns else 1)
    if not (left := moves_of(debate, turns, rounds)[len(turns) :]):
        raise Refusal(400, "DEBATE_NOT_ACTIVE", f"No turn is left within {rounds} rounds.")
    move, model = left[0], services.models.speaker(chosen or debate.model)
    persona, seen = persona_of(move.speaker), turns[: move.sees]
    request = request_for(debate.topic, persona, move.name, seen, local=model.in_process)
    text, usage, cut_off = await services.models.speak(model, request)
    turn = Turn(
        round=move.round,
        speaker=move.speaker,
        move=move.name,
        model=model.name,
        text=text,
        cut_off=cut_off,
    )
    waiting = services.models.waiting(
        interaction_for(debate.topic, persona, turn, seen, len(turns) + 1)
    )
    is_last = len(moves_of(debate, [*turns, turn], rounds)) == len(turns) + 1
    await services.database.write(
        debates.add_turn,
        debate.id,
        turn,
        usage,
        request_key,
        waiting,
        rounds=rounds,
        is_concluded=is_last,
        model=model.name,
    )


async def score_turn(services: Services, name: str, place: int) -> Verdict:
    stored = await services.database.read(debates.whole, name)
    if not 0 <= place < len(stored.turns):
        raise not_found("turn")
    turn, record = stored.turns[place], stored.records[place]
    seen = stored.turns[:place][: moves_of(stored.debate, stored.turns)[place].sees]
    row = interaction_for(stored.debate.topic, persona_of(turn.speaker), turn, seen, place + 1)
    verdict = await services.models.score(row, services.models.scorer(Choice()))
    about = {"debateId": name, "turnId": record.id}
    await services.record(verdict, about, lambda c: debates.set_verdict(c, record, verdict))
    return verdict


def saved_form(stored: Stored) -> Debate:
    debate = stored.debate
    return record_of(
        debate.topic,
        FORMATS[debate.format],
        debate.rounds,
        stored.turns,
        failure=None if debate.is_concluded else "it has not ended yet",
        spoken=total_usage(Usage(**record.usage) for record in stored.records),
        mock_speaker=any(one == "mock" for one in (debate.model, *(t.model for t in stored.turns))),
    )
