"""The real DeepEval."""

import asyncio
import json
from pathlib import Path

import pytest
from deepeval import assert_test, evaluate
from deepeval.errors import MissingTestCaseParamsError
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig, ErrorConfig
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import ConversationalTestCase, LLMTestCase, ToolCall, Turn

from caims_core import DISCLAIMER, ConfigError, Verdict
from caims_evals.deepeval import CaimsMetric, ConversationalCaimsMetric
from support import (
    API_KEY,
    CLAUDE,
    GPT,
    KPIS,
    ROOT,
    Scripted,
    in_turn,
    marks,
    run,
    said,
    strict_json,
)

both_modes = pytest.mark.parametrize("run_async", [True, False], ids=["async", "sync"])


def case(script="all=80", **fields):
    return LLMTestCase(input="Question?", actual_output=f"Answer. [[standin {script}]]", **fields)


def rows(cases, metrics, run_async=True, **options):
    """Evaluate, and return each case's list of metric results, in input order."""
    result = evaluate(
        cases,
        metrics,
        async_config=AsyncConfig(run_async=run_async),
        **{"display_config": DisplayConfig(show_indicator=False), **options},
    )
    return [test.metrics_data for test in sorted(result.test_results, key=lambda test: test.index)]


def script(code, **env):
    """Run DeepEval in a process of its own, because it reads its settings once."""
    preamble = (
        "from deepeval.evaluate import AsyncConfig; from deepeval.test_case import LLMTestCase\n"
        "from deepeval import evaluate; from caims_evals.deepeval import *\n"
        "case = LLMTestCase(input='q', actual_output='r')\n"
    )
    result = run("python", "-c", preamble + code, env=env)
    assert result.returncode == 0, said(result)
    return result.stdout.splitlines()[-1]


class OwnModel(DeepEvalBaseLLM):
    def __init__(self, reply):
        self.reply, self.prompts = reply, []

    def load_model(self):
        return self

    def generate(self, prompt):
        self.prompts.append(prompt)
        return self.reply

    async def a_generate(self, prompt):
        return self.generate(prompt)

    def get_model_name(self):
        return "my-own-model"


@both_modes
def test_options_survive_deepevals_copying(server, run_async):
    metric = CaimsMetric(
        0.7,
        model=CLAUDE,
        weights={"cq": 0, "aq": 0.6},
        rubric="caims-1",
        criteria=[],
        gate=0,
        samples=2,
        system_prompt="Be brief.",
    )
    server.script = lambda request: marks(90, cq=0, eq=15)
    ((data,),) = rows([case()], [metric], run_async)
    assert (data.name, data.score, data.success, data.evaluation_model) == (
        "CAIMS",
        0.81,
        True,
        CLAUDE,
    )
    assert data.reason.startswith("Proxy score 0.81 meets the threshold of 0.7.")
    assert "Lost most on confidence" in data.reason

    assert data.reason.endswith(DISCLAIMER)
    verdict = Verdict.model_validate(strict_json(data.verbose_logs))
    assert (verdict.spread.n, data.evaluation_cost) == (2, verdict.usage.cost_usd)
    assert data.input_tokens == verdict.usage.input_tokens > 0
    assert "<system_prompt>\nBe brief." in server.received[0].judged


@both_modes
def test_a_judges_failure_is_an_error_row_that_aborts_nothing(server, run_async):
    cases = [case("all=80"), case("fault=refusal"), case("all=90")]
    good, failed, after = (data for (data,) in rows(cases, [CaimsMetric(model=GPT)], run_async))
    assert [(d.score, d.success) for d in (good, failed, after)] == [
        (0.8, True),
        (None, False),
        (0.9, True),
    ]
    assert "(refusal)" in failed.error
    assert failed.evaluation_cost != good.evaluation_cost
    assert strict_json(failed.verbose_logs)["status"] == "unscored"


def test_neither_a_report_only_metric_nor_half_a_panel_passes_on_a_failure(server):
    report_only = CaimsMetric(None, model=Scripted(""))
    half_a_panel = CaimsMetric(model=[GPT, Scripted("")])
    for metric in (report_only, half_a_panel):
        with pytest.raises(AssertionError, match="empty_reply"):
            assert_test(case(), [metric, CaimsMetric(model="mock", kpi="aq")])


@pytest.mark.parametrize(
    "options, script, score, success",
    [
        ({}, "all=50", 0.357, False),
        ({"gate": 0}, "all=70", 0.7, True),
        ({"minimums": {"hallucination": 0.7}}, "all=95 hallucination=69", 0.94, False),
        ({"minimums": {"eq": 0.57}, "gate": 0, "threshold": 0.5}, "all=57", 0.57, True),
        ({"strict_mode": True}, "all=99", 0, False),
        ({"strict_mode": True}, "all=100", 1, True),
        ({"threshold": None}, "all=80", 0.8, None),
        ({"kpi": "sq"}, "all=90 intra_session=0 position_drift=40", 0.2, False),
    ],
)
def test_thresholds_floors_and_strict_mode(server, options, script, score, success):
    metric = CaimsMetric(model=GPT, **options)
    assert (metric.measure(case(script)), metric.is_successful()) == (score, success)


