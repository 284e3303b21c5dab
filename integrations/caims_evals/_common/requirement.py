"""What a host can require of an audit, and the audit in words: the same in every host."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from caims_core import ConfigError
from caims_core._base import choices
from caims_core.audit import Audit
from caims_core.audit._internal import ASSESSABLE, INDICATORS, Roles, outline


@dataclass(frozen=True)
class Requirement:
    level: int
    indicators: tuple[str, ...]

    @classmethod
    def checked(cls, level: Any, require: Any, families: Any) -> "Requirement":
        Roles(families)
        number = "1" if level is None else str(level).upper().removeprefix("L")
        if number not in ("1", "2", "3", "4"):
            raise ConfigError(f"level cannot be {level!r}. Use 1 to 4: no trace can reach 5.")
        listed = require if isinstance(require, Iterable) else [require] if require else []
        names = tuple(
            str(n).strip().upper()
            for n in (listed.split(",") if isinstance(listed, str) else listed)
        )
        for name in set(names) - set(ASSESSABLE):
            problem = "No trace can show" if name in INDICATORS else "Unknown indicator"
            raise ConfigError(f"{problem} {name}. {choices('', ASSESSABLE)}")
        return cls(int(number), names)

    def unmet(self, audit: Audit) -> list[str]:
        found = [
            f"{one.id} is required and absent ({one.evidence.summary})."
            for one in audit.indicators
            if one.id in self.indicators and one.id not in audit.satisfied
        ]
        if audit.level < self.level:
            lacks = next(gate.lacks for gate in audit.gates if gate.level == self.level)
            found.insert(0, f"L{self.level} is required, and lacks {', '.join(lacks)}.")
        return found

    def reason(self, audit: Audit) -> str:
        return " ".join([*self.unmet(audit), outline(audit), *audit.warnings, audit.disclaimer])


def share_satisfied(audit: Audit) -> float:
    return len(audit.satisfied) / len(ASSESSABLE)
