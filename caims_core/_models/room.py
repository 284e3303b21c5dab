"""The room for a reply, in tokens, and the time that filling it can take."""

from caims_core._base.settings import Settings, is_given
from caims_core._models.protocol import Request

USUAL_ROOM = 8000  # thinking counts against it, and unused room is free
LEAST_ROOM = 500
_FOR_EFFORT = {"medium": 2 * USUAL_ROOM, "high": 4 * USUAL_ROOM}


def room_for(settings: Settings) -> int:
    return settings.max_tokens or _FOR_EFFORT.get(settings.effort or "", USUAL_ROOM)


def with_room(request: Request, room: int | None) -> Request:
    return (
        request if room == request.max_tokens else request.model_copy(update={"max_tokens": room})
    )


def seconds_for(request: Request, settings: Settings) -> float:
    """Return the time limit of one attempt."""
    stretch = (request.max_tokens or 0) / USUAL_ROOM
    return settings.timeout * (stretch if stretch > 1 and not is_given(settings, "timeout") else 1)
