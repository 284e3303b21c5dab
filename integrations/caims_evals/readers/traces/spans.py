"""The spans of an observability export, whatever its format, and their grouping into traces."""

import pickle
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, Literal

from caims_core import ConfigError
from caims_core._base import text_of

Kind = Literal["model", "tool", "retriever", "reranker", "scorer", "other"]
KINDS: dict[str, Kind] = {
    **dict.fromkeys(["llm", "generation", "chat_model", "chat", "generate_content"], "model"),
    **dict.fromkeys(["text_completion", "call_llm"], "model"),
    **dict.fromkeys(["tool", "execute_tool"], "tool"),
    **dict.fromkeys(["retriever", "retrieval"], "retriever"),
    **dict.fromkeys(["score", "evaluator", "guardrail", "embedding", "embeddings"], "scorer"),
    "reranker": "reranker",
}
_IN_ORDER = """
    WITH traces AS (
        SELECT trace, MIN(rowid) AS seen, MIN(start) AS began, MAX(session) AS session
        FROM spans GROUP BY trace
    ), numbered AS (
        SELECT *, ROW_NUMBER() OVER by_start AS turn, COUNT(*) OVER own AS turns,
            MIN(seen) OVER own AS place
        FROM traces
        WINDOW own AS (PARTITION BY COALESCE(session, 'trace ' || trace)),
            by_start AS (own ORDER BY began, seen)
    )
    SELECT numbered.trace, numbered.session, turn, turns, spans.rowid
    FROM numbered JOIN spans ON spans.trace = numbered.trace
    ORDER BY place, turn, start, spans.rowid
"""


@dataclass
class Span:
    trace: Any
    id: Any
    parent: Any = None
    start: Any = None
    kind: Kind = "other"
    """``scorer`` is anything that judges or guards the run, and is no part of its answer."""
    name: Any = None
    input: Any = None
    output: Any = None
    failed: bool = False
    session: Any = None
    reference: Any = None
    metadata: dict[str, Any] = field(default_factory=dict)
    row: dict[str, Any] = field(default_factory=dict)
    """More of a root's own columns, for ``--map``."""
    version: int = 0
    """Of two spans with one id, the higher is kept."""
    tools: Any = None
    is_event: bool = False
    """Whether this holds only some messages of the span that has its id."""


def kind_of(name: Any) -> Kind:
    return KINDS.get(str(name).lower(), "other")


@dataclass
class Tree:
    """One trace, in the order of its spans' starts."""

    id: str
    session: str | None
    turn: int | None
    """Its place in its session, if that has other traces."""
    spans: list[Span]

    def __post_init__(self) -> None:
        """Leave out scorers, and what runs inside a tool or a retriever, such as a sub-agent."""
        known = {str(span.id): span for span in self.spans if span.id is not None}
        self.parents: dict[int, Span] = {}
        children: dict[int, list[Span]] = defaultdict(list)
        for span in self.spans:
            if (parent := known.get(str(span.parent))) and parent is not span:
                self.parents[id(span)] = parent
                children[id(parent)].append(span)
        self.roots = [span for span in self.spans if id(span) not in self.parents]
        kept, todo = set[int](), list(self.roots)
        while todo:
            if (span := todo.pop()).kind != "scorer":
                kept.add(id(span))
                todo += children[id(span)] if span.kind in ("other", "model") else []
        self.spans = [span for span in self.spans if id(span) in kept]

    def of_kind(self, kind: Kind) -> list[Span]:
        return [span for span in self.spans if span.kind == kind]

    def around_models(self) -> list[Span]:
        """Return the spans that enclose every model call, the outermost first."""
        if not (models := self.of_kind("model")):
            others = self.of_kind("other")
            filled = [span for span in others if (span.input, span.output) != (None, None)]
            return filled[:1]
        path = [models[0]]
        while parent := self.parents.get(id(path[-1])):
            path.append(parent)
        depths = {id(span): depth for depth, span in enumerate(reversed(path), 1)}
        shared = len(path)
        for model in models:
            walked, span = [], model
            while span and id(span) not in depths:
                walked.append(id(span))
                span = self.parents.get(id(span))  # type: ignore[assignment]
            depths |= dict.fromkeys(walked, depth := depths.get(id(span), 0))
            shared = min(shared, depth)
        return [span for span in path[::-1][:shared] if span.kind == "other"]


def trees(spans: Iterable[Span]) -> Iterator[Tree]:
    """A trace's spans can be anywhere in a file, so they are sorted on disk and not in memory."""
    with closing(sqlite3.connect("")) as store:
        try:
            store.execute("CREATE TABLE spans (trace, session, start, data)")
            store.executemany("INSERT INTO spans VALUES (?, ?, ?, ?)", map(_stored, spans))
            store.execute("CREATE INDEX by_trace ON spans (trace)")
            for (name, session, turn, turns), rows in groupby(
                store.execute(_IN_ORDER), lambda r: r[:4]
            ):
                saved = (
                    store.execute("SELECT data FROM spans WHERE rowid = ?", r[4:]) for r in rows
                )
                own = [pickle.loads(one.fetchone()[0]) for one in saved]
                yield Tree(name, session, turn if turns > 1 else None, _latest(own))
        except sqlite3.OperationalError as error:
            raise ConfigError(f"No room to sort the spans: {error}. Set TMPDIR.") from None


def _stored(span: Span) -> tuple[str, str | None, float, bytes]:
    session = None if span.session in (None, "") else text_of(span.session)
    return text_of(span.trace or ""), session, _seconds(span.start), pickle.dumps(span)


def _latest(spans: list[Span]) -> list[Span]:
    spans, best = _with_events(spans), dict[str, Span]()
    for span in spans:
        if span.version >= best.setdefault(str(span.id), span).version:
            best[str(span.id)] = span
    return [span for span in spans if span.id is None or best[str(span.id)] is span]


def _with_events(spans: list[Span]) -> list[Span]:
    whole, joined = [span for span in spans if not span.is_event], dict[str, Span]()
    for event in (span for span in spans if span.is_event):
        own = joined.setdefault(str(event.id), replace(event, input=[], output=[]))
        own.input, own.output = own.input + (event.input or []), own.output + (event.output or [])
        own.tools = own.tools or event.tools
    for span in whole:
        if told := joined.pop(str(span.id), None):
            span.input, span.output = span.input or told.input, span.output or told.output
            span.tools = span.tools or told.tools
            span.kind = "model" if span.kind == "other" else span.kind
    return [*whole, *joined.values()]


def _seconds(start: Any) -> float:
    """Only the order matters, so a number is taken in whatever unit it has."""
    with suppress(ValueError, TypeError, OverflowError):
        return int(start) if str(start).isdecimal() and int(start) < 2**63 else float(start)
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(str(start))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return 0
