"""A request's messages as plain turns, for servers that are offered no tools."""

from caims_core._base.messages import Message
from caims_core._models.protocol import Request


def system_text(request: Request) -> str:
    parts = [request.system, *(m.content for m in request.messages if m.role == "system")]
    return "\n\n".join(filter(None, parts))


def plain_turns(request: Request) -> list[dict[str, str]]:
    """Return the user and assistant turns. Tool traffic is told in words."""
    return [
        {"role": "assistant" if message.role == "assistant" else "user", "content": _words(message)}
        for message in request.messages
        if message.role != "system"
    ]


def with_system(request: Request) -> list[dict[str, str]]:
    system = system_text(request)
    return [{"role": "system", "content": system}] * bool(system) + plain_turns(request)


def _words(message: Message) -> str:
    if message.role == "tool":
        return f"[Result of {message.name or 'the tool call'}]\n{message.content}"
    calls = [f"[Called {call.name} with {call.arguments}]" for call in message.tool_calls]
    return "\n".join(filter(None, [message.content, *calls]))
