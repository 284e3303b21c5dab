"""The scorer: interaction in, verdict out."""

import os
from collections import Counter
from collections.abc import Awaitable, Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from caims_core._base.bridge import gather, in_thread, run_sync
from caims_core._base.errors import ConfigError, InputError
from caims_core._base.interaction import IdMaker, Interaction
from caims_core._base.settings import Settings
from caims_core._models.backend import Backend
from caims_core._models.call import Call
from caims_core._models.caller import Caller
from caims_core._models.control import Control
from caims_core._models.names import configured_judges, no_judge, resolve_model
from caims_core._models.protocol import ChatModel
from caims_core._rubric.rubric import Rubric
from caims_core._scoring.assemble import Answer, Assembler
from caims_core._scoring.judges import Judge, judges_for
from caims_core._scoring.parts import Tone
from caims_core._scoring.pipeline import in_order
from caims_core._scoring.reply import Marks
from caims_core._scoring.tone import tone_call
from caims_core._scoring.transcript import Transcript, write_transcript
from caims_core._scoring.verdict import Verdict

if TYPE_CHECKING:
    from caims_core._citations.checker import Check, Checker

Judges = str | ChatModel | Sequence[str | ChatModel]
RubricSource = Rubric | str | os.PathLike[str]


@dataclass(frozen=True)
class _Job:
    interaction: Interaction
    transcript: Transcript
    marks: list[tuple[Judge, Call[Marks]]]
    tone: Call[Tone] | None

    @property
    def calls(self) -> list[Call[Any]]:
        return [*(call for _, call in self.marks), *([self.tone] if self.tone else [])]


