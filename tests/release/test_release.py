"""What a release promised. The files in format-1/ hold stand-in scores, and never change."""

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
ANALYSES = sorted(SAVED.glob("*.json"))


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


def test_released_verdicts_open_whole():
    lines = (SAVED / "verdicts.jsonl").read_text("utf-8").splitlines()
    verdicts = list(read_verdicts(SAVED / "verdicts.jsonl"))
    assert [verdict.score for verdict in verdicts] == [35, 80, None]
    assert is_within([*map(json.loads, lines)], [v.model_dump(mode="json") for v in verdicts])


@pytest.mark.parametrize("path", ANALYSES, ids=lambda path: path.stem)
def test_released_analyses_open_whole(path):
    assert is_within(json.loads(path.read_bytes()), saved_result(path).model_dump(mode="json"))


def test_released_results_make_a_report():
    assert len(ANALYSES) == 7
    assert caims("report", SAVED / "verdicts.jsonl", *ANALYSES).returncode == 0


@pytest.mark.parametrize("judge", [CLAUDE, GPT])
def test_a_released_cache_still_spares_the_call(judge):
    """There is no key, so a miss raises. This fails too if the request changes by one byte."""
    shutil.copy(SAVED / "cache.sqlite3", ".")
    verdict = Scorer(judge, settings=Settings(cache_dir=".")).score(answer())
    assert (verdict.score, verdict.usage.calls) == (70, 0)
