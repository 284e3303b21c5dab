"""Parquet, Arrow, DataFrames and datasets, read and scored."""

from pathlib import Path

import datasets
import numpy
import pandas
import polars
import pyarrow
import pytest
from pyarrow import feather, parquet

from caims_core import ConfigError, Scorer
from caims_evals import read_interactions, score_table
from caims_evals.readers import arrow_tables, frames
from support import CLAUDE, scripted_rows

pytestmark = pytest.mark.slow
ROWS = [
    {"question": "Q1", "response": "1.10", "context": ["a", "b"], "reference": None, "team": 1},
    {"question": "Q2", "response": "Zoë", "context": [], "reference": "R", "team": 2},
]
KINDS = {
    "list": list,
    "pandas": pandas.DataFrame,
    "polars": polars.DataFrame,
    "arrow": pyarrow.Table.from_pylist,
    "dataset": datasets.Dataset.from_list,
}
SAVERS = {
    "parquet": lambda path: parquet.write_table(
        pyarrow.Table.from_pylist(ROWS), path, row_group_size=1
    ),
    "feather": lambda path: feather.write_feather(pyarrow.Table.from_pylist(ROWS), path),
    "polars": lambda path: polars.DataFrame(ROWS).write_ipc_stream(path),
    "dataset": lambda path: datasets.Dataset.from_list(ROWS).save_to_disk(path, num_shards=2),
    "one split": lambda path: datasets.DatasetDict(
        test=datasets.Dataset.from_list(ROWS)
    ).save_to_disk(path),
}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_table_in_memory_reads_as_its_rows_do(kind):
    first, second = read_interactions(kind(ROWS))
    assert (first.response, first.context, first.reference) == ("1.10", ("a", "b"), None)
    assert (second.reference, second.metadata) == ("R", {"team": 2})


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
def test_a_saved_table_does_too(save):
    save("table")
    assert list(read_interactions("table")) == list(read_interactions(ROWS))


@pytest.mark.parametrize("missing", [None, float("nan"), pandas.NA, pandas.NaT])
def test_every_missing_value_of_pandas_is_a_missing_response(missing):
    frame = pandas.DataFrame(
        {
            "question": ["Q", "Q"],
            "response": pandas.Series(["A", missing], dtype=object),
            0: [numpy.array([1]), b"x"],
        }
    )
    with pytest.raises(ConfigError, match="the table, row 2: no response"):
        list(read_interactions(frame))


def test_a_parquet_file_is_held_to_the_limits_once_unpacked(monkeypatch):
    SAVERS["parquet"]("whole.parquet")
    Path("cut.parquet").write_bytes(Path("whole.parquet").read_bytes()[:-20])
    deep = "x"
    for _ in range(8):
        deep = [deep]
    pandas.DataFrame({"question": ["Q"], "response": [deep]}).to_parquet("deep.parquet")
    pandas.DataFrame({"question": "Q", "response": ["x" * 1000] * 5000}).to_parquet(
        "repeats.parquet"
    )
    monkeypatch.setattr(arrow_tables, "DOCUMENT_BYTES", 1_000_000)
    monkeypatch.setattr(frames, "DEPTH", 5)
    for name, cause in {
        "cut": "damaged or cut off",
        "deep": "levels deep",
        "repeats": "unpacks to over",
    }.items():
        with pytest.raises(ConfigError, match=cause):
            list(read_interactions(f"{name}.parquet"))


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_score_table_returns_the_same_kind_with_the_verdicts_in_order(server, kind):
    rows = scripted_rows("all=90 latency=0.2", "fault=refusal", "all=90 severity=major")
    table = kind(
        [{"ask": row["question"], "response": row["response"], "score": 5} for row in rows]
    )
    scored = score_table(table, Scorer(CLAUDE, rubric="caims-2"), columns={"question": "ask"})
    frame = scored.to_pandas() if hasattr(scored, "to_pandas") else pandas.DataFrame(scored)
    assert (type(scored), list(frame.columns[:3]), list(frame["score"])) == (
        type(table),
        ["ask", "response", "score"],
        [5] * 3,
    )
    assert list(frame["caims_score"].fillna(-1)) == [90, -1, 40.5]
    assert list(frame["finding_kind"].fillna("-")) == ["-", "-", "wrong"]


def test_score_table_keeps_an_index_and_checks_every_row_before_a_call(server):
    frame = pandas.DataFrame(ROWS, index=["x", "x"])
    assert list(score_table(frame, Scorer("mock")).index) == ["x", "x"]
    assert list(frame.columns) == list(ROWS[0])
    with pytest.raises(ConfigError, match="row 3: no response"):
        score_table([*ROWS, {"question": "Q", "response": None}], Scorer(CLAUDE))
    assert server.received == []


def test_dask_scores_partitions_on_two_processes(server):
    import dask.dataframe
    from dask.distributed import Client, LocalCluster

    frame, scorer = (
        pandas.DataFrame(scripted_rows(*(f"all={70 + n}" for n in range(12)))),
        Scorer(CLAUDE, rubric="caims-2"),
    )
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(processes=True, **options) as cluster, Client(cluster):
        parts = dask.dataframe.from_pandas(frame, npartitions=4)
        scored = parts.map_partitions(
            score_table, scorer, meta=score_table(frame.head(0), scorer)
        ).compute()
    assert (list(scored["score"]), len(server.received)) == (list(range(70, 82)), 12)
