"""The one converter for the parts of a message, whichever vendor or framework wrote them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from caims_core._base.errors import InputError
from caims_core._base.messages import Message, ToolCall, media_of, not_shown
from caims_core._base.values import as_text, dig, first_of
from caims_core._base.words import plain


@dataclass(frozen=True)
class Step:
    """A call that carries its own result, so that the words after it are a new message."""

    call: ToolCall
    result: Message | None


Part = str | ToolCall | Message | Step
"""Words, a call, or a tool's result. Thinking and markers are empty words."""

_TEXT = ("text", "input_text", "output_text", "refusal")
_UNSAID = (
    "thinking redacted_thinking reasoning redacted-reasoning reasoning_content step-start "
    "source-url source-document"
).split()
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "function")
_MEDIA = {
    **dict.fromkeys(["image", "image_url", "input_image", "image_asset_pointer"], "image"),
    **dict.fromkeys(["audio", "input_audio", "audio_asset_pointer"], "audio"),
    **dict.fromkeys(["document", "file", "input_file"], "document"),
    "video": "video",
}
_BESIDE = {"thought", "thoughtsignature", "videometadata", "mediaresolution", "cachecontrol"}


def parts_in(content: Any, *, in_message: bool) -> list[Part] | None:
    """Return None for data that is itself the content. Only in a message can a part lack a type."""
    if not isinstance(content, list):
        return None
    read = [_part(item, in_message) if isinstance(item, Mapping) else None for item in content]
    if all(part is None for part in read):
        return None
    pairs = zip(read, content, strict=True)
    return [str(as_text(item)) if part is None else part for part, item in pairs]


def text_in(content: Any) -> str:
    """Return the words of text, of content parts, or of other data as JSON."""
    if content is None or content == []:
        return ""
    parts = parts_in(content, in_message=False)
    return str(as_text(content)) if parts is None else words_of(parts)


def words_of(parts: list[Part]) -> str:
    return "\n".join(part for part in parts if part and isinstance(part, str))


def read_call(call: Any) -> ToolCall:
    """Read a tool call from OpenAI's ``function``, Anthropic's ``input`` or plain fields."""
    inner = call.get("function") if isinstance(call, Mapping) else None
    inner = inner if isinstance(inner, Mapping) else call
    if not (name := first_of(inner, "name", "function", "toolName", "tool_name")):
        raise InputError('a tool call needs a name, as in {"name": "search", "arguments": {}}.')
    arguments = first_of(inner, "arguments", "input", "args") or "{}"
    known_as = first_of(call, "call_id", "id", "toolCallId", "toolUseId", "tool_call_id")
    return ToolCall(id=known_as or "", name=name, arguments=arguments)


def is_call(value: Any) -> bool:
    return isinstance(value, Mapping) and (
        (value.get("type") in _CALLS and "name" in value)
        or (isinstance(value.get("function"), Mapping) and "name" in value["function"])
    )


def loaded(text: Any) -> Any:
    try:
        return json.loads(text)
    except (ValueError, TypeError, RecursionError):
        return text


def _part(part: Mapping[str, Any], in_message: bool) -> Part | None:
    kind = part.get("type") or (in_message and first_of(part, "kind", "part_kind", "content_type"))
    if is_call(part):
        return read_call(part)
    if kind:
        return _typed(str(kind), part, in_message)
    return _untyped(part) if in_message else None


