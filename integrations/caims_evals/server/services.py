"""All that one server holds, and the step that every verdict goes through."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from anyio.abc import TaskGroup
from sqlalchemy import Connection

from caims_core import Verdict
from caims_evals.server.claims import Claims
from caims_evals.server.config import Config
from caims_evals.server.errors import Refusal, logged
from caims_evals.server.models import Models
from caims_evals.server.storage.database import Database
from caims_evals.server.webhooks import Webhooks, enqueue


class Services:
    background: TaskGroup
    """Lasts as long as the server."""

    def __init__(self, config: Config) -> None:
        self.config, self.database = config, Database(config.database)
        self.models, self.claims = Models(config, self.database), Claims(self.database)
        self.webhooks = Webhooks(config.webhook, self.database) if config.webhook else None
        self.working: dict[str, str] = {}
        """The background work of this process, by name, with any word on its progress."""

    def start(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        """Do work that outlasts the request, unless the same is being done."""

        async def run() -> None:
            try:
                await work()
            except Refusal:  # what it was about has been deleted, or there is no judge
                pass
            except Exception as error:
                logged(error)
            finally:
                del self.working[name]

        if name not in self.working:
            self.working[name] = ""
            self.background.start_soon(run)

    async def record(
        self,
        verdict: Verdict,
        about: Mapping[str, Any],
        store: Callable[[Connection], bool] | None = None,
    ) -> None:
        """Store a verdict and its webhooks together. ``store`` says whether it was news."""
        events = self.webhooks.events(verdict, about) if self.webhooks else []

        def write(connection: Connection) -> None:
            if store is None or store(connection):
                enqueue(connection, events)

        if events or store is not None:
            await self.database.write(write)
