"""The routes that need no session: health, and scoring one answer."""

import time
from typing import Annotated, Any, Literal

from fastapi import Response
from pydantic import Field, ValidationError
from typing_extensions import TypedDict

from caims_core import ConfigError, Interaction, Message, Verdict
from caims_core._base import (
    __version__,
    describe_invalid,
    dig,
    read_objects,
    request_in,
    with_media_marked,
)
from caims_core._judge import SET_UP, failure_sentences
from caims_evals.server import conversations
from caims_evals.server.api.envelope import Body, RequestKey, Server, gives, new_router, success
from caims_evals.server.api.scores import Scored, scored
from caims_evals.server.errors import Refusal, invalid
from caims_evals.server.models import Choice
from caims_evals.server.storage.tables import new_id

router = new_router("Scoring")
Words = Annotated[str, Field(min_length=1, max_length=50_000)]
Name = Annotated[str, Field(max_length=100)]


class Health(TypedDict):
    status: Literal["ok"]
    version: str


class Earlier(Body):
    role: Literal["user", "assistant"]
    content: Annotated[str, Field(max_length=50_000)]


class ScoreRequest(Body):
    question: Words | None = None
    """Give this and `response`, or else `messages`."""
    response: Words | None = None
    """The answer to be scored."""
    history: Annotated[list[Earlier], Field(max_length=50, default_factory=list)]
    """The turns before the question."""
    messages: Annotated[list[Any], Field(max_length=5000)] | dict[str, Any] | None = None
    """A conversation in any usual shape. Its last assistant turn is scored."""
    steps: Annotated[list[Any], Field(max_length=5000, default_factory=list)]
    """Tool calls and results between the question and the response, as messages."""
    context: Annotated[list[str], Field(max_length=1000)] | str | None = None
    """Retrieved passages."""
    reference: str | None = None
    """An expected answer."""
    criteria: Annotated[list[str], Field(max_length=50)] | str | None = None
    """Sentences that the response must meet."""
    tools: Annotated[list[Any], Field(max_length=500)] | None = None
    """The tools that the assistant was offered, in any usual vendor's shape."""
    metadata: Annotated[dict[str, Any], Field(max_length=100)] | None = None
    """Your own tags, such as a release, for the dashboard. The judge never sees them."""
    scope: Literal["turn", "conversation"] | None = None
    """`conversation` judges every assistant turn together."""
    store: bool = False
    """Keep the exchange and its verdict under `sessionId`, or under a new session."""
    session_id: Name | None = None
    """With `store`, the session, which is made if it is new."""
    message_id: Name | None = None
    """Your own id for the answer, under which it is stored only once. Webhooks carry it."""
    judge: Name | None = None
    """One of the server's judges. The default is its first."""
    ensemble: bool = False
    """Ask all the server's judges."""
    samples: Annotated[int, Field(ge=1, le=5)] | None = None
    """Readings for each judge."""
    verify_citations: bool = False
    """Look up the answer's references."""

    def interaction(self) -> Interaction:
        rest: dict[str, Any] = self.model_dump(include={"context", "reference", "criteria"})
        offered = self.tools or dig(self.messages, "tools")
        rest |= {"metadata": self.metadata or {}, "tools": offered or ()}
        if self.messages is not None:
            if self.question or self.response or self.history or self.steps:
                raise invalid("messages takes the place of question, response, history and steps.")
            given = request_in(self.messages) if isinstance(self.messages, dict) else None
            return Interaction.from_messages(given or self.messages, **rest)
        if self.question is None or self.response is None:
            lacking = "question" if self.question is None else "response"
            raise invalid(f"{lacking}: it is required, unless you give messages.")
        history = [Message(role=one.role, content=one.content) for one in self.history]
        rest |= {"history": history, "steps": read_objects(self.steps)[0]}
        return Interaction(question=self.question, response=self.response, **rest)


def require_score(verdict: Verdict, *, ensemble: bool = False) -> None:
    if verdict.score is None:
        is_set_up = ensemble and verdict.failures[0].kind == SET_UP
        code = "ENSEMBLE_MISCONFIGURED" if is_set_up else "SCORING_UNAVAILABLE"
        raise Refusal(503, code, " ".join(failure_sentences(verdict)))


def since(began: float) -> int:
    return round(1000 * (time.monotonic() - began))


@router.get("/health", **gives(Health), openapi_extra={"security": []})
async def health(server: Server) -> Response:
    """Answers while the database does. It needs no key."""
    await server.database.check()
    return success({"status": "ok", "version": __version__})


@router.post("/score", **gives(Scored))
async def score(body: ScoreRequest, server: Server, key: RequestKey) -> Response:
    """Scores one answer. If no judge gives a reading, the status is 503.

    With `store`, the answer is kept even then, and the error has its `sessionId` and `messageId`.
    """
    began, session = time.monotonic(), body.session_id or (key or new_id())[:24]
    if body.store and ("/" in session or not session.isprintable() or not session.strip(".")):
        raise invalid("sessionId: it must be printable, with no slash, to be part of an address.")
    try:
        row = with_media_marked(body.interaction())
        choice = Choice(body.judge, body.ensemble, body.samples, body.verify_citations, body.scope)
        scorer = server.models.scorer(choice)
    except ValidationError as error:
        raise invalid(f"{describe_invalid(error)}.") from None
    except ConfigError as error:
        raise invalid(str(error)) from None
    stored = {}
    if body.store:
        verdict, name = await conversations.score_and_keep(
            server, row, scorer, session, body.message_id, key
        )
        stored = {"sessionId": session, "messageId": name}
    else:
        verdict = await server.models.score(row, scorer)
        await server.record(
            verdict, {"sessionId": body.session_id, "callersMessageId": body.message_id}
        )
    try:
        require_score(verdict, ensemble=body.ensemble)
    except Refusal as refusal:
        refusal.detail += " The answer was stored without a score." * body.store
        refusal.more.update(stored)
        raise
    private = {"policy": None, "rules": (), "rubric_file": None}  # the operator's, not a caller's
    verdict = verdict.model_copy(
        update={"provenance": verdict.provenance.model_copy(update=private)}
    )
    as_ensemble = body.ensemble or (body.samples or 1) > 1
    return success(scored(verdict, since(began), as_ensemble=as_ensemble) | stored)