def _typed(kind: str, part: Mapping[str, Any], in_message: bool) -> Part | None:
    if kind in _TEXT or (in_message and kind == "audio_transcription"):
        keys = ("text", "refusal", "content", "value")[: None if in_message else 2]
        return next((part[key] for key in keys if isinstance(part.get(key), str)), None)
    if kind in _UNSAID or (in_message and kind.startswith("data-")):
        return ""
    if kind in _MEDIA or (in_message and kind in ("blob", "uri", "media")):
        media = first_of(part, "mediaType", "modality") or (
            None if kind in _MEDIA else first_of(part, "mime_type", "mimeType") or "document"
        )
        return not_shown(media_of(media) if media else _MEDIA[kind])
    if kind == "server_tool_call":  # the provider ran it, so the words after it are the answer
        name = part.get("name") or dig(part, kind, "type")
        return Step(read_call({"arguments": part.get(kind), **part, "name": name}), None)
    if kind == "server_tool_call_response":
        return _result(part.get("id"), first_of(part, kind, "response"), None)
    if kind.endswith("tool_result"):
        known_as, failed = first_of(part, "tool_use_id", "tool_call_id"), part.get("is_error")
        return _result(known_as, part.get("content", part.get("output")), failed or False)
    return _tool_traffic(kind, part) if in_message or "toolCallId" in part else None


def _tool_traffic(kind: str, part: Mapping[str, Any]) -> Part | None:
    known_as = first_of(part, "toolCallId", "tool_call_id", "id")
    if kind in ("tool_call", "tool-call"):
        return read_call(loaded(part["value"]) if part.get("value") else part)
    if kind in ("tool_call_response", "tool-result", "tool-return"):
        keys = ("response", "result", "output", "content", "value")
        output = next((part[key] for key in keys if part.get(key) is not None), None)
        wrapper = str(dig(output, "type")) if dig(output, "value") is not None else ""
        failed = wrapper.startswith("error") or part.get("isError")
        return _result(known_as, dig(output, "value") if wrapper else output, failed or None)
    if kind == "tool-invocation" and isinstance(inner := part.get("toolInvocation"), Mapping):
        return _step(read_call(inner), inner.get("result"), None)
    if kind == "dynamic-tool" or (kind.startswith("tool-") and known_as):
        call = read_call({"toolName": kind.removeprefix("tool-"), **part})
        return _step(call, part.get("output"), part.get("errorText"))
    return None


def _untyped(part: Mapping[str, Any]) -> Part | None:
    """Gemini's and Bedrock's parts have one key, which names their kind in either case style."""
    fields = {plain(str(key)): value for key, value in part.items() if value is not None}
    if fields.get("thought") is True or (fields and fields.keys() <= _BESIDE):
        return ""
    match [(key, value) for key, value in fields.items() if key not in _BESIDE]:
        case [("text", str() as words)]:
            return words
        case [("reasoningcontent" | "cachepoint", _)]:
            return ""
        case [("json", value)]:
            return str(as_text(value))
        case [("image" | "video" | "document" | "audio" as media, {**_details})]:
            return not_shown(media)
        case [("inlinedata" | "filedata", {**data})]:
            return not_shown(media_of(first_of(data, "mimeType", "mime_type")))
        case [("functioncall" | "tooluse", {**call})]:
            return read_call(call if call.get("id") else call | {"tool_call_id": call.get("name")})
        case [("functionresponse", {**result})]:
            return _result(first_of(result, "id", "name"), result.get("response"), None)
        case [("toolresult", {**result})]:
            content = parts_in(result.get("content"), in_message=True) or []
            return _result(
                result.get("toolUseId"), words_of(content), result.get("status") == "error"
            )
        case [("executablecode", {**code})]:
            return Step(ToolCall(id="code", name="code_execution", arguments=code), None)
        case [("codeexecutionresult", {**result})]:
            return _result("code", result.get("output"), result.get("outcome") != "OUTCOME_OK")
        case [("citationscontent", {"content": inner})] | [("guardcontent", {"text": inner})]:
            return words_of(
                parts_in(inner if isinstance(inner, list) else [inner], in_message=True) or []
            )
    return None


def _step(call: ToolCall, output: Any, error: Any) -> Step:
    has_ended = output is not None or error
    return Step(call, _result(call.id, error or output, bool(error)) if has_ended else None)


def _result(call_id: Any, content: Any, failed: Any) -> Message:
    return Message(role="tool", content=text_in(content), tool_call_id=call_id, is_error=failed)
