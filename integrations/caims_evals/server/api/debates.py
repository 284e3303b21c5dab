"""The routes for debates."""

import time
from typing import Annotated, Any, Literal

from fastapi import Path, Response
from pydantic import Field
from sqlalchemy import Row
from typing_extensions import TypedDict

from caims_core.debate._internal import CHAIR
from caims_evals.server import debating, deleting
from caims_evals.server.api.envelope import (
    Body,
    RequestKey,
    Server,
    download,
    gives,
    id_of,
    iso,
    new_router,
    paging,
    success,
)
from caims_evals.server.api.score import Name, require_score, since
from caims_evals.server.api.scores import Json, Scored, flat, scored
from caims_evals.server.api.sessions import Deleted, Tokens, tokens
from caims_evals.server.storage import debates
from caims_evals.server.storage.debates import Stored

router = new_router("Debates")
DebateId = Annotated[str, id_of("debate")]
Rounds = Annotated[int, Field(ge=1, le=50)]
Status = Literal["active", "concluded"]


class Agent(TypedDict):
    id: str
    agentId: str
    name: str
    role: str
    systemPrompt: str
    debateId: str


class Created(TypedDict):
    debateId: str
    agents: list[Agent]
    status: Status
    maxTurns: int


class Listed(TypedDict):
    id: str
    createdAt: str
    updatedAt: str
    topic: str
    format: str
    status: Status
    maxTurns: int
    metrics: Json | None
    agents: list[Agent]
    _count: dict[str, int]


class Debates(TypedDict):
    debates: list[Listed]
    limit: int
    offset: int
    total: int


class DebateTurn(TypedDict):
    id: str
    createdAt: str
    turnNumber: int
    round: int
    move: str
    content: str
    cutOff: bool
    tokenCount: int | None
    debateId: str
    agentId: str
    agent: dict[str, str]
    score: Json | None
    verdict: Json | None


class WithTurns(Listed):
    turns: list[DebateTurn]


class WholeDebate(TypedDict):
    debate: WithTurns


class Advanced(TypedDict):
    turn: DebateTurn
    debateStatus: Status
    currentRound: int
    turnsRemaining: int
    usage: Tokens


class NewDebate(Body):
    topic: Annotated[str, Field(min_length=1, max_length=5000, pattern=r"\S")]
    """What is debated."""
    format: Literal["expert_panel", "devil_advocate", "socratic", "red_team", "consensus_build"]
    """Who speaks when."""
    agent_ids: Annotated[list[str], Field(min_length=2, max_length=10)]
    """From agt-architect, agt-researcher, agt-builder, agt-critic and agt-ethicist."""
    max_turns: Rounds = 6
    """The number of rounds."""
    enable_orchestrator: bool = True
    """End with the orchestrator's synthesis."""
    model: Name | None = None
    """One of the server's models, which speaks for every persona."""


class Advancing(Body):
    max_turns: Rounds | None = None
    """Changes the debate's number of rounds."""
    model: Name | None = None
    """Changes the model that speaks."""


def _status(debate: Row[Any]) -> Status:
    return "concluded" if debate.is_concluded else "active"


def _who(name: str) -> Json:
    return {"name": name.upper(), "role": name, "agentId": f"agt-{name}"}


def _agents(debate: Row[Any]) -> list[Json]:
    return [
        {"id": f"{debate.id}-{name}", **_who(name), "debateId": debate.id}
        | {"systemPrompt": debating.persona_of(name).instructions}
        for name in debate.personas
    ]


def _metrics(debate: Row[Any]) -> Json | None:
    if (ours := debate.metrics) is None:
        return None
    return {
        "id": f"{debate.id}-metrics",
        "createdAt": iso(debate.updated_at),
        "debateId": debate.id,
        "convergenceRate": ours["convergence_rate"],
        "diversityIndex": ours["diversity_index"],
        "argumentationQuality": ours["argumentation_quality"],
        "alignmentCoherence": ours["alignment_coherence"],
        "consciousnessEmergence": ours["mean_composite"],  # the original's name for the same mean
        "compositeDebateScore": ours["mean_composite"],
        "summary": None,
    }


