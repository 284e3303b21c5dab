from contextlib import ExitStack

import pytest

from server_support import Postgres, in_thread


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def database(request, tmp_path):
    """Runs a test once on each database."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'server.sqlite3'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def serve(server):
    """Starts servers whose judge and model are the stand-in."""
    with ExitStack() as running:
        yield lambda **options: running.enter_context(in_thread(**options))


@pytest.fixture
def api(serve, database):
    return serve(database=database)
