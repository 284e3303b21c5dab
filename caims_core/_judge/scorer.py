"""The scorer: interaction in, verdict out."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any, Self, cast

from caims_core._base.errors import ConfigError, InputError, warn_once
from caims_core._base.interaction import IdMaker, Interaction
from caims_core._base.labels import row_hash
from caims_core._base.options import Scope
from caims_core._base.settings import Settings
from caims_core._base.threads import in_order, in_thread, side_by_side
from caims_core._judge.assemble import Job, flag_self_judging, now, provenance_of, verdict_of
from caims_core._judge.missing import unscored
from caims_core._judge.parts import NOT_RUN, UNPROVEN_CAVEAT, Failure
from caims_core._judge.precedents import Precedents, Shown
from caims_core._judge.prompt import RubricPrompt
from caims_core._judge.redaction import without_text
from caims_core._judge.rubric import SHIPPED, Rubric, RubricSource, choose_rubric
from caims_core._judge.tone import TonePrompt
from caims_core._judge.transcript import write_transcript
from caims_core._judge.verdict import Verdict
from caims_core._judge.yes_no import YesNo
from caims_core._models.backend import Backend
from caims_core._models.caller import Call, Caller, Deadline, Outcome
from caims_core._models.estimates import require_prices
from caims_core._models.huggingface import HuggingFaceModel
from caims_core._models.names import choose_judges, shared_cache, shared_model
from caims_core._models.protocol import ChatModel
from caims_core._models.quota import Quota

if TYPE_CHECKING:
    from caims_core._citations.checker import Checker, CitationCheck

Judges = str | ChatModel | Sequence[str | ChatModel | Backend]
_STOPPED = "The run stopped before this row. Run it again: finished rows come from the cache."


@dataclass(frozen=True)
class RunOptions:
    """What a host or a command sets for one run."""

    deadline: Deadline | None = None
    subject: str | None = None
    """The model whose answers these are. None reads each row's ``model`` metadata."""
    no_text: bool = False
    """Keep users' text out of the verdicts and the cache, except for ``kept_metadata``."""
    kept_metadata: Collection[str] = ()
    provenance: Mapping[str, Any] | None = None
    """Fields to set in every verdict's provenance."""
    hide_own_labels: bool = False
    """Show no row a precedent that has its own answer, as a fair test needs."""
    first_sample: int = 0
    """Another number gives readings that owe nothing to those in the cache."""
    on_outcome: Callable[[str, Outcome[Any]], None] | None = None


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
        rules: A file of rules, as from ``caims learn``.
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
        rules: str | os.PathLike[str] | None = None,
        precedents: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
        scope: Scope | None = None,
        settings: Settings | None = None,
    ) -> None:
        settings = Settings() if settings is None else settings
        if samples is not None:
            if type(samples) is not int or samples < 1:
                raise ConfigError(f"samples cannot be {samples!r}: it should be 1 or more.")
            settings = settings.model_copy(update={"samples": samples})
        given: dict[str, Any] = {
            "criteria": criteria,
            "policy": policy,
            "rules": rules,
            "precedents": precedents,
        }
        given |= {"scope": scope, "rubric": None if isinstance(rubric, Rubric) else rubric}
        if chosen := {name: value for name, value in given.items() if value is not None}:
            read = Settings(**chosen)
            settings = settings.model_copy(update={name: getattr(read, name) for name in chosen})
        self.settings, self.rubric = settings, choose_rubric(rubric, settings)
        self._given = choose_judges(judges, settings, "Name one")
        self.models = [shared_model(judge, settings) for judge in self._given]
        _check_judges(self.models, settings)
        self._prompts = prompts_for(self.models, self.rubric, settings)
        self._precedents = Precedents(settings.precedents) if settings.precedents else None
        file = None if settings.rubric in SHIPPED else settings.rubric
        self.provenance = provenance_of(self.models, self.rubric, settings, self._precedents, file)
        self._learned_from = frozenset(settings.rules.learned_from if settings.rules else ())
        self.scoring = self.provenance.scoring
        self._checker: Checker | None = None
        if settings.check_citations or settings.strict_citations:
            from caims_core._citations import checker

            self._checker = checker.Checker(settings, shared_cache(settings))
        self.quota, self._run = Quota(settings), RunOptions()
        self._caller: Caller | None = None

    def score(self, interaction: Interaction, /) -> Verdict:
        """Score one interaction. Works inside a running event loop and after a fork."""
        return self._ask(self.caller, self.job(interaction, IdMaker()))

    async def score_async(self, interaction: Interaction, /) -> Verdict:
        """Score one interaction, under asyncio or trio."""
        return await in_thread(partial(self.score, interaction), self.quota.workers())

    def score_many(self, interactions: Iterable[Interaction], /) -> Iterator[Verdict]:
        """Score many at once and yield the verdicts in input order.

        The input is read as it is needed, so it can be larger than memory.
        """
        return self._score_many(interactions, None)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is set up anew where it lands, with that process's keys and its own budget."""
        return partial(type(self), rubric=self.rubric, settings=self.settings), (self._given,)

    # The rest serves our own adapters and analyses, and is not public.

    def for_run(self, quota: Quota | None = None, **options: Any) -> Self:
        """Return this scorer with `RunOptions`, and with one caller for all that it does."""
        run = object.__new__(type(self))
        chosen, quota = replace(self._run, **options), quota or self.quota
        caller = Caller(
            self.settings, quota, keep_text=not chosen.no_text, deadline=chosen.deadline
        )
        vars(run).update(vars(self), quota=quota, _run=chosen, _caller=caller)
        return run

    def changed(self, **settings: Any) -> "Scorer":
        """Return a scorer with these judges, this rubric and this quota, and other settings."""
        chosen = self.settings.model_copy(update=settings)
        return Scorer(self.models, rubric=self.rubric, settings=chosen).for_run(self.quota)

    def has_learned_from(self, row: Interaction) -> bool:
        return bool(self._learned_from) and row_hash(row) in self._learned_from

    @property
    def caller(self) -> Caller:
        return self._caller or Caller(self.settings, self.quota)

    def check(self) -> None:
        """Raise now what the first call would raise for a missing key or package."""
        for model in self.models:
            model.check()

    def preflight(self) -> None:
        """Try each server and load each local model, before anything else is paid for."""
        side_by_side([model.probe for model in self.models], len(self.models))

    def calls(self, rows: Iterable[Interaction]) -> Iterator[Call[Any]]:
        """Yield the calls that these rows need, to be planned or sent in batches."""
        return (call for row in rows for call in self.job(row).calls)

    def score_all(
        self,
        rows: Iterable[Interaction],
        keep: Callable[[Verdict], None],
        on_progress: Callable[[Verdict], None] | None = None,
    ) -> None:
        """Give ``keep`` a verdict for every row, even if the run stops after scoring only some.

        The rest are then ``not_run``, so that nothing takes the run for whole. That needs ``rows``
        that can be gone through twice, each with its id. ``on_progress`` is given each verdict as
        it is made, in any thread.
        """
        kept, behind, is_keeping = 0, dict[int, Verdict](), False
        try:
            with closing(self._score_many(rows, behind.__setitem__, on_progress)) as verdicts:
                for verdict in verdicts:
                    is_keeping = True
                    keep(verdict)
                    kept, is_keeping = kept + 1, False
        except BaseException as error:
            if (kept or behind) and not (is_keeping and isinstance(error, Exception)):
                for place, row in enumerate(islice(rows, kept, None), kept):
                    keep(behind.get(place) or self.unscored(row, NOT_RUN, _STOPPED))
            raise

    def unscored(self, row: Interaction, kind: str, why: str) -> Verdict:
        """Return the verdict of a row that no judge was asked about."""
        provenance = self.provenance.model_copy(update={"created_at": now()})
        failure = Failure(kind=kind, message=why)
        return self._as_saved(unscored(IdMaker().identify(row), provenance, failure))

    def job(self, row: Interaction, ids: IdMaker | None = None) -> Job:
        """Write out a row for the judges. This needs no key and no SDK."""
        if not isinstance(row, Interaction):
            raise InputError(
                f"Cannot score a {type(row).__name__}. Pass "
                "Interaction(question=..., response=...)."
            )
        row, settings = ids.identify(row) if ids else row, self.settings
        transcript, shown = write_transcript(row, settings), None
        if self._precedents is not None:
            hidden = self._run.hide_own_labels
            shown = Shown() if transcript.is_empty else self._precedents.for_row(row, hide=hidden)
        job = Job(row, self._with_criteria(row), transcript, shown, [], [])
        if transcript.is_empty:
            return job
        for model, prompt in self._prompts:
            if shown and shown.precedents and isinstance(prompt, RubricPrompt):
                prompt = prompt.with_precedents(shown.precedents)
            samples = 1 if model.in_process else settings.samples  # it is deterministic
            numbers = range(self._run.first_sample, self._run.first_sample + samples)
            request = prompt.request(job.asked, transcript)
            job.readings.extend(prompt.calls(model, request, settings, numbers))
        if settings.tone:
            model = next(one for one in self.models if not one.in_process)
            job.tone.extend(TonePrompt().calls(model, TonePrompt().request(row), settings))
        return job

    def verdict(
        self, job: Job, outcomes: Sequence[Outcome[Any]], check: "CitationCheck | None" = None
    ) -> Verdict:
        verdict = verdict_of(job, outcomes, check, self.provenance, self.models)
        if self.has_learned_from(job.interaction):
            verdict = verdict.model_copy(update={"saw_own_label": True})
        if self.settings.rules and self.settings.rules.proven is False:
            verdict = verdict.model_copy(update={"caveats": (*verdict.caveats, UNPROVEN_CAVEAT)})
        if self._run.on_outcome is not None:
            for call, outcome in zip(job.calls, outcomes, strict=True):
                self._run.on_outcome(call.model.name, outcome)
        subject = self._run.subject or job.interaction.metadata.get("model")
        return self._as_saved(flag_self_judging(verdict, subject))

    def _ask(self, caller: Caller, job: Job) -> Verdict:
        work: list[Callable[[], Any]] = [partial(caller.ask, call) for call in job.calls]
        if self._checker is None:
            return self.verdict(job, side_by_side(work, self.quota.concurrency))
        work.insert(0, partial(self._checker.check, job.interaction, keep=caller.keep_text))
        check, *outcomes = side_by_side(work, self.quota.concurrency + 1)
        return self.verdict(job, outcomes, check)

    def _score_many(
        self,
        rows: Iterable[Interaction],
        rescue: Callable[[int, Verdict], None] | None,
        on_progress: Callable[[Verdict], None] | None = None,
    ) -> Generator[Verdict, None, None]:
        caller, ids = self.caller, IdMaker()

        def told(verdict: Verdict) -> Verdict:
            if on_progress is not None:
                on_progress(verdict)
            return verdict

        def start(row: Interaction) -> Verdict | Callable[[], Verdict]:
            """A row that needs no call is finished here, which spares it a change of thread."""
            job = self.job(row, ids)
            if self._checker is None:
                found = list(takewhile(bool, map(caller.settled or caller.recall, job.calls)))
                if len(found) == len(job.calls):
                    return told(self.verdict(job, cast(list[Outcome[Any]], found)))
            return lambda: told(self._ask(caller, job))

        # A row that waits for a registry makes no call, so more rows then run at once.
        at_once = self.quota.concurrency * (2 if self._checker else 1)
        return in_order(map(start, rows), at_once, rescue)

    def _with_criteria(self, row: Interaction) -> Interaction:
        criteria = tuple(dict.fromkeys([*row.criteria, *self.settings.criteria]))
        if criteria and (why := _why_no_team_rules(self.models)):
            warn_once(f"The criteria that came with the rows are ignored: {why}")
            criteria = ()
        return row if criteria == row.criteria else row.model_copy(update={"criteria": criteria})

    def _as_saved(self, verdict: Verdict) -> Verdict:
        if self._run.provenance:
            provenance = verdict.provenance.model_copy(update=self._run.provenance)
            verdict = verdict.model_copy(update={"provenance": provenance})
        if self._run.no_text:
            verdict = without_text(verdict, metadata=self._run.kept_metadata)
        return verdict


