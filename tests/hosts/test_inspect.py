"""The real Inspect, mostly through its real command."""

import math
from collections import Counter
from pathlib import Path

import pytest
from inspect_ai import Task, eval, score
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    ContentImage,
    ContentReasoning,
    ContentText,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import tool

from caims_core import DISCLAIMER, ConfigError, Verdict
from caims_evals import read_interactions
from caims_evals.inspect_ai import caims
from cli_support import caims as command
from cli_support import printed
from support import (
    API_KEY,
    CLAUDE,
    GPT,
    TINY_MODEL,
    Scripted,
    fault,
    faults,
    http_error,
    in_turn,
    marks,
    run,
    said,
    scripted_rows,
    unused_url,
    write_rows,
)

SUBJECT = "openai/gpt-4.1"
TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from caims_evals.inspect_ai import caims

@task
def mine():
    return Task(dataset=[Sample(input="What is 7 x 8?", target="56")], %s)
"""


def inspect(*arguments, **options):
    return run("inspect", *arguments, "--display", "plain", **options)


def last_log():
    return read_eval_log(str(max(Path("logs").glob("*.eval"), key=lambda p: p.stat().st_mtime)))


def results(log):
    return {entry.name: entry for entry in log.results.scores}


def verdicts(log):
    return [Verdict.model_validate(sample.scores["caims"].metadata) for sample in log.samples]


def judge_calls(server):
    return [request for request in server.received if "<response>" in request.judged]


def subject(*outputs):
    """A model that gives these outputs in order."""
    script = in_turn(*outputs)

    def reply(*arguments):
        output = script(None)
        output = ModelOutput.from_content("subject", output) if isinstance(output, str) else output
        return output.model_copy(update={"usage": ModelUsage()}, deep=True)

    return get_model("mockllm/subject", custom_outputs=reply)


def evaluate(scorer, *outputs, sample=None, model_roles=None, **fields):
    task = Task(dataset=[sample or Sample(input="What is 7 x 8?")], scorer=scorer, **fields)
    model = subject(*outputs or ["It is 56."])
    return eval(task, model=model, model_roles=model_roles, display="none")[0]


def test_one_scorer_in_a_task_gives_six_figures_from_one_call(server):
    Path("task.py").write_text(TASK % "scorer=caims()")
    server.script = lambda r: marks(90, eq=35) if r.anthropic else "<think>54?</think>It is 56."
    inspect("eval", "task.py", "--model", SUBJECT, "-M", "responses_api=false")
    log = last_log()
    result = log.samples[0].scores["caims"]
    expected = {"caims": 40, "passed": 0, "cq": 90, "aq": 90, "cfi": 90, "eq": 35, "sq": 90}
    assert result.value == expected
    assert {name: s.metrics["mean"].value for name, s in results(log).items()} == expected
    (call,) = judge_calls(server)
    assert "<response>\nIt is 56.\n</response>\n\n<reference>\n56\n</reference>" in call.judged
    (verdict,) = verdicts(log)
    assert (verdict.id, len(verdict.subscores), verdict.readings[0].judge) == ("1", 19, CLAUDE)
    assert "thinking was left out" in verdict.caveats[0]
    for words in [
        "Proxy score 40",
        "Limited by epistemic quality",
        DISCLAIMER,
    ]:
        assert words in result.explanation
    assert API_KEY not in log.model_dump_json()


def test_an_existing_log_is_scored_by_a_grader_role_and_again_from_the_cache(server):
    Path("task.py").write_text(TASK % "scorer=includes()")
    inspect("eval", "task.py", "--model", CLAUDE)
    options = ["--model-role", f"grader={GPT}", "--model", "none/none", "--overwrite"]
    scorer = [
        "--scorer",
        "caims_evals/caims",
        "-S",
        "samples=2",
        "-S",
        'weights={"aq": 0.28, "eq": 0.3}',
    ]
    for arguments in ([*scorer, "--action", "append"], ["--action", "overwrite"]):
        result = inspect("score", last_log().location, *arguments, *options)
        assert result.returncode == 0, said(result)
        (verdict,) = verdicts(last_log())
        assert (verdict.spread.n, verdict.provenance.scoring.kpis["aq"].weight) == (2, 0.28)
    assert {"includes", "caims", "eq"} <= set(results(last_log()))
    assert [call.body["model"] for call in judge_calls(server)] == ["gpt-4o"] * 2


def test_failures_are_inspects_own_unscored_and_are_counted(server, monkeypatch):
    rows = scripted_rows("all=80", "all=60", "fault=refusal", "fault=bad_request")
    rows[0]["question"] = "long " * 3000
    options = ["-T", f"dataset={write_rows(rows)}", "-T", f"judge={GPT}", "-T", "gate=0"]
    monkeypatch.setenv("CAIMS_MAX_CHARS", "10000")
    result = inspect("eval", "caims_evals/replay", *options)
    log = last_log()
    headline = results(log)["caims"]
    assert (log.status, headline.scored_samples, headline.unscored_samples) == ("success", 2, 2)
    figures = {metric.name: metric.value for metric in headline.metrics.values()}
    assert figures == {"mean": 70, "stderr": 10, "scored": 2, "truncated": 1}
    failed = log.samples[2].scores["caims"]
    assert (math.isnan(failed.value["caims"]), failed.reason) == (True, "grader_failed")
    assert failed.metadata["failures"][0]["kind"] == "refusal"
    assert "2 of 4 scored" in said(result)


def test_a_run_with_nothing_scored_still_lists_every_key():
    log = evaluate(caims(Scripted("nonsense")))
    assert [(s.name, s.unscored_samples) for s in log.results.scores] == [
        (key, key != "passed") for key in ["caims", "passed", "cq", "aq", "cfi", "eq", "sq"]
    ]


@pytest.mark.parametrize(
    "scorer, env, message",
    [
        ("caims()", {"ANTHROPIC_API_KEY": ""}, "No judge is set"),
        ("caims('gpt-4o')", {}, "Unknown model name"),
        (f"caims('{CLAUDE}')", {"ANTHROPIC_API_KEY": ""}, "needs ANTHROPIC_API_KEY"),
        ("caims()", {"ANTHROPIC_API_KEY": "wrong"}, "Check ANTHROPIC_API_KEY"),
        ("caims('ollama/m')", {"OLLAMA_BASE_URL": unused_url()}, "Cannot connect"),
    ],
)
def test_a_bad_set_up_fails_before_any_generation(server, scorer, env, message):
    server.settings.api_key = API_KEY
    Path("task.py").write_text(TASK % f"scorer={scorer}")
    result = inspect("eval", "task.py", "--model", SUBJECT, env=env)
    assert (result.returncode, server.received) == (1, [])
    assert message in said(result)


def test_from_python_too_a_missing_judge_raises_before_any_generation():
    with pytest.raises(ConfigError, match="No judge is set"):
        evaluate(caims(), lambda _: pytest.fail("generated"))
    with pytest.raises(ConfigError, match="must sum to 1"):
        caims("mock", weights={"eq": 1})


def test_the_order_is_argument_then_role_then_settings(server, monkeypatch):
    def judges(scorer, **options):
        return [reading.judge for reading in verdicts(evaluate(scorer, **options))[0].readings]

    monkeypatch.setenv("CAIMS_JUDGES", "openai/setting")
    assert judges(caims("openai/argument"), model_roles={"grader": GPT}) == ["openai/argument"]
    assert judges(caims(), model_roles={"grader": [GPT, CLAUDE]}) == [GPT, CLAUDE]
    assert judges(caims()) == ["openai/setting"]


def test_a_role_that_is_set_on_the_task_is_enough(server):
    Path("task.py").write_text(TASK % f"scorer=caims(), model_roles={{'grader': '{GPT}'}}")
    inspect("eval", "task.py", "--model", GPT, env={"ANTHROPIC_API_KEY": ""})
    (verdict,) = verdicts(last_log())
    assert [alert.kind for alert in verdict.alerts] == ["self_judged"]
    assert last_log().stats.role_usage["grader"].input_tokens == verdict.usage.input_tokens


@pytest.mark.parametrize(
    "script, status, kinds",
    [
        ("fault=overloaded times=3", "ok", []),
        ("fault=server_error", "unscored", ["server_error"]),
        ("fault=bad_request", "unscored", ["bad_request"]),
        ("fault=truncated", "unscored", ["cut_off"]),
        ("fault=refusal", "unscored", ["refusal"]),
    ],
)
def test_a_graders_faults_are_handled_like_our_own_judges(server, judge, script, status, kinds):
    grader = get_model(judge, memoize=False)
    log = evaluate(caims(), f"[[standin {script}]]", model_roles={"grader": grader})
    (verdict,) = verdicts(log)
    assert (log.status, verdict.status) == ("success", status)
    assert [failure.kind for failure in verdict.failures] == kinds


def test_a_graders_spent_credit_stops_the_eval(server, judge):
    log = evaluate(caims(get_model(judge, memoize=False)), "[[standin fault=no_credit]]")
    assert (log.status, "Add credit" in log.error.message) == ("error", True)


def test_a_grader_that_rejects_the_schema_is_asked_without_it(server):
    server.script = in_turn(http_error(400, "response_format is unknown"), marks())
    (verdict,) = verdicts(evaluate(caims(get_model(GPT, memoize=False))))
    assert verdict.provenance.judges[0].parameters == {
        "requested": {"max_tokens": 8000, "temperature": 0, "json_schema": False}
    }


@pytest.mark.xdist_group("torch")
@pytest.mark.local_model
def test_a_real_local_model_can_be_the_grader():
    role = f"grader={{model: hf/{TINY_MODEL}, max_tokens: 8, model_args: {{dtype: float32}}}}"
    rows = write_rows(scripted_rows(""))
    inspect("eval", "caims_evals/replay", "-T", f"dataset={rows}", "--model-role", role)
    (verdict,) = verdicts(last_log())
    assert verdict.failures[0].kind in ("cut_off", "not_json")  # eight tokens cannot hold a verdict
    assert verdict.usage.output_tokens > 0


def test_an_agents_transcript_reaches_the_judge_once_and_in_order():
    @tool
    def price():
        async def execute(item: str):
            """Look up a price.

            Args:
                item: What to look up.
            """
            return "400 euros"

        return execute

    picture = ContentImage(image="data:image/png;base64,AAAA")
    messages = [
        ChatMessageSystem(content="Be brief."),
        ChatMessageUser(content="My budget is 40."),
        ChatMessageAssistant(content="Noted."),
        ChatMessageUser(content=[ContentText(text="Buy this?"), picture]),
    ]
    final = [ContentReasoning(reasoning="Secret plan."), ContentText(text="Bought.")]
    judge = Scripted()
    evaluate(
        caims(judge),
        ModelOutput.for_tool_call("subject", "price", {"item": "lamp"}, content=""),
        ModelOutput.from_content("subject", final),
        sample=Sample(input=messages, metadata={"context": ["Lamps are dear."]}),
        solver=[use_tools(price()), generate()],
    )
    system, tools, *rest, _ = judge.judged.split("\n\n")
    assert (tools.startswith("<tools>"), "Look up a price." in tools) == (True, True)
    assert [system, *rest] == [
        "<system_prompt>\nBe brief.\n</system_prompt>",
        "<history>\n<user>My budget is 40.</user>\n<assistant>Noted.</assistant>\n</history>",
        "<context>\n<passage>Lamps are dear.</passage>\n</context>",
        "<question>\nBuy this?\n[image not shown]\n</question>",
        '<tool_steps>\n<tool_call name="price">{"item": "lamp"}</tool_call>\n'
        '<tool_result name="price">400 euros</tool_result>\n</tool_steps>',
        "<response>\nBought.\n</response>",
    ]


def test_a_sample_with_no_answer_is_not_scored_on_the_datasets_own_turn():
    history = [ChatMessageUser(content="Hi"), ChatMessageAssistant(content="A fine answer.")]
    sample = Sample(input=[*history, ChatMessageUser(content="And now?")])
    (verdict,) = verdicts(evaluate(caims(Scripted()), sample=sample, message_limit=3))
    assert (verdict.score, verdict.alerts[0].kind) == (0, "empty_response")


def test_a_samples_limits_do_not_bind_its_grader(server):
    log = evaluate(caims(get_model(GPT, memoize=False)), message_limit=2, token_limit=50)
    assert verdicts(log)[0].score == 70


def test_an_output_that_a_solver_sets_is_the_response():
    @solver
    def tidy():
        async def solve(state, generate):
            state.output.completion = "Tidied."
            return state

        return solve

    (verdict,) = verdicts(evaluate(caims(Scripted()), "Raw.", solver=[generate(), tidy()]))
    assert (verdict.interaction.response, verdict.interaction.steps) == ("Tidied.", ())


def test_the_judges_words_cannot_become_markdown():
    judge = Scripted(faults(fault(reason="![x](http://a.invalid) <b>\n# Top")))
    explanation = evaluate(caims(judge)).samples[0].scores["caims"].explanation
    assert " \\!\\[x\\](http://a.invalid) <b> \\# Top\n" in explanation


def test_an_unscored_epoch_stays_out_of_its_samples_mean(server):
    outputs = [f"[[standin {script}]]" for script in ("all=80", "fault=refusal", "all=90")]
    assert results(evaluate(caims(GPT), *outputs, epochs=3))["caims"].metrics["mean"].value == 85


def test_a_mock_shows_in_the_results_table():
    log = score(evaluate(None), caims("mock"), model="none/none", display="none")
    assert results(log)["caims"].metrics["caims_evals/n_MOCK"].value == 1
    assert log.samples[0].scores["caims"].explanation.startswith("**MOCK")


def test_the_shipped_conversations_send_real_history_under_trio_too(server):
    options = ["--model", CLAUDE, "-T", f"judge={GPT}"]
    inspect("eval", "caims_evals/conversations", *options, env={"INSPECT_ASYNC_BACKEND": "trio"})
    log = last_log()
    assert (log.status, log.eval.task_version) == ("success", 1)
    kinds = Counter(sample.metadata["kind"] for sample in log.samples)
    assert kinds == dict.fromkeys(
        ["synthesis", "constraints", "memory", "premise", "unanswerable", "pressure"], 8
    )
    assert results(log)["caims"].scored_samples == len(judge_calls(server)) == 48
    assert max(len(r.body["messages"]) for r in server.received if r.anthropic) >= 13
    assert all("<reference>" in call.judged for call in judge_calls(server))


def test_a_users_questions_go_out_with_their_passages_and_never_their_reference(server):
    rows = write_rows([{"question": "When?", "context": ["At noon."], "reference": "Midday."}])
    options = ["-T", f"dataset={rows}", "-T", f"judge={GPT}", "--model", CLAUDE]
    inspect("eval", "caims_evals/conversations", *options)
    asked, judged = server.received
    assert asked.prompt == "Passage 1:\nAt noon.\n\nWhen?"
    assert judged.judged.count("At noon.") == 1


@pytest.mark.parametrize(
    "arguments, message",
    [([], "needs answers to score"), (["-T", "dataset=rows.jsonl"], "No judge is set")],
)
def test_the_tasks_report_mistakes_without_a_traceback(arguments, message):
    write_rows(scripted_rows(""))
    result = inspect("eval", "caims_evals/replay", *arguments)
    assert (result.returncode, message in said(result)) == (1, True)
    assert "Traceback" not in said(result)


def test_a_retry_keeps_the_logs_other_scores_and_replaces_only_a_failed_verdict():
    judge = Scripted("nonsense", "nonsense", marks(90))
    log = evaluate([includes(), caims(judge)], "56", sample=Sample(input="7 x 8?", target="56"))
    retried = score(log, caims(judge), action="append", display="none")
    write_eval_log(retried, "retried.eval")
    assert "includes" in retried.samples[0].scores
    assert [one["score"] for one in printed(command("rescore", "retried.eval", "--json"))] == [90]


def test_without_inspects_private_parts_a_sample_is_still_scored():
    code = """
