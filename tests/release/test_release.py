"""What a release promised. The files in format-1/ and 2/ hold stand-in scores, and never change."""

import inspect
import json
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from caims_core import Scorer, Settings, read_verdicts
from caims_evals.readers.analyses import saved_result
from cli_support import caims
from support import CLAUDE, GPT, answer
from surface import LISTING, MODULES, surface

SAVED = Path(__file__).with_name("format-1")
SECOND = Path(__file__).with_name("2")
ANALYSES = [*sorted(SAVED.glob("*.json")), *sorted(SECOND.glob("*.json"))]


@pytest.mark.slow
def test_the_public_names_and_flags_are_those_that_were_released():
    promised, found = set(LISTING.read_text("utf-8").splitlines()), surface()
    assert promised - found == set(), "Users' programs depend on these."
    assert found - promised == set(), "If these are to be public for ever, run `make surface`."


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
    assert len(ANALYSES) == 9
    runs = [folder / "verdicts.jsonl" for folder in (SAVED, SECOND)]
    assert caims("report", *runs, *ANALYSES).returncode == 0


def test_released_labels_still_join_their_run():
    labels = ["--labels", SECOND / "labels.csv"]
    result = caims("validate", SECOND / "verdicts.jsonl", *labels, "--json")
    assert json.loads(result.stdout)["measures"]["score"]["n"] == 4


@pytest.mark.parametrize("judge", [CLAUDE, GPT])
@pytest.mark.parametrize("folder, rubric", [(SAVED, "caims-1"), (SECOND, "caims-2")])
def test_a_released_cache_still_spares_the_call(judge, folder, rubric):
    """There is no key, so a miss raises. This fails too if the request changes by one byte."""
    shutil.copy(folder / "cache.sqlite3", ".")
    verdict = Scorer(judge, rubric=rubric, settings=Settings(cache_dir=".")).score(answer())
    assert (verdict.score, verdict.usage.calls) == (70, 0)
