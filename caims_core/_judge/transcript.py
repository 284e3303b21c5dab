"""Writes an interaction as the tagged, escaped and size-limited text that a judge reads.

The same exchange must give the same text whichever host recorded it, so nothing that hosts write
differently gets through: ids, the spacing of JSON arguments, line ends, the grouping of tool calls.
"""

import json
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape

from caims_core._base.interaction import Interaction
from caims_core._base.messages import Message, ToolDefinition
from caims_core._base.settings import Settings
from caims_core._base.thinking import Output, split_thinking
from caims_core._base.values import well_formed
from caims_core._base.words import unescaped

_MAX_CHARS = 400_000
"""What all the parts share that have no limit of their own."""
_GIVEN = ("system_prompt", "tool", "passage", "tool_result")
_MAX_ENTRIES = 1000
"""Messages, calls and results kept in the history, and again in the tool steps."""


@dataclass(frozen=True)
class Transcript:
    text: str
    cuts: tuple[str, ...]
    """What was left out for length, in words."""
    is_empty: bool
    """Whether the assistant said nothing and called no tool."""
    had_thinking: bool
    has_possible_thinking: bool
    response_cut: bool
    """Whether any of the assistant's words or calls that are under review were left out."""


@dataclass
class _Entry:
    tag: str
    text: str
    attributes: dict[str, object] = field(default_factory=dict)
    limit: int | None = None
    """Characters to keep, or None for all."""
    is_reviewed: bool = False


def write_transcript(interaction: Interaction, limits: Settings) -> Transcript:
    writer, output = _Writer(), split_thinking(interaction.response)
    whole_conversation = limits.scope == "conversation"
    system = [_entry("system_prompt", m.content) for m in interaction.history if m.role == "system"]
    system = [entry for entry in system if entry.text]
    history = writer.latest_turns(interaction.history, limits.max_history_turns)
    steps = _entries(interaction.steps)
    tools = [_entry("tool", _definition(tool), name=tool.name) for tool in interaction.tools]
    context = [_entry("passage", passage) for passage in interaction.context if passage.strip()]
    question, response = _entry("question", interaction.question), _entry("response", output.answer)
    unclear = [_entry("possible_thinking", output.unclear)] if output.unclear else []
    reference = _entry("reference", interaction.reference or "")
    others = [question, response, *unclear, reference]
    for entry in (*history, *steps, *context):
        if entry.tag in ("tool_result", "passage") and entry.text.startswith(("{", "[", '"')):
            entry.text = unescaped(entry.text)
    for entry in (response, *unclear, *steps, *(history if whole_conversation else ())):
        entry.is_reviewed = entry.tag in ("response", "assistant", "possible_thinking", "tool_call")
    reviewed = [entry for entry in (response, *unclear, *steps, *history) if entry.is_reviewed]
    lost_turns = whole_conversation and bool(writer.cuts())
    if _length([*system, *tools, *context, *history, *steps, *others]) > _MAX_CHARS:
        history, steps = writer.both_ends(history, "history"), writer.both_ends(steps, "tool steps")
    _set_limits(shown := [*system, *tools, *context, *history, *steps, *others], limits)
    sections = [
        *(writer.element(entry, "system prompt", "\n") for entry in system),
        writer.group("tools", tools, "tools"),
        writer.group("history", history, "history"),
        writer.group("context", context, "context"),
        writer.element(question, "question", "\n"),
        writer.group("tool_steps", steps, "tool steps"),
        *(writer.element(entry, "response", "\n") for entry in (response, *unclear)),
        writer.element(reference, "reference", "\n") if reference.text else "",
    ]
    earlier = (e for e in history if e.is_reviewed and not _is_blank(e.text))
    has_acted = any(step.tool_calls for step in interaction.steps) or any(earlier)
    seen_whole = sum(e.is_reviewed and (e.limit is None or len(e.text) <= e.limit) for e in shown)
    return Transcript(
        text="\n\n".join(filter(None, sections)),
        cuts=writer.cuts(),
        is_empty=_is_blank(output.answer) and not has_acted,
        had_thinking=output.start > 0,
        has_possible_thinking=any(entry.tag == "possible_thinking" for entry in shown),
        response_cut=lost_turns or seen_whole < len(reviewed),
    )