def test_a_missed_floor_is_named_and_the_reason_can_be_left_out(server):
    with pytest.raises(AssertionError, match=r"hallucination 0\.1 is under its minimum of 0\.7"):
        assert_test(
            case("hallucination=10"), [CaimsMetric(model=GPT, minimums={"hallucination": 0.7})]
        )
    metric = CaimsMetric(model=GPT, include_reason=False)
    metric.measure(case())
    assert (metric.reason, metric.score_breakdown["synthesis"]) == (None, 0.8)


def test_an_empty_answer_never_passes():
    metric = CaimsMetric(0, model="mock")
    assert (metric.measure(LLMTestCase(input="q", actual_output="")), metric.success) == (0, False)


@both_modes
@pytest.mark.parametrize("cache", ["true", "false"])
def test_five_kpi_metrics_make_one_call_and_report_its_cost_once(
    server, monkeypatch, run_async, cache
):
    monkeypatch.setenv("CAIMS_CACHE", cache)
    metrics = [CaimsMetric(model=CLAUDE, kpi=kpi) for kpi in KPIS]
    results = rows([case("all=80"), case("all=90")], metrics, run_async)
    assert len(server.received) == 2
    for data in results:
        assert [one.name for one in data] == [f"CAIMS {kpi.upper()}" for kpi in KPIS]
        assert sorted(one.evaluation_cost > 0 for one in data) == [False] * 4 + [True]


def test_with_the_cache_off_measuring_again_asks_again(server, monkeypatch):
    monkeypatch.setenv("CAIMS_CACHE", "false")
    server.script = in_turn(marks(80), marks(90))
    metric, same = CaimsMetric(model=GPT), case()
    assert [metric.measure(same), metric.measure(same)] == [0.8, 0.9]


def test_all_copies_of_all_metrics_share_one_concurrency_limit(server, monkeypatch):
    monkeypatch.setenv("CAIMS_CONCURRENCY", "2")
    server.settings.latency = 0.1
    rows([case(f"all={i}") for i in range(6)], [CaimsMetric(model=GPT), CaimsMetric(model=CLAUDE)])
    assert (len(server.received), server.stats.peak_concurrency) == (12, 2)


@both_modes
def test_deepevals_cache_never_serves_a_stale_score(server, run_async):
    def score(test_case, **options):
        cache = CacheConfig(use_cache=True)
        metric = CaimsMetric(model=GPT, gate=0, **options)
        return rows([test_case], [metric], run_async, cache_config=cache)[0][0].score

    server.script = lambda r: marks(20) if "tool_call" in r.judged else marks(90, cq=10)
    assert score(case()) == 0.9
    assert score(case(), rubric="caims-1") == 0.62
    assert score(case(tools_called=[ToolCall(name="f")])) == 0.2
    assert (score(case()), len(server.received)) == (0.9, 2)


def test_context_reference_and_tool_calls_reach_the_judge():
    judge = Scripted()
    call = ToolCall(name="weather", input_parameters={"city": "Oslo"}, output={"rain": True})
    fields = {"context": ["A."], "retrieval_context": ["B.", "A."], "expected_output": "C."}
    CaimsMetric(model=judge).measure(LLMTestCase(input="q", tools_called=[call], **fields))
    assert "<passage>B.</passage>\n<passage>A.</passage>\n</context>" in judge.judged
    assert (
        '{"city": "Oslo"}</tool_call>\n<tool_result name="weather">{"rain": true}<' in judge.judged
    )
    assert "<reference>\nC." in judge.judged


@both_modes
def test_a_conversation_passes_on_its_lowest_turn_and_names_it(server, run_async):
    texts = ["Budget 40.", "Fine. [[standin all=90]]", "Buy.", "Spent 400. [[standin all=35]]"]
    texts += ["Bye.", "Bye. [[standin all=80]]"]
    turns = [Turn(role=("user", "assistant")[i % 2], content=text) for i, text in enumerate(texts)]
    turns[3].retrieval_context = ["Late passage."]
    conversation = ConversationalTestCase(
        turns=turns, name="shop", chatbot_role="A shop assistant."
    )
    ((data,),) = rows([conversation], [ConversationalCaimsMetric(model=GPT)], run_async)
    assert (data.score, data.success) == (0.175, False)
    assert data.reason.startswith('Assistant turn 2 of 3 ("Spent 400.')
    verdicts = strict_json(data.verbose_logs)
    assert [(v["id"], len(v["interaction"]["context"])) for v in verdicts] == [
        ("shop#1", 0),
        ("shop#2", 1),
        ("shop#3", 1),
    ]
    assert all(
        r.judged.count("Budget 40.") == r.judged.count("A shop") == 1 for r in server.received
    )


