"""The scorer that a command's flags describe, and what is printed as it plans or runs."""

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

from caims_core import DISCLAIMER, Interaction, Scorer, Verdict
from caims_core._base import count, dollars, printable, settings_with
from caims_core._models import HOW_TO_PRICE, Batching, Plan, choose_judges, plan_of
from caims_core.trust._internal import scorer_like
from caims_evals._common.options import configure, files_behind, judge_list
from caims_evals.cli import _flags as flags
from caims_evals.cli._terminal import note, progress
from caims_evals.readers.description import Description


def scorer_of(judging: flags.Judging, spending: flags.Spending, **more: Any) -> Scorer:
    options = judging | spending.options() | more
    judges, (settings, rubric) = judge_list(options.pop("judge")) or None, configure(**options)
    judges = choose_judges(judges, settings, "Pass --judge NAME")
    return Scorer(judges, rubric=rubric, settings=settings)


def scorer_again(
    saved: Sequence[Verdict], judging: flags.Judging, spending: flags.Spending
) -> Scorer:
    """Return the scorer that gave these verdicts, but for what the flags change."""
    given = {name: value for name, value in judging.items() if value is not None}
    judges = judge_list(given.pop("judge", None)) or None
    settings = settings_with(**given, **spending.options())
    return scorer_like(saved, settings, given, judges)


def score_each(scorer: Scorer, rows: Sequence[Interaction], *, batch: bool) -> list[Verdict]:
    verdicts: list[Verdict] = []
    score_rows(scorer, rows, len(rows), verdicts.append, batch=batch)
    return verdicts


def files_read(judging: flags.Judging, *sources: object) -> list[str]:
    own = [str(source) for source in sources if source]
    return [*own, *files_behind(judging)]


def score_rows(
    scorer: Scorer,
    rows: Iterable[Interaction],
    total: int,
    keep: Callable[[Verdict], None],
    *,
    batch: bool,
    printing: bool = False,
) -> None:
    """Give each verdict to ``keep``, in order. ``rows`` is gone through more than once."""
    if batch:
        scorer = scorer.for_run()
        Batching(scorer.models, scorer.caller, note).run(lambda: scorer.calls(rows))
    with progress(total, printing=printing) as tally:
        scorer.score_all(rows, keep, tally.add)


def cost_by_scope(scorer: Scorer, turns: Iterable[Interaction], batch: bool) -> str | None:
    """Each turn is sent with all before it, so the cost grows with a conversation's square."""
    each = plan_of(scorer.caller, scorer.calls(turns), in_batches=batch)
    if not each.high or any(model.in_process for model in scorer.models):
        return None
    whole = scorer.changed(scope="conversation", precedents=())
    ends = (
        row
        for row, following in pairwise(chain(turns, [None]))
        if row and not (following and following.conversation_id == row.conversation_id is not None)
    )
    once = plan_of(whole.caller, whole.calls(ends), in_batches=batch)
    return (
        f"--every-turn makes {count(each.calls, 'call')}, for {dollars(each.low)} to "
        f"{dollars(each.high)}. --scope conversation would make {once.calls:,}, for "
        f"{dollars(once.low)} to {dollars(once.high)}."
    )


def as_judged(scorer: Scorer, row: Interaction) -> dict[str, Any]:
    job = scorer.job(row)
    is_chat = job.readings and not job.readings[0].model.in_process
    text = job.readings[0].request.messages[0].content if is_chat else job.transcript.text
    return {"id": row.id, "text": text}


def show_plan(
    plan: Plan,
    rows: int,
    as_json: bool,
    remarks: Sequence[str] = (),
    files: Sequence[Description] = (),
    shown: Sequence[dict[str, Any]] = (),
) -> None:
    low, high = round(plan.low, 6), round(plan.high, 6)
    if as_json:
        cost = None if plan.unpriced else {"low": low, "high": high}
        found = {"rows": rows, "calls": plan.calls, "cache_hits": plan.cache_hits}
        rest: dict[str, Any] = {
            "cost_usd": cost,
            "unpriced": plan.unpriced,
            "disclaimer": DISCLAIMER,
        }
        rest |= (
            {"inputs": [one.as_json() for one in files], "shown": shown} if files or shown else {}
        )
        print(json.dumps({"kind": "dry_run", "format": 1, **found, **rest}))
        for remark in remarks:
            note(remark)
        return
    lines = [
        f"Dry run of {count(rows, 'row')}: {count(plan.calls, 'call')} to make, "
        f"{count(plan.cache_hits, 'cache hit')}. Nothing was sent."
    ]
    if high or not plan.unpriced:
        how = " in batches" if plan.in_batches else ""
        others = " for the judges that have a price" if plan.unpriced else ""
        lines.append(f"Estimated cost{how}: {dollars(low)} to {dollars(high)}{others}.")
    if plan.measured_on:
        lines.append(f"That is from the token counts of {count(plan.measured_on, 'cached reply')}.")
    lines += [f"Cost unknown for {name}. Set {HOW_TO_PRICE % name}." for name in plan.unpriced]
    judged = (f"\nRow {row['id']}, as the judge will read it:\n\n{row['text']}" for row in shown)
    print(printable("\n".join([*lines, *map(str, files), *remarks, *judged])))