def _set_limits(entries: list[_Entry], limits: Settings) -> None:
    """What no limit of its own covers shares the whole, and the words under review come first."""
    given = [e for e in entries if e.tag in _GIVEN]
    said = [e for e in entries if e.tag not in _GIVEN]
    if limits.max_context_chars is not None:
        _share(given, limits.max_context_chars)
    for entry in said:
        entry.limit = limits.max_chars
    free = [entry for entry in entries if entry.limit is None]
    if _length(free) > _MAX_CHARS:
        first, rest = [e for e in free if e.is_reviewed], [e for e in free if not e.is_reviewed]
        room = min(_length(first), _MAX_CHARS - min(_length(rest), _MAX_CHARS // 4))
        _share(first, room)
        _share(rest, _MAX_CHARS - room)


def _length(entries: Iterable[_Entry]) -> int:
    return sum(len(entry.text) for entry in entries)


def _definition(tool: ToolDefinition) -> str:
    schema = json.dumps(tool.parameters, ensure_ascii=False, sort_keys=True)
    return tool.description + f"\nParameters: {schema}" * bool(tool.parameters)


class _Writer:
    """Writes entries, and keeps count of all that it leaves out."""

    def __init__(self) -> None:
        self._left_out: dict[tuple[str, str], int] = defaultdict(int)

    def cuts(self) -> tuple[str, ...]:
        return tuple(f"{n:,} {unit} of the {part}" for (part, unit), n in self._left_out.items())

    def latest_turns(self, history: Sequence[Message], most: int | None) -> list[_Entry]:
        messages = [message for message in history if message.role != "system"]
        starts = [i for i, message in enumerate(messages) if message.role == "user"]
        if most is None or len(starts) <= most:
            return _entries(messages)
        kept = messages[starts[-most] :] if most else []
        return [self._gap("history", "turns", len(starts) - most), *_entries(kept)]

    def both_ends(self, entries: list[_Entry], part: str) -> list[_Entry]:
        lead = [entry for entry in entries[:1] if entry.tag == "cut"]
        if (extra := len(entries) - len(lead) - _MAX_ENTRIES) <= 0:
            return entries
        head, tail = entries[: len(lead) + _MAX_ENTRIES // 2], entries[-_MAX_ENTRIES // 2 :]
        return [*head, self._gap(part, "messages", extra), *tail]

    def group(self, tag: str, entries: list[_Entry], part: str) -> str:
        lines = [self.element(entry, part) for entry in entries]
        return "\n".join([f"<{tag}>", *lines, f"</{tag}>"]) if lines else ""

    def element(self, entry: _Entry, part: str, padding: str = "") -> str:
        attributes = "".join(
            f' {name}="{escape(str(value)[:200])}"'
            for name, value in entry.attributes.items()
            if value
        )
        if entry.tag == "cut":
            return f"<cut{attributes}/>"
        text = self._clip(entry.text, entry.limit, part)
        return f"<{entry.tag}{attributes}>{padding}{text}{padding}</{entry.tag}>"

    def _clip(self, text: str, limit: int | None, part: str) -> str:
        if limit is None or len(text) <= limit:
            return escape(text, quote=False)
        head, tail = text[: limit - limit // 2], text[len(text) - limit // 2 :]
        gap = self.element(self._gap(part, "characters", len(text) - limit), part)
        return f"{escape(head, quote=False)}{gap}{escape(tail, quote=False)}"

    def _gap(self, part: str, unit: str, count: int) -> _Entry:
        self._left_out[part, unit] += count
        return _Entry("cut", "", {unit: count})


def _entry(tag: str, text: str, **attributes: object) -> _Entry:
    text = text.replace("\r\n", "\n").lstrip("\n").rstrip()
    return _Entry(tag, text if "\n" in text else text.lstrip(), attributes)  # code keeps its indent


def _entries(messages: Iterable[Message]) -> list[_Entry]:
    """Flatten messages, with each tool result placed straight after the call that it answers."""
    groups: list[list[_Entry]] = []
    open_calls: dict[str | None, deque[list[_Entry]]] = defaultdict(deque)
    for message in messages:
        if message.role == "tool":
            waiting = open_calls.get(message.tool_call_id)
            group = waiting.popleft() if waiting else []
            if not group:
                groups.append(group)
            name = group[0].attributes["name"] if group else message.name
            outcome = {"error": message.is_error and "true", "exit_code": message.exit_code}
            group.append(_entry("tool_result", message.content, name=name, **outcome))
            continue
        is_own = message.role == "assistant"
        said = split_thinking(message.content) if is_own else Output(message.content)
        if said.answer.strip() or not message.tool_calls:
            groups.append([_entry(message.role, said.answer, name=message.name)])
        if said.unclear:
            groups.append([_entry("possible_thinking", said.unclear)])
        for call in message.tool_calls:  # some models use an id again, even in one message
            open_calls.pop(call.id, None)
        for call in message.tool_calls:
            groups.append([_entry("tool_call", tidy_json(call.arguments), name=call.name)])
            open_calls[call.id].append(groups[-1])
    return [entry for group in groups for entry in group]


def tidy_json(arguments: str) -> str:
    try:
        return well_formed(json.dumps(json.loads(arguments or "{}"), ensure_ascii=False))
    except (ValueError, RecursionError):
        return arguments


def _share(entries: list[_Entry], budget: int) -> None:
    """Divide a budget so that short texts stay whole and the long ones are cut alike."""
    ordered = sorted(entries, key=lambda entry: len(entry.text))
    for index, entry in enumerate(ordered):
        entry.limit = min(len(entry.text), budget // (len(ordered) - index))
        budget -= entry.limit


def _is_blank(text: str) -> bool:
    """Not `str.isprintable`, which is false for any emoji that is newer than this Python."""
    return all(unicodedata.category(sign) in ("Cc", "Cf", "Zs", "Zl", "Zp") for sign in text)
