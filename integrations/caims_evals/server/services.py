"""All that one server holds, and the step that every verdict goes through."""

from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy import Connection

from caims_core import Verdict
from caims_evals.server.claims import Claims
from caims_evals.server.config import Config
from caims_evals.server.models import Models
from caims_evals.server.storage.database import Database
from caims_evals.server.webhooks import Webhooks, enqueue


class Services:
    def __init__(self, config: Config) -> None:
        self.config, self.database = config, Database(config.database)
        self.models, self.claims = Models(config, self.database), Claims(self.database)
        self.webhooks = Webhooks(config.webhook, self.database) if config.webhook else None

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
