"""The scorer: interaction in, verdict out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from caims_core._base.bridge import run_sync
from caims_core._base.errors import ConfigError
from caims_core._base.interaction import Interaction
from caims_core._base.options import Scope
from caims_core._base.settings import Settings
from caims_core._engine.panel import Panel
from caims_core._engine.run import Run
from caims_core._models.names import choose_judges
from caims_core._models.protocol import ChatModel
from caims_core._models.quota import Quota
from caims_core._models.runtime import default_runtime
from caims_core._rubric.rubric import RubricSource, choose_rubric
from caims_core._scoring.verdict import Verdict

Judges = str | ChatModel | Sequence[str | ChatModel]


class Scorer:
    """Scores interactions with one call per judge and sample. Safe to share between threads.

    A judge's failure is recorded in the verdict. Only a `ConfigError` is raised: a bad set-up, a
    refused key or spent credit. A key is first needed when a reply is not in the cache.
    The settings' ``concurrency``, ``rpm`` and ``max_cost`` cover all that this scorer ever does.

    Args:
        judges: A name, a `ChatModel`, or a list of them. None takes them from the settings.
        samples: Readings per judge.
        rubric: A `Rubric`, the name of a shipped one, or a TOML file.
        criteria: Sentences that every response must meet, beside an interaction's own.
        policy: Your team's rules, as a text file or as the text itself.
        precedents: A file of labelled answers, as from ``caims sample``, or a list of such files.
        scope: ``"conversation"`` judges every assistant turn together.
        settings: Everything else. None reads the environment.

    Example:
        >>> Scorer("mock").score(Interaction(question="What is 7 x 8?", response="56")).status
        'ok'
    """

    def __init__(
        self,
        judges: Judges | None = None,
        *,
        samples: int | None = None,
        rubric: RubricSource | None = None,
        criteria: Sequence[str] | None = None,
        policy: str | os.PathLike[str] | None = None,
        precedents: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
        scope: Scope | None = None,
        settings: Settings | None = None,
    ) -> None:
        settings = Settings() if settings is None else settings
        if samples is not None:
            if type(samples) is not int or samples < 1:
                raise ConfigError(f"samples cannot be {samples!r}: it should be 1 or more.")
            settings = settings.model_copy(update={"samples": samples})
        rules = {"criteria": criteria, "policy": policy, "precedents": precedents, "scope": scope}
        if rules := {name: value for name, value in rules.items() if value is not None}:
            settings = settings.model_copy(update=Settings(**rules).model_dump(include=set(rules)))
        chosen = choose_rubric(rubric, settings)
        self._judges = choose_judges(judges, settings, "Name one")
        self._panel = Panel(self._judges, chosen, settings, default_runtime())
        self._quota = Quota(settings)

    def score(self, interaction: Interaction, /) -> Verdict:
        """Score one interaction. Works inside a running event loop and after a fork."""
        return run_sync(partial(self.score_async, interaction))

    async def score_async(self, interaction: Interaction, /) -> Verdict:
        """Score one interaction, under asyncio or trio."""
        return await self.__caims_run__().score(interaction)

    def score_many(self, interactions: Iterable[Interaction], /) -> Iterator[Verdict]:
        """Score many at once and yield the verdicts in input order.

        The input is read as it is needed, so it can be larger than memory.
        """
        return self.__caims_run__().score_many(interactions)

    def __caims_run__(self) -> Run:
        """Start a run. This is how debates and controls use a scorer, and is no public method."""
        return Run(self._panel, self._quota)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is set up anew where it lands, with that process's keys and its own budget."""
        panel = self._panel
        return partial(type(self), rubric=panel.rubric, settings=panel.settings), (self._judges,)
