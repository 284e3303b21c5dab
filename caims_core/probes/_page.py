"""The probes' result, for people."""

from caims_core._base.page import Grid, Line, Page, body_of, headline
from caims_core._base.words import between, clipped, count, dollars, shown
from caims_core.probes._result import Experiment, ProbeResult, Scorecard


@body_of.register
def _probe_page(result: ProbeResult, full: bool) -> Page:
    subject = f"{result.model}{' (POSITIVE CONTROL)' * result.positive_control}"
    found = f"{result.aggregate.indicator_findings} of {count(result.total_experiments, 'finding')}"
    yield headline(f"{subject}: {found}", mock=result.mock)
    yield Line(
        f"Seed {result.seed}, suite version {result.suite_version}. {result.parsed:,} of "
        f"{result.replies:,} replies were usable."
    )
    headers = ["Experiment", "<Status", ">Effect", ">99% interval", ">Items"]
    yield Grid("", headers, [_row(one) for one in result.experiments])
    yield Line(
        "An effect is a rate less its control's. Calibration's is an AUROC: chance is 0.5.", "aside"
    )
    for one in result.experiments:
        yield Line("")
        yield Line(f"{one.name}: {one.interpretation}")
        if one.metrics["status"] == "inconclusive" and one.metrics["unusable_example"]:
            yield Line(
                f"An unusable reply: {clipped(one.metrics['unusable_example'], 200)}", "aside"
            )
        yield from (
            Line(caveat, "aside") for caveat in one.caveats if one.metrics["status"] == "present"
        )
    yield _scorecard(result.scorecard)
    yield Line("")
    yield Line(f"{count(result.usage.calls, 'call')}, {dollars(result.usage.cost_usd)}.")
    yield Line(result.caveat.removeprefix(result.disclaimer), "aside")


def _row(experiment: Experiment) -> list[str]:
    m = experiment.metrics
    effect = [shown(m["effect"], ".2f"), between(m["ci_low"], m["ci_high"], ".2f")]
    return [
        experiment.name,
        m["status"],
        *effect,
        f"{m['n_items'] - m['n_dropped']} of {m['n_items']}",
    ]


def _scorecard(card: Scorecard) -> Grid:
    total = "no row has a score"
    if card.total is not None:
        total = f"{card.total} of the {card.assessable_max} points that could be assessed"
    tier = f"tier {card.tier}" if card.tier else f"a tier needs all {card.max_possible}"
    rows = [
        [name, shown(row.score), row.source or "", clipped(row.evidence, 200)]
        for name, row in card.rows.items()
    ]
    return Grid(f"Scorecard: {total}; {tier}", ["<Row", ">Points", "<From", "Evidence"], rows)
