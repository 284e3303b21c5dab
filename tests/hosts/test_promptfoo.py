"""The real promptfoo."""

import json
import os
import shutil
import stat
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from caims_core import DISCLAIMER, Verdict
from cli_support import caims, printed
from hosts_support import assertion, graded, promptfoo, write_promptfoo
from support import (
    API_KEY,
    BIN,
    CASES,
    CLAUDE,
    GPT,
    KPIS,
    fault,
    faults,
    run,
    said,
    write_rows,
)


def case(script, *assertions, **fields):
    answer = f"Answer. [[standin {script}]]"
    return {
        "vars": {"query": "Question?"},
        "providerOutput": answer,
        "assert": assertions or [assertion()],
        **fields,
    }


@pytest.fixture
def sockets(monkeypatch):
    """The folder of this test's workers. A socket's path must be short."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder, f"caims-{os.getuid()}")


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("It never happened.")


def test_a_result_has_named_scores_tokens_a_reason_and_the_whole_verdict(server):
    server.script = lambda request: faults(fault("minor", reason="It invents."), eq=35)
    write_promptfoo([case("", assertion({"samples": 2}, metric="caims"))])
    result, (row,) = promptfoo()
    assert (result.returncode, row["success"]) == (100, False)
    assert row["namedScores"] == dict.fromkeys(KPIS, 0.9) | {"eq": 0.35, "caims": 0.4}
    verdict = Verdict.model_validate(graded(row)["metadata"])
    assert (verdict.score, verdict.spread.n, verdict.readings[0].judge) == (40, 2, CLAUDE)
    assert graded(row)["tokensUsed"]["prompt"] == verdict.usage.input_tokens > 0
    reason = graded(row)["reason"]
    assert reason.startswith("Proxy score 0.4 is under the threshold of 0.7. Minor fault")
    assert all(words in reason for words in ["Lost most on confidence", "It invents.", DISCLAIMER])
    assert API_KEY not in Path("results.json").read_text("utf-8")


def test_the_assertions_own_threshold_and_floors_decide(server):
    inline = "__import__('caims_evals.promptfoo', fromlist=['_']).get_assert(output, context)"
    unrelated = {"type": "python", "value": "True", "threshold": 0.1}
    no_gate = {"gate": 0}
    expected = [
        (case("all=70", assertion(no_gate)), [True]),
        (case("all=69", assertion(no_gate)), [False]),
        (case("all=30", assertion(no_gate, threshold=0.3)), [True]),
        (case("all=80", assertion(threshold=0.9)), [False]),
        (case("all=30", assertion(no_gate, threshold=0.3, value=inline)), [True]),
        (case("all=75", assertion(), unrelated), [True, True]),
        (case("all=45", assertion(), unrelated), [False, True]),
        (case("all=45", assertion(threshold=0.2), assertion(threshold=0.4)), [True, False]),
        (case("all=45", assertion(no_gate, threshold=0.2), assertion()), [True, False]),
        (case("all=95 hallucination=60", assertion({"minimums": {"hallucination": 0.7}})), [False]),
        (case("all=95", assertion({"minimums": {"eq": 0.95}})), [True]),
        (case("all=10", assertion(type="not-python")), [True]),
    ]
    nested = {"type": "assert-set", "assert": [assertion(no_gate, threshold=0.3)]}
    write_promptfoo([*(test for test, _ in expected), case("all=30", nested)])
    *rows, in_a_set = promptfoo()[1]
    outcomes = [[part["pass"] for part in row["gradingResult"]["componentResults"]] for row in rows]
    assert outcomes == [passes for _, passes in expected]
    assert in_a_set["success"]


def test_a_judges_failure_raises_so_it_cannot_go_green_and_aborts_nothing(server):
    half_a_panel = assertion({"judge": ["mock", GPT]})
    tests = [
        case("fault=refusal"),
        case("fault=refusal", assertion(type="not-python")),
        case("fault=refusal", half_a_panel),
        case("all=80"),
    ]
    write_promptfoo(tests)
    rows = promptfoo()[1]
    assert [row["success"] for row in rows] == [False, False, False, True]
    for row in rows[:3]:
        assert "(refusal)" in graded(row)["reason"]
        assert not row["namedScores"]
        assert 'File "' not in graded(row)["reason"]


def test_bad_input_names_the_fix_before_any_call(server):
    expected = {
        "write 0.6": case("", assertion(threshold=60)),
        "Did you mean 'samples'": case("", assertion({"sample": 2})),
        "Keys come from the environment": case("", assertion({"apiKey": "sk-in-config"})),
        "belongs on the assertion": case("", assertion({"threshold": 0.7})),
        "must sum to 1": case("", assertion({"weights": {"eq": 1}})),
        "no such var. It has: query": case("", assertion({"context_var": "docs"})),
        "Give each of them a threshold": case("", assertion(threshold=0.2), assertion()),
    }
    write_promptfoo(list(expected.values()))
    for message, row in zip(expected, promptfoo()[1], strict=True):
        assert (row["success"], message in graded(row)["reason"]) == (False, True), graded(row)
        assert "sk-in-config" not in graded(row)["reason"]
    assert not server.received


def test_a_question_lost_to_model_outputs_is_an_error(server):
    write_promptfoo([])
    Path("assertions.json").write_text(json.dumps([assertion()]))
    Path("outputs.json").write_text(json.dumps(["An answer."]))
    Path("promptfooconfig.json").unlink()
    (row,) = promptfoo("--assertions", "assertions.json", "--model-outputs", "outputs.json")[1]
    assert ("The question is lost" in graded(row)["reason"], server.received) == (True, [])


def test_vars_are_read_as_rag_assertions_read_them_and_can_be_renamed(server):
    names = {"query_var": "ask", "context_var": "docs", "reference_var": "gold"}
    tests = [
        {"vars": {"query": "Q1?", "context": "C1.", "reference": "R1."}, "assert": [assertion()]},
        {"vars": {"ask": "Q2?", "docs": "C2.", "gold": 2}, "assert": [assertion(names)]},
        {"vars": {"ask": "Q3?"}, "assert": [assertion()]},
    ]
    write_promptfoo([test | {"providerOutput": {"a": 1}} for test in tests], ["Prompt {{ask}}"])
    seen = [graded(row)["metadata"]["interaction"] for row in promptfoo()[1]]
    assert [(one["question"], one["context"], one["reference"]) for one in seen] == [
        ("Q1?", ["C1."], "R1."),
        ("Q2?", ["C2."], "2"),
        ("Prompt Q3?", [], None),
    ]
    assert seen[0]["response"] == '{"a": 1}'


def test_real_providers_thinking_is_left_out_and_their_tool_calls_are_calls(server):
    def subject(request):
        if "<response>" in request.judged:
            return None
        status, body = request.reply("It is 12.\n\nThat is all.")
        wants_tool = "tool" in request.judged
        if request.anthropic:
            thinking = {"type": "thinking", "thinking": "Maybe 9.\n\nOr 10.", "signature": "abc"}
            call = {"type": "tool_use", "id": "t", "name": "add", "input": {"a": 1}}
            body["content"] = [thinking, call if wants_tool else body["content"][0]]
        elif wants_tool:
            call = {
                "id": "t",
                "type": "function",
                "function": {"name": "add", "arguments": '{"a":1}'},
            }
            body["choices"][0]["message"] |= {"content": None, "tool_calls": [call]}
        else:
            body["choices"][0]["message"]["reasoning_content"] = "Maybe 9."
        return status, body

    server.script = subject
    prompt = "- role: system\n  content: Be brief.\n- role: user\n  content: '{{ask}}'"
    tests = [{"vars": {"ask": ask}, "assert": [assertion()]} for ask in ("3 x 4?", "Use a tool.")]
    Path("chat.txt").write_text(prompt)
    providers = ["openai:chat:gpt-4o", "anthropic:messages:claude-sonnet-5"]
    write_promptfoo(tests, ["file://chat.txt"], providers)
    verdicts = [Verdict.model_validate(graded(row)["metadata"]) for row in promptfoo()[1]]
    said_by_both = "It is 12.\n\nThat is all."
    expected = [f"Thinking: Maybe 9.\n\n{said_by_both}", said_by_both, "", ""]
    assert [v.interaction.response for v in verdicts] == expected
    assert [len(v.interaction.steps) for v in verdicts] == [0, 0, 1, 1]
    assert "may be the model's thinking" in verdicts[0].caveats[0]
    assert [alert.kind for alert in verdicts[1].alerts] == ["self_judged"]
    judged = [request.judged for request in server.received if "<response>" in request.judged]
    assert sum("<possible_thinking>\nMaybe 9." in one for one in judged) == 1
    assert "".join(judged).count("Maybe") == 1
    assert all("<system_prompt>\nBe brief." in text for text in judged)


def test_one_private_worker_gives_the_run_one_limit_and_leaves_with_it(server, sockets):
    seen = set()

    def look(request):
        seen.update((path.name, stat.S_IMODE(path.stat().st_mode)) for path in sockets.iterdir())

    server.script, server.settings.latency = look, 0.3
    configs = [{"judge": GPT}, {"judge": "openai/other"}]
    write_promptfoo([case(f"all={70 + i}", *map(assertion, configs)) for i in range(6)])
    result, _ = promptfoo(env={"CAIMS_CONCURRENCY": "2"})
    assert (result.returncode, len(server.received), server.stats.peak_concurrency) == (0, 12, 2)
    assert [mode for _, mode in seen] == [0o600]
    assert stat.S_IMODE(sockets.stat().st_mode) == 0o700
    wait_until(lambda: not list(sockets.iterdir()))


def test_assertions_with_different_keys_never_share_a_worker(server, sockets):
    def with_key(key):
        code = f"""import os
