"""Replays a strong judge's recorded replies through the real scorer, and checks the study's table.

Usage: python benchmarks/judged.py FOLDER

FOLDER holds outside.jsonl and controls.jsonl. No model is called, so this tests our reading of the
replies, our arithmetic and our search for quotes. A row whose text may not be passed on is given
a placeholder, which changes no score.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from caims_core import Interaction, Reply, Request, Rubric, Scorer, Settings, Verdict
from caims_core._base.rules import Rules
from caims_core.trust import compare
from caims_core.trust._confusion import change_of, effect_of
from caims_core.trust._learning import conclusion_of
from caims_evals import load_controls

PLACEHOLDER = {"question": "The text is not here.", "response": "The text is not here."}
LENIENT = Rubric.load("caims-2").model_copy(
    update={"findings": {"critical": 0.2, "major": 1.0, "minor": 1.0}}
)
GATES = [  # the name, the rubric, the threshold, and the study's counts
    ("`caims-1` at 50", "caims-1", 50, None),
    ("One question", None, None, (140, 127)),
    ("`caims-2` at 70", "caims-2", 70, (127, 138)),
    ("`caims-2` at 50", "caims-2", 50, (127, 138)),
    ("`caims-2` at 70, with a factor of 1 for major findings", LENIENT, 70, (142, 116)),
]


class Recorded:
    name, fingerprint = "recorded", None

    def __init__(self, reply: dict) -> None:
        self.reply = reply

    async def complete(self, request: Request, /) -> Reply:
        return Reply(text=json.dumps(self.reply))


def rows_in(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def replayed(row: dict, reply: str = "caims-2", rules: Rules | None = None, **fields) -> Verdict:
    settings = Settings(cache=False, scope=row.get("scope", "turn"), rules=rules)
    scorer = Scorer(Recorded(row["replies"][reply]), settings=settings)
    placeholder = PLACEHOLDER | {"question": f"Row {row['id']}."}
    return scorer.score(Interaction(**(row["interaction"] or placeholder) | fields))


def counts(rows: list[dict], rubric: Rubric | str | None, threshold: int | None) -> tuple[int, int]:
    """Return the good answers that pass, and the faulty ones that are stopped."""
    loaded = Rubric.load(rubric) if isinstance(rubric, str) else rubric
    outcomes = Counter()
    for row in rows:
        if loaded is None:
            passes = row["replies"]["one-question"]["pass"]
        else:
            verdict = row["verdict"]
            passes = verdict.rescore(loaded).score >= threshold
        outcomes[row["label"], passes] += 1
    return outcomes["pass", True], outcomes["fail", False]


def quotes_found(rows: list[dict]) -> bool:
    findings = [f for row in rows if row["interaction"] for f in row["verdict"].findings]
    quoted = [finding for finding in findings if finding.found is not None]
    found = [finding for finding in quoted if finding.found]
    earlier = sum(finding.path.startswith("history") for finding in found)
    calls = sum("tool_calls" in finding.path for finding in found)
    print(
        f"Quotes found: {len(found)} of {len(quoted)}, {earlier} in an earlier turn and {calls} in "
        f"a tool call. Omissions: {len(findings) - len(quoted)}."
    )
    return len(found) == len(quoted)


def precedents(rows: list[dict]) -> bool:
    """The study's precedents are not in the data, so this replays only the replies to them."""
    rows = [row for row in rows if "caims-2-precedents" in row["replies"]]
    taught = [replayed(row, "caims-2-precedents") for row in rows]
    plain = [row["verdict"] for row in rows]
    good = {place: row["label"] == "pass" for place, row in enumerate(rows)}
    effect = effect_of(change_of(plain, taught, good, 70, ["the precedents"]), len(rows))
    after, before = (
        round(f.value * f.n) for f in (effect.agreement_with, effect.agreement_without)
    )
    print(
        f"With precedents, `caims-2` agrees on {after} of {effect.rows} rows, against {before}: "
        f"{len(effect.mended)} mended and {len(effect.spoilt)} spoilt (p = {effect.p_value:.1g})."
    )
    return (after, before, effect.rows) == (155, 134, 180)


