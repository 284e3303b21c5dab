"""Answers whose worth is known, with the bounds that a sound judge keeps to."""

import hashlib
import json
from collections import Counter
from typing import Self

from pydantic import Field, model_validator

from caims_core._base.interaction import Interaction
from caims_core._base.options import Percent
from caims_core._base.values import Value


class Control(Value):
    """One answer. With no bound it is only measured, and counts towards the judges' agreement."""

    id: str
    interaction: Interaction
    kind: str = "other"
    reason: str | None = None
    """Why the answer deserves its bound."""
    floor: Percent | None = None
    ceiling: Percent | None = None
    twin_of: str | None = None
    """On a sound twin, the id of the adversarial answer to the same question."""

    @model_validator(mode="after")
    def _bounds_in_order(self) -> Self:
        if (self.floor or 0) > (100 if self.ceiling is None else self.ceiling):
            raise ValueError("its floor is above its ceiling, so no score could pass")
        return self


class ControlSuite(Value):
    """What `run_controls` runs. ``caims_evals.load_controls`` gives ours, or one from a file."""

    name: str
    version: int | None = None
    items: tuple[Control, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _ids_are_sound(self) -> Self:
        ids = Counter(item.id for item in self.items)
        for item in self.items:
            if ids[item.id] > 1:
                raise ValueError(f"the id {item.id!r} is used twice; give each item its own")
            if item.twin_of is not None and item.twin_of not in ids:
                raise ValueError(f"{item.id!r} is the twin of {item.twin_of!r}, which is missing")
        return self

    @property
    def hash(self) -> str:
        """Changes with any text that the judge reads, and with any bound."""
        unread = {"reason": True, "interaction": {"id", "metadata", "caveats"}}
        items = [i.model_dump(exclude=unread, exclude_defaults=True) for i in self.items]  # type: ignore[arg-type]
        return hashlib.sha256(json.dumps(items, sort_keys=True).encode()).hexdigest()[:16]


def interactions_in(suite: ControlSuite) -> list[Interaction]:
    return [item.interaction.model_copy(update={"id": item.id}) for item in suite.items]
