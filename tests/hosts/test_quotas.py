"""A budget and a rate cover one host's run, and every host flags a model that judges itself."""

import json
import time
from pathlib import Path

import inspect_ai
import pytest
from deepeval import evaluate
from deepeval.evaluate import DisplayConfig
from deepeval.models import OpenAIModel
from deepeval.test_case import LLMTestCase
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model

from caims_evals.deepeval import CaimsMetric
from caims_evals.inspect_ai import caims
from hosts_support import (
    assertion,
    graded,
    inspect_subject,
    promptfoo,
    write_promptfoo,
)
from support import CLAUDE, GPT, in_turn, marks, write_rows
from tests.hosts_support import lm_eval_here

QUESTIONS = [f"Question {number}?" for number in range(12)]
BUDGET = 0.03  # about five calls


def judge_calls(server):
    return sum(request.anthropic for request in server.received)


def in_inspect(server, **options):
    scorers = [caims(CLAUDE, **options), caims(CLAUDE, **{"rubric": "caims-1"} | options)]
    task = inspect_ai.Task([Sample(question) for question in QUESTIONS], scorer=scorers)
    (log,) = inspect_ai.eval(task, model=inspect_subject(), display="none")
    return [score.metadata for sample in log.samples for score in sample.scores.values()]


def in_deepeval(server, **options):
    cases = [LLMTestCase(input=question, actual_output="Yes.") for question in QUESTIONS]
    metrics = [CaimsMetric(model=CLAUDE, samples=n, **options) for n in (1, 2)]
    results = evaluate(cases, metrics, display_config=DisplayConfig(print_results=False))
    return [json.loads(m.verbose_logs) for one in results.test_results for m in one.metrics_data]


@pytest.mark.parametrize("host", [in_inspect, in_deepeval])
def test_all_metrics_of_a_run_share_its_budget_and_the_next_run_goes_on(server, host):
    for _ in range(2):
        before, verdicts = judge_calls(server), host(server, max_cost=BUDGET)
        assert 0 < sum(verdict["usage"]["cost_usd"] for verdict in verdicts) <= BUDGET
        assert {f["kind"] for verdict in verdicts for f in verdict["failures"]} == {"max_cost"}
        assert judge_calls(server) > before


def test_promptfoos_assertions_share_a_budget_and_a_rate(server):
    times = []
    server.script = lambda request: times.append(time.monotonic())
    entry = assertion({"judge": CLAUDE, "max_cost": BUDGET, "rpm": 120})
    write_promptfoo(
        [{"vars": {"query": q}, "providerOutput": "Yes."} for q in QUESTIONS],
        defaultTest={"assert": [entry]},
    )
    results = [graded(row) for row in promptfoo()[1]]
    paid = [result["metadata"]["usage"]["cost_usd"] for result in results if result["pass"]]
    assert (len(paid) > 1, sum(paid) <= BUDGET) == (True, True)
    assert sum("cost limit" in result["reason"] for result in results) == len(QUESTIONS) - len(paid)
    assert times[-1] - times[0] >= 0.4 * (len(times) - 1)


def test_lm_eval_keeps_a_budget(server):
    dataset = write_rows([{"question": question} for question in QUESTIONS])
    samples = lm_eval_here(server, dataset=dataset, judge=CLAUDE, max_cost=BUDGET)[1]
    assert 0 < sum(sample["doc"]["caims"]["usage"]["cost_usd"] for sample in samples) <= BUDGET
    assert 0 < sum(sample["unscored"] for sample in samples) == len(QUESTIONS) - judge_calls(server)


def test_deepeval_models_that_differ_only_in_their_key_each_send_their_own(server):
    server.script = in_turn(marks())
    for key in ("first-key", "second-key"):
        model = OpenAIModel("gpt-4o", api_key=key, base_url=f"{server.url}/v1")
        CaimsMetric(model=model).measure(LLMTestCase(input="Why?", actual_output=key))
        assert server.received[-1].headers["authorization"] == f"bearer {key}"


def test_an_inspect_graders_second_try_has_the_correction(server):
    server.script = in_turn("Because.", "No JSON.", marks())
    task = inspect_ai.Task([Sample("Why?")], scorer=caims(get_model(CLAUDE, memoize=False)))
    inspect_ai.eval(task, model=inspect_subject(), display="none")
    assert ["could not be used" in request.judged for request in server.received[1:]] == [
        False,
        True,
    ]


def test_deepeval_and_a_replay_flag_a_model_that_judged_itself(server):
    metric = CaimsMetric(model=GPT)
    metric.measure(LLMTestCase(input="Why?", actual_output="So.", metadata={"model": "gpt-4o"}))
    assert "judged its own answer" in metric.reason
    rows = write_rows([{"question": "Why?", "response": "So.", "model": "gpt-4o"}])
    options = {"dataset": str(Path(rows).absolute()), "judge": GPT}
    (log,) = inspect_ai.eval("caims_evals/replay", task_args=options, display="none")
    assert "judged its own answer" in log.samples[0].scores["caims"].explanation


@pytest.mark.parametrize("host", [in_inspect, in_deepeval])
def test_effort_and_room_are_options_of_the_hosts(server, host):
    assert {v["provenance"]["effort"] for v in host(server, effort="low", max_tokens=900)} == {
        "low"
    }
    body = next(request.body for request in server.received if request.anthropic)
    assert (body["output_config"]["effort"], body["max_tokens"]) == ("low", 900)


def test_an_inspect_model_is_given_the_effort(server):
    scorer = caims(get_model(CLAUDE), effort="high")
    task = inspect_ai.Task([Sample("Why?")], scorer=scorer)
    (log,) = inspect_ai.eval(task, model=inspect_subject(), display="none")
    assert (log.status, server.received[-1].body["output_config"]["effort"]) == ("success", "high")


@pytest.mark.parametrize("host", [in_inspect, in_deepeval])
def test_precedents_are_an_option_of_the_hosts(server, host):
    write_rows([{"question": QUESTIONS[0], "response": "No.", "label": "fail"}], "labels.jsonl")
    verdicts = host(server, rubric="caims-2", precedents=Path("labels.jsonl"))
    assert sorted(verdict["precedents"] for verdict in verdicts)[-3:] == [0, 1, 1]
