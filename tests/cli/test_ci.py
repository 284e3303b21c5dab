"""What a pull request shows: JUnit XML, Markdown, and the workflow that makes both."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml
from junitparser import JUnitXml
from markdown_it import MarkdownIt

from cli_support import caims, printed
from support import API_KEY, BIN, fault, faults, said, scripted_rows, write_rows

CAIMS_2 = ["--rubric", "caims-2"]
NASTY = (
    "]]></x>&\x00\x1b\uffff\n# H\n- [a](http://x.y) ![i](y) <img src=z> `c` | @team www.x.y $m$ **"
)


def cases(path="junit.xml"):
    (suite,) = JUnitXml.fromfile(path)
    found = {case.name: case.result[0] if case.result else None for case in suite}
    kinds = [type(result).__name__ for result in found.values()]
    assert (suite.tests, suite.failures, suite.errors) == (
        len(found),
        *map(kinds.count, ["Failure", "Error"]),
    )
    return found, kinds


def tags_in(markdown):
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    return {token.type for block in blocks for token in (block, *(block.children or ()))}


@pytest.mark.parametrize("command", ["score", "rescore", "controls"])
def test_junit_has_a_test_for_each_row(server, command):
    rows = scripted_rows("all=90", "severity=major quote=Answer reason=Because", "fault=refusal")
    write_rows([row | {"minComposite": 70} for row in rows])
    caims("score", "rows.jsonl", *CAIMS_2, "-o", "v.jsonl")
    source = ["v.jsonl"] if command == "rescore" else ["rows.jsonl", *CAIMS_2]
    assert caims(command, *source, "--junit", "junit.xml").returncode == 3
    found, _ = cases()
    assert [type(found[f"r{i}"]).__name__ for i in range(3)] == ["NoneType", "Failure", "Error"]
    assert 'Major fault (wrong): "Answer" Because' in found["r1"].text
    text = caims(command, *source, "--markdown").stdout
    assert (text.startswith("**FAILED: "), text.count("FAILED"), "Passed" in text) == (
        True,
        1,
        False,
    )


def test_junit_is_not_green_when_a_run_stops(server):
    Path("junit.xml").write_text("earlier")
    caims("score", write_rows(scripted_rows("fault=no_credit")), "--junit", "junit.xml")
    assert cases()[1] == ["Error"]


def test_a_comparison_shows_what_newly_fails_and_how_the_findings_changed(server):
    for name, scripts in {
        "a": ["", "", "severity=major", ""],
        "b": ["", "severity=critical kind=filler quote=Answer", "severity=major"],
    }.items():
        rows = [row | {"response": f"{name} {row['response']}"} for row in scripted_rows(*scripts)]
        caims("score", write_rows(rows), *CAIMS_2, "-o", f"{name}.jsonl")
    command = ["compare", "a.jsonl", "b.jsonl", "--max-new-failures", 0, "--max-unscored", 1]
    text = caims(*command, "--markdown", "--junit", "junit.xml").stdout
    assert cases()[1] == ["NoneType", "Failure", "Skipped", "Error"]
    parts = [
        "**FAILED: New failures",
        "| filler | 0 | 1 | +1 |",
        "Question: Question 1?",
        "Old answer: a Answer.",
        "New answer: b Answer.",
        'Critical fault (filler): "Answer"',
    ]
    places = [text.index(part) for part in parts]
    assert (places[0], places) == (0, sorted(places))
    (pairing,) = printed(caims(*command, "--json"))[0]["comparisons"]
    assert pairing["findings"]["wrong"] == {"base": 1, "new": 1, "base_minor": 0, "new_minor": 0}
    caims(*command, "-o", "c.json")
    caims("report", "c.json", "--no-text", "-o", "c.html")
    assert "Answer." not in Path("c.html").read_text("utf-8")


@pytest.mark.parametrize("size", [1, 300])
def test_users_text_stays_text_and_a_comment_stays_short(server, size):
    text = NASTY + "@|" * 5 * size
    server.script = lambda r: faults(*[fault(quote=text, reason=text)] * 5 * ("bad" in r.judged))
    for name in ("good", "bad"):
        rows = [
            {
                "id": f"{i}{text}",
                "question": text,
                "response": name + text,
                "team": f"{i}{text}",
                "minComposite": 70,
            }
            for i in range(30)
        ]
        caims("score", write_rows(rows), *CAIMS_2, "-o", f"{name}.jsonl")
    plain = {
        "inline",
        "text",
        "strong",
        "paragraph",
        "bullet_list",
        "list_item",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    for command in (
        ["rescore", "bad.jsonl", "--group-by", "team", "--fail-under", 70],
        ["compare", "good.jsonl", "bad.jsonl", "--fail-on-regression"],
        ["controls", "rows.jsonl", *CAIMS_2],
    ):
        markdown = caims(*command, "--markdown", "--junit", "junit.xml").stdout
        assert {
            tag.removesuffix("_open").removesuffix("_close") for tag in tags_in(markdown)
        } <= plain
        assert (len(markdown) < 60_000, "@team" in markdown) == (True, False)
        assert markdown.rstrip().endswith("understanding.")
        assert cases()[1] == ["Failure"] * 30


class GitHub(BaseHTTPRequestHandler):
    """The part of GitHub's API that holds a pull request's comments."""

    def do_GET(self):
        self.answer(self.server.comments)

    def do_POST(self):
        self.server.comments.append({"id": 8, "user": {"login": "github-actions[bot]"}})
        self.do_PATCH()

    def do_PATCH(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.comments[-1] |= json.loads(body) | {"path": self.path}
        self.answer({})

    def answer(self, value):
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def github(monkeypatch):
    """The real gh speaks plain HTTP to the host github.localhost, and here through a proxy."""
    with ThreadingHTTPServer(("127.0.0.1", 0), GitHub) as api:
        api.comments = [{"id": 7, "user": {"login": "other"}, "body": "<!-- caims-evals --> Hi."}]
        threading.Thread(target=api.serve_forever, daemon=True).start()
        monkeypatch.setenv("GH_HOST", "github.localhost")
        monkeypatch.setenv("GH_CONFIG_DIR", str(Path("gh").absolute()))
        monkeypatch.setenv("GH_NO_UPDATE_NOTIFIER", "1")
        monkeypatch.setenv("GH_TELEMETRY", "false")
        api.proxy = f"http://127.0.0.1:{api.server_port}"
        yield api
        api.shutdown()


def run_workflow(event, github=None, *, has_key=True, installs=False):
    """Run the shell steps as GitHub would, and return the names of those that failed."""
    workflow = yaml.safe_load(Path(".github/workflows/caims.yml").read_text())
    Path("summary.md").write_text("")
    env = os.environ | workflow["env"] | {"GITHUB_STEP_SUMMARY": "summary.md"}
    env |= {"PATH": f"{BIN}:{os.environ['PATH']}", "GITHUB_REPOSITORY": "team/app"}
    given = {"HAS_KEY": str(has_key).lower(), "NUMBER": "5"}
    failed, is_installed = [], False
    for step in workflow["jobs"]["gate"]["steps"]:
        when = step.get("if", "")
        is_due = f"{'!=' if event == 'pull_request' else '=='} 'pull_request'" not in when
        is_due &= (not failed or "cancelled" in when) and (is_installed or "install" not in when)
        if "run" in step and is_due and step["name"] == "Install" and not installs:
            is_installed = True
        elif "run" in step and is_due:
            assert "${{" not in step["run"]
            own = {name: given.get(name, API_KEY) for name in step.get("env", ())}
            own |= {"HTTP_PROXY": github.proxy} if "GH_TOKEN" in own else {}
            shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            failed += [step["name"]] * bool(subprocess.run(shell, env=env | own).returncode)
    return failed, Path("summary.md").read_text()


def test_a_fork_is_not_judged_and_does_not_pass_and_a_missing_source_is_explained(server):
    caims("init", "ci")
    failed, summary = run_workflow("pull_request", has_key=False)
    assert (failed, summary[:15], server.received) == (["Check for a key"], "**Not judged.**", [])
    failed, summary = run_workflow("pull_request", installs=True)
    assert (failed, "Set CAIMS_SOURCE" in summary) == (["Install"], True)
    assert "pull_request_target" not in Path(".github/workflows/caims.yml").read_text()


@pytest.mark.slow
def test_the_workflow_is_valid_and_gates_a_pull_request(server, github):
    assert "Wrote .github/workflows/caims.yml" in said(caims("init", "ci"))
    subprocess.run(["actionlint", ".github/workflows/caims.yml"], check=True)
    failed, summary = run_workflow("pull_request", github)
    assert (failed, "no baseline" in summary) == (["Compare with the baseline"], True)
    assert run_workflow("push")[0] == run_workflow("pull_request", github)[0] == []
    answers = Path("evals/answers.jsonl")
    answers.write_text(
        answers.read_text().replace("Three to five days.", "[[standin severity=major]]")
    )
    failed, summary = run_workflow("pull_request", github)
    theirs, ours = github.comments
    assert (theirs["body"][-3:], ours["path"][-18:]) == ("Hi.", "/issues/comments/8")
    assert "Old answer: Three to five days." in ours["body"]
    assert (failed, "Old answer: Three to five days." in summary) == (
        ["Compare with the baseline"],
        True,
    )
    assert (len(server.received), Path("caims-results/report.html").exists()) == (7, True)
