"""Opens SQLite or PostgreSQL, brings its schema up to date, and runs short transactions."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from anyio import CapacityLimiter, to_thread
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from caims_core import ConfigError
from caims_core._base import require_package

T = TypeVar("T")
P = ParamSpec("P")
_THREADS = 8
_MIGRATION_LOCK = 0xCA135
_FORMS = "Use sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME."


class Database:
    def __init__(self, address: str) -> None:
        url = _url(address)
        self.name = url.set(query={}).render_as_string(hide_password=True).replace("+psycopg", "")
        self.is_shared = url.drivername != "sqlite"
        """Whether other processes may be serving it too."""
        self._path = None if self.is_shared else Path(str(url.database))
        self._writing = nullcontext() if self.is_shared else threading.Lock()
        self._limiters = [
            CapacityLimiter(n) for n in (_THREADS, _THREADS if self.is_shared else 1, 1)
        ]
        try:
            self.engine = _engine(url, self._path)
            self.write_now(_migrate)
        except CommandError:
            raise ConfigError(f"A newer caims-evals wrote {self.name}. Upgrade this one.") from None
        except (DBAPIError, OSError) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise ConfigError(f"Cannot use the database {self.name} ({cause}).") from None

    def read_now(
        self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs
    ) -> T:
        with self.engine.connect() as connection:
            return work(connection, *a, **k)

    def write_now(
        self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs
    ) -> T:
        with self._writing, self.engine.begin() as connection:
            if not self.is_shared:  # or a transaction that reads first could not wait to write
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            return work(connection, *a, **k)

    async def read(
        self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs
    ) -> T:
        return await to_thread.run_sync(
            partial(self.read_now, work, *a, **k), limiter=self._limiters[0]
        )

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *a: P.args, **k: P.kwargs
    ) -> T:
        return await to_thread.run_sync(
            partial(self.write_now, work, *a, **k), limiter=self._limiters[1]
        )

    def empty_log(self) -> None:
        """SQLite overwrites deleted text in its file, but keeps it in the write-ahead log."""
        if not self.is_shared:
            with self._writing, self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    async def check(self) -> None:
        """Raise unless it answers. This waits behind no other work."""

        def ask(connection: Connection) -> None:
            if self._path is not None and not self._path.exists():
                raise OperationalError(None, None, FileNotFoundError())
            connection.execute(text("SELECT version_num FROM caims_version")).one()

        await to_thread.run_sync(self.read_now, ask, limiter=self._limiters[2])


def insert_into(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """Return an insert that can say what to do on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _url(address: str) -> URL:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise ConfigError(f"The database's address cannot be read. {_FORMS}") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        require_package("PostgreSQL", "psycopg", "caims-evals[postgres]")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise ConfigError(f"The database must be an SQLite file or PostgreSQL. {_FORMS}")
    return URL.create("sqlite", database=str(Path(str(url.database)).expanduser().absolute()))


def _engine(url: URL, path: Path | None) -> Engine:
    options: dict[str, Any] = {"hide_parameters": True, "pool_size": _THREADS, "max_overflow": 16}
    if path is None:
        waits = {} if "connect_timeout" in url.query else {"connect_timeout": 5}
        return create_engine(url, pool_pre_ping=True, connect_args=waits, **options)
    if sqlite3.sqlite_version_info < (3, 35):
        raise ConfigError(
            f"The server needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}. "
            "Use a newer Python, or PostgreSQL with --database."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.touch(0o600)
    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, **options)

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _migrate(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":  # processes that start together take turns
        connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
    config = Config(attributes={"connection": connection})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(config, "head")