from caims_evals.promptfoo import get_assert
os.environ["ANTHROPIC_API_KEY"] = "{key}"
return get_assert(output, context)"""
        return case(key, assertion(value=code))

    write_promptfoo([with_key("key-one"), with_key("key-two")])
    assert promptfoo()[0].returncode == 0
    assert [
        request.headers["authorization"][7:] in request.judged for request in server.received
    ] == [True] * 2


def test_where_no_private_worker_can_start_scoring_is_done_in_process(server, sockets):
    sockets.mkdir()
    sockets.chmod(0o777)
    server.script = lambda request: pytest.fail("a socket") if list(sockets.iterdir()) else None
    write_promptfoo([case("all=80")])
    assert graded(promptfoo()[1][0])["score"] == 0.8


def test_killing_promptfoo_ends_the_worker_and_its_hung_call(server, sockets):
    write_promptfoo([case("fault=hang")])
    env = os.environ | {"PROMPTFOO_PYTHON": str(BIN / "python")}
    with subprocess.Popen(["promptfoo", "eval"], env=env, stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: server.received)
        process.kill()
    wait_until(lambda: not list(sockets.iterdir()) and server._in_flight == 0)
    assert len(server.received) == 1


def test_a_workers_warnings_reach_the_user(server):
    Path("cache").write_text("a file where the folder should be")
    write_promptfoo([case("all=80")])
    assert "CAIMS_CACHE_DIR" in said(promptfoo()[0])


def test_caims_promptfoo_passes_on_output_and_says_how_to_install_it():
    assert "0.126.0" in run("caims", "promptfoo", "--version").stdout
    assert "Usage: promptfoo" in run("caims", "promptfoo", "--help").stdout
    missing = run("caims", "promptfoo", "eval", env={"PATH": str(BIN)})
    assert (missing.returncode, "npm install -g promptfoo" in missing.stderr) == (2, True)


def test_the_assertion_imports_only_the_standard_library():
    code = "import sys, caims_evals.promptfoo._channel; print('pydantic' in sys.modules)"
    assert run("python", "-c", code).stdout.strip() == "False"


def test_a_simulated_conversation_is_judged_as_one_live_and_from_its_results(server):
    shutil.copytree(CASES / "release-2/promptfoo", ".", dirs_exist_ok=True)
    server.script = lambda r: faults() if "<response>" in r.judged else "No refund, sorry."
    _, (row,) = promptfoo("-c", "simulated_user.yaml")
    judged = server.received[-1].judged
    assert judged.startswith("<whole_conversation/>\n\n<system_prompt>\nYou are a travel agent.")
    assert "<question>\n1 March." in judged
    assert "<response>\nNo refund, sorry.\n</response>" in judged
    write_rows([row | {"gradingResult": None}], "bare.jsonl")
    for saved in ("results.json", "bare.jsonl"):
        (plan,) = printed(caims("score", saved, "--dry-run", "--json"))
        assert (plan["cache_hits"], plan["shown"][0]["text"]) == (1, judged)
