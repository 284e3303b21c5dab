"""Turns the outcomes of an interaction's calls into readings and failures."""

from collections.abc import Sequence
from typing import Any

from caims_core._base.interaction import Interaction
from caims_core._models.call import Answer
from caims_core._scoring.findings import explanation_of, unmet
from caims_core._scoring.parts import Failure, Reading
from caims_core._scoring.prompts.prompt import Marks
from caims_core._scoring.quotes import Quotes


def readings_of(
    answers: Sequence[Answer[Marks]], asked: Interaction, scope: str
) -> tuple[list[Reading], list[Failure]]:
    readings, failures = [], []
    for answer in answers:
        judge, sample = answer.call.model.name, answer.call.sample
        if error := answer.outcome.error:
            failures.append(
                Failure(kind=error.kind, message=str(error), judge=judge, sample=sample)
            )
        elif marks := answer.outcome.value:
            faults = _faults(marks, asked, scope)
            reading = Reading(
                judge=judge,
                sample=sample,
                score=0,  # `figures_of` works these two out
                composite=0,
                subscores=marks.subscores,
                explanation=explanation_of(faults["findings"], scope)
                if faults
                else marks.explanation,
                cached=answer.outcome.cached,
                **faults,
            )
            readings.append(reading)
    return readings, failures


def _faults(marks: Marks, asked: Interaction, scope: str) -> dict[str, Any]:
    if marks.findings is None:
        return {}
    answers = zip(asked.criteria, marks.criteria, strict=True)
    criteria = tuple(answer.model_copy(update={"text": text}) for text, answer in answers)
    quotes = Quotes(asked, whole_conversation=scope == "conversation")
    findings = tuple(map(quotes.locate, [*marks.findings, *unmet(criteria)]))
    return {"findings": findings, "criteria": criteria or None}
