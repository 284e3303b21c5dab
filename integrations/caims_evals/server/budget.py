"""A cost cap for each UTC day, which holds across restarts and processes."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from sqlalchemy import Connection, select, update
from sqlalchemy.exc import SQLAlchemyError

from caims_core import ModelError
from caims_core._base import Slots, pause
from caims_core._models import MAX_COST, Budget, CostEstimate
from caims_evals.server.storage.database import Database, insert_into
from caims_evals.server.storage.tables import spending

_POLL_SECONDS = 0.05


class DailyBudget(Budget):
    """A call's worst case is charged before it is sent, so a crash can only overcharge."""

    def __init__(self, dollars: float, database: Database) -> None:
        super().__init__(dollars)
        self._database = database
        self._held: list[tuple[float, str]] = []
        self._one_asks = Slots(1)

    def reserve(self, cost: CostEstimate, fewest_tokens: int, patience: float) -> int:
        give_up_at = time.monotonic() + patience
        with self._one_asks:
            while True:
                day, is_alone = datetime.now(UTC).date().isoformat(), not self._held
                least = min(fewest_tokens, cost.max_tokens) if is_alone else cost.max_tokens
                if (
                    max_tokens := self._database.write_now(self._take, day, cost, least)
                ) is not None:
                    self._held.append((cost.at(max_tokens), day))
                    return max_tokens
                if is_alone or time.monotonic() > give_up_at:
                    message = (
                        f"Today's cost limit of ${self.limit:g} is used up, until midnight UTC."
                    )
                    raise ModelError(message, kind=MAX_COST)
                pause(_POLL_SECONDS)

    def settle(self, reserved: float, cost: float) -> None:
        with self._lock:
            entry = next(one for one in list(self._held) if one[0] == reserved)
            with suppress(SQLAlchemyError):
                self._database.write_now(_charge, entry[1], cost - reserved)
            self._held.remove(entry)

    def _take(self, connection: Connection, day: str, cost: CostEstimate, least: int) -> int | None:
        first = insert_into(connection, spending).values(day=day, dollars=0)
        connection.execute(first.on_conflict_do_nothing())
        today = select(spending.c.dollars).where(spending.c.day == day).with_for_update()
        max_tokens = cost.tokens_within(max(self.limit - connection.execute(today).scalar_one(), 0))
        if max_tokens < least:
            return None
        _charge(connection, day, cost.at(max_tokens))
        return max_tokens


def _charge(connection: Connection, day: str, dollars: float) -> None:
    today = update(spending).where(spending.c.day == day)
    connection.execute(today.values(dollars=spending.c.dollars + dollars))
