"""Between Inspect's messages and ours."""

import json

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
)
from inspect_ai.scorer import Target
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolCall as InspectToolCall
from inspect_ai.tool import ToolCallError

from caims_core import Interaction, Message, ToolCall
from caims_evals.readers.inspect_logs import UNPARSED, sample_record


def interaction_of(state: TaskState, target: Target) -> Interaction:
    """Read a running sample as a logged one is read, so that both give the same request."""
    sample = {
        "id": state.sample_id,
        "messages": [message.model_dump() for message in state.messages],
        "output": state.output.model_dump(include={"choices", "completion"}),
        "target": target.target,
        "metadata": state.metadata,
        "tools": [
            tool.model_dump(exclude_none=True)
            for event in transcript().events
            if isinstance(event, ModelEvent)
            for tool in event.tools
        ],
    }
    return sample_record(sample).interaction()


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
            metadata={"caims": message.model_dump(include={"is_error", "exit_code"})},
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
    return InspectToolCall(call.id, call.name, {UNPARSED: call.arguments}, parse_error=UNPARSED)
