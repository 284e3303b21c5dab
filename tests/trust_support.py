"""Saved results with chosen scores."""

from functools import cache
from pathlib import Path

from caims_core import Interaction, Scorer, Settings
from support import Scripted, answer


@cache
def _model():
    return Scorer(Scripted(), settings=Settings(cache=False)).score(answer())


def verdict_of(name, score, response="r", **fields):
    asked = Interaction(**{"question": f"Question {name}?", "response": response, **fields})
    figures = {"score": score, "kpis": dict.fromkeys(_model().kpis, score)}
    if score is None:
        figures |= {"status": "unscored", "band": None, "kpis": {}, "readings": ()}
    return _model().model_copy(update={"id": name, "interaction": asked, **figures})


def run_of(scores, start=0, **fields):
    return [verdict_of(f"r{i}", score, **fields) for i, score in enumerate(scores, start)]


def saved(name, verdicts):
    Path(name).write_text("".join(v.model_dump_json() + "\n" for v in verdicts), encoding="utf-8")
    return name
