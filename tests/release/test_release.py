"""What a release promised. The files in format-1/ and 2/ hold stand-in scores, and never change."""

import inspect
import json
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from caims_core import Scorer, Settings, read_verdicts
from caims_evals.readers.saved import saved_result
from cli_support import caims, printed
from reference.python import MODULES
from support import CLAUDE, GPT, answer, said

SAVED = Path(__file__).with_name("format-1")
SECOND = Path(__file__).with_name("2")
THIRD = Path(__file__).with_name("3")
ANALYSES = [*sorted(SAVED.glob("*.json")), *sorted(SECOND.glob("*.json")), THIRD / "themes.json"]


@pytest.mark.parametrize("name", MODULES)
@pytest.mark.slow
def test_nothing_is_public_by_accident(name):
    module = import_module(name)
    shown = {k for k, v in vars(module).items() if k[0] != "_" and not inspect.ismodule(v)}
    assert shown <= set(module.__all__)


def is_within(old, new):
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


@pytest.mark.parametrize(
    "folder, scores", [(SAVED, [35, 80, None]), (SECOND, [18, 40.5, 90, 90, None])]
)
def test_released_verdicts_open_whole(folder, scores):
    lines = (folder / "verdicts.jsonl").read_text("utf-8").splitlines()
    verdicts = list(read_verdicts(folder / "verdicts.jsonl"))
    assert [verdict.score for verdict in verdicts] == scores
    assert is_within([*map(json.loads, lines)], [v.model_dump(mode="json") for v in verdicts])


@pytest.mark.parametrize("path", ANALYSES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_released_analyses_open_whole(path):
    assert is_within(json.loads(path.read_bytes()), saved_result(path).model_dump(mode="json"))


def test_released_results_make_a_report():
    assert len(ANALYSES) == 10
    runs = [folder / "verdicts.jsonl" for folder in (SAVED, SECOND)]
    assert caims("report", *runs, *ANALYSES).returncode == 0


def test_released_labels_still_join_their_run():
    labels = ["--labels", SECOND / "labels.csv"]
    result = caims("validate", SECOND / "verdicts.jsonl", *labels, "--json")
    assert json.loads(result.stdout)["measures"]["score"]["n"] == 4


def test_released_rules_still_reach_the_judge():
    rules = Scorer("mock", rules=THIRD / "rules.toml").settings.rules
    assert ("billing team" in rules.rules[0], len(rules.learned_from)) == (True, 20)


@pytest.mark.parametrize("judge", [CLAUDE, GPT])
@pytest.mark.parametrize("rubric", [None, "caims-1"])
def test_a_released_cache_still_spares_the_call(judge, rubric):
    """There is no key, so a miss raises. This fails too if the request changes by one byte."""
    shutil.copy(SECOND / "cache.sqlite3", ".")
    verdict = Scorer(judge, rubric=rubric, settings=Settings(cache_dir=".")).score(answer())
    assert (verdict.score, verdict.usage.calls) == (70, 0)


def test_the_first_cache_schema_opens_with_its_replies(monkeypatch):
    shutil.copy(SAVED / "cache.sqlite3", ".")
    monkeypatch.setenv("CAIMS_CACHE_DIR", ".")
    assert printed(caims("cache", "--json"))[0]["models"] == {CLAUDE: 1, GPT: 1}


@pytest.mark.parametrize("flags", [[], ["--rubric", "caims-1"], ["--gate", 70]])
def test_results_of_the_first_prompt_rescore_and_compare_with_the_same_numbers(flags):
    old = SAVED / "verdicts.jsonl"
    result = caims("rescore", old, *flags, "--max-unscored", 1, "-o", "again.jsonl")
    assert "1 of 2 rows reach score 50" in said(result)
    assert [one.score for one in read_verdicts("again.jsonl")] == [35, 80, None]
    comparison = printed(caims("compare", old, "again.jsonl", "--json"))[0]
    assert (comparison["threshold"], comparison["comparisons"][0]["score"]["diff"]) == (50, 0)


def test_results_with_no_findings_cannot_pass_for_those_of_the_default_rubric():
    result = caims("rescore", SAVED / "verdicts.jsonl", "--rubric", "caims-2")
    assert (result.returncode, "score the interaction again" in result.stderr) == (2, True)


def test_a_comparison_across_prompts_is_refused_with_a_command_that_mends_it(monkeypatch):
    monkeypatch.setenv("CAIMS_JUDGES", "mock")
    shutil.copy(SAVED / "verdicts.jsonl", "old base.jsonl")
    caims("score", "old base.jsonl", "-o", "new.jsonl")
    refused = caims("compare", "old base.jsonl", "new.jsonl")
    assert refused.returncode == 2
    command = shlex.split(refused.stderr.rpartition(": caims ")[2])
    assert caims(*command).returncode == 0
    assert caims("compare", command[-1], "new.jsonl").returncode == 0
