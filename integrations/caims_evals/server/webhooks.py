"""Tells the operator's address about bad verdicts, through an outbox in the database."""

import json
import logging
import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import anyio
import httpx2
from sqlalchemy import Connection, Row, delete, select, update
from sqlalchemy.exc import SQLAlchemyError
from standardwebhooks import Webhook

from caims_core import DISCLAIMER, Verdict
from caims_core._judge import DRIFT
from caims_core._runs import figure
from caims_evals.server.chat_messages import chat_service, in_form_of
from caims_evals.server.config import WebhookConfig
from caims_evals.server.storage.database import Database
from caims_evals.server.storage.tables import new_id, now, outbox

logger = logging.getLogger("caims.server")
_WAITS = (1, 5, 15, 60, 300, 1800, *(hours * 3600 for hours in (2, 5, 10, 14, 20, 24)))
_SECONDS, _AT_ONCE, _POLL_SECONDS = 15, 8, 0.5
_TEXT_CHARS = 1000  # so that an event stays under 20 kB, however its text is escaped


class Webhooks:
    def __init__(self, config: WebhookConfig, database: Database) -> None:
        self._config, self._database = config, database
        self._signer = None if chat_service(config.url) else Webhook(config.secret)
        self._is_gone = False

    def events(self, verdict: Verdict, about: Mapping[str, Any]) -> list[dict[str, Any]]:
        """``about`` holds the ids by which the receiver can find the verdict."""
        floor, asked = self._config.alert_under, verdict.interaction
        floor = verdict.provenance.scoring.pass_mark if floor is None else floor
        happened = {
            "score.unscored": verdict.score is None,
            "score.low": verdict.score is not None and figure(verdict, "score") < floor,
            "context.drift": any(alert.kind == DRIFT for alert in verdict.alerts),
        }
        data = {
            **about,
            **verdict.model_dump(include={"score", "composite", "kpis", "status"}),
            "alertUnder": floor,
            "findings": [
                one.model_dump(include={"kind", "severity"}) for one in verdict.findings or ()
            ][:20],
            "failures": sorted({failure.kind for failure in verdict.failures}),
            "rubric": verdict.provenance.rubric,
            "mock": verdict.provenance.mock,
            "disclaimer": DISCLAIMER,
        }
        if self._config.with_text and asked is not None:
            texts = {
                "question": asked.question,
                "response": asked.response,
                "explanation": verdict.explanation,
            }
            data |= {name: text and text[:_TEXT_CHARS] for name, text in texts.items()}
        at = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return [
            {"type": kind, "timestamp": at, "data": data} for kind in happened if happened[kind]
        ]

    async def send_forever(self) -> None:
        with suppress(SQLAlchemyError):
            await self._database.write(_make_all_due)
        async with httpx2.AsyncClient(timeout=_SECONDS) as client:
            while not self._is_gone:
                due: Sequence[Row[Any]] = []
                with suppress(SQLAlchemyError):
                    if await self._database.read(_any_due):
                        due = await self._database.write(_take_due)
                async with anyio.create_task_group() as sending:
                    for entry in due:
                        sending.start_soon(self._deliver, client, entry)
                await anyio.sleep(0 if due else _POLL_SECONDS)

    async def _deliver(self, client: httpx2.AsyncClient, entry: Row[Any]) -> None:
        body = json.dumps(in_form_of(self._config.url, entry.event), ensure_ascii=False)
        at = datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": entry.id,
            "webhook-timestamp": str(int(at.timestamp())),
        }
        if self._signer:
            headers["webhook-signature"] = self._signer.sign(entry.id, at, body)
        status, asked = 0, ""
        with anyio.move_on_after(_SECONDS), suppress(httpx2.HTTPError, httpx2.InvalidURL):
            async with client.stream(
                "POST", self._config.url, content=body, headers=headers
            ) as reply:
                status, asked = reply.status_code, reply.headers.get("retry-after", "")[:5]
        wait = None
        if status == 410:
            self._is_gone, wait = True, 0.0
            logger.warning("The webhook's address is gone (410). Events now wait for a restart.")
        elif not 200 <= status < 300:
            if entry.attempts < len(_WAITS):
                wait = max(_WAITS[entry.attempts], int(asked) if asked.isdecimal() else 0)
            outcome = "It is given up" if wait is None else "It will be sent again"
            logger.warning("Webhook %s failed (%s). %s.", entry.id, status or "no reply", outcome)
        with suppress(SQLAlchemyError):
            await self._database.write(_finish, entry, wait)


def enqueue(connection: Connection, events: Sequence[Mapping[str, Any]]) -> None:
    for event in events:
        own = {"id": f"msg_{new_id()}", "created_at": now(), "due_at": now(), "attempts": 0}
        connection.execute(outbox.insert(), own | {"event": event})


def withdraw(connection: Connection, owner: str, name: str) -> None:
    """Events that still wait can hold the text of a session or debate that is being deleted."""
    for entry in connection.execute(select(outbox)).all():
        if entry.event["data"].get(f"{owner}Id") == name:
            connection.execute(delete(outbox).where(outbox.c.id == entry.id))


def _make_all_due(connection: Connection) -> None:
    """After a restart the address may be a mended one."""
    connection.execute(update(outbox).where(outbox.c.attempts > 0).values(due_at=now()))


def _any_due(connection: Connection) -> bool:
    return (
        connection.execute(select(outbox.c.id).where(outbox.c.due_at <= now()).limit(1)).first()
        is not None
    )


def _take_due(connection: Connection) -> Sequence[Row[Any]]:
    """Put them off for the length of one try, so that no other process sends them meanwhile."""
    due = select(outbox).where(outbox.c.due_at <= now()).order_by(outbox.c.due_at).limit(_AT_ONCE)
    found = connection.execute(due.with_for_update(skip_locked=True)).all()
    taken = update(outbox).where(outbox.c.id.in_([entry.id for entry in found]))
    connection.execute(taken.values(due_at=now() + 1000 * (_SECONDS + 2)))
    return found


def _finish(connection: Connection, entry: Row[Any], wait: float | None) -> None:
    if wait is None:
        connection.execute(delete(outbox).where(outbox.c.id == entry.id))
        return
    later = {
        "attempts": entry.attempts + 1,
        "due_at": now() + int(wait * random.uniform(1000, 1200)),
    }
    connection.execute(update(outbox).where(outbox.c.id == entry.id).values(**later))
