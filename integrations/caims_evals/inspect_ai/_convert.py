"""Between Inspect's messages and ours."""

import json
from collections.abc import Sequence

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ContentReasoning,
    ContentText,
    ContentToolUse,
)
from inspect_ai.scorer import Target
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolCall as InspectToolCall
from inspect_ai.tool import ToolCallError

from caims_core import Interaction, Message, ToolCall
from caims_core._base.thinking import THINKING_CAVEAT
from caims_core._base.values import as_text
from caims_evals.readers.chat import not_shown

_UNPARSED = "unparsed arguments"


def interaction_of(state: TaskState, target: Target) -> Interaction:
    """Return what a sample's scorer should see. A sample's ``context`` metadata is the context."""
    metadata = dict(state.metadata or {})
    interaction = Interaction.from_messages(
        _ending_in_answer(state.messages, state.output.completion),
        id=str(state.sample_id),
        context=_passages(metadata.pop("context", None)),
        reference="\n".join(filter(str.strip, target.target)) or None,
        metadata=metadata,
    )
    content = state.output.message.content if state.output.choices else ""
    if any(isinstance(part, ContentReasoning) for part in content):
        interaction._caveats = (THINKING_CAVEAT,)
    return interaction


def _passages(context: object) -> list[object]:
    if isinstance(context, list | tuple):
        return [passage for passage in context if passage is not None]
    return [] if context is None else [context]


def _ending_in_answer(given: Sequence[ChatMessage], completion: str) -> list[Message]:
    """Make the sample's output the last assistant turn, exactly once.

    A solver can set the output without adding a message, and a sample that hit a limit can have
    no answer at all. Then an assistant turn from the dataset must not be scored in its place.
    """
    messages = [converted for message in given for converted in from_inspect(message)]
    last = next((m for m in reversed(given) if m.role == "assistant"), None)
    answer = Message(role="assistant", content=completion)
    if last is None or (last.source == "input" and given[-1].role == "user"):
        return [*messages, answer]
    if completion.strip() in ("", last.text.strip()):
        return messages
    if given[-1] is last and not messages[-1].tool_calls and last.source != "input":
        return [*messages[:-1], answer]
    return [*messages, answer]


def from_inspect(message: ChatMessage) -> list[Message]:
    if isinstance(message, ChatMessageTool):
        result = Message(
            role="tool",
            content=message.error.message if message.error else _text(message),
            name=message.function,
            tool_call_id=message.tool_call_id,
            is_error=message.error is not None,
        )
        return [result]
    if not isinstance(message, ChatMessageAssistant):
        return [Message(role=message.role, content=_text(message))]
    calls = tuple(
        ToolCall(id=call.id, name=call.function, arguments=_arguments(call))
        for call in message.tool_calls or ()
    )
    used = [part for part in message.content if isinstance(part, ContentToolUse)]
    own = Message(role="assistant", content=_text(message), tool_calls=calls)
    return [*(step for part in used for step in _provider_tool_steps(part)), own]


def _arguments(call: InspectToolCall) -> str:
    unparsed = call.parse_error == _UNPARSED
    return str(as_text(call.arguments[_UNPARSED] if unparsed else call.arguments))


def _provider_tool_steps(part: ContentToolUse) -> list[Message]:
    call = ToolCall(id=part.id, name=part.name, arguments=part.arguments)
    content, failed = part.error or part.result, part.error is not None
    return [
        Message(role="assistant", tool_calls=(call,)),
        Message(role="tool", content=content, tool_call_id=part.id, is_error=failed),
    ]


def _text(message: ChatMessage) -> str:
    if isinstance(message.content, str):
        return message.content
    return "\n".join(
        part.text if isinstance(part, ContentText) else not_shown(part.type)
        for part in message.content
        if part.type not in ("reasoning", "tool_use", "data")
    )


def to_inspect(message: Message) -> ChatMessage:
    if message.role == "system":
        return ChatMessageSystem(content=message.content)
    if message.role == "user":
        return ChatMessageUser(content=message.content)
    if message.role == "tool":
        return ChatMessageTool(
            content=message.content,
            function=message.name,
            tool_call_id=message.tool_call_id,
            error=ToolCallError("unknown", message.content) if message.is_error else None,
        )
    calls = [_inspect_call(call) for call in message.tool_calls]
    return ChatMessageAssistant(content=message.content, tool_calls=calls or None)


def _inspect_call(call: ToolCall) -> InspectToolCall:
    try:
        arguments = json.loads(call.arguments or "{}")
    except ValueError:
        arguments = None
    if isinstance(arguments, dict):
        return InspectToolCall(id=call.id, function=call.name, arguments=arguments)
    return InspectToolCall(call.id, call.name, {_UNPARSED: call.arguments}, parse_error=_UNPARSED)
