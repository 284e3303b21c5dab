"""A row with named columns as a record. DeepEval's datasets and test cases are such rows."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from caims_core import Message
from caims_core._base import (
    THINKING_CAVEAT,
    Broken,
    Cells,
    InputError,
    Spelled,
    ToolDefinition,
    called_tools,
    criteria_of,
    is_chat,
    look_up,
    passages,
    plain,
    read_answer,
    read_content,
    read_conversation,
    read_messages,
    request_in,
    response_in,
    text_of,
    tools_in,
    tools_of,
)
from caims_evals._common.rows import expected_of
from caims_evals.readers.columns import Columns, missing
from caims_evals.readers.payloads import decoded, structure
from caims_evals.readers.record import Record
from caims_evals.readers.vendor_rows import opened_value, with_usual_columns

_NO_HISTORY = "The earlier turns are kept by the provider, so the judge did not see them."
_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
_DEEPEVALS_OWN = {"metricsData", "runDuration", "evaluationCost", "order", "flaky", "trace"}


def row_record(row: Mapping[str, Any], columns: Columns) -> Record:
    given = row
    row, renamed = with_usual_columns(row, columns)
    fields = _Fields(row, columns)
    system = fields.take("system")
    messages = read_messages([{"role": "system", "content": system}] if system else [], "system")
    retrieved: list[tuple[int, str]] = []
    for item in fields.conversation():
        if isinstance(item, Message):
            messages.append(item)
        else:
            retrieved.append((len(messages), item))
    if not any(m.role == ("assistant" if columns.answered else "user") for m in messages):
        raise InputError(f"it has no {'assistant' if columns.answered else 'user'} turn.")
    roles = [message.role for message in messages]
    if columns.answered and "user" in roles and "assistant" not in roles[roles.index("user") :]:
        raise InputError("it has no assistant turn after the user's, only a greeting before it.")
    context = tuple(fields.context())
    is_deepevals = any(plain(name) in ("actualoutput", "turns") for name in row)
    named = _label(fields.take("id")) or _label(row.get("name") if is_deepevals else None)
    return Record(
        messages=tuple(messages),
        id=named,
        conversation_id=_label(fields.take("conversation_id")),
        turn=fields.turn(),
        context=tuple(dict.fromkeys(context)) if is_deepevals else context,
        retrieved=tuple(retrieved),
        reference=fields.reference(),
        criteria=fields.criteria(),
        tools=fields.tools(),
        caveats=(*fields.caveats(), *[_NO_HISTORY] * bool(given.get("previous_response_id"))),
        metadata=fields.rest(),
        columns=fields.read() | renamed,
    )


class _Fields:
    """Hands out a row's fields. Whatever is never taken is its metadata."""

    def __init__(self, row: Mapping[str, Any], columns: Columns) -> None:
        self._row, self._answered = row, columns.answered
        self._columns = columns.fields(row)
        self._mapped = dict(columns.mapped)
        self._taken: set[str] = set()

    def peek(self, field: str) -> Any:
        return self._cell(self._columns[field][0]) if field in self._columns else None

    def _cell(self, column: str) -> Any:
        value = look_up(self._row, column)
        if value is None and "." in column:  # a path into JSON that a cell spells
            name = column.partition(".")[0]
            value = look_up({name: structure(self._row.get(name))}, column)
        if isinstance(value, Broken):
            raise InputError(f"{value.cause}.")
        return None if isinstance(value, float) and math.isnan(value) else value

    def read(self) -> dict[str, tuple[str, ...]]:
        """Return the columns that were used for each field."""
        used = (
            f for f, names in self._columns.items() if f == "criteria" or names[0] in self._taken
        )
        return {field: self._columns[field] for field in used}

    def _opened(self, field: str, value: Any) -> Any:
        """A column that the user has mapped is what it is, and is never refused as a wrapper."""
        if field in self._mapped or len(self._columns.get(field, ())) != 1:
            return value
        return opened_value(value, field, self._columns[field][0])

    def take(self, field: str) -> Any:
        self._taken.update(self._columns.get(field, ()))
        return self.peek(field)

    def conversation(self) -> Iterator[Message | str]:
        """Yield the messages, and before any of them the passages that were retrieved for it."""
        chat = structure(self.peek("messages"))
        question, response = self._question(), self.peek("response") if self._answered else None
        if not is_chat(chat):
            question = self._opened("question", question)
        response = self._opened("response", response)
        if is_chat(chat) or (chat and question is None):
            self.take("messages")
            yield from (turns := list(read_conversation(chat, self._columns["messages"][0])))
            last = next((turn for turn in reversed(turns) if isinstance(turn, Message)), None)
            if response is None or last is None or _is_said(last, "assistant", response):
                return
            if last.role == "assistant" and question is None:
                raise InputError(
                    f"both the last message and {self._columns['response'][0]!r} could be the "
                    "response. To score the message, pass --map response= with no column."
                )
            if question is not None and not _is_said(last, "user", question):
                yield from self._asked(question)
        else:
            yield from read_conversation(structure(self.take("history")) or [], "history")
            yield from self._asked(question)
        if response == "" and str(question).strip(" :").lower() in _TOTALS:
            raise InputError("this seems to be a row of totals, not an answer. Delete it.")
        if self._answered:
            yield from self._answer(response)
        self.take("response")

    def _question(self) -> Any:
        parts = [self._cell(name) for name in self._columns.get("question", ())]
        parts = [part for part in parts if part is not None and str(part).strip()]
        return "\n\n".join(map(text_of, parts)) if parts[1:] else next(iter(parts), None)

    def _asked(self, question: Any) -> list[Message]:
        self.take("question")
        if question is None:
            raise self._lacks("question")
        may_open = "question" not in self._mapped or isinstance(question, list)
        if may_open and (messages := request_in(question)) is not None:
            return messages
        if isinstance(question, list):  # content parts, or data
            return read_content("user", question)
        return [Message(role="user", content=text_of(question))]

    def _answer(self, response: Any) -> Iterator[Message]:
        if is_chat(steps := structure(self.peek("steps"))):
            self.take("steps")
            yield from read_messages(steps, "steps")
        yield from (calls := list(called_tools(structure(self.take("tools_called")))))
        if response is None and not calls:
            raise self._lacks("response")
        yield from read_answer(response.text if isinstance(response, Spelled) else response)

    def _lacks(self, field: str) -> InputError:
        if field not in self._columns:
            return missing(field, self._row)
        return InputError(f"no {field}: {self._columns[field][0]!r} is empty. Fill it in.")

    def context(self) -> Iterator[str]:
        self.take("context")
        for name in self._columns.get("context", ()):
            value = self._cell(name)
            parsed = structure(value) if isinstance(self._row, Cells) else None
            is_list = isinstance(parsed, list) and all(isinstance(one, str) for one in parsed)
            yield from passages(parsed if is_list else value)

    def reference(self) -> str | None:
        value = self.peek("reference")
        if isinstance(value, Mapping) and plain(self._columns["reference"][0]) == "expected":
            return None  # the original CAIMS keeps an item's bounds there
        self.take("reference")
        return None if value in (None, "") else text_of(value)

    def criteria(self) -> tuple[str, ...] | None:
        """The column is not taken, so it stays in the metadata too."""
        if "criteria" not in self._columns and "criteria" not in self._mapped:
            named = {plain(name): value for name, value in self._row.items()}
            expected = (structure(named.get(name)) for name in ("expectations", "expectedtools"))
            return expected_of(*expected) or None
        cells = map(self._cell, self._columns.get("criteria", ()))
        values = map(structure, cells) if isinstance(self._row, Cells) else cells
        return tuple(dict.fromkeys(one for value in values for one in criteria_of(value)))

    def tools(self) -> tuple[ToolDefinition, ...]:
        """A column of this name that holds no definitions stays metadata."""
        if tools := tools_of(structure(self.peek("tools"))):
            self.take("tools")
        return tools or tools_in(structure(decoded(self.peek("question"))))

    def turn(self) -> int | None:
        if not (text := str(self.peek("turn")).strip()).isdecimal() or len(text) > 9:
            return None
        self.take("turn")
        return int(text)

    def caveats(self) -> tuple[str, ...]:
        """Take those of an `Interaction` that was saved as JSON, but no column of the user's."""
        saved = self._row.get("caveats")
        if not (isinstance(saved, list) and THINKING_CAVEAT in saved):
            return ()
        self._taken.add("caveats")
        return tuple(passages(saved))

    def rest(self) -> dict[str, Any]:
        if isinstance(own := structure(self.peek("metadata")), Mapping):
            self.take("metadata")
        left_out = self._taken | (_DEEPEVALS_OWN if "metricsData" in self._row else set())
        rest = {name: value for name, value in self._row.items() if name not in left_out}
        if isinstance(self._row, Cells):
            rest = {k: v.strip() or None if isinstance(v, str) else v for k, v in rest.items()}
        kept = {name: value for name, value in rest.items() if value is not None}
        return kept | (dict(own) if isinstance(own, Mapping) else {})


def _label(value: Any) -> str | None:
    return None if value is None else text_of(value).strip() or None


def _is_said(message: Message, role: str, text: Any) -> bool:
    said = response_in(text) if role == "assistant" else None
    words = said[-1].content if said else text_of(text)
    return message.role == role and message.content.strip() == words.strip()
