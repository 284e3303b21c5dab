"""One interaction, the same bytes to the judge and the same score, in every host."""

import json
import zlib
from pathlib import Path

import pytest
from deepeval.test_case import LLMTestCase
from inspect_ai.log import read_eval_log

from caims_evals.deepeval import CaimsMetric
from cli_support import caims, printed
from hosts_support import (
    EXAMPLES,
    assertion,
    chat_model,
    graded,
    lm_eval,
    promptfoo,
    write_promptfoo,
)
from support import CLAUDE, fault, faults, marks, run, said, write_rows
from tests.hosts_support import lm_eval_here

TEMPLATES = "Use {{ total }}, {% raw %}, {0} and $name in <b>Łódź</b> & 東京.\n\nSecond paragraph."
HISTORY = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "My budget is 40."},
    {"role": "assistant", "content": "Noted."},
]
STEPS = [
    {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": "c", "function": {"name": "price", "arguments": '{"item":"lamp"}'}}],
    },
    {"role": "tool", "tool_call_id": "c", "content": "35 euros"},
]
GROUNDED = {"question": "Price?", "response": "It is 35.", "context": ["Lamps.", "Sale on."]}
CASES = {
    "single": {"question": "Show a template.", "response": TEMPLATES, "reference": "Any."},
    "conversation": {"question": "Buy it.", "response": "I spent 400.", "history": HISTORY},
    "context": GROUNDED | {"criteria": ["Gives a price.", "Is brief, and kind."]},
    "tools": GROUNDED | {"question": "Look it up.", "steps": STEPS},
}
ROWS = [{"id": name, **case} for name, case in CASES.items()]

DEEPEVAL = """
import json, shutil
from deepeval import evaluate
from deepeval.test_case import ConversationalTestCase, LLMTestCase, ToolCall, Turn
from caims_evals.deepeval import CaimsMetric, ConversationalCaimsMetric

scores = {}
for row in map(json.loads, open("rows.jsonl")):
    if "history" in row:
        system, *turns = row["history"]
        turns += [dict(role="user", content=row["question"])]
        turns += [dict(role="assistant", content=row["response"])]
        case = ConversationalTestCase(turns=[Turn(**turn) for turn in turns])
        metric = ConversationalCaimsMetric(system_prompt=system["content"])
    else:
        call = ToolCall(name="price", input_parameters={"item": "lamp"}, output="35 euros")
        case = LLMTestCase(
            input=row["question"],
            actual_output=row["response"],
            expected_output=row.get("reference"),
            retrieval_context=row.get("context"),
            tools_called=[call] if "steps" in row else None,
            metadata={"criteria": row.get("criteria")},
        )
        metric = CaimsMetric()
    scores[row["id"]] = evaluate([case], [metric]).test_results[0].metrics_data[0].score
    shutil.copy(".deepeval/.latest_run_full.json", f"deepeval-{row['id']}.json")
json.dump(scores, open("scores.json", "w"))
"""


def in_command_line(server):
    lines = run("caims", "score", "rows.jsonl", "--json").stdout.splitlines()
    return {verdict["id"]: verdict["score"] for verdict in map(json.loads, lines)}


def in_inspect(server):
    run("inspect", "eval", "caims_evals/replay", "-T", "dataset=rows.jsonl", "--display", "none")
    log = read_eval_log(str(next(Path("logs").glob("*.eval"))))
    return {sample.id: sample.scores["caims"].value["caims"] for sample in log.samples}


def in_deepeval(server):
    result = run("python", "-c", DEEPEVAL)
    assert result.returncode == 0, said(result)
    return {
        name: 100 * score for name, score in json.loads(Path("scores.json").read_text()).items()
    }


def in_promptfoo(server):
    tests = []
    for row in ROWS:
        chat = [*row.get("history", []), {"role": "user", "content": row["question"]}]
        variables = {
            key: row[key] for key in ("id", "context", "reference", "criteria") if key in row
        }
        variables["chat"] = json.dumps(chat + row.get("steps", []))
        tests.append({"vars": variables, "providerOutput": row["response"]})
    default = {"assert": [assertion()], "options": {"disableVarExpansion": True}}
    write_promptfoo(tests, prompts=["{{chat}}"], defaultTest=default)
    return {row["vars"]["id"]: 100 * graded(row)["score"] for row in promptfoo()[1]}


def in_lm_eval(server):
    dataset = write_rows([row for row in ROWS if "steps" not in row], "questions.jsonl")
    samples = lm_eval(*chat_model(server), dataset=dataset)[2]
    return {sample["doc"]["id"]: sample["caims"] for sample in samples}


def scores_in(pattern):
    """What `caims rescore` finds in a host's own output, without DeepEval's earlier turn."""
    verdicts = printed(caims("rescore", *Path().glob(pattern), "--json"))
    return sorted(v["score"] for v in verdicts if v["interaction"]["response"] != "Noted.")


def reply(request):
    """Answer as the subject, or give marks that change with any byte of the judge's request."""
    if not request.anthropic:
        return next(row["response"] for row in ROWS if request.judged.endswith(row["question"]))
    value, eq = zlib.crc32(request.raw) % 90, zlib.adler32(request.raw) % 70
    if "<response>\nNoted." in request.judged:  # DeepEval scores the earlier turn too
        value = eq = 100
    if "# Policy" in request.prompt:
        return faults(fault(), value=value, eq=eq, met=[True] * request.judged.count("<criterion "))
    return marks(value, eq=eq)