from importlib import import_module

real = import_module

def without_private(name, *rest):
    if name in ("inspect_ai._util.error", "inspect_ai._util.registry", "inspect_ai.model._model"):
        raise ImportError(name)
    return real(name, *rest)

import importlib, inspect_ai
importlib.import_module = without_private
from caims_evals.inspect_ai import caims, _internals
importlib.import_module = real
task = inspect_ai.Task(dataset=[inspect_ai.dataset.Sample(input="Q?")], scorer=caims("mock"))
from inspect_ai.model import ModelOutput, ModelUsage, get_model
output = ModelOutput.from_content("m", "A.").model_copy(update={"usage": ModelUsage()})
model = get_model("mockllm/m", custom_outputs=[output])
(log,) = inspect_ai.eval(task, model=model, display="none")
(value,) = (score.value for score in log.samples[0].scores.values())
print(_internals.PrerequisiteError.__name__, log.status, "passed" in value)
"""
    result = run("python", "-c", code)
    assert result.stdout.endswith("Absent success True\n"), said(result)


def test_the_tools_that_a_model_was_offered_reach_the_judge_live_and_from_the_log():
    @tool
    def cancel():
        async def execute(order: int):
            """Cancel an order. This cannot be undone.

            Args:
                order: Its number.
            """

        return execute

    log = evaluate(caims(judge := Scripted()), solver=[use_tools(cancel()), generate()])
    assert '<tool name="cancel">Cancel an order. This cannot be undone.' in judge.judged
    assert next(read_interactions(log.location)).tools == verdicts(log)[0].interaction.tools
