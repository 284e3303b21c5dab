"""Inspect's samples as JSON: from a log in either format, or from a task that is running."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from caims_core import Message, ToolCall
from caims_core._base import (
    THINKING_CAVEAT,
    InputError,
    Row,
    Source,
    dig,
    need,
    not_shown,
    objects,
    part,
    passages,
    require_package,
    text_of,
    tools_of,
)
from caims_evals.readers.record import Record

Json = Mapping[str, Any]
UNPARSED = "unparsed arguments"
_ATTACHMENT = "attachment://"
_AGENT_PROMPT = re.compile(r"attempting to submit the (best possible|correct) answer|\bsubmit\(\)")
_NUDGE = re.compile(r"\s*(Please proceed to the next step using|Your submission was incorrect\.)")
_SAMPLES_AT_ONCE = 100
_KEPT = ("id", "epoch", "target", "messages", "output", "scores", "metadata", "error")


class LoggedSample(dict[str, Any]):
    """What is needed of a logged sample, with the log's model and number of epochs."""


def is_log(document: Any) -> bool:
    is_mapping = isinstance(document, Mapping) and isinstance(document.get("eval"), Mapping)
    return is_mapping and isinstance(document.get("samples"), list)


def archive_rows(source: Source) -> Iterator[Row]:
    require_package(f"Reading {source.name}", "inspect_ai", "caims-evals[inspect]")
    from inspect_ai import log

    def read(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return function(str(source.path.absolute()), *arguments, format="eval", **options)
        except Exception as error:  # it passes on those of its archive, decompressor and parser
            raise source.error("", f"Inspect cannot read it ({str(error)[:300]}).") from None

    def samples() -> Iterator[Json]:
        listed = read(log.read_eval_log_sample_summaries)
        keys = sorted({(s.id, s.epoch) for s in listed}, key=lambda k: (k[1], str(k[0]).zfill(20)))
        for start in range(0, len(keys), _SAMPLES_AT_ONCE):
            some = keys[start : start + _SAMPLES_AT_ONCE]
            for sample in read(
                lambda *a, **k: list(log.read_eval_log_samples_by_id(*a, **k)), some
            ):
                kept = {"event", "tools"}
                events = [e.model_dump(include=kept, exclude_none=True) for e in sample.events]
                fields = sample.model_dump(mode="json", include={*_KEPT, "attachments"})
                yield fields | {"events": events}

    header = read(log.read_eval_log, header_only=True)
    spec = header.eval.model_dump(include={"model", "config", "dataset"})
    yield from sample_rows(source, {"eval": spec, "status": header.status}, samples())


def sample_rows(source: Source, log: Json, samples: Iterable[Any]) -> Iterator[Row]:
    spec, seen = log["eval"], set[str]()
    origin = {"model": spec.get("model"), "epochs": dig(spec, "config", "epochs")}
    for number, sample in enumerate(samples, 1):
        if not isinstance(sample, Mapping):
            yield Row(f"sample {number}", InputError("it is not a sample."))
            continue
        kept = LoggedSample({key: sample.get(key) for key in _KEPT} | origin)
        events = sample["events"] if isinstance(sample.get("events"), list) else ()
        kept["compactions"] = sum(dig(event, "event") == "compaction" for event in events)
        kept["tools"] = [tool for event in events for tool in objects(event, "tools")]
        if isinstance(attachments := sample.get("attachments"), Mapping):
            kept |= {key: _attached(kept[key], attachments) for key in ("messages", "tools")}
        seen.add(_name(kept["id"], kept["epoch"]))
        yield Row(f"sample {sample.get('id', number)}", kept)
    if (status := log.get("status", "success")) != "success":
        source.warn(f"{source.name}: the status is {status}, so samples may be missing.")
        epochs = origin["epochs"] if origin["epochs"] in range(1, 10_000) else 1
        ids = passages(dig(spec, "dataset", "sample_ids"))
        wanted = (_name(one, epoch) for epoch in range(1, int(epochs) + 1) for one in ids)
        source.not_run += [one for one in wanted if one not in seen] if ids else ["the rest"]


def _name(sample: object, epoch: object) -> str:
    return f"{sample}@{epoch}" if epoch and epoch != 1 else str(sample)


def _attached(value: Any, attachments: Json, depth: int = 6) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        found = attachments.get(value.removeprefix(_ATTACHMENT), value)
        return value if str(found).startswith("data:") else found
    if depth and isinstance(value, list):
        return [_attached(item, attachments, depth - 1) for item in value]
    if depth and isinstance(value, Mapping):
        return {key: _attached(item, attachments, depth - 1) for key, item in value.items()}
    return value


def identity(sample: LoggedSample) -> dict[str, Any]:
    """Return a sample's ids and tags. Its epochs are one cluster, and each has its own id."""
    name, epoch, repeated = (
        str(sample["id"]),
        sample["epoch"] or 1,
        sample["epochs"] not in (None, 0, 1),
    )
    model = {} if sample["model"] in (None, "none/none") else {"model": sample["model"]}
    return {
        "id": _name(name, epoch),
        "conversation_id": name if repeated else None,
        "metadata": model | ({"epoch": epoch} if repeated else {}),
    }


def logged_record(sample: LoggedSample) -> Record:
    if sample["error"] and not dig(sample, "output", "choices"):
        cause = str(dig(sample, "error", "message"))[:200]
        raise InputError(f"it has no answer, because it failed: {cause}")
    record = sample_record(sample)
    named = identity(sample)
    named["metadata"] |= record.metadata
    return replace(record, compactions=sample["compactions"], **named)


def sample_record(sample: Json) -> Record:
    """Return what a sample's scorer should see. A sample's ``context`` metadata is the context."""
    metadata, output = part(sample, "metadata"), part(sample, "output")
    said = next((part(choice, "message") for choice in objects(output, "choices")), {})
    had_thinking = any(block["type"] == "reasoning" for block in _parts(said))
    completion = text_of(output.get("completion") or "") or _text(said, media=False)
    return Record(
        messages=tuple(_ending_in_answer(objects(sample, "messages"), completion)),
        id=str(sample["id"]),
        context=tuple(passages(metadata.pop("context", None))),
        reference="\n".join(filter(str.strip, passages(sample["target"]))) or None,
        tools=tools_of(sample.get("tools")),
        metadata=metadata,
        caveats=(THINKING_CAVEAT,) if had_thinking else (),
    )


def _ending_in_answer(given: Sequence[Json], completion: str) -> list[Message]:
    """Make the sample's output the last assistant turn, exactly once.

    A solver can set the output without adding a message, and a sample that hit a limit can have
    no answer at all. Then an assistant turn from the dataset must not be scored in its place.
    """
    messages = [one for message in _without_nudges(given) for one in from_inspect(message)]
    last = next((m for m in reversed(given) if m["role"] == "assistant"), None)
    answer = Message(role="assistant", content=completion)
    if last is None or (last.get("source") == "input" and given[-1]["role"] == "user"):
        return [*messages, answer]
    if completion.strip() in ("", _text(last, media=False).strip()):
        return messages
    if given[-1] is last and not messages[-1].tool_calls and last.get("source") != "input":
        return [*messages[:-1], answer]
    return [*messages, answer]


def _without_nudges(given: Sequence[Json]) -> Iterator[Json]:
    """An agent's loop urges the model on in the user's role. That is no question of the user's."""
    systems = (_text(message) for message in given if message.get("role") == "system")
    is_agent, has_begun = any(map(_AGENT_PROMPT.search, systems)), False
    for message in given:
        is_own = message.get("source") in ("input", "operator")
        has_begun |= message.get("role") == "assistant" and not is_own
        is_added = has_begun and message.get("role") == "user" and not is_own
        is_nudge = is_added and (is_agent or _NUDGE.match(_text(message)))
        yield {**message, "role": "system"} if is_nudge else message


def from_inspect(message: Json) -> list[Message]:
    if need(message, "role") == "tool":
        error, own = part(message, "error"), part(message, "metadata", "caims")
        result = Message(
            role="tool",
            content=error.get("message") if error else _text(message),
            name=message.get("function"),
            tool_call_id=message.get("tool_call_id"),
            is_error=True if error else own.get("is_error"),  # its tools drop exit codes
            exit_code=own.get("exit_code"),
        )
        return [result]
    calls = tuple(
        ToolCall(id=need(call, "id"), name=need(call, "function"), arguments=_arguments(call))
        for call in objects(message, "tool_calls")
    )
    used = [block for block in _parts(message) if block["type"] == "tool_use"]
    said = Message(role=message["role"], content=_text(message), tool_calls=calls)
    return [*(step for block in used for step in _provider_tool_steps(block)), said]


def _arguments(call: Json) -> str:
    inner = [UNPARSED] if call.get("parse_error") == UNPARSED else []
    return text_of(need(call, "arguments", *inner))


def _provider_tool_steps(block: Json) -> list[Message]:
    call = ToolCall(**{key: need(block, key) for key in ("id", "name", "arguments")})
    content, failed = block.get("error") or block.get("result"), block.get("error") is not None
    return [
        Message(role="assistant", tool_calls=(call,)),
        Message(role="tool", content=content, tool_call_id=call.id, is_error=failed),
    ]


def _parts(message: Json) -> list[Json]:
    if isinstance(content := message.get("content"), str):
        return [{"type": "text", "text": content}]
    return [one | {"type": need(one, "type")} for one in objects(message, "content")]


def _text(message: Json, *, media: bool = True) -> str:
    return "\n".join(
        need(block, "text", kind=str) if block["type"] == "text" else not_shown(block["type"])
        for block in _parts(message)
        if block["type"] == "text"
        or (media and block["type"] not in ("reasoning", "tool_use", "data"))
    )
