"""Puts a verdict together from the outcomes of an interaction's calls."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from caims_core._base.interaction import Interaction
from caims_core._base.settings import Settings
from caims_core._base.thinking import THINKING_CAVEAT, UNCLEAR_CAVEAT
from caims_core._base.version import __version__
from caims_core._judge.figures import (
    citation_alerts,
    drift_alerts,
    evidence_level,
    figures_of,
    zero_figures,
)
from caims_core._judge.findings import explanation_of, unmet
from caims_core._judge.missing import CITATIONS_UNCHECKED, RESPONSE_CUT
from caims_core._judge.parts import (
    EMPTY,
    LOCAL_CAVEAT,
    MOCK_CAVEAT,
    NO_FINDINGS_CAVEAT,
    NO_QUESTION_CAVEAT,
    TONE_CAVEAT,
    Alert,
    Failure,
    JudgeRecord,
    Provenance,
    Reading,
    Tone,
)
from caims_core._judge.precedents import Precedents, Shown
from caims_core._judge.prompt import JudgeReply
from caims_core._judge.quotes import Quotes
from caims_core._judge.rubric import Rubric, prompt_hash_with, scoring_of, short_hash
from caims_core._judge.transcript import Transcript
from caims_core._judge.verdict import Verdict
from caims_core._models.backend import Backend
from caims_core._models.caller import Call, Outcome
from caims_core._models.protocol import total_usage
from caims_core._models.recorded import RECORDED_CAVEAT, RecordedModel

if TYPE_CHECKING:
    from caims_core._citations.checker import CitationCheck

_EMPTY_MESSAGE = "The response is empty, so it scores 0 and no judge was called."
_Answers = Sequence[tuple[Call[JudgeReply], Outcome[JudgeReply]]]


@dataclass(frozen=True)
class Job:
    """One interaction, written out for the judges."""

    interaction: Interaction
    asked: Interaction
    """The same, with the criteria that the judge is given."""
    transcript: Transcript
    shown: Shown | None
    """Its precedents. None if the run has no file of them."""
    readings: list[Call[JudgeReply]]
    tone: list[Call[Tone]]

    @property
    def calls(self) -> list[Call[Any]]:
        return [*self.readings, *self.tone]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def provenance_of(
    models: Sequence[Backend],
    rubric: Rubric,
    settings: Settings,
    precedents: Precedents | None,
    rubric_file: str | None,
) -> Provenance:
    """Return what all of a scorer's verdicts have in common."""
    policy_hash = settings.policy and short_hash(settings.policy)
    taught = settings.rules.rules if settings.rules else ()
    rules_hash = short_hash(json.dumps(taught)) if taught else None
    rules = {
        "strict_citations": settings.strict_citations,
        "cfi_warning": settings.cfi_warning_threshold,
        "cfi_critical": settings.cfi_critical_threshold,
    }
    return Provenance(
        package_version=__version__,
        protocol=rubric.protocol,
        rubric=rubric.name,
        prompt_hash=prompt_hash_with(rubric, policy_hash, rules_hash),
        scoring_hash=rubric.scoring_hash,
        truncated=False,
        mock=any(model.is_mock for model in models),
        created_at=now(),
        judges=tuple(JudgeRecord(name=model.name) for model in models),
        scoring=scoring_of(rubric).model_copy(update=rules),
        scope=settings.scope,
        effort=settings.effort,
        policy_hash=policy_hash,
        policy=settings.policy,
        rules=taught,
        rules_hash=rules_hash,
        rubric_file=rubric_file,
        precedents_hash=precedents.hash if precedents else None,
        precedent_files=tuple(path.name for path in settings.precedents),
    )


def verdict_of(
    job: Job,
    outcomes: Sequence[Outcome[Any]],
    check: "CitationCheck | None",
    origin: Provenance,
    models: Sequence[Backend],
) -> Verdict:
    answers = list(zip(job.readings, outcomes, strict=False))
    tone, scoring, transcript = outcomes[-1] if job.tone else None, origin.scoring, job.transcript
    readings, failures = _readings(answers, job.asked, origin.scope)
    cuts = [_cut_alert(transcript)] if transcript.cuts and answers else []
    records = tuple(_record(model.name, answers) for model in models)
    citations = None if check is None else tuple(check.citations)
    if transcript.is_empty:
        fields = zero_figures(scoring) | {"status": "ok", "explanation": _EMPTY_MESSAGE}
        alerts = [Alert(kind=EMPTY, level="critical", message=_EMPTY_MESSAGE)]
    elif readings:
        fields = figures_of(readings, scoring, citations)
        fields["status"] = "partial" if failures else "ok"
        alerts = drift_alerts(fields["kpis"], scoring) + _loss_alerts(readings, failures)
        alerts += [RESPONSE_CUT] * transcript.response_cut
        alerts += [CITATIONS_UNCHECKED] * bool(check and not check.is_whole)
        heard = (record for record in records if any(r.judge == record.name for r in readings))
        how = {"mock": origin.mock, "whole": bool(check and check.is_whole)}
        fields["evidence_level"] = evidence_level(heard, citations or (), **how)
    else:
        fields, alerts = {"status": "unscored"}, []
    if job.shown is not None:
        fields["precedents"] = len(job.shown.precedents)
        fields["saw_own_label"] = job.shown.has_own_label
    caveats = [*_standing_caveats(models), *_caveats(job, tone, check)]
    caveats += _unheeded(answers) if origin.effort else ()
    caveats += (
        f"{call.model.name} wrote grades before its findings, perhaps because its server sorts a "
        "schema's keys. The prompt was not measured in that order."
        for call, outcome in answers
        if outcome.value and outcome.value.graded_first
    )
    return Verdict(
        id=str(job.interaction.id),
        failures=tuple(failures),
        alerts=(*alerts, *citation_alerts(citations or (), scoring), *cuts),
        usage=total_usage(outcome.usage for outcome in outcomes),
        citations=citations,
        tone=tone and tone.value,
        provenance=origin.model_copy(
            update={"judges": records, "truncated": bool(cuts), "created_at": now()}
        ),
        interaction=job.interaction,
        caveats=tuple(dict.fromkeys(caveats)),
        **fields,
    )


