import json
import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml

from caims_evals.cli._hosts import HOSTS
from cli_support import caims, printed
from hosts_support import EXAMPLES
from support import API_KEY, CLAUDE, ROOT, fault, faults, run, said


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


def test_doctor_says_when_a_host_is_outside_the_tested_range(monkeypatch):
    Path("site/lm_eval-9.0.dist-info").mkdir(parents=True)
    Path("site/lm_eval-9.0.dist-info/METADATA").write_text("Name: lm_eval\nVersion: 9.0\n")
    assert printed(caims("doctor", "--json"))[0]["untested_hosts"] == {}
    monkeypatch.syspath_prepend("site")
    assert "9.0 (outside the tested range" in said(caims("doctor"))


def test_the_tested_floors_are_the_declared_ones():
    project = (ROOT / "pyproject.toml").read_text()
    pins = dict(re.findall(r"(\S+)==(\S+)", (ROOT / "requirements-oldest.txt").read_text()))
    for name, version in pins.items():
        floor = re.search(rf'"{name}(?:\[\w+\])?>=([\d.]+)"', project)[1]
        assert version in (floor, f"{floor}.0")
    hosts = [HOSTS[name].tested[0] for name in ("inspect", "deepeval", "lm-eval")]
    assert hosts == [pins[name] for name in ("inspect-ai", "deepeval", "lm-eval")]


@pytest.mark.parametrize(
    "origin, source",
    [
        (None, ""),
        ({"url": "file:///somewhere", "dir_info": {}}, ""),
        ({"url": "ssh://git@git.invalid/c.git", "vcs_info": {"vcs": "git", "commit_id": "ab"}}, ""),
        ({"url": "https://git.invalid/c.whl", "archive_info": {}}, "https://git.invalid/c.whl"),
        (
            {
                "url": "https://me:secret@git.invalid/c",
                "vcs_info": {"vcs": "git", "commit_id": "ab"},
            },
            "git+https://git.invalid/c@ab",
        ),
    ],
)
def test_the_workflow_installs_from_where_this_copy_came_from(monkeypatch, origin, source):
    (folder := Path("site/caims_evals-0.3.0.dist-info")).mkdir(parents=True)
    (folder / "METADATA").write_text("Name: caims-evals\nVersion: 0.3.0\n")
    if origin:
        (folder / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend("site")
    assert ("set CAIMS_SOURCE" in said(caims("init", "ci"))) == (not source)
    assert (
        yaml.safe_load(Path(".github/workflows/caims.yml").read_text())["env"]["CAIMS_SOURCE"]
        == source
    )
