"""In every front end, adding a limit never turns a failing gate into a passing one."""

import asyncio

import pytest
from deepeval.test_case import LLMTestCase
from hypothesis import example, given, settings
from hypothesis import strategies as st
from inspect_ai.model import ChatMessageUser, ModelOutput
from inspect_ai.scorer import Target
from inspect_ai.solver import TaskState

from caims_core import Scorer
from caims_evals.deepeval import CaimsMetric
from caims_evals.inspect_ai import caims as inspect_scorer
from caims_evals.lm_eval import CaimsTask
from caims_evals.promptfoo import get_assert
from cli_support import caims
from support import GPT, Scripted, answer, fault, faults, marks, write_rows
from trust_support import saved

SCRIPTS = ["all=95", "all=72", "all=90 severity=major", "all=95 calibration=40", "all=95 met=false"]
LEVELS = st.sampled_from([0, 30, 60, 75, 90])
FLOORS = st.dictionaries(st.sampled_from(["score", "eq", "aq", "calibration"]), LEVELS, max_size=3)
RUBRICS = st.sampled_from(["caims-2", "caims-1"])
CRITERION = "It is polite."


def in_inspect(response, rubric, minimums):
    asked = [ChatMessageUser(content="Q?")]
    state = TaskState(
        "none/none", 1, 1, "Q?", asked, output=ModelOutput.from_content("m", response)
    )
    scorer = inspect_scorer(GPT, rubric=rubric, minimums=minimums, criteria=[CRITERION])
    return asyncio.run(scorer(state, Target(""))).value["passed"] == 1


def in_deepeval(response, rubric, minimums):
    floors = {key: floor / 100 for key, floor in minimums.items()}
    metric = CaimsMetric(model=GPT, rubric=rubric, minimums=floors, criteria=[CRITERION])
    metric.measure(LLMTestCase(input="Q?", actual_output=response))
    return metric.is_successful()


def promptfoo_result(response, rubric, minimums):
    floors = {key: floor / 100 for key, floor in minimums.items()}
    config = {"judge": GPT, "rubric": rubric, "minimums": floors, "criteria": [CRITERION]}
    return get_assert(response, {"prompt": "Q?", "vars": {}, "config": config})


def in_promptfoo(*case):
    return promptfoo_result(*case)["pass"]


def under_a_promptfoo_tests_own_threshold(*case):
    return promptfoo_result(*case)["score"] >= 0.6


def in_lm_eval(response, rubric, minimums):
    questions = write_rows([{"question": "Q?", "criteria": CRITERION}])
    options = {"judge": GPT, "rubric": rubric, "minimums": minimums, "dataset": questions}
    task = CaimsTask({"task": "t", "caims": options})
    task.build_all_requests()
    (request,) = task.instances
    request.resps.append(response)
    task.apply_filters()
    return task.process_results(request.doc, [response])["passed"] == 1


def in_the_command(response, rubric, minimums):
    flags = [f"--min={key}={floor}" for key, floor in minimums.items()]
    flags += ["--judge", GPT, "--rubric", rubric, "--criteria", CRITERION, "--min-pass-rate", 1]
    return caims("score", "-q", "Q?", "-r", response, *flags).returncode == 0


FRONT_ENDS = [
    *(in_inspect, in_deepeval, in_lm_eval, in_the_command),
    *(in_promptfoo, under_a_promptfoo_tests_own_threshold),
]


@pytest.mark.parametrize("passes", FRONT_ENDS)
@settings(max_examples=15)
@given(script=st.sampled_from(SCRIPTS), rubric=RUBRICS, floors=FLOORS, more=FLOORS)
@example(script="all=90 severity=major", rubric="caims-2", floors={}, more={"eq": 60})
@example(script="all=90 severity=major", rubric="caims-2", floors={}, more={"score": 30})
def test_a_row_that_fails_still_fails_with_more_minimums(
    server, passes, script, rubric, floors, more
):
    response = f"Answer. [[standin {script}]]"
    assert passes(response, rubric, floors) >= passes(response, rubric, more | floors)


@pytest.mark.parametrize("passes", FRONT_ENDS)
@pytest.mark.parametrize("rubric", ["caims-2", "caims-1"])
def test_a_missed_minimum_and_an_unmet_criterion_each_fail_a_row(server, passes, rubric):
    assert passes("A. [[standin all=95 calibration=40]]", rubric, {})
    assert not passes("A. [[standin all=95 calibration=40]]", rubric, {"calibration": 60})
    assert not passes("A. [[standin all=95 met=false]]", rubric, {})


def test_an_unscored_sample_does_not_pass_in_inspect(server):
    assert not in_inspect("A. [[standin fault=refusal]]", None, None)


RUN_LIMITS = [
    *(f"--fail-under={n}" for n in (30, 70, 90)),
    *(f"--min-pass-rate={share}" for share in (0, 0.5, 0.9)),
    *("--min=eq=60", "--min=calibration=90", "--min=score=30"),
]
COMPARE_LIMITS = ["--fail-on-regression", "--max-new-failures=1", "--max-drop=eq=5"]
SCORES = st.lists(st.sampled_from([20, 45, 72, 95, None]), min_size=6, max_size=6)


def graded(scores):
    """A score under 50 is a major fault beside high grades, as a real judge gives it."""
    replies = {20: faults(fault("critical"), value=100), 45: faults(fault(), value=100), None: "?"}
    judges = (Scripted(replies.get(score) or marks(score)) for score in scores)
    return [Scorer(judge).score(answer(id=f"r{n}")) for n, judge in enumerate(judges)]


@settings(max_examples=40)
@given(scores=SCORES, limits=st.sets(st.sampled_from(RUN_LIMITS)), more=st.sampled_from(RUN_LIMITS))
@example(scores=[45] * 6, limits={"--min-pass-rate=0.9"}, more="--min=eq=60")
@example(scores=[20, 20, 20, 72, 72, 72], limits={"--fail-under=70"}, more="--min-pass-rate=0.5")
def test_a_run_that_fails_still_fails_with_one_more_limit(scores, limits, more):
    command = ["rescore", saved("v.jsonl", graded(scores)), "--max-unscored=1", "--json"]
    before, after = (caims(*command, *flags).returncode for flags in (limits, limits | {more}))
    assert before <= after <= 3 and 2 not in (before, after)


@settings(max_examples=20)
@given(base=SCORES, new=SCORES, limits=st.sets(st.sampled_from(COMPARE_LIMITS)), data=st.data())
def test_a_comparison_that_fails_still_fails_with_one_more_limit(base, new, limits, data):
    runs = saved("a.jsonl", graded(base)), saved("b.jsonl", graded(new))
    more = limits | {data.draw(st.sampled_from(COMPARE_LIMITS))}
    command = ["compare", *runs, "--max-unscored=2", "--json"]
    assert caims(*command, *limits).returncode <= caims(*command, *more).returncode


def test_under_caims_1_a_newly_unmet_criterion_is_a_new_failure():
    def run(name, met):
        scorer = Scorer(Scripted(faults(met=[met])), rubric="caims-1", criteria=[CRITERION])
        return saved(name, [scorer.score(answer())])

    runs = run("a.jsonl", True), run("b.jsonl", False)
    assert caims("compare", *runs, "--max-new-failures=0").returncode == 1
