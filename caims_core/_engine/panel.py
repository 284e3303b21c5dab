"""The judges and the rubric: which calls an interaction needs, and the verdict that they give."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from caims_core._base.errors import ConfigError
from caims_core._base.interaction import Interaction
from caims_core._base.settings import Settings
from caims_core._models.backend import Backend
from caims_core._models.call import Answer, Call, Outcome
from caims_core._models.estimates import require_prices
from caims_core._models.huggingface import HuggingFaceModel
from caims_core._models.protocol import ChatModel
from caims_core._models.runtime import Runtime
from caims_core._rubric.rubric import Rubric
from caims_core._scoring.assemble import Assembler, Judge
from caims_core._scoring.parts import Tone
from caims_core._scoring.precedents import Precedents, Shown
from caims_core._scoring.prompts.prompt import Marks
from caims_core._scoring.prompts.tone import TonePrompt
from caims_core._scoring.prompts.version_2 import Version2
from caims_core._scoring.prompts.yes_no import YesNo
from caims_core._scoring.transcript import Transcript, write_transcript
from caims_core._scoring.verdict import Verdict

if TYPE_CHECKING:
    from caims_core._citations.checker import Check, Checker


@dataclass(frozen=True)
class Job:
    interaction: Interaction
    asked: Interaction
    """The same, with the criteria that the judge is given."""
    transcript: Transcript
    marks: list[Call[Marks]]
    tone: list[Call[Tone]]
    shown: Shown

    @property
    def calls(self) -> list[Call[Any]]:
        return [*self.marks, *self.tone]


class Panel:
    """Making one needs no key and no SDK. Any number of runs can use it at once."""

    def __init__(
        self,
        judges: Sequence[str | ChatModel],
        rubric: Rubric,
        settings: Settings,
        runtime: Runtime,
    ) -> None:
        self.rubric, self.settings, self.runtime = rubric, settings, runtime
        self.models = [runtime.model(judge, settings) for judge in judges]
        for name, count in Counter(model.name for model in self.models).items():
            if count > 1:
                raise ConfigError(
                    f"The judge {name} is listed twice. To repeat one, raise samples."
                )
        require_prices(self.models, settings)
        self._no_team_rules = _why_no_team_rules(self.models)
        self._has_warned = False
        self._whole_conversation = settings.scope == "conversation"
        self._refuse_team_rules()
        self._judges = [self._judge(model) for model in self.models]
        self._tone_judge = _tone_judge(self.models) if settings.tone else None
        self._precedents = Precedents(settings.precedents) if settings.precedents else None
        self._assembler = Assembler(self._judges, rubric, settings, self._precedents)
        self.scoring = self._assembler.scoring
        self.provenance = self._assembler.provenance
        self.checker: Checker | None = None
        if settings.check_citations or settings.strict_citations:
            from caims_core._citations import checker

            self.checker = checker.Checker(settings, runtime.cache(settings))

    def check(self) -> None:
        """Raise now what the first call would raise for a missing key or package."""
        for model in self.models:
            model.check()

    def job(self, interaction: Interaction, *, hide_own_label: bool = False) -> Job:
        transcript = write_transcript(interaction, self.settings)
        shown = Shown()
        if self._precedents is not None and not transcript.is_empty:
            shown = self._precedents.for_row(interaction, hide_own_label=hide_own_label)
        job = Job(interaction, self._with_criteria(interaction), transcript, [], [], shown)
        if job.transcript.is_empty:
            return job
        for judge in self._judges:
            samples = 1 if judge.model.in_process else self.settings.samples  # it is deterministic
            prompt = judge.prompt
            if shown.precedents and isinstance(prompt, Version2):
                prompt = prompt.with_precedents(shown.precedents)
            job.marks.extend(
                prompt.calls(judge.model, job.asked, transcript, samples, self.settings)
            )
        if self._tone_judge is not None:
            job.tone.extend(
                TonePrompt().calls(self._tone_judge, interaction, transcript, 1, self.settings)
            )
        return job

    def verdict(self, job: Job, outcomes: Sequence[Outcome[Any]], check: "Check | None") -> Verdict:
        answers = list(map(Answer, job.marks, outcomes))
        tone = outcomes[-1] if job.tone else None
        verdict = self._assembler.verdict(
            job.interaction, job.asked, job.transcript, answers, tone, check
        )
        if self._precedents is None:
            return verdict
        seen = {"precedents": len(job.shown.precedents), "saw_own_label": job.shown.has_own_label}
        return verdict.model_copy(update=seen)

    def _judge(self, model: Backend) -> Judge:
        if isinstance(model, HuggingFaceModel):
            return Judge(model.yes_no, YesNo(self.rubric))
        whole = self._whole_conversation
        return Judge(
            model, Version2(self.rubric, policy=self.settings.policy, whole_conversation=whole)
        )

    def _refuse_team_rules(self) -> None:
        used = {
            "criteria": self.settings.criteria,
            "policy": self.settings.policy,
            "precedents": self.settings.precedents,
            "scope conversation": self._whole_conversation,
        }
        for option in filter(used.get, used) if self._no_team_rules else ():
            raise ConfigError(f"The option {option} cannot be used: {self._no_team_rules}")
        if self.settings.precedents and self._whole_conversation:
            raise ConfigError(
                "Precedents are labels for single turns, so they cannot be used with the scope "
                "conversation. Leave out one of the two."
            )

    def _with_criteria(self, row: Interaction) -> Interaction:
        criteria = tuple(dict.fromkeys([*row.criteria, *self.settings.criteria]))
        if criteria and self._no_team_rules:
            if not self._has_warned:
                self._has_warned = True
                message = f"The criteria that came with the rows are ignored: {self._no_team_rules}"
                logging.getLogger("caims").warning("%s", message)
            criteria = ()
        return row if criteria == row.criteria else row.model_copy(update={"criteria": criteria})


def _why_no_team_rules(models: Sequence[Backend]) -> str | None:
    if local := next((model.name for model in models if model.in_process), None):
        return f"{local} answers only fixed yes-or-no questions. Use a judge that writes text."
    return None


def _tone_judge(models: Sequence[Backend]) -> Backend:
    if (model := next((one for one in models if not one.in_process), None)) is None:
        raise ConfigError(
            "The local judge answers only yes or no, so it cannot rate tone. Add another judge, or "
            "turn tone off."
        )
    return model
