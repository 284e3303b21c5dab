"""caims-2 in each host: its reasons, its pass mark, and the host's own way to state rules."""

import json
from pathlib import Path

from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import ConversationalTestCase, Expectations, LLMTestCase, ToolCall, Turn
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model

from caims_evals import read_interactions
from caims_evals.deepeval import CaimsMetric, ConversationalCaimsMetric
from caims_evals.inspect_ai import caims
from hosts_support import (
    EXAMPLES,
    assertion,
    chat_model,
    graded,
    inspect_subject,
    promptfoo,
    write_promptfoo,
)
from support import CLAUDE, GPT, fault, faults, in_turn, run, said, write_rows

TOLD = 'Major fault (wrong): "56" It is not so.'
CASE = LLMTestCase(input="Sum?", actual_output="56")


def test_deepevals_expectations_and_expected_tools_are_criteria(server):
    server.script = in_turn(faults(met=[True, False, True]))
    case = LLMTestCase(
        input="Refund?",
        actual_output="56",
        expectations=Expectations(must=["greet"], must_not=["promise a date"]),
        expected_tools=[ToolCall(name="look_up", input_parameters={"order": 7})],
    )
    metric = CaimsMetric(rubric="caims-2")
    assert (metric.measure(case), metric.success) == (0.405, False)
    criteria = [one["text"] for one in json.loads(metric.verbose_logs)["criteria"]]
    assert criteria == [
        "The assistant must: greet",
        "The assistant must not: promise a date",
        'The assistant calls the tool look_up with the arguments {"order": 7}.',
    ]
    assert '"The assistant must not: promise a date" is not met' in metric.reason
    (saved,) = read_interactions(write_rows([case.model_dump(by_alias=True, exclude_none=True)]))
    assert list(saved.criteria) == criteria


def test_deepevals_pass_mark_follows_the_rubric_unless_one_is_given(server):
    metrics = [CaimsMetric(), CaimsMetric(rubric="caims-1"), CaimsMetric(0.9)]
    assert [metric.threshold for metric in metrics] == [0.7, 0.5, 0.9]


def test_deepeval_judges_a_whole_conversation_in_one_call(server):
    server.script = in_turn(faults(fault(quote="One")))
    said = zip(["user", "assistant"] * 2, ["A?", "One.", "B?", "Two."], strict=True)
    chat = ConversationalTestCase(turns=[Turn(role=role, content=text) for role, text in said])
    metric = ConversationalCaimsMetric(rubric="caims-2", scope="conversation")
    assert (metric.measure(chat), len(server.received)) == (0.405, 1)
    assert 'Major fault (wrong, turn 1): "One"' in metric.reason


def test_a_deepeval_model_that_needs_a_schema_gets_one_with_findings():
    class Own(DeepEvalBaseLLM):
        load_model = get_model_name = lambda self: "own"
        generate = None

        async def a_generate(self, prompt, schema):
            return schema.model_validate_json(faults(fault(), met=[True]))

    metric = CaimsMetric(model=Own(), rubric="caims-2", criteria=["Is right."])
    assert (metric.measure(CASE), TOLD in metric.reason) == (0.405, True)


def test_inspect_shows_findings_from_its_own_grader_model(server):
    server.script = lambda r: faults(fault(), met=[True]) if r.anthropic else "No idea."
    task = Task(
        [Sample("Sum?", metadata={"criteria": ["Is right."]})], scorer=caims(rubric="caims-2")
    )
    grader = get_model(CLAUDE, memoize=False)
    (log,) = eval(task, model=inspect_subject(), model_roles={"grader": grader}, display="none")
    score = log.samples[0].scores["caims"]
    assert (score.value["caims"], score.metadata["criteria"][0]["text"]) == (40.5, "Is right.")
    assert "Major fault (wrong): It is not so. (The judge's quote is not in" in score.explanation


def test_promptfoo_gives_findings_and_passes_at_70(server):
    Path("rules.txt").write_text("Never guess.")
    config = {"judge": GPT, "rubric": "caims-2", "policy": "rules.txt", "scope": "conversation"}
    server.script = lambda r: faults(value=68) if "Fine" in r.judged else faults(fault())
    outputs = [{"vars": {"query": "Sum?"}, "providerOutput": text} for text in ("56 it is", "Fine")]
    write_promptfoo(outputs, defaultTest={"assert": [assertion(config)]})
    wrong, weak = map(graded, promptfoo()[1])
    assert (wrong["pass"], weak["pass"]) == (False, False)
    assert TOLD.replace("wrong", "wrong, turn 1") in wrong["reason"]
    assert "under the threshold of 0.7. No fault was found." in weak["reason"]
    assert "Never guess." in server.received[0].prompt


def test_lm_evals_starter_keeps_caims_2_when_a_judge_is_named(server):
    metadata = ["--metadata", json.dumps({"caims": {"judge": CLAUDE}})]
    task = ["--tasks", "caims", "--include_path", EXAMPLES / "lm-eval", "--limit", 1]
    result = run("lm_eval", *task, *chat_model(server), *metadata)
    assert "First list its faults" in server.received[-1].prompt, said(result)
