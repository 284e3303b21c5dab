"""The operator's judges and chat models, and the one quota that all their calls draw on."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from caims_core import ConfigError, Interaction, Provenance, Request, Scorer, Usage, Verdict
from caims_core._base import cached_in, in_thread, is_given
from caims_core._judge import NOT_RUN, SET_UP
from caims_core._models import (
    Backend,
    Call,
    Caller,
    Deadline,
    MemoryCache,
    Quota,
    require_prices,
    shared_model,
)
from caims_core.debate._internal import spoken
from caims_evals.server.budget import DailyBudget
from caims_evals.server.config import Config
from caims_evals.server.errors import Refusal, invalid
from caims_evals.server.storage.database import Database

logger = logging.getLogger("caims.server")
_CALLS_AT_ONCE = 128
CUT_OFF = "The answer stopped at the token limit."


@dataclass(frozen=True)
class Choice:
    """What a caller may ask of the judging. None leaves it to the operator."""

    judge: str | None = None
    ensemble: bool = False
    samples: int | None = None
    check_citations: bool | None = None
    scope: str | None = None


class Spoken(NamedTuple):
    text: str
    usage: Usage
    cut_off: bool


class Models:
    def __init__(self, config: Config, database: Database) -> None:
        self._config, self.cache = config, MemoryCache(config.settings.cache_dir)
        self.settings = settings = cached_in(self.cache, config.settings)
        self.judges = [shared_model(name, settings) for name in config.judges]
        self.speakers = [shared_model(name, settings) for name in config.models]
        self.speakers = self.speakers or self.judges[:1]
        require_prices(self.speakers, settings)
        at_once = settings.concurrency if is_given(settings, "concurrency") else _CALLS_AT_ONCE
        self._quota = Quota(settings.model_copy(update={"concurrency": at_once}))
        self._quota.warms_up = False  # a caller is waiting, and steady traffic keeps the cache warm
        if settings.max_cost is not None:
            self._quota.budget = DailyBudget(settings.max_cost, database)
        self.job_quota = Quota(settings)
        """An analysis shares the budget and the pace, but leaves the callers their slots."""
        self.job_quota.budget, self.job_quota.pace = self._quota.budget, self._quota.pace
        self._scorers: dict[object, Scorer] = {}
        if self.judges:
            self.scorer(Choice(ensemble=len(self.judges) > 1))
        for model in (*self.judges, *self.speakers):
            model.check()

    def prepare(self) -> None:
        """Load the SDKs now, and not within the first request."""
        for model in (*self.judges, *self.speakers):
            model.prepare()

    def speaker(self, name: str | None) -> Backend:
        return _among(self.speakers, name, "model")

    def scorer(self, choice: Choice) -> Scorer:
        if choice.ensemble and len(self.judges) < 2:
            message = "An ensemble needs a server that was started with two judges or more."
            raise Refusal(400, "ENSEMBLE_NOT_CONFIGURED", message)
        named = _among(self.judges, choice.judge, "judge")
        judges = self.judges if choice.ensemble else [named]
        asked = {"samples": choice.samples, "scope": choice.scope}
        changes = {name: value for name, value in asked.items() if value is not None}
        changes |= {"check_citations": True} if choice.check_citations else {}
        if (key := (*judges, *changes.items())) not in self._scorers:
            settings = self.settings.model_copy(update=changes)
            self._scorers[key] = Scorer(judges, rubric=self._config.rubric, settings=settings)
        return self._scorers[key]

    async def score(self, row: Interaction, scorer: Scorer) -> Verdict:
        """A refused key or spent credit gives an unscored verdict too, and the server goes on."""
        try:
            verdict = await scorer.for_run(
                self._quota, deadline=self._deadline(scorer.models)
            ).score_async(row)
        except ConfigError as error:
            verdict = scorer.unscored(row, SET_UP, str(error))
        for kind in {failure.kind for failure in verdict.failures}:
            logger.warning("A judge failed (%s). The caller was given the details.", kind)
        return verdict

    def waiting(self, row: Interaction) -> Verdict | None:
        """Return what stands for an answer's verdict until the judge has read it."""
        why = "The judge has not read it yet."
        return self.scorer(Choice()).unscored(row, NOT_RUN, why) if self.judges else None

    def offered(self, saved: Provenance) -> list[Backend]:
        """Return a run's own judges if the operator offers them all, and else the default one."""
        own = [model for model in self.judges if model.name in {one.name for one in saved.judges}]
        return own if len(own) == len(saved.judges) else [_among(self.judges, None, "judge")]

    def _deadline(self, models: Sequence[Backend]) -> Deadline | None:
        """It covers the queue and every retry. A model in this process cannot hang on a network."""
        if any(model.in_process for model in models):
            return None
        return Deadline(time.monotonic() + self.settings.timeout, "The server's is CAIMS_TIMEOUT.")

    async def speak(self, model: Backend, request: Request) -> Spoken:
        """The same request within the same hour gets the cached reply, so a retry is free."""
        call = Call(model, request, int(time.time() // 3600), spoken)
        try:
            asking = partial(
                Caller(self.settings, self._quota, deadline=self._deadline([model])).ask, call
            )
            outcome = await in_thread(asking, self._quota.workers())
            cause = f"({outcome.error.kind}): {outcome.error}" if outcome.error else ""
        except ConfigError as error:
            outcome, cause = None, f"({SET_UP}): {error}"
        if outcome is None or outcome.value is None:
            logger.warning(
                "A model failed %s). The caller was given the details.", cause.partition(")")[0]
            )
            raise Refusal(503, "MODEL_UNAVAILABLE", f"{model.name} failed {cause}")
        return Spoken(
            outcome.value, outcome.usage, bool(outcome.reply and outcome.reply.stop == "length")
        )


def _among(models: Sequence[Backend], name: str | None, what: str) -> Backend:
    """A model can also be named without its provider, as the original's callers do."""
    if not models:
        code = "SCORING_UNAVAILABLE" if what == "judge" else "MODEL_UNAVAILABLE"
        raise Refusal(503, code, f"This server has no {what}. Start it with --{what} NAME.")
    for model in models:
        if name in (None, model.name, model.name.partition("/")[2] or None):
            return model
    raise invalid(f"{what}: this server offers only {', '.join(one.name for one in models)}.")
