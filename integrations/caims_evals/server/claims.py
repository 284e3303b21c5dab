"""Lets one request at a time do a piece of paid work, also across the processes of one database."""

import hashlib
import json
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio
from sqlalchemy import Connection, delete, select, update
from sqlalchemy.exc import SQLAlchemyError

from caims_evals.server.storage.database import Database, insert_into
from caims_evals.server.storage.tables import claims, new_id, now

_LEASE_MS, _RENEW_SECONDS, _POLL_SECONDS = 10_000, 2, 0.1


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Claims:
    """A claim is a row and not a lock, so it holds no connection, and lapses if its holder dies."""

    def __init__(self, database: Database) -> None:
        self._database, self._holder = database, new_id()
        self._locks: dict[str, anyio.Lock] = {}
        self._users: Counter[str] = Counter()

    @asynccontextmanager
    async def hold(self, *parts: object) -> AsyncIterator[None]:
        lock = self._locks.setdefault(name := digest(*parts), anyio.Lock(fast_acquire=True))
        self._users[name] += 1
        try:
            async with lock, self._lease(name):
                yield
        finally:
            self._users[name] -= 1
            if not self._users[name]:
                del self._users[name], self._locks[name]

    def is_held(self, connection: Connection, *parts: object) -> bool:
        """Whether any process is doing that work."""
        held = select(claims).where(claims.c.name == digest(*parts), claims.c.expires_at > now())
        return digest(*parts) in self._locks or connection.execute(held).first() is not None

    async def keep_alive(self) -> None:
        while self._database.is_shared:
            await anyio.sleep(_RENEW_SECONDS)
            if names := list(self._locks):
                with suppress(SQLAlchemyError):
                    await self._database.write(self._renew, names)

    @asynccontextmanager
    async def _lease(self, name: str) -> AsyncIterator[None]:
        while self._database.is_shared and not await self._database.write(self._take, name):
            await anyio.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            if self._database.is_shared:
                with anyio.CancelScope(shield=True), suppress(SQLAlchemyError):
                    await self._database.write(self._release, name)

    def _take(self, connection: Connection, name: str) -> bool:
        ours = {"holder": self._holder, "expires_at": now() + _LEASE_MS}
        is_free = (claims.c.expires_at < now()) | (claims.c.holder == self._holder)
        new = insert_into(connection, claims).values(name=name, **ours)
        taking = new.on_conflict_do_update(index_elements=["name"], set_=ours, where=is_free)
        return connection.execute(taking.returning(claims.c.name)).first() is not None

    def _renew(self, connection: Connection, names: list[str]) -> None:
        ours = update(claims).where(claims.c.holder == self._holder, claims.c.name.in_(names))
        connection.execute(ours.values(expires_at=now() + _LEASE_MS))

    def _release(self, connection: Connection, name: str) -> None:
        connection.execute(
            delete(claims).where(claims.c.name == name, claims.c.holder == self._holder)
        )
