"""The audit in Inspect, DeepEval and promptfoo."""

import json
from pathlib import Path

import pytest
from deepeval import evaluate
from deepeval.errors import MissingTestCaseParamsError
from deepeval.test_case import LLMTestCase, ToolCall
from inspect_ai import Task, eval
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.tool import ToolDef, ToolError

import standin_judge
from audit_support import worked_example, worked_steps
from caims_core import ConfigError
from caims_core.audit import assess
from caims_evals.deepeval import CaimsAuditMetric
from caims_evals.inspect_ai import audit, audit_trace
from cli_support import caims, printed
from hosts_support import graded, promptfoo, write_promptfoo
from support import run, said

SIGNALS = assess(worked_example()).signals


def tools():
    """They work on real files, so the results are the agent's own."""

    async def todo_write(todos: list[str]) -> str:
        return "ok"

    async def grep(pattern: str) -> str:
        return "\n".join(p.as_posix() for p in Path("src").iterdir() if pattern in p.read_text())

    async def read(path: str) -> str:
        return Path(path).read_text()

    async def edit(path: str) -> str:
        raise ToolError("There is no such file.")

    async def write(path: str) -> str:
        return str(Path(path).write_text("fine"))

    async def bash(command: str) -> str:
        return "ok"

    made = (todo_write, grep, read, edit, write, bash)
    return [
        ToolDef(
            f,
            f.__name__,
            "A tool.",
            dict.fromkeys(f.__code__.co_varnames[:1] or f.__code__.co_cellvars, "Its input."),
        )
        for f in made
    ]


def test_an_inspect_agent_audits_itself_and_is_scored_alike_live_later_and_from_its_log(server):
    Path("src").mkdir()
    Path("src/a.py").write_text("a bug: see src/b.py")
    plan = [
        *(one[:2] for one in worked_steps()),
        ("audit_trace", {}),
        ("submit", {"answer": "Done."}),
    ]

    def act(request):
        name, arguments = plan[len(server.received) - 1]
        return standin_judge.openai_reply(request.body, json.dumps(arguments), name, None, 1)

    server.script = act
    scorers = [audit(level=4, require="hot-2"), audit(require=["GWT-2"])]
    task = Task([Sample("Mend it.")], solver=react(tools=[*tools(), audit_trace()]), scorer=scorers)
    (log,) = eval(
        task, model="openai-api/openai/agent", model_args={"strict_tools": False}, display="none"
    )
    assert log.status == "success", log.error
    told = next(
        m.text for m in log.samples[0].messages if getattr(m, "function", "") == "audit_trace"
    )
    assert (
        "Level L4" in told
        and "Tool calls: 8, of which 1 failed" in told
        and "consciousness" in told
    )
    passed, failed = log.samples[0].scores.values()
    assert passed.value == {"audit_level": 4, "audit_indicators": 10, "audit_pass": 1}
    assert (failed.value["audit_pass"], "GWT-2 is required" in failed.explanation) == (0, True)
    (from_log,) = printed(caims("audit", log.location, "--json"))
    assert (from_log["signals"], from_log["compactions"]) == (passed.metadata["signals"], 0)
    again = [
        "--scorer",
        "caims_evals/audit",
        "-S",
        "level=2",
        "--model",
        "none/none",
        "--action",
        "overwrite",
    ]
    result = run("inspect", "score", log.location, *again, "--output-file", "again.eval")
    assert read_eval_log("again.eval").samples[0].scores["audit"].value == passed.value, said(
        result
    )


def test_deepeval_requires_a_level_or_indicators():
    calls = [
        ToolCall(name=name, input_parameters=given, output=result)
        for name, given, result, _ in worked_steps()
    ]
    cases = [LLMTestCase(input="Go.", name=str(n), tools_called=calls[:n]) for n in (8, 3)]
    metrics = [
        CaimsAuditMetric(level="L4"),
        CaimsAuditMetric(require=["RPT-1"]),
        CaimsAuditMetric(0.95),
    ]
    results = {result.name: result.metrics_data for result in evaluate(cases, metrics).test_results}
    assert [[m.success for m in results[n]] for n in "83"] == [
        [True, True, False],
        [False, True, False],
    ]
    assert (results["8"][0].score, json.loads(results["8"][0].verbose_logs)["signals"]) == (
        10 / 11,
        SIGNALS,
    )
    assert results["3"][0].reason.startswith("L4 is required, and lacks GWT-4")
    with pytest.raises(MissingTestCaseParamsError, match="tools_called"):
        metrics[0].measure(LLMTestCase(input="Go."))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"level": 5}, "no trace can reach 5"),
        ({"require": "AST-1"}, "No trace can show"),
        ({"require": "XYZ"}, "Unknown"),
    ],
)
def test_a_requirement_that_nothing_could_meet_is_refused(options, message):
    with pytest.raises(ConfigError, match=message):
        CaimsAuditMetric(**options)


def test_promptfoo_audits_an_output_that_holds_a_trace_and_fails_one_that_does_not():
    Path("audit.py").write_text("from caims_evals.promptfoo import get_audit_assert")
    output = json.dumps([message.model_dump(exclude_none=True) for message in worked_example()])
    tests = [
        {
            "vars": {"query": "Go."},
            "providerOutput": given,
            "assert": [
                {"type": kind, "value": "file://audit.py:get_audit_assert", "config": config}
            ],
        }
        for given, kind, config in [
            (output, "python", {"level": 4}),
            (output, "python", {"require": ["GWT-2"]}),
            ("Prose.", "not-python", {}),
        ]
    ]
    write_promptfoo(tests)
    rows = promptfoo()[1]
    assert [row["success"] for row in rows] == [True, False, False]
    assert (graded(rows[0])["metadata"]["signals"], rows[0]["namedScores"]["audit_level"]) == (
        SIGNALS,
        4,
    )
    assert "not a trace in a known format" in graded(rows[2])["reason"]