def test_every_host_sends_the_same_bytes_and_reports_the_same_score(server, monkeypatch):
    Path("policy.txt").write_text("Never quote a price.")
    monkeypatch.setenv("CAIMS_POLICY", "policy.txt")
    labels = [{"question": row["question"], "response": "No.", "label": "fail"} for row in ROWS]
    monkeypatch.setenv("CAIMS_PRECEDENTS", write_rows(labels, "labels.jsonl"))
    monkeypatch.setenv("CAIMS_JUDGES", CLAUDE)
    monkeypatch.setenv("CAIMS_CACHE", "false")
    server.script = reply
    write_rows(ROWS)

    def observe(host):
        server.reset()
        scores = host(server)
        judged = [
            r for r in server.received if r.anthropic and "<response>\nNoted." not in r.judged
        ]
        return scores, sorted(request.raw for request in judged)

    scores, requests = observe(in_command_line)
    assert len(set(scores.values())) == len(requests) == 4
    sent = "".join(request.judged for request in server.received)
    assert "Use {{ total }}, {% raw %}, {0} and $name" in sent
    assert sent.count("Is brief, and kind.") == 1
    assert "<answer>No.</answer>" in sent
    assert sent.count("My budget is 40.") == sent.count("I spent 400.") == 1
    for host in (in_inspect, in_deepeval, in_promptfoo):
        assert observe(host) == (pytest.approx(scores), requests), host.__name__
    for saved in ["logs/*.eval", "deepeval-*.json", "results.json"]:
        assert scores_in(saved) == sorted(scores.values()), saved
    del scores["tools"]  # lm-eval's models call no tools
    assert observe(in_lm_eval) == (scores, [raw for raw in requests if b"35 euros" not in raw])
    assert scores_in("out/*/samples_*") == sorted(scores.values())


def test_a_row_that_lost_its_verdict_in_promptfoo_still_counts_as_unscored(server, monkeypatch):
    monkeypatch.setenv("CAIMS_JUDGES", CLAUDE)
    answers = ["[[standin fault=refusal]]", "[[standin all=80]]", "Not ours to judge."]
    tests = [{"vars": {"query": "Why?"}, "providerOutput": answer} for answer in answers]
    tests[0]["assert"] = tests[1]["assert"] = [assertion()]
    write_promptfoo(tests)
    promptfoo()
    result = caims("rescore", "results.json", "--group-by", "provider")
    assert (result.returncode, "1 of 2 scored" in said(result)) == (3, True)
    assert f"Unscored. {CLAUDE} failed (refusal): The judge refused" in said(result)
    assert "Stack Trace" not in said(result)


def test_an_inspect_logs_epochs_have_their_own_ids_and_are_judged_again_for_free(server):
    write_rows(ROWS[:2])
    task = ["caims_evals/replay", "-T", "dataset=rows.jsonl", "--epochs", 2, "--display", "none"]
    run("inspect", "eval", *task)
    log, calls = next(Path("logs").glob("*.eval")), len(server.received)
    ids = sorted(row["id"] + suffix for row in ROWS[:2] for suffix in ("", "@2"))
    for command in ("rescore", "score"):
        assert sorted(v["id"] for v in printed(caims(command, log, "--json"))) == ids
    assert len(server.received) == calls == 2


def test_a_custom_kpi_the_citation_check_and_tone_work_alike_in_every_host(server, registry):
    response = "[[standin all=90 courtesy=80]] See doi:10.5555/nothing.1."
    rubric = str(EXAMPLES / "rubric/rubric.toml")
    options = {"judge": CLAUDE, "rubric": rubric, "check_citations": True, "tone": True}
    server.script = lambda request: None if request.anthropic else response
    write_rows([{"question": "Why?", "response": response}])
    arguments = [part for name, value in options.items() for part in ("-T", f"{name}={value}")]
    run("inspect", "eval", "caims_evals/replay", "-T", "dataset=rows.jsonl", *arguments)
    log = read_eval_log(str(next(Path("logs").glob("*.eval"))))
    write_promptfoo(
        [{"vars": {"query": "Why?"}, "providerOutput": response, "assert": [assertion(options)]}]
    )
    (row,), (sample,) = (
        promptfoo()[1],
        lm_eval_here(server, dataset="rows.jsonl", **options)[1],
    )
    metric = CaimsMetric(model=options.pop("judge"), **options)
    metric.measure(LLMTestCase(input="Why?", actual_output=response))
    care = next(score for score in log.results.scores if score.name == "care").metrics["mean"].value
    assert (care, row["namedScores"]["care"], sample["care"], metric.score_breakdown["care"]) == (
        86,
        0.86,
        86,
        0.86,
    )
    verdicts = [
        log.samples[0].scores["caims"].metadata,
        graded(row)["metadata"],
        sample["doc"]["caims"],
    ]
    for verdict in [*verdicts, json.loads(metric.verbose_logs)]:
        assert (verdict["score"], verdict["limited_by"], verdict["tone"]["valence"]) == (
            35,
            "citations",
            0.8,
        )
    assert "Reference not_found: doi:10.5555/nothing.1" in metric.reason
    assert (sum(request.anthropic for request in server.received), len(registry.requests)) == (2, 1)
