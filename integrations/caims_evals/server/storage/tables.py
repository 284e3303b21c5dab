"""The tables as they are now. A change needs a migration too. Times are Unix milliseconds."""

import json
import secrets
import time
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
)

KPIS = ("cq", "aq", "cfi", "eq", "sq")
metadata = MetaData()


class Json(TypeDecorator[Any]):
    """Also holds users' text, because PostgreSQL refuses a NUL in text and in its own JSON."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value, ensure_ascii=False)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


def now() -> int:
    return time.time_ns() // 1_000_000


def new_id() -> str:
    return secrets.token_hex(12)


def _record(name: str, *columns: Column[Any] | Index) -> Table:
    """``number`` gives the order in which the records were made."""
    return Table(
        f"caims_{name}",
        metadata,
        Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("id", String(100), nullable=False, unique=True),
        Column("created_at", BigInteger, nullable=False),
        *columns,
    )


def _owner(name: str, *, nullable: bool = False) -> Column[str]:
    key = ForeignKey(f"caims_{name}s.id", ondelete="CASCADE")
    return Column(f"{name}_id", String(100), key, nullable=nullable)


sessions = _record(
    "sessions",
    Column("updated_at", BigInteger, nullable=False),
    Column("title", Json),
    Column("model", Json),
    Column("messages", Integer, nullable=False),
    Column("scores", Integer, nullable=False),
    Column("last_composite", Double),
    Column("last_score", Double),
)
messages = _record(
    "messages",
    _owner("session"),
    Column("place", Integer, nullable=False),
    Column("role", String(20), nullable=False),
    Column("content", Json, nullable=False),
    Column("model", Json),
    Column("usage", Json),
    Column("request_key", String(64), index=True),
    Column("cut_off", Boolean),
    Index("ix_caims_messages_place", "session_id", "place", unique=True),
)
debates = _record(
    "debates",
    Column("updated_at", BigInteger, nullable=False),
    Column("topic", Json, nullable=False),
    Column("format", String(40), nullable=False),
    Column("personas", Json, nullable=False),
    Column("model", Json, nullable=False),
    Column("rounds", Integer, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("is_concluded", Boolean, nullable=False),
    Column("metrics", Json),
)
turns = _record(
    "turns",
    _owner("debate"),
    Column("place", Integer, nullable=False),
    Column("turn", Json, nullable=False),
    Column("usage", Json, nullable=False),
    Column("request_key", String(64), index=True),
    Index("ix_caims_turns_place", "debate_id", "place", unique=True),
)
runs = _record(
    "runs",
    Column("name", Json, nullable=False),
    Column("rows", Integer, nullable=False),
    Column("is_whole", Boolean, nullable=False),
    Column("summary", Json),
)
verdicts = _record(  # what is searched and summed; the id is its message's, turn's or row's
    "verdicts",
    _owner("session", nullable=True),
    _owner("debate", nullable=True),
    _owner("run", nullable=True),
    Column("place", Integer, nullable=False),
    *(Column(name, Double) for name in ("score", "composite", *KPIS, "cost")),
    Column("passed", Boolean),
    Column("is_mock", Boolean, nullable=False),
    Column("band", String(20), nullable=False),
    Column("tags", Text, nullable=False),
    Column("row_group", Json),
    Column("lot", BigInteger),
    Column("scope", String(20)),
    Column("answer", String(16), index=True),  # the hash by which labels follow it
    Index("ix_caims_verdicts_session", "session_id", "place"),
    Index("ix_caims_verdicts_debate", "debate_id", "place"),
    Index("ix_caims_verdicts_run", "run_id", "place"),
    Index("ix_caims_verdicts_time", "created_at"),
)


def _about_a_verdict(name: str, *columns: Column[Any]) -> Table:
    key = ForeignKey(verdicts.c.id, ondelete="CASCADE")
    return Table(
        f"caims_{name}", metadata, Column("id", String(100), key, primary_key=True), *columns
    )


bodies = _about_a_verdict("bodies", Column("verdict", Text, nullable=False))
words = _about_a_verdict("words", Column("words", Text, nullable=False))
fields = _about_a_verdict(  # its metadata, to filter and group by
    "fields",
    Column("name", Json, primary_key=True),
    Column("value", Json, nullable=False),
)
labels = _about_a_verdict(
    "reviews",
    Column("reviewer", String(100), primary_key=True),
    Column("followed", Boolean, nullable=False),  # it was given to this answer in another run
    Column("passed", Boolean, nullable=False),
    Column("note", Json, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
)
jobs = _record(
    "jobs",
    _owner("run", nullable=True),
    Column("request", Json, nullable=False),
    Column("result", Json),
    Column("theme_rows", Json),
    Column("error", Json),
)
sign_outs = Table(
    "caims_sign_outs",
    metadata,
    Column("stamp", String(64), primary_key=True),
    Column("expires_at", BigInteger, nullable=False),
)
outbox = _record(
    "outbox",
    Column("event", Json, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", BigInteger, nullable=False, index=True),
)
claims = Table(
    "caims_claims",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("holder", String(100), nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)
spending = Table(
    "caims_spending",
    metadata,
    Column("day", String(10), primary_key=True),
    Column("dollars", Double, nullable=False),
)
