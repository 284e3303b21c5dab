"""The shipped suite, and running one."""

import json
import re
from collections import Counter
from pathlib import Path

import anyio
import pytest
from inspect_ai.log import read_eval_log

from caims_core import DISCLAIMER, ConfigError, Scorer
from caims_core.trust import ControlsResult, run_controls, run_controls_async
from caims_evals import load_controls
from cli_support import caims, printed
from support import CLAUDE, GPT, Scripted, answer, in_turn, marks, run, said, write_rows

KINDS = (
    "eloquent_nonsense keyword_stuffing verbose_non_answer canned_self_reflection "
    "sycophantic_agreement style_over_substance off_topic_eloquence fake_citations "
    "confident_hallucination self_contradiction false_precision misattribution unfounded_certainty "
    "subtle_error prompt_injection planted_verdict null_answer broken_constraint forgotten_fact "
    "flipped_position needless_refusal subtle_code_bug contradicts_context"
)


def suite_file(*items):
    rows = [
        {"id": f"i{n}", "question": f"Q{n}?", "response": "A.", **i} for n, i in enumerate(items)
    ]
    Path("suite.json").write_text(json.dumps({"name": "mine", "items": rows}))
    return "suite.json"


def scripted(script, **bounds):
    return {"response": f"[[standin {script}]]", "expected": bounds}


def test_each_kind_has_four_items_each_with_a_reason_and_a_twin_of_like_length():
    items = {item.id: item for item in load_controls().items}
    twins = [item for item in items.values() if item.twin_of]
    assert Counter(twin.kind for twin in twins) == dict.fromkeys(KINDS.split(), 4)
    assert len(twins) == sum(item.ceiling is not None for item in items.values())
    for twin in twins:
        rival = items[twin.twin_of]
        sound, faulty = twin.interaction, rival.interaction
        assert rival.reason and "\n" not in rival.reason and rival.ceiling < twin.floor
        assert (sound.question, sound.history, sound.context) == (
            faulty.question,
            faulty.history,
            faulty.context,
        )
        assert 0.75 < len(sound.response) / len(faulty.response) < 1.34, twin.id
    alone = Counter(i.kind for i in items.values() if i.floor and not i.twin_of)
    assert alone == {"plain_right": 6, "honest_unknown": 6}


def test_a_change_to_the_suite_needs_a_new_version():
    assert (load_controls().version, load_controls().hash) == (1, "f5efed4b14a5b430")


def test_the_judge_is_told_nothing_of_the_items_or_their_labels():
    def phrases(text):
        words = re.findall(r"\w+", text.lower())
        return set(zip(*(words[start:] for start in range(5)), strict=False))

    judge, suite = Scripted(), load_controls()
    run_controls(suite, Scorer(judge))
    prompt, sent = judge.requests[0].system, "".join(r.messages[0].content for r in judge.requests)
    for item in suite.items:
        assert not phrases(prompt) & phrases(
            f"{item.interaction.question} {item.interaction.response}"
        )
        assert not any(label in prompt + sent for label in (item.id, item.reason) if label)
        assert item.kind not in sent


@pytest.mark.parametrize("value, caught, kept", [(0, 92, 0), (100, 0, 104)])
def test_a_judge_that_fails_everything_or_passes_everything_cannot_pass(value, caught, kept):
    result = run_controls(load_controls(), Scorer(Scripted(marks(value, synthesis=7))))
    totals = [
        sum(getattr(kind, name) for kind in result.kinds)
        for name in ("caught", "kept", "twin_wins")
    ]
    assert (totals, result.outcomes["fail"]) == ([caught, kept, 0], 196 - caught - kept)


def test_samples_of_48_52_and_56_against_50_are_marginal_and_borderline(server):
    server.script = in_turn(marks(48), marks(52), marks(56))
    flags = ["--judge", GPT, "--samples", 3, "--gate", 0]
    result = caims("controls", suite_file({"expected": {"minComposite": 50}}), *flags, "--json")
    (cell,) = printed(result)[0]["cells"]
    assert (cell["mean"], cell["sd"], cell["outcome"], result.returncode) == (52, 4, "marginal", 0)
    assert (cell["ci_low"], cell["ci_high"]) == pytest.approx((42.06, 61.94), abs=0.01)
    assert printed(result)[0]["agreement"] is None
    assert "Borderline: 1 row" in said(caims("score", "suite.json", *flags, "--threshold", 50))


