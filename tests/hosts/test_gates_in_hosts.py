"""In no host does a row pass, or a pass rate rise, because evidence is missing."""

import pytest
from deepeval.test_case import LLMTestCase
from hypothesis import given, settings
from hypothesis import strategies as st
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log

from caims_core import CaimsError
from caims_evals.deepeval import CaimsMetric
from caims_evals.inspect_ai import caims as scorer
from caims_evals.promptfoo import get_assert
from cli_support import caims, printed
from hosts_support import (
    assertion,
    chat_model,
    inspect_subject,
    lm_eval,
    promptfoo,
    write_promptfoo,
)
from support import CLAUDE, said, write_rows

ANSWERS = {
    "good": "[[standin all=90]]",
    "bad": "[[standin all=90 severity=major]]",
    "weak": "[[standin all=90 hallucination=60]]",
    "failed": "[[standin fault=refusal]]",
    "cut": "[[standin all=90]]" + " word" * 100,
}
FATES = st.lists(st.sampled_from(list(ANSWERS)), min_size=1, max_size=4)
OPTIONS = {"rubric": "caims-2", "minimums": {"hallucination": 0.7}}


@pytest.fixture(autouse=True)
def answering(server, monkeypatch):
    monkeypatch.setenv("CAIMS_MAX_CHARS", "200")
    server.script = lambda request: None if request.anthropic else ANSWERS.get(request.judged)


def inspected(fates, task_options=None, **options):
    limits = {"threshold": 70, "minimums": {"hallucination": 70}}
    task = Task(
        list(map(Sample, fates)),
        scorer=scorer(CLAUDE, rubric="caims-2", **limits),
        **task_options or {},
    )
    return eval(task, model=inspect_subject(), display="none", **options)[0]


def by_promptfoo(answer):
    try:
        return get_assert(answer, {"prompt": "Q?", "config": OPTIONS})["pass"]
    except CaimsError:
        return False


@settings(max_examples=12)
@given(FATES)
def test_only_a_good_row_that_was_judged_whole_passes(fates):
    expected, metric, results = [fate == "good" for fate in fates], CaimsMetric(**OPTIONS), []
    for fate in fates:
        metric.measure(LLMTestCase(input="Q?", actual_output=ANSWERS[fate]))
        results.append(metric.is_successful())
    assert results == [by_promptfoo(ANSWERS[fate]) for fate in fates] == expected
    scores = {one.name: one for one in inspected(fates, epochs=2).results.scores}
    assert scores["passed"].metrics["mean"].value == pytest.approx(sum(expected) / len(fates))
    assert scores["caims"].unscored_samples == fates.count("failed")


def test_with_no_limit_deepeval_still_reports_a_cut_row():
    case = LLMTestCase(input="Q?", actual_output=ANSWERS["cut"])
    assert CaimsMetric(None, rubric="caims-2").measure(case) == 0.9


def test_lm_evals_pass_rate_is_over_every_document(server):
    dataset = write_rows([{"question": fate} for fate in ANSWERS])
    limits = {"threshold": 70, "minimums": {"hallucination": 70}}
    result, saved, _ = lm_eval(*chat_model(server), dataset=dataset, rubric="caims-2", **limits)
    assert saved["results"]["caims"]["passed,none"] == 0.2, said(result)


def test_a_threshold_on_the_wrong_scale_is_refused():
    with pytest.raises(CaimsError, match="write 70"):
        scorer(CLAUDE, threshold=0.7)


@pytest.mark.parametrize("name", ["log.eval", "log.json"])
def test_an_inspect_log_that_ended_early_has_its_other_samples_as_not_run(name):
    log = read_eval_log(inspected(["good"] * 5, limit=4, epochs=2).location)
    write_eval_log(log, name)
    assert caims("rescore", name, "--fail-under", 70).returncode == 0
    write_eval_log(log.model_copy(update={"status": "cancelled", "samples": log.samples[:3]}), name)
    for command in ("rescore", "score"):
        result = caims(command, name, "--fail-under", 70, "--json")
        lost = [
            v["id"]
            for v in printed(result)
            if v["failures"] and v["failures"][0]["kind"] == "not_run"
        ]
        assert (result.returncode, lost) == (3, ["4", "1@2", "2@2", "3@2", "4@2"])


def test_promptfoo_is_told_once_that_its_own_grader_is_not_the_judge():
    tests = [{"vars": {"query": f"Q{i}?"}, "providerOutput": ANSWERS["good"]} for i in range(3)]
    write_promptfoo(tests, defaultTest={"assert": [assertion()], "options": {"provider": "echo"}})
    assert said(promptfoo()[0]).count(f"The CAIMS judge is {CLAUDE}") == 1
