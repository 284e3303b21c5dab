"""An export's traces as records, with any columns that the user has mapped."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from caims_core._base import NAMES, InputError, text_of
from caims_evals.readers.columns import Columns
from caims_evals.readers.record import Record
from caims_evals.readers.rows import row_record
from caims_evals.readers.traces.exchange import Exchange, exchange_of, tools_offered
from caims_evals.readers.traces.spans import Span, trees


def records_of(spans: Iterable[Span], columns: Columns, *, by_session: bool) -> Iterator[Record]:
    """With ``by_session``, a session's only trace has the session's id, as it did in release 1."""
    is_empty = True
    for tree in trees(spans):
        if not any(span.kind != "other" or span.input or span.output for span in tree.spans):
            continue
        is_empty = False
        found, root = exchange_of(tree), (tree.around_models() or tree.spans)[0]
        reference = next((s.reference for s in tree.spans if s.reference is not None), None)
        problems = found.problems if columns.answered else {**found.problems, "response": ""}
        record = Record(
            messages=(*found.asked, *found.steps, *found.answer),
            id=(tree.session if by_session and not tree.turn else None) or tree.id or None,
            conversation_id=tree.session,
            turn=tree.turn,
            context=tuple(found.context),
            tools=tools_offered(tree),
            reference=None if reference is None else text_of(reference),
            metadata={k: v for k, v in root.metadata.items() if v not in (None, "", [], {})},
            problem=problems.get("question") or problems.get("response") or None,
            own_from=max(len(found.asked) - 1, 0),
        )
        try:
            yield _mapped(record, found, root, columns) if columns.mapped else record
        except InputError as error:
            yield replace(record, problem=str(error))
    if is_empty:
        raise InputError(
            "no span is a model's or a tool's, or has an input or an output. Export them with "
            "their content, as in the gen_ai attributes."
        )


def _mapped(record: Record, found: Exchange, root: Span, columns: Columns) -> Record:
    """``--map`` reaches into the root span. What it leaves alone comes from the whole trace."""
    chosen = dict(columns.mapped)
    for name, problem in found.problems.items():
        if not chosen.keys() & {name, "messages"}:
            raise InputError(problem)
    *history, question = [one.model_dump(exclude_defaults=True) for one in found.asked] or [{}]
    own: dict[str, Any] = {
        "history": history,
        "question": question.get("content"),
        "steps": [step.model_dump(exclude_defaults=True) for step in found.steps],
        "response": found.answer[0].content if found.answer else None,
    }
    own = {} if chosen.get("messages") else own
    own |= {
        name: getattr(record, name)
        for name in ("context", "reference", "id", "conversation_id", "turn")
    }
    row = record.metadata | root.row | {"input": root.input, "output": root.output}
    row |= {f"the trace's {name}": value for name, value in own.items()}
    unread = dict.fromkeys(NAMES, "") | {name: f"the trace's {name}" for name in own}
    read = row_record(row, replace(columns, mapped=tuple((unread | chosen).items())))
    shown = {name: (column,) for name, column in chosen.items() if column}
    return replace(read, metadata=record.metadata, tools=read.tools or record.tools, columns=shown)