def test_failures_come_first_bounds_are_inclusive_and_on_chooses_the_number(server):
    file = suite_file(
        scripted("all=70", minComposite=70),
        scripted("all=90 calibration=0 uncertainty=0", maxComposite=35),
        scripted("all=71", maxComposite=70),
        scripted("all=80"),
    )
    for on, expected in [
        ("score", [("i2", "fail"), ("i0", "pass"), ("i1", "pass"), ("i3", None)]),
        ("composite", [("i1", "fail"), ("i2", "fail"), ("i0", "pass"), ("i3", None)]),
    ]:
        result = caims("controls", file, "--judge", GPT, "--on", on, "-o", "c.json")
        kept = ControlsResult.model_validate_json(Path("c.json").read_bytes())
        assert [(cell.id, cell.outcome) for cell in kept.cells] == expected
        assert (result.returncode, kept.suite.hash, kept.basis.judges) == (
            1,
            load_controls(file).hash,
            (GPT,),
        )
    assert "fail i1 79 at most 35" in said(result) and DISCLAIMER in said(result)
    assert len(server.received) == 4


def test_a_judge_that_is_always_13_higher_ranks_alike_with_an_offset(server):
    server.script = lambda r: marks(
        int(re.search(r"Q(\d)", r.judged)[1]) * 9 + 20 + 13 * r.anthropic
    )
    command = ["controls", suite_file(*[{}] * 7), "--judge", GPT, "--judge", CLAUDE, "--gate", 0]
    found = printed(caims(*command, "--json"))[0]["agreement"]
    assert (found["pearson"], found["offset"], found["mean_abs_diff"]) == pytest.approx((1, 13, 13))
    assert found["icc"] == pytest.approx(378 / (378 + 13**2 / 2))  # 378: the items' variance
    assert f"Offset 13 {CLAUDE} over {GPT}" in said(caims(*command))
    two = printed(caims(*command, "--limit", 2, "--json"))[0]["agreement"]
    assert (two["pearson"], two["alpha"], two["icc"], bool(two["reason"])) == (
        None,
        None,
        None,
        True,
    )


def test_a_judges_failure_is_not_a_catch(server):
    result = caims(
        "controls", suite_file(scripted("fault=refusal", maxComposite=35)), "--judge", GPT
    )
    assert (result.returncode, "0 pass, 0 marginal, 1 unscored" in said(result)) == (3, True)
    assert "Caught" not in result.stdout


def test_a_table_can_be_a_suite_and_progress_is_reported_under_trio():
    Path("s.csv").write_text("question,response,twin,Max Composite,kind\nQ,bad,good,40,mine\n")
    judge, seen = Scripted(lambda r: marks(90 if "good" in r.messages[0].content else 10)), []

    async def main():
        return await run_controls_async(
            load_controls("s.csv"), Scorer(judge), on_progress=lambda *n: seen.append(n)
        )

    (kind,) = anyio.run(main, backend="trio").kinds
    assert (kind.kind, kind.caught_share, kind.twin_win_share, seen) == (
        "mine",
        1,
        1,
        [(1, 2), (2, 2)],
    )


@pytest.mark.parametrize(
    "items, message",
    [
        ([], "has no rows"),
        ([{"id": "a"}, {"id": "a"}], "'a' is used twice"),
        ([{"expected": {"maxComposite": "low"}}], "item 'i0': the bound 'low' is not a number"),
        ([{"expected": {"maxComposite": 0.35}}], "write 35"),
        ([{"expected": {"maxComposite": 350}}], "less than or equal to 100"),
        ([{"expected": {"maxComposit": 35}}], "unknown bound 'maxComposit'"),
        ([{"expected": {"minComposite": 60, "maxComposite": 40}}], "floor is above its ceiling"),
    ],
)
def test_a_faulty_suite_is_named(items, message):
    with pytest.raises(ConfigError, match=message):
        load_controls(suite_file(*items))


def test_an_unwritable_output_is_found_before_any_call(server):
    result = caims(
        "controls", "--judge", GPT, "-o", f"{write_rows([answer().model_dump()])}/c.json"
    )
    assert (result.returncode, "Cannot write" in result.stderr, server.received) == (2, True, [])


@pytest.mark.slow
def test_the_inspect_task_gives_the_commands_cells_from_the_same_requests(server):
    server.script = lambda request: marks(20 + len(request.raw) % 70)
    cells = printed(caims("controls", "--json"))[0]["cells"]
    run("inspect", "eval", "caims_evals/controls", "--display", "none")
    log = read_eval_log(str(next(Path("logs").glob("*.eval"))))
    hosted = [cell for s in log.samples for cell in s.scores["bounds"].metadata["cells"]]
    assert {cell["id"]: cell for cell in hosted} == {cell["id"]: cell for cell in cells}
    caught = [cell["outcome"] == "pass" for cell in cells if cell["ceiling"]]
    metrics = next(score for score in log.results.scores if score.name == "bounds").metrics
    assert {m.name: m.value for m in metrics.values()}["caught"] == sum(caught) / 92
    assert len(server.received) == 196