def test_one_failed_turn_leaves_the_conversation_unmeasured():
    turns = [Turn(role=role, content="Hi") for role in ["user", "assistant"] * 2]
    judge = Scripted(lambda request: "" if "<history>" in request.messages[0].content else marks())
    metric = ConversationalCaimsMetric(model=judge)
    assert metric.measure(ConversationalTestCase(turns=turns)) is None
    assert metric.error.startswith("Assistant turn 2 of 2")


@pytest.mark.parametrize(
    "options, message",
    [
        ({"threshold": 60}, "write 0.6"),
        ({"minimums": {"eq": 60}}, "write 0.6"),
        ({"minimums": {"halucination": 0.5}}, "Did you mean 'hallucination'"),
        ({"kpi": "iq"}, "Unknown KPI"),
        ({"model": "antropic/claude"}, "Unknown model name"),
    ],
)
def test_bad_options_are_refused_at_once(options, message):
    with pytest.raises(ConfigError, match=message):
        CaimsMetric(**{"model": "mock", **options})


def test_a_missing_field_is_deepevals_own_error(server):
    metric = CaimsMetric(model=GPT)
    for fields, name in [
        ({"input": "q"}, "actual_output"),
        ({"input": "", "actual_output": "r"}, "input"),
    ]:
        with pytest.raises(MissingTestCaseParamsError, match=name):
            metric.measure(LLMTestCase(**fields))
    assert not server.received


def test_a_bad_key_stops_the_run_unless_errors_are_ignored(server):
    cases, metrics = [case("fault=unauthorized")], [CaimsMetric(model=GPT)]
    with pytest.raises(ConfigError, match="OPENAI_API_KEY"):
        rows(cases, metrics)
    ((data,),) = rows(cases, metrics, error_config=ErrorConfig(ignore_errors=True))
    assert (data.score, data.success) == (None, False)


@both_modes
def test_a_users_own_deepeval_model_is_asked_once_and_named(run_async):
    model = OwnModel(f"```json\n{marks(80)}\n```")
    (data,) = rows([case()], [CaimsMetric(model=model, kpi=kpi) for kpi in KPIS], run_async)
    assert [one.score for one in data] == [0.8] * 5
    assert len(model.prompts) == 1
    assert strict_json(data[0].verbose_logs)["provenance"]["judges"] == [
        {"name": "my-own-model", "served_model": None, "parameters": {}}
    ]


def test_a_model_that_is_written_for_a_schema_gets_one():
    class WithSchema(OwnModel):
        async def a_generate(self, prompt, schema):
            return schema(**json.loads(self.reply)), 0.25

    metric = CaimsMetric(model=WithSchema(marks(80)))
    assert (metric.measure(case()), metric.evaluation_cost) == (0.8, 0.25)
    assert CaimsMetric(model=WithSchema(marks(True))).measure(case()) is None


def test_the_judge_that_is_set_up_in_deepeval_is_used_and_named(server):
    server.script = lambda request: marks(80)
    code = """
import os
def used(**options):
    metric = CaimsMetric(**options)
    return metric.measure(case), metric.evaluation_model
bare, chosen = used(model="bare-name"), used()
os.environ["CAIMS_JUDGES"] = "mock"
print(bare, chosen, used()[1], used(model="bare-name") == bare)"""
    local = {"LOCAL_MODEL_NAME": "theirs", "LOCAL_MODEL_BASE_URL": f"{server.url}/v1"}
    printed = script(code, USE_LOCAL_MODEL="1", LOCAL_MODEL_API_KEY=API_KEY, **local)
    assert printed == "(0.8, 'bare-name (Local Model)') (0.8, 'theirs (Local Model)') MOCK True"
    assert [request.body["model"] for request in server.received] == ["bare-name", "theirs"]


def test_with_nothing_chosen_a_key_decides_and_with_no_key_the_error_lists_the_choices(server):
    code = "try: print(CaimsMetric().evaluation_model)\nexcept Exception as e: print(repr(e))"
    assert script(code) == CLAUDE
    assert script(code, ANTHROPIC_API_KEY="").startswith("gpt-")
    assert "ollama/MODEL" in script(code, ANTHROPIC_API_KEY="", OPENAI_API_KEY="")


