import json
import shlex
import sys
from pathlib import Path

import pytest

from cli_support import caims
from hosts_support import EXAMPLES
from support import API_KEY, CLAUDE, fault, faults, run, said

HOSTS = ["inspect", "deepeval", "promptfoo", "lm-eval"]


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.slow
def test_init_writes_the_example_project_and_its_next_command_runs(server, host):
    printed = run("caims", "init", host, "my project").stdout
    assert files("my project") == files(EXAMPLES / host)
    command = shlex.split(printed.splitlines()[-1])
    server.script = lambda request: faults()
    result = run(*command)
    assert (result.returncode, len(server.received) >= 2) == (0, True), said(result)
    if host in ("deepeval", "promptfoo"):  # one invented fact fails them
        server.script = lambda request: faults(fault())
        assert run(*command, env={"CAIMS_CACHE": "false"}).returncode != 0


def test_with_no_judge_the_next_command_uses_the_mock_and_says_so():
    printed = run("caims", "init", "inspect").stdout
    assert "MOCK" in printed
    assert printed.endswith("CAIMS_JUDGES=mock inspect eval task.py\n")


def test_init_writes_a_rubric_whose_next_command_shows_its_kpi(server):
    printed = run("caims", "init", "rubric", "mine").stdout
    assert files("mine") == files(EXAMPLES / "rubric")
    result = run(*shlex.split(printed.splitlines()[-1]))
    assert (result.returncode, len(server.received)) == (0, 1)
    assert "customer care" in result.stdout.lower()


def test_init_overwrites_nothing_and_writes_nothing_beside_it():
    Path("promptfooconfig.yaml").write_text("mine")
    result = run("caims", "init", "promptfoo")
    assert (result.returncode, "promptfooconfig.yaml" in result.stderr) == (2, True)
    assert files(".") == {"promptfooconfig.yaml": b"mine"}


def test_doctor_shows_the_set_up_without_a_call_or_a_key(server):
    result = run("caims", "doctor")
    assert (result.returncode, server.received) == (0, [])
    for words in [
        str(Path(sys.executable).parent),
        "promptfoo 0.126.0",
        f"{CLAUDE} (ANTHROPIC_API_KEY is set and none is named)",
        "cache.sqlite3 (0 replies",
        "Live call none was made",
    ]:
        assert words in said(result)
    assert API_KEY not in said(result)


@pytest.mark.slow
def test_doctor_live_makes_one_call_each_time(server):
    for calls in (1, 2):
        result = run("caims", "doctor", "--live", "--json", env={"CAIMS_SAMPLES": "3"})
        report = json.loads(result.stdout)
        assert (result.returncode, report["live"]["score"], len(server.received)) == (0, 70, calls)
    assert all(report["hosts"].values())


@pytest.mark.parametrize(
    "env, flags, code, message",
    [
        ({"ANTHROPIC_API_KEY": ""}, [], 0, "No judge is set"),
        ({"ANTHROPIC_API_KEY": ""}, ["--live"], 2, "No judge is set"),
        ({"CAIMS_JUDGES": "azure/x"}, [], 2, "needs AZURE_OPENAI_ENDPOINT"),
        ({"CAIMS_GATE": "high"}, [], 2, "CAIMS_GATE"),
        ({}, ["--live"], 3, "empty_reply"),
    ],
)
def test_doctor_names_what_is_wrong(server, env, flags, code, message):
    server.script = lambda request: ""
    result = run("caims", "doctor", *flags, env=env)
    assert (result.returncode, message in result.stdout) == (code, True)


def test_doctor_live_reports_on_each_judge_although_one_is_not_set_up(server):
    server.settings.reject_temperature = True
    result = caims("doctor", "--live", "--judge", "groq/m,openai/gpt-4o", "--max-tokens", 3000)
    for words in [
        "groq/m, one call with the rubric caims-2 Reply none (set_up). groq/m needs GROQ_API_KEY",
        "Reply valid. It gave a right sum the proxy score 70. Model gpt-4o",
        "Accepted max_completion_tokens=3000, json_schema Dropped temperature Latency",
        "s Cost $0.0",
    ]:
        assert words in said(result)
    assert (result.returncode, "findings" in server.received[0].prompt) == (2, True)
