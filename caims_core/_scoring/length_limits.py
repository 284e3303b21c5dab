"""How much of an interaction a judge is shown."""

from dataclasses import dataclass
from typing import Self

from caims_core._base.settings import Settings, is_given

_WHOLE = 400_000


@dataclass(frozen=True)
class LengthLimits:
    """None leaves that part to ``whole``, which is shared among all such parts."""

    max_history_turns: int | None
    max_chars: int | None
    max_context_chars: int | None
    whole: int | None = None

    @classmethod
    def of(cls, settings: Settings, *, only_given: bool) -> Self:
        names = ("max_history_turns", "max_chars", "max_context_chars")
        values = [
            getattr(settings, name) if not only_given or is_given(settings, name) else None
            for name in names
        ]
        return cls(*values, whole=_WHOLE if only_given else None)  # type: ignore[misc]
