"""A cost cap for each UTC day, which holds across restarts and processes."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import anyio
from sqlalchemy import Connection, select, update
from sqlalchemy.exc import SQLAlchemyError

from caims_core import ModelError
from caims_core._models.estimates import Estimate
from caims_core._models.quota import MAX_COST, Budget
from caims_evals.server.storage.database import Database, insert_into
from caims_evals.server.storage.tables import spending

_POLL_SECONDS = 0.05


class DailyBudget(Budget):
    """A call's worst case is charged before it is sent, so a crash can only overcharge."""

    def __init__(self, dollars: float, database: Database) -> None:
        super().__init__(dollars)
        self._database, self._refunds = database, ThreadPoolExecutor(1)
        self._held: list[tuple[float, str]] = []
        self._one_asks = anyio.Lock()

    async def reserve(self, cost: Estimate, least_room: int, patience: float) -> int:
        give_up_at = time.monotonic() + patience
        async with self._one_asks:
            while True:
                day, is_alone = datetime.now(UTC).date().isoformat(), not self._held
                least = min(least_room, cost.room) if is_alone else cost.room
                if (room := await self._database.write(self._take, day, cost, least)) is not None:
                    self._held.append((cost.at(room), day))
                    return room
                if is_alone or time.monotonic() > give_up_at:
                    message = (
                        f"Today's cost limit of ${self.limit:g} is used up, until midnight UTC."
                    )
                    raise ModelError(message, kind=MAX_COST)
                await anyio.sleep(_POLL_SECONDS)

    def settle(self, reserved: float, cost: float) -> None:
        def refund() -> None:
            entry = next(one for one in list(self._held) if one[0] == reserved)
            with suppress(SQLAlchemyError):
                self._database.write_now(_charge, entry[1], cost - reserved)
            self._held.remove(entry)

        self._refunds.submit(refund)

    def _take(self, connection: Connection, day: str, cost: Estimate, least: int) -> int | None:
        first = insert_into(connection, spending).values(day=day, dollars=0)
        connection.execute(first.on_conflict_do_nothing())
        today = select(spending.c.dollars).where(spending.c.day == day).with_for_update()
        room = cost.room_within(max(self.limit - connection.execute(today).scalar_one(), 0))
        if room < least:
            return None
        _charge(connection, day, cost.at(room))
        return room


def _charge(connection: Connection, day: str, dollars: float) -> None:
    today = update(spending).where(spending.c.day == day)
    connection.execute(today.values(dollars=spending.c.dollars + dollars))
