"""The test cases of a comparison, and of a run of the controls."""

from collections.abc import Iterator, Sequence
from typing import Literal

from caims_core._base.words import number, shown
from caims_core.report._junit import Case
from caims_core.trust._comparison import Comparison
from caims_core.trust._controls import ControlsResult
from caims_core.trust._controls_page import bound_of
from caims_core.trust._runs import Run


def comparison_cases(runs: Sequence[Run], threshold: float) -> Iterator[Case]:
    """A row fails if it is worse. One that fails as it did before is skipped."""
    base, *others = runs
    for run in others:
        for name in base.ids | run.ids:
            old, new = base.scored.get(name), run.scored.get(name)
            if name not in base.ids:
                yield Case(name, "skipped", f"Only {run.name} has this row.", group=run.name)
            elif old is None or new is None or old.gap or new.gap:
                side, row = (base, old) if new and not new.gap else (run, new)
                cause = row.gap if row else "unscored" if name in side.ids else "absent"
                yield Case(name, "error", f"In {side.name}, this row is {cause}.", group=run.name)
            elif new.passes(threshold):
                yield Case(name, group=run.name)
            else:
                was, score = old.figures["score"], new.figures["score"]
                why = f"under {threshold:g}" if score < threshold else "and fails a criterion"
                said = f"It scores {number(score)}, {why}. It was {number(was)}."
                texts = {"Question": new.question, "Before": old.response, "Now": new.response}
                details = [new.explanation or "", *(f"{k}: {v}" for k, v in texts.items() if v)]
                outcome = (
                    "failure" if new.gravity(threshold) > old.gravity(threshold) else "skipped"
                )
                yield Case(name, outcome, said, details, run.name)  # type: ignore[arg-type]


def slice_cases(result: Comparison) -> Iterator[Case]:
    for pairing in result.comparisons:
        for one in pairing.slices:
            name, group = f"{one.field} {one.value}", f"{pairing.new}, by group"
            if one.fell:
                yield Case(name, "failure", f"{one}, which is beyond chance.", group=group)
            else:
                outcome: Literal["skipped"] | None = "skipped" if one.too_small else None
                yield Case(name, outcome, "It is too small to tell.", group=group)


def control_cases(result: ControlsResult) -> Iterator[Case]:
    for cell in result.cells:
        details = [text for text in (cell.explanation, cell.reason) if text]
        if cell.outcome == "unscored":
            yield Case(cell.id, "error", cell.explanation or "", details, cell.judge)
        elif cell.outcome == "fail":
            said = f"The mean is {shown(cell.mean)}, and should be {bound_of(cell)}."
            yield Case(cell.id, "failure", said, details, cell.judge)
        else:
            yield Case(cell.id, group=cell.judge)