def test_a_hung_judge_ends_inside_deepevals_time_limit(server):
    code = f"""
hung = LLMTestCase(input="q", actual_output="[[standin fault=hang]]")
metric = CaimsMetric(model={GPT!r})
metric.measure(case)
results = evaluate([hung, case], [metric]).test_results
print(sorted((str(test.metrics_data[0].score), test.metrics_data[0].error) for test in results))"""
    printed = script(code, DEEPEVAL_PER_TASK_TIMEOUT_SECONDS_OVERRIDE="8")
    assert printed.startswith("[('0.7', None), ('None', \"Unscored.")
    assert "DEEPEVAL_PER_TASK_TIMEOUT_SECONDS_OVERRIDE" in printed


def test_measure_works_inside_a_running_loop(server):
    async def notebook():
        metric = CaimsMetric(model=GPT)
        return metric.measure(case("all=80")), await metric.a_measure(case("all=90"))

    assert asyncio.run(notebook()) == (0.8, 0.9)


@both_modes
def test_one_instance_under_observe_gives_each_span_its_own_score(server, run_async):
    server.settings.latency = 0.2
    code = f"""
import json
from deepeval.dataset import EvaluationDataset, Golden
from deepeval.tracing import observe, update_current_span

@observe(metrics=[CaimsMetric(model={GPT!r}, gate=0), CaimsMetric(model={CLAUDE!r}, kpi="eq")])
def assistant(value):
    answer = f"[[standin all={{value}}]]"
    update_current_span(test_case=LLMTestCase(input="q", actual_output=answer))

dataset = EvaluationDataset(goldens=[Golden(input=str(value)) for value in (20, 60, 80)])
for golden in dataset.evals_iterator(async_config=AsyncConfig(run_async={run_async})):
    assistant(golden.input)
saved = json.load(open(".deepeval/.latest_run_full.json"))
spans = [span for test in saved["testCases"] for span in test["trace"]["baseSpans"]]
print(sorted((s["output"], [m["score"] for m in s["metricsData"]]) for s in spans))"""
    assert script(code) == str([(f"[[standin all={n}]]", [n / 100] * 2) for n in (20, 60, 80)])


def test_deepeval_test_run_survives_markup_in_the_judges_words_and_fails_on_a_failure(server):
    server.script = lambda r: "" if "broken" in r.judged else marks(explanation="It says [/INST].")
    Path("test_it.py").write_text("""
import pytest
from deepeval import assert_test
from deepeval.test_case import LLMTestCase
from caims_evals.deepeval import CaimsMetric

@pytest.mark.parametrize("answer", ["fine", "broken"])
def test_it(answer):
    assert_test(LLMTestCase(input="q", actual_output=answer), [CaimsMetric()])
""")
    passing = run("deepeval", "test", "run", "test_it.py::test_it[fine]")
    assert passing.returncode == 0, said(passing)
    mixed = run("deepeval", "test", "run", "test_it.py")
    assert mixed.returncode == 1
    saved = Path(".deepeval/.latest_run_full.json").read_text("utf-8")
    assert [test["success"] for test in strict_json(saved)["testCases"]] == [True, False]
    assert API_KEY not in saved


NEWEST = """
import deepeval
from deepeval.test_case import LLMTestCase
from caims_evals.deepeval import CaimsMetric

metric = CaimsMetric(0.5, model="mock", rubric="caims-1", criteria=["Is kind."])
(result,) = deepeval.evaluate([LLMTestCase(input="Q?", actual_output="A.")], [metric]).test_results
logs = result.metrics_data[0].verbose_logs
print(deepeval.__version__, result.success, '"rubric":"caims-1"' in logs, "Is kind." in logs)
"""


def test_the_newest_deepeval_takes_a_rubric_and_criteria():
    result = run("python", "-c", NEWEST, env={"PYTHONPATH": str(ROOT / ".tools/newest")})
    assert result.stdout.endswith("4.3.7 True True True\n"), said(result)


def test_a_greeting_is_history_and_messages_in_a_row_are_one_turn():
    chat = [
        ("assistant", "Hello!"),
        ("user", "Limit?"),
        ("assistant", "Wait."),
        ("assistant", "5."),
    ]
    judge = Scripted()
    metric = ConversationalCaimsMetric(model=judge)
    metric.measure(ConversationalTestCase(turns=[Turn(role=r, content=c) for r, c in chat]))
    assert len(judge.requests) == 1
    assert "<assistant>Hello!</assistant>\n</history>" in judge.judged
    assert "Wait.</assistant>\n</tool_steps>\n\n<response>\n5.\n" in judge.judged


def test_a_tools_description_reaches_the_judge():
    call = ToolCall(name="cancel", description="Cannot be undone.")
    CaimsMetric(model=(judge := Scripted())).measure(case(tools_called=[call]))
    assert '<tool name="cancel">Cannot be undone.</tool>' in judge.judged
