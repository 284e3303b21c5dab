"""Puts a verdict together from the outcomes of an interaction's calls."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from caims_core._base.interaction import Interaction
from caims_core._base.settings import Settings
from caims_core._base.thinking import THINKING_CAVEAT, UNCLEAR_CAVEAT
from caims_core._base.version import __version__
from caims_core._models.backend import Backend
from caims_core._models.call import Answer, Outcome
from caims_core._models.protocol import total_usage
from caims_core._rubric.definition import scoring_of
from caims_core._rubric.rubric import Rubric, prompt_hash_with, short_hash
from caims_core._scoring.cuts import cut_alert
from caims_core._scoring.evidence import citation_alerts, evidence_level
from caims_core._scoring.figures import drift_alerts, figures_of, zero_figures
from caims_core._scoring.missing import CITATIONS_UNCHECKED, RESPONSE_CUT
from caims_core._scoring.notices import (
    MOCK_CAVEAT,
    NO_FINDINGS_CAVEAT,
    NO_QUESTION_CAVEAT,
    TONE_CAVEAT,
)
from caims_core._scoring.parts import EMPTY, Alert, Failure, JudgeRecord, Provenance, Reading, Tone
from caims_core._scoring.precedents import Precedents
from caims_core._scoring.prompts.prompt import Marks, Prompt
from caims_core._scoring.readings import readings_of
from caims_core._scoring.transcript import Transcript
from caims_core._scoring.verdict import Verdict

if TYPE_CHECKING:
    from caims_core._citations.checker import Check

_EMPTY_MESSAGE = "The response is empty, so it scores 0 and no judge was called."


@dataclass(frozen=True)
class Judge:
    """A model, and the prompt of one of its calls."""

    model: Backend
    prompt: Prompt[Marks]


class Assembler:
    def __init__(
        self,
        judges: Sequence[Judge],
        rubric: Rubric,
        settings: Settings,
        precedents: Precedents | None,
    ) -> None:
        self._names = list(dict.fromkeys(judge.model.name for judge in judges))
        self._standing = [MOCK_CAVEAT if j.model.is_mock else j.prompt.caveat for j in judges]
        if any(judge.model.in_process for judge in judges):
            self._standing.append(NO_FINDINGS_CAVEAT)
        policy_hash = settings.policy and short_hash(settings.policy)
        self.scoring = scoring_of(rubric).model_copy(
            update={
                "strict_citations": settings.strict_citations,
                "cfi_warning": settings.cfi_warning_threshold,
                "cfi_critical": settings.cfi_critical_threshold,
            }
        )
        self._origin: dict[str, Any] = {
            "package_version": __version__,
            "protocol": rubric.protocol,
            "rubric": rubric.name,
            "prompt_hash": prompt_hash_with(rubric, policy_hash),
            "policy_hash": policy_hash,
            "scope": settings.scope,
            "effort": settings.effort,
            "precedents_hash": precedents and precedents.hash,
            "precedent_files": tuple(path.name for path in settings.precedents),
            "scoring_hash": rubric.scoring_hash,
            "mock": any(judge.model.is_mock for judge in judges),
            "scoring": self.scoring,
        }

    def verdict(
        self,
        interaction: Interaction,
        asked: Interaction,
        transcript: Transcript,
        answers: Sequence[Answer[Marks]],
        tone: Outcome[Tone] | None,
        check: "Check | None",
    ) -> Verdict:
        """``asked`` is the interaction with the criteria that the judge was really given."""
        readings, failures = readings_of(answers, asked, self._origin["scope"])
        cuts = [cut_alert(transcript)] if transcript.cuts and answers else []
        records = [_record(name, answers) for name in self._names]
        citations = None if check is None else tuple(check.citations)
        if transcript.is_empty:
            fields = zero_figures(self.scoring) | {"status": "ok", "explanation": _EMPTY_MESSAGE}
            alerts = [Alert(kind=EMPTY, level="critical", message=_EMPTY_MESSAGE)]
        elif readings:
            fields = figures_of(readings, self.scoring, citations)
            fields["status"] = "partial" if failures else "ok"
            alerts = drift_alerts(fields["kpis"], self.scoring) + _loss_alerts(readings, failures)
            alerts += [RESPONSE_CUT] * transcript.response_cut
            alerts += [CITATIONS_UNCHECKED] * bool(check and not check.is_whole)
            heard = (record for record in records if any(r.judge == record.name for r in readings))
            how = {"mock": self._origin["mock"], "whole": bool(check and check.is_whole)}
            fields["evidence_level"] = evidence_level(heard, citations or (), **how)
        else:
            fields, alerts = {"status": "unscored"}, []
        paid = [answer.outcome.usage for answer in answers] + ([tone.usage] if tone else [])
        return Verdict(
            id=str(interaction.id),
            failures=tuple(failures),
            alerts=(*alerts, *citation_alerts(citations or (), self.scoring), *cuts),
            usage=total_usage(paid),
            citations=citations,
            tone=tone and tone.value,
            provenance=self.provenance(records, truncated=bool(cuts)),
            interaction=interaction,
            caveats=(
                *self._caveats(interaction, transcript, tone, check),
                *self._unheeded(answers),
            ),
            **fields,
        )

    def provenance(
        self, judges: Sequence[JudgeRecord] = (), *, truncated: bool = False
    ) -> Provenance:
        return Provenance(
            truncated=truncated,
            created_at=datetime.now(UTC).isoformat(timespec="seconds"),
            judges=tuple(judges or (JudgeRecord(name=name) for name in self._names)),
            **self._origin,
        )

    def _unheeded(self, answers: Sequence[Answer[Marks]]) -> dict[str, None]:
        return {
            f"{model.name} takes no effort, so it judged as it does by default.": None
            for model, reply in ((one.call.model, one.outcome.reply) for one in answers)
            if self._origin["effort"] and reply and model.reports_parameters
            if "effort" not in str(reply.parameters)
        }

    def _caveats(
        self,
        interaction: Interaction,
        transcript: Transcript,
        tone: Outcome[Tone] | None,
        check: "Check | None",
    ) -> tuple[str, ...]:
        caveats = [*self._standing, *interaction.caveats]
        caveats.append(THINKING_CAVEAT if transcript.had_thinking else None)
        caveats.append(UNCLEAR_CAVEAT if transcript.has_possible_thinking else None)
        caveats.append(None if interaction.question.strip() else NO_QUESTION_CAVEAT)
        caveats += check.caveats if check else ()
        if tone is not None:
            caveats.append(
                f"The tone was not rated ({tone.error.kind})." if tone.error else TONE_CAVEAT
            )
        return tuple(dict.fromkeys(filter(None, caveats)))


def _loss_alerts(readings: list[Reading], failures: list[Failure]) -> list[Alert]:
    if not failures:
        return []
    silent = {str(failure.judge) for failure in failures} - {r.judge for r in readings}
    message = f"The score rests on {len(readings)} of {len(readings) + len(failures)} readings."
    if silent:
        message += f" There is none from {', '.join(sorted(silent))}."
    return [Alert(kind="partial", level="critical" if silent else "warning", message=message)]


def _record(name: str, answers: Sequence[Answer[Marks]]) -> JudgeRecord:
    own = [answer.outcome for answer in answers if answer.call.model.name == name]
    used = [outcome for outcome in own if outcome.error is None] or own
    replies = [outcome.reply for outcome in used if outcome.reply is not None]
    served = sorted({reply.served_model for reply in replies if reply.served_model})
    return JudgeRecord(
        name=name,
        served_model=", ".join(served) or None,
        parameters=replies[0].parameters if replies else {},
    )