class Scorer:
    """Scores interactions with one call per judge and sample. Safe to share between threads.

    A judge's failure is recorded in the verdict. Only a `ConfigError` is raised: a bad set-up, a
    refused key or spent credit. A key is first needed when a reply is not in the cache.

    Args:
        judges: A name, a `ChatModel`, or a list of them. None takes them from the settings.
        samples: Readings per judge.
        rubric: A `Rubric`, the name of a shipped one, or a TOML file.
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
        settings: Settings | None = None,
    ) -> None:
        self._settings = settings = Settings() if settings is None else settings
        self._samples = settings.samples if samples is None else samples
        if type(self._samples) is not int or self._samples < 1:
            raise ConfigError(f"samples cannot be {samples!r}: it should be 1 or more.")
        self._rubric = choose_rubric(rubric, settings)
        self._judges = _make_judges(judges, self._rubric, settings)
        self._models = list({judge.model.name: judge.model for judge in self._judges}.values())
        self._caller = Caller(settings)
        self._assembler = Assembler(self._judges, self._rubric, settings)
        self._tone_judge = _tone_judge(self._models) if settings.tone else None
        self._checker: Checker | None = None
        if settings.check_citations or settings.strict_citations:
            from caims_core._citations import checker

            self._checker = checker.Checker(settings, self._caller.cache)

    def score(self, interaction: Interaction, /) -> Verdict:
        """Score one interaction. Works inside a running event loop and after a fork."""
        return run_sync(partial(self.score_async, interaction))

    async def score_async(self, interaction: Interaction, /) -> Verdict:
        """Score one interaction, under asyncio or trio."""
        return await self._score(interaction, Control())

    def score_many(self, interactions: Iterable[Interaction], /) -> Iterator[Verdict]:
        """Score many at once and yield the verdicts in input order.

        The input is read as it is needed, so it can be larger than memory.
        """
        return self._stream(interactions)

    def _stream(
        self,
        interactions: Iterable[Interaction],
        control: Control | None = None,
        *,
        on_done: Callable[[Verdict], None] = lambda verdict: None,
        rescue: Callable[[Verdict], None] | None = None,
    ) -> Generator[Verdict, None, None]:
        """As `score_many`. ``on_done`` gets each verdict when it is made, in either thread."""
        ids, run = IdMaker(), control or Control()

        def done(verdict: Verdict) -> Verdict:
            on_done(verdict)
            return verdict

        async def ask(job: _Job) -> Verdict:
            return done(await self._ask(job, run))

        def start(interaction: Interaction) -> Verdict | Callable[[], Awaitable[Verdict]]:
            """A row that needs no call is finished here, sparing it the trip to the loop."""
            job = self._plan(_identified(interaction, ids))
            if self._checker is not None:
                return partial(ask, job)
            recalled = map(run.settled or self._caller.recall, job.calls)
            outcomes = list(takewhile(bool, recalled))
            if len(outcomes) < len(job.calls):
                return partial(ask, job)
            return done(self._assemble(job, outcomes, None))

        running = 2 * self._settings.concurrency
        return in_order(map(start, interactions), running=running, rescue=rescue)

    async def _score(self, interaction: Interaction, control: Control) -> Verdict:
        return await self._ask(self._plan(_identified(interaction, IdMaker())), control)

    def _calls(self, interactions: Iterable[Interaction]) -> Iterator[Call[Any]]:
        """List the calls that scoring would make. This needs no key and no SDK."""
        return (call for one in interactions for call in self._plan(one).calls)

    def _plan(self, interaction: Interaction) -> _Job:
        transcript = write_transcript(interaction, self._settings)
        judges = [] if transcript.is_empty else self._judges
        calls = [(j, call) for j in judges for call in j.calls(transcript.text, self._samples)]
        rater = None if transcript.is_empty else self._tone_judge
        tone = None if rater is None else tone_call(rater, interaction)
        return _Job(interaction, transcript, calls, tone)

    async def _ask(self, job: _Job, control: Control) -> Verdict:
        work: list[Callable[[], Awaitable[Any]]] = [
            partial(self._caller.ask, call, control) for call in job.calls
        ]
        if self._checker is None:
            return self._assemble(job, await gather(work), None)
        checking = partial(self._checker.check, job.interaction, keep=control.keep_text)
        work.append(partial(in_thread, checking))
        *outcomes, check = await gather(work)
        return self._assemble(job, outcomes, check)

    def _assemble(self, job: _Job, outcomes: Sequence[Any], check: "Check | None") -> Verdict:
        answers = [
            Answer(*asked, outcome) for asked, outcome in zip(job.marks, outcomes, strict=False)
        ]
        tone = outcomes[-1] if job.tone else None
        return self._assembler.verdict(job.interaction, job.transcript, answers, tone, check)

    def _check(self) -> None:
        """Raise now what the first call would raise for a missing key or package."""
        for model in self._models:
            model.check()

    async def _probe(self) -> None:
        """Also try each server and load each local model, before anything else is paid for."""
        await gather([model.probe for model in self._models])


def choose_rubric(source: RubricSource | None, settings: Settings) -> Rubric:
    """Load a rubric and apply the weights and gate. The environment never alters a `Rubric`."""
    if isinstance(source, Rubric):
        rubric, applies = source, settings._arguments
    else:
        rubric, applies = Rubric.load(source or settings.rubric), frozenset({"weights", "gate"})
    if settings.weights is not None and "weights" in applies:
        rubric = rubric.with_weights(settings.weights)
    if settings.gate is not None and "gate" in applies:
        rubric = rubric.with_gate(settings.gate)
    return rubric


def _make_judges(given: Judges | None, rubric: Rubric, settings: Settings) -> list[Judge]:
    if given is None:
        given = configured_judges(settings)
    listed = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    if not listed:
        raise no_judge("Name one")
    models = [resolve_model(judge, settings) for judge in listed]
    for name, count in Counter(model.name for model in models).items():
        if count > 1:
            raise ConfigError(f"The judge {name} is listed twice. To repeat one, raise samples.")
    return [judge for model in models for judge in judges_for(model, rubric)]


def _tone_judge(models: Sequence[Backend]) -> Backend:
    if (model := next((one for one in models if not one.in_process), None)) is None:
        raise ConfigError(
            "The local judge answers only yes or no, so it cannot rate tone. Add another judge, or "
            "turn tone off."
        )
    return model


def _identified(interaction: Interaction, ids: IdMaker) -> Interaction:
    if not isinstance(interaction, Interaction):
        raise InputError(
            f"Cannot score a {type(interaction).__name__}. "
            "Pass Interaction(question=..., response=...)."
        )
    return ids.identify(interaction)
