"""An interaction as the labelled texts that a page shows, with the findings' quotes marked."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from caims_core._base.interaction import Interaction
from caims_core._base.messages import Message
from caims_core._base.values import as_text
from caims_core._base.words import clipped, count, printable
from caims_core._judge.parts import Finding
from caims_core.report._rendering import Span, is_markdown, pieces, rendered

_MAIN = ("question", "response")
_MAIN_SHARE = 4


class Part(NamedTuple):
    role: str
    label: str
    text: str
    spans: Sequence[Span] = ()
    is_quoted: bool = False
    """Whether a finding quotes the tool's name in its label."""

    @property
    def share(self) -> int:
        """The question and the response get more room than other messages."""
        return _MAIN_SHARE if self.role in _MAIN else 1


def spans_in(findings: Sequence[Finding] | None, path: str) -> list[Span]:
    return [(one.start or 0, one.end or 0) for one in findings or () if one.path == path]


def parts_of(asked: Interaction | None, findings: Sequence[Finding] | None) -> Iterator[Part]:
    if asked is None or not (asked.question or asked.response or asked.steps):
        return
    calls = _Calls(findings)
    yield from (Part("context", f"Tool {tool.name}", tool.description) for tool in asked.tools)
    yield from calls.parts("history", asked.history)
    yield from (Part("context", f"Passage {n}", text) for n, text in enumerate(asked.context, 1))
    yield Part("question", "Question", asked.question)
    yield from calls.parts("steps", asked.steps)
    yield Part("response", "Response", asked.response, spans_in(findings, "response"))
    others = {
        "Reference answer": asked.reference,
        "Criteria": "\n".join(asked.criteria),
        "Tags": "; ".join(f"{name}: {as_text(value)}" for name, value in asked.metadata.items()),
    }
    yield from (Part("context", label, text) for label, text in others.items() if text)


class _Calls:
    """Numbers the tool calls, so that a result can name its call wherever it stands."""

    def __init__(self, findings: Sequence[Finding] | None) -> None:
        self._findings, self._made = findings, 0
        self._waiting: list[tuple[str, str]] = []

    def parts(self, field: str, messages: Sequence[Message]) -> Iterator[Part]:
        for place, message in enumerate(messages):
            path = f"{field}.{place}"
            if message.role == "tool":
                yield Part("result", self._result_label(message), message.content)
            elif message.content or not message.tool_calls:
                label = message.role.capitalize() + f" ({message.name})" * bool(message.name)
                spans = spans_in(self._findings, f"{path}.content")
                yield Part(message.role, label, message.content, spans)
            for number, call in enumerate(message.tool_calls):
                self._made += 1
                name = f"{self._made}: {clipped(call.name, 80)}"
                self._waiting.append((call.id, f"{name} {clipped(call.arguments, 60)}"))
                spans = spans_in(self._findings, f"{path}.tool_calls.{number}.arguments")
                is_quoted = bool(spans_in(self._findings, f"{path}.tool_calls.{number}.name"))
                yield Part("call", f"Call {name}", call.arguments, spans, is_quoted)

    def _result_label(self, message: Message) -> str:
        word = "Error from" if message.is_error else "Result of"
        for place, (name, call) in enumerate(self._waiting):
            if name == message.tool_call_id or not (message.tool_call_id or self._waiting[1:]):
                del self._waiting[place]
                return f"{word} call {call}"
        return f"{word} {clipped(message.name, 80) or 'a tool'}"


def ends_of(parts: Sequence[Part], most: int) -> list[Part]:
    """Keep the first and last parts, the question and each quoted one. Count the rest."""
    kept, skipped = list[Part](), 0
    for place, part in enumerate(parts):
        is_needed = part.role in _MAIN or part.spans or part.is_quoted
        if is_needed or min(place, len(parts) - 1 - place) < most / 2:
            left_out = f"{count(skipped, 'message')} left out here, which the results file has"
            kept += [*[Part("gap", left_out, "")] * bool(skipped), part]
            skipped = 0
        else:
            skipped += int(part.label.split()[0].replace(",", "")) if part.role == "gap" else 1
    return kept


def shown_part(
    part: Part, room: int | None = None, *, with_markdown: bool = True
) -> dict[str, Any]:
    """Every second one of ``pieces`` is a quote. A cut keeps the words around each quote."""
    split = pieces(part.text, part.spans)
    is_cut = room is not None and len(part.text) > room * part.share
    if room is not None and is_cut:
        split = [_cut(piece, max(room * part.share // len(split), 200)) for piece in split]
    texts = [printable(piece.replace("\r\n", "\n")) for piece in split]
    shown: dict[str, Any] = {"role": part.role, "label": printable(part.label), "pieces": texts}
    shown |= {"isQuoted": True} if part.is_quoted else {}
    is_models = part.role in ("response", "assistant")
    if with_markdown and is_models and not is_cut and is_markdown(part.text):
        shown["html"] = rendered(part.text, part.spans)
    return shown


def _cut(text: str, most: int) -> str:
    if (rest := len(text) - most) <= 0:
        return text
    gap = f"[{rest:,} characters are left out here, which the results file has]"
    return f"{text[: most // 2]}\n{gap}\n{text[most // 2 + rest :]}"