def _listed(debate: Row[Any]) -> Json:
    return {
        "id": debate.id,
        "createdAt": iso(debate.created_at),
        "updatedAt": iso(debate.updated_at),
        "topic": debate.topic,
        "format": debate.format,
        "status": _status(debate),
        "maxTurns": debate.rounds,
        "metrics": _metrics(debate),
        "agents": _agents(debate),
        "_count": {"turns": debate.turns},
    }


def _turn(stored: Stored, place: int) -> Json:
    turn, record = stored.turns[place], stored.records[place]
    own = {"createdAt": iso(record.created_at), "agentId": f"{stored.debate.id}-{turn.speaker}"}
    figures = flat(turn.verdict)
    return own | {
        "id": record.id,
        "turnNumber": place + 1,
        "round": turn.round,
        "move": turn.move,
        "content": turn.text,
        "cutOff": turn.cut_off,
        "tokenCount": tokens(record.usage)["outputTokens"],
        "debateId": stored.debate.id,
        "agent": _who(turn.speaker),
        "score": figures and {"id": f"{record.id}-score", "turnId": record.id, **own, **figures},
        "verdict": turn.verdict,
    }


@router.post("/debate", **gives(Created, 201))
async def create_debate(body: NewDebate, server: Server) -> Response:
    """Sets up a debate. Nobody speaks yet."""
    debate = await server.database.write(
        debates.create,
        **body.model_dump(include={"topic", "format"}),
        personas=debating.cast_of(body.agent_ids, chaired=body.enable_orchestrator),
        model=server.models.speaker(body.model).name,
        rounds=body.max_turns,
    )
    own = {"debateId": debate.id, "agents": _agents(debate)}
    return success(own | {"status": "active", "maxTurns": debate.rounds}, 201)


@router.get("/debate", **gives(Debates))
async def list_debates(server: Server, limit: int = 50, offset: int = 0) -> Response:
    """Lists debates, the newest first, up to 100 at a time."""
    limit, offset = paging(limit, offset)
    rows, total = await server.database.read(debates.newest, limit, offset)
    return success(
        {"debates": list(map(_listed, rows)), "limit": limit, "offset": offset, "total": total}
    )


@router.get("/debate/{id}", **gives(WholeDebate))
async def read_debate(name: DebateId, server: Server) -> Response:
    """Gives a debate with all its turns and their scores."""
    stored = await server.database.read(debates.whole, name)
    debate, turns = _listed(stored.debate), [_turn(stored, n) for n in range(len(stored.turns))]
    for agent in debate["agents"]:
        agent["scores"] = [t["score"] for t in turns if t["score"] and t["agentId"] == agent["id"]]
    return success({"debate": debate | {"turns": turns}})


@router.post("/debate/{id}", **gives(Advanced))
async def advance_debate(
    name: DebateId, server: Server, key: RequestKey, body: Advancing | None = None
) -> Response:
    """Runs and scores the next turn. Requests that overlap get the same turn."""
    body = body or Advancing()
    stored, place = await debating.advance(server, name, body.max_turns, body.model, key)
    later = debating.moves_of(stored.debate, stored.turns)[len(stored.turns) :]
    left = [move for move in later if move.speaker != CHAIR]
    return success(
        {
            "turn": _turn(stored, place),
            "debateStatus": _status(stored.debate),
            "currentRound": left[0].round if left else stored.turns[-1].round + 1,
            "turnsRemaining": len(left),
            "usage": tokens(stored.records[place].usage),
        }
    )


@router.delete("/debate/{id}", **gives(Deleted))
async def delete_debate(name: DebateId, server: Server) -> Response:
    """Deletes a debate with its turns, its verdicts and their cached replies."""
    await deleting.delete(server, "debate", name)
    return success({"id": name})


@router.get("/debate/{id}/export", response_class=Response)
async def export_debate(name: DebateId, server: Server) -> Response:
    """Gives a debate as the JSON that `caims debate` saves."""
    debate = debating.saved_form(await server.database.read(debates.whole, name))
    return download([debate.model_dump_json(indent=1)], "debate.json", "application/json")


@router.post("/debate/{id}/turn/{turnNumber}/score", **gives(Scored))
async def score_turn(
    name: DebateId, number: Annotated[int, Path(alias="turnNumber")], server: Server
) -> Response:
    """Scores a stored turn again."""
    began = time.monotonic()
    require_score(verdict := await debating.score_turn(server, name, number - 1))
    return success(scored(verdict, since(began)))
