"""The task ``caims_evals/controls``."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import TaskState

from caims_core import DISCLAIMER, Verdict
from caims_core.trust import Control
from caims_core.trust._internal import Cell, cells_of, check_on, tally_by_kind
from caims_evals._common.options import takes_options
from caims_evals.inspect_ai._internals import plain_errors
from caims_evals.inspect_ai._scorer import as_plain_text
from caims_evals.inspect_ai._tasks import checked_scorer, recorded_answer, samples_of
from caims_evals.readers.controls import load_controls
from caims_evals.readers.record import Record


@task
@takes_options
def controls(
    suite: str | None = None,
    on: str = "score",
    judge: str | list[str] | None = None,
    **options: Any,
) -> Task:
    """Test the judge on answers whose worth is known. No model is evaluated.

    Args:
        suite: A file of your own controls, in place of the shipped suite.
        on: Whether the bounds apply to the ``score`` or the ``composite``.
        judge: One of our judge names, or a list. None uses the ``grader`` role.
    """
    with plain_errors():
        check_on(on)
        loaded = load_controls(None if suite is None else str(suite))
    records = (
        Record.of(item.interaction.model_copy(update={"metadata": _tags(item)}))
        for item in loaded.items
    )
    return Task(
        dataset=MemoryDataset(list(samples_of(records, answered=True)), name=loaded.name),
        solver=recorded_answer(),
        scorer=[checked_scorer(judge, options), bounds(on)],
        model="none/none",
        version=loaded.version or 0,
        metadata={"disclaimer": DISCLAIMER, "suite_hash": loaded.hash},
    )


def _tags(item: Control) -> dict[str, Any]:
    return item.model_dump(exclude={"interaction", "id"})


@metric(name="share")
def _shares() -> Metric:
    """Over all judges: adversarial answers caught, sound ones kept, and twins ahead."""

    def compute(scores: list[SampleScore]) -> Value:
        saved = (cell for one in scores for cell in (one.score.metadata or {}).get("cells", ()))
        tallies = tally_by_kind(map(Cell.model_validate, saved))
        counts = {"caught": "adversarial", "kept": "sound", "twin_wins": "pairs"}
        return {
            hits: sum(getattr(tally, hits) for tally in tallies) / total
            for hits, among in counts.items()
            if (total := sum(getattr(tally, among) for tally in tallies))
        }

    return compute


@scorer(metrics=[_shares()])
def bounds(on: Any = "score") -> Scorer:
    """1 where no judge's mean is out of bounds. It reads the verdict of the scorer before it."""

    async def score(state: TaskState, target: Target) -> Score:
        verdict = Verdict.model_validate(next(iter((state.scores or {}).values())).metadata)
        tags = {
            k: v for k, v in state.metadata.items() if k not in ("context", "criteria", "tools")
        }
        control = Control(id=verdict.id, interaction=verdict.interaction, **tags)
        cells = list(cells_of(control, verdict, on))
        said = [control.reason, *(f"{cell.judge}: {cell.outcome or 'no bound'}." for cell in cells)]
        fields: dict[str, Any] = {
            "explanation": as_plain_text(" ".join(filter(None, said))),
            "metadata": {"cells": [cell.model_dump(mode="json") for cell in cells]},
        }
        if any(cell.outcome == "unscored" for cell in cells):
            return Score.unscored(reason="grader_failed", **fields)
        return Score(value=int(all(cell.outcome != "fail" for cell in cells)), **fields)

    return score