def prompts_for(
    models: Sequence[Backend], rubric: Rubric, settings: Settings
) -> list[tuple[Backend, RubricPrompt | YesNo]]:
    written = RubricPrompt(rubric, settings)
    return [
        (one.yes_no, YesNo(rubric)) if isinstance(one, HuggingFaceModel) else (one, written)
        for one in models
    ]


def _check_judges(models: Sequence[Backend], settings: Settings) -> None:
    for name, count in Counter(model.name for model in models).items():
        if count > 1:
            raise ConfigError(f"The judge {name} is listed twice. To repeat one, raise samples.")
    require_prices(models, settings)
    used = {name: getattr(settings, name) for name in ("criteria", "policy", "rules", "precedents")}
    used["scope conversation"] = settings.scope == "conversation"
    if (why := _why_no_team_rules(models)) and (option := next(filter(used.get, used), None)):
        raise ConfigError(f"The option {option} cannot be used: {why}")
    if settings.precedents and settings.scope == "conversation":
        raise ConfigError(
            "Precedents are labels for single turns, so they cannot be used with the scope "
            "conversation. Leave out one of the two."
        )
    if settings.tone and all(model.in_process for model in models):
        raise ConfigError(
            "The local judge answers only yes or no, so it cannot rate tone. Add another judge, or "
            "turn tone off."
        )


def _why_no_team_rules(models: Sequence[Backend]) -> str | None:
    if local := next((model.name for model in models if model.in_process), None):
        return f"{local} answers only fixed yes-or-no questions. Use a judge that writes text."
    return None