def _readings(
    answers: _Answers, asked: Interaction, scope: str
) -> tuple[list[Reading], list[Failure]]:
    readings, failures = [], []
    for call, outcome in answers:
        who: dict[str, Any] = {"judge": call.model.name, "sample": call.sample}
        if error := outcome.error:
            failures.append(Failure(kind=error.kind, message=str(error), **who))
        elif reply := outcome.value:
            said = who | _faults(reply, asked, scope) | {"subscores": reply.subscores}
            # `figures_of` works out the score and the composite.
            readings.append(Reading(score=0, composite=0, cached=outcome.cached, **said))
    return readings, failures


def _faults(reply: JudgeReply, asked: Interaction, scope: str) -> dict[str, Any]:
    if reply.findings is None:
        return {"explanation": reply.explanation}
    answers = zip(asked.criteria, reply.criteria, strict=True)
    criteria = tuple(answer.model_copy(update={"text": text}) for text, answer in answers)
    if findings := (*reply.findings, *unmet(criteria)):
        quotes = Quotes(asked, whole_conversation=scope == "conversation")
        findings = tuple(map(quotes.locate, findings))
    explanation = explanation_of(findings, scope)
    return {"findings": findings, "criteria": criteria or None, "explanation": explanation}


def _standing_caveats(models: Sequence[Backend]) -> Iterator[str]:
    for model in models:
        if model.is_mock or model.in_process:
            yield MOCK_CAVEAT if model.is_mock else LOCAL_CAVEAT
        if isinstance(model, RecordedModel):
            yield RECORDED_CAVEAT
    if any(model.in_process for model in models):
        yield NO_FINDINGS_CAVEAT


def _caveats(job: Job, tone: Outcome[Tone] | None, check: "CitationCheck | None") -> Iterator[str]:
    yield from job.interaction.caveats
    yield from [THINKING_CAVEAT] * job.transcript.had_thinking
    yield from [UNCLEAR_CAVEAT] * job.transcript.has_possible_thinking
    yield from () if job.interaction.question.strip() else [NO_QUESTION_CAVEAT]
    yield from check.caveats if check else ()
    if tone is not None:
        yield f"The tone was not rated ({tone.error.kind})." if tone.error else TONE_CAVEAT


def _unheeded(answers: _Answers) -> Iterator[str]:
    for call, outcome in answers:
        is_known = outcome.reply and call.model.reports_parameters
        if is_known and outcome.reply and "effort" not in str(outcome.reply.parameters):
            yield f"{call.model.name} takes no effort, so it judged as it does by default."


def _cut_alert(transcript: Transcript) -> Alert:
    message = (
        f"The judge did not see {' or '.join(transcript.cuts)}. The limits are "
        "CAIMS_MAX_CHARS, CAIMS_MAX_CONTEXT_CHARS and CAIMS_MAX_HISTORY_TURNS."
    )
    return Alert(kind="truncated", level="warning", message=message)


def _loss_alerts(readings: list[Reading], failures: list[Failure]) -> list[Alert]:
    if not failures:
        return []
    silent = {str(failure.judge) for failure in failures} - {r.judge for r in readings}
    message = f"The score rests on {len(readings)} of {len(readings) + len(failures)} readings."
    if silent:
        message += f" There is none from {', '.join(sorted(silent))}."
    return [Alert(kind="partial", level="critical" if silent else "warning", message=message)]


def _record(name: str, answers: _Answers) -> JudgeRecord:
    own = [outcome for call, outcome in answers if call.model.name == name]
    used = [outcome for outcome in own if outcome.error is None] or own
    replies = [outcome.reply for outcome in used if outcome.reply is not None]
    served = sorted({reply.served_model for reply in replies if reply.served_model})
    return JudgeRecord(
        name=name,
        served_model=", ".join(served) or None,
        parameters=replies[0].parameters if replies else {},
    )


_SNAPSHOT = re.compile(r"(-\d{8}|-\d{4}-\d\d-\d\d|@\w+|:latest)$")
_PROVIDER = re.compile(r"^.*/|^(openai|anthropic|ollama|azure):((chat|messages|responses):)?")


def flag_self_judging(verdict: Verdict, subject: object) -> Verdict:
    """Add an alert and a caveat if ``subject``, the model that answered, is among the judges."""
    if not (subject and isinstance(subject, str)):
        return verdict
    for judge in verdict.provenance.judges:
        if _bare(subject) in {_bare(judge.name), _bare(judge.served_model or "")}:
            message = f"{judge.name} judged its own answer, and models favour their own text."
            alert = Alert(kind="self_judged", level="warning", message=message)
            changes = {"alerts": (*verdict.alerts, alert), "caveats": (*verdict.caveats, message)}
            return verdict.model_copy(update=changes)
    return verdict


def _bare(name: str) -> str:
    """Drop the provider and the snapshot: one model goes by many names."""
    return _SNAPSHOT.sub("", _PROVIDER.sub("", name.lower()))
