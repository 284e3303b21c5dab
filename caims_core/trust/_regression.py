"""Whether a comparison passes its limits."""

from collections.abc import Iterator

from caims_core._scoring.limits import Allowance, Check
from caims_core.trust._comparison import Comparison


def checks_of(
    result: Comparison, floor: float | None, most_failures: int | None, allowance: Allowance
) -> Iterator[Check]:
    for pairing in result.comparisons:
        high, new = pairing.score.ci_high, pairing.new
        if floor is not None and high is None:
            yield Check(True, f"No regression could be shown for {new}: {pairing.score.reason}.")
        elif floor is not None and high is not None:
            beyond = f" of over {-floor:g} points" if floor else ""
            yield Check(
                high >= floor, f"{new} shows {'no' if high >= floor else 'a'} regression{beyond}."
            )
        if most_failures is not None:
            found = len(pairing.new_failures)
            sentence = f"New failures in {new}: {found:,}, with {most_failures:,} allowed."
            yield Check(found <= most_failures, sentence)
    for run in result.runs:
        if not allowance.allows(lost := run.rows - run.scored, run.rows):
            yield Check(False, f"{run.name} has {lost:,} unscored, so the exit code is 3.", True)
