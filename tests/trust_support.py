"""Saved results with chosen scores."""

import csv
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


def sheet(name="labels.csv"):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_sheet(rows, name="labels.csv"):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)
    return name


def fill_in(label_of, note=""):
    write_sheet([row | {"label": label_of(row), "note": note} for row in sheet()])
