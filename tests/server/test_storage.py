"""What is stored stays: through a crash, an upgrade, an outage and several processes."""

import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, create_engine

from caims_core import ConfigError
from caims_evals.server.config import default_database
from caims_evals.server.storage.database import Database
from caims_evals.server.storage.tables import metadata
from server_support import DEBATE, PAIR, error_of, in_process, labels_of, opened
from support import CLAUDE, GPT, ROOT


def test_the_migrations_make_the_tables_that_the_code_uses(database):
    with Database(database).engine.connect() as connection:
        options = {"version_table": "caims_version", "compare_type": False}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []


def test_the_first_released_database_opens_whole(serve, database):
    released = Config(attributes={})
    released.set_main_option(
        "script_location", str(ROOT / "integrations/caims_evals/server/storage/migrations")
    )
    with closing(sqlite3.connect("old.sqlite3")) as dump:
        dump.executescript((ROOT / "tests/release/2/server.sql").read_text("utf-8"))
    engines = map(
        create_engine,
        ("sqlite:///old.sqlite3", database.replace("postgresql", "postgresql+psycopg")),
    )
    with next(engines).connect() as old, next(engines).begin() as new:
        released.attributes["connection"] = new
        command.upgrade(released, "1")
        (tables := MetaData()).reflect(new)
        for table in (one for one in tables.sorted_tables if one.name != "caims_version"):
            for row in old.execute(table.select().order_by(*table.primary_key)).mappings():
                new.execute(table.insert(), {k: v for k, v in row.items() if k != "number"})
        given = old.exec_driver_sql("SELECT passed, note FROM caims_labels ORDER BY id").all()
    api = serve(database=database)
    session = api.data("session/production")
    assert session["messages"][1]["verdict"]["findings"][0]["quote"] == "54"
    assert api.data("session")["total"] == 2
    (debate,) = api.data("debate")["debates"]
    assert api.data(f"debate/{debate['id']}", method="POST")["turn"]["turnNumber"] == 2
    run = re.search(r'href="(/runs/\w+)"', api.get("/runs").text)[1]
    assert "Pass rate 50%" in api.get(run).text
    expected = [
        ("unnamed", "pass" if passed else "fail", json.loads(note)) for passed, note in given
    ]
    assert [one[1:] for one in labels_of(api, run)] == expected
    assert "Wrong sum" in str(expected)
    Path("again.jsonl").write_text(api.get("/rows/export", params={"run": run[6:]}).text + "\n")
    assert labels_of(api, opened(api, "again.jsonl")) == labels_of(api, run)


def test_a_newer_database_and_a_foreign_file_are_left_alone():
    Database("sqlite:///new.sqlite3").write_now(
        lambda c: c.exec_driver_sql("UPDATE caims_version SET version_num = '999'")
    )
    with pytest.raises(ConfigError, match="Upgrade"):
        Database("sqlite:///new.sqlite3")
    Path("notes.txt").write_text("My notes. " * 50)
    with pytest.raises(ConfigError, match="not a database"):
        Database("sqlite:///notes.txt")
    assert Path("notes.txt").read_text() == "My notes. " * 50


def test_another_applications_database_url_is_not_used(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql://other/app")
    assert default_database().startswith("sqlite:///")
    monkeypatch.setenv("CAIMS_DATABASE_URL", "sqlite:///ours")
    assert default_database() == "sqlite:///ours"


@pytest.mark.slow
def test_what_was_acknowledged_survives_a_kill(database):
    flags = ("--judge", "mock", "--database", database, "--rate-limit", 0)
    with in_process(*flags) as api, ThreadPoolExecutor(8) as pool:
        said = list(pool.map(lambda n: api.data("chat", {"message": f"Hi {n}"}), range(24)))
        api.process.kill()
    with in_process(*flags) as api:
        for one in said:
            stored = api.data(f"session/{one['sessionId']}")["messages"][1]
            assert (stored["content"], stored["scores"]["score"]) == (one["message"], one["score"])


@pytest.mark.slow
def test_two_processes_share_postgres_and_pay_once(postgres, server):
    server.settings.latency = 0.6
    flags = ("--judge", CLAUDE, "--model", GPT, "--database", postgres.new_database())
    with in_process(*flags) as one, in_process(*flags) as other, ThreadPoolExecutor(2) as pool:
        path = f"debate/{one.data('debate', DEBATE)['debateId']}"
        steps = list(pool.map(lambda api: api.data(path, method="POST"), (one, other)))
        assert [step["turn"]["turnNumber"] for step in steps] == [1, 1]
        assert server.stats.requests == 2
        body = PAIR | {"store": True, "sessionId": "s", "messageId": "m"}
        assert (
            list(pool.map(lambda api: api.data("score", body)["score"], (one, other))) == [70] * 2
        )
        assert server.stats.requests == 3


@pytest.mark.slow
def test_health_follows_postgres_down_and_up(serve, postgres):
    api = serve(database=postgres.new_database())
    postgres.stop()
    try:
        for path in ("health", "session"):
            assert error_of(api.get(f"/api/{path}")) == (503, "DATABASE_UNAVAILABLE")
    finally:
        postgres.start()
    assert api.data("health")["status"] == "ok"


def test_health_fails_when_the_sqlite_file_is_gone(serve):
    api = serve(database="sqlite:///gone.sqlite3")
    Path("gone.sqlite3").unlink()
    assert error_of(api.get("/api/health")) == (503, "DATABASE_UNAVAILABLE")


def test_an_sqlite_that_is_too_old_is_named_at_the_start(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(ConfigError, match=r"SQLite 3\.35"):
        Database("sqlite:///old.sqlite3")