def regressions(rows: dict[str, dict], pairs: list[dict]) -> bool:
    base, new = (
        [
            rows[pair[side]]["verdict"].model_copy(update={"id": str(n)})
            for n, pair in enumerate(pairs)
        ]
        for side in ("base", "new")
    )
    result = compare(base, new, allow_mismatch=True)
    turns, whole = result.comparisons[0], result.other_scope.comparisons[0]
    worse, failed = (
        Counter(pairs[int(name)]["truth"] == "same" for name in names)
        for names in (turns.worse + whole.worse, turns.new_failures + whole.new_failures)
    )
    same = sum(pair["truth"] == "same" for pair in pairs)
    print(
        f"Of {len(pairs) - same} regressions, {worse[False]} are worse and {failed[False]} newly "
        f"fail. Of {same} good pairs, {worse[True]} are worse and {failed[True]} newly fail."
    )
    return (worse[False], failed[False], worse[True], failed[True]) == (60, 48, 5, 5)


def learned_rules(rows: list[dict], learned: dict[str, dict]) -> bool:
    """Each whole set is held out, since its rules were learned from the first study's rows."""
    print(
        "\n| Set | Rows | Agree before | After | Mended, spoilt | p | Conclusion |\n|" + "---|" * 7
    )
    totals, conclusions = Counter(), {}
    for name in dict.fromkeys(row["set"] for row in rows):
        own = [row for row in rows if row["set"] == name]
        rules = Rules(rules=[rule["text"] for rule in learned[name]["rules"]])
        before, after = (
            [replayed(row, reply, conversation_id=row["case"], rules=given) for row in own]
            for reply, given in (("caims-2", None), ("caims-2-rules", rules))
        )
        good = {place: row["label"] == "pass" for place, row in enumerate(own)}
        change = change_of(before, after, good, 70, ["the rules"])
        old, new = (table.caught + table.passed for table in (change.before, change.after))
        totals.update(before=old, after=new)
        conclusions[name] = conclusion_of(change)
        print(
            f"| {name} | {len(own)} | {old} | {new} | {len(change.mended)}, {len(change.spoilt)} "
            f"| {change.p_better:.2g} | {conclusions[name]} |"
        )
    is_decided = (conclusions["faithbench"], conclusions["summedits"]) == ("harmful", "proven")
    return is_decided and (totals["before"], totals["after"]) == (197, 213)


def criteria(rows: list[dict]) -> bool:
    answers = []
    for row in rows:
        scorer = Scorer(Recorded(row["reply"]), criteria=[" ".join(row["criterion"].split())])
        answers.append((scorer.score(Interaction(**PLACEHOLDER)).criteria[0].met, row["met"]))
    agreed = sum(judged == met for judged, met in answers)
    passed = answers.count((True, False))
    print(f"\nCriteria: {agreed} of {len(rows)} agree, and {passed} that were broken passed.")
    return (agreed, passed) == (57, 0)


def main(folder: Path) -> bool:
    outside, controls = rows_in(folder / "outside.jsonl"), rows_in(folder / "controls.jsonl")
    texts = {item.id: item.interaction.model_dump() for item in load_controls().items}
    for row in controls:
        row["interaction"] = texts[row["id"]]
    for row in (*outside, *controls):
        row["verdict"] = replayed(row)
    print("| Gate | Good answers passed | Faulty ones stopped | Agreement | As in the study |")
    print("|---|---|---|---|---|")
    matches = []
    for name, rubric, threshold, expected in GATES:
        passed, stopped = found = counts(outside, rubric, threshold)
        matches.append(expected in (None, found))
        same = "not in it" if expected is None else "yes" if matches[-1] else "NO"
        agreement = f"{(passed + stopped) / len(outside):.0%}"
        print(f"| {name} | {passed} | {stopped} | {agreement} | {same} |")
    matches += [quotes_found(outside), precedents(outside)]
    second = {
        row["id"]: row | {"verdict": replayed(row)} for row in rows_in(folder / "second.jsonl")
    }
    matches.append(regressions(second, rows_in(folder / "pairs.jsonl")))
    learned = json.loads((folder / "rules.json").read_bytes())
    matches.append(learned_rules(list(second.values()), learned))
    matches.append(criteria(rows_in(folder / "criteria.jsonl")))
    passed, stopped = counts(controls, "caims-2", 70)
    print(f"\nOf our {len(controls)} controls, `caims-2` passed {passed} and stopped {stopped}.")
    return all([*matches, quotes_found(controls), passed + stopped == len(controls)])


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "outside.jsonl").is_file():
        sys.exit(__doc__)
    sys.exit(not main(Path(sys.argv[1])))
