"""Scores a table, and gives it back with the verdicts' columns."""

from collections.abc import Mapping
from typing import Any, TypeVar

from caims_core import Interaction, Scorer
from caims_core._base import IdMaker, InputError
from caims_core._judge import NOT_RUN
from caims_evals.readers.columns import Columns
from caims_evals.readers.files import Reader, in_memory
from caims_evals.readers.frames import frame_rows, library_of
from caims_evals.readers.turn_rows import with_earlier_turns

T = TypeVar("T")
_Column = tuple[str, list[Any]]
"""Its type, and its values."""


def score_table(table: T, scorer: Scorer, columns: Mapping[str, str] | None = None) -> T:
    """Return a copy of a table with the columns of `Verdict.to_row` added, row for row.

    Every row is checked before the first call. None of your columns is replaced: where a name is
    taken, ours gets ``caims_`` before it. An empty table gives the same columns and types.

    Args:
        table: A list of dicts, a pandas or Polars DataFrame, an Arrow table or a dataset.
        columns: The column for a field, as in ``{"response": "Model B"}``.

    Raises:
        ConfigError: A row cannot be read. The message names it and the fix.
    """
    given: Any = table
    if not (
        isinstance(given, list | tuple) or hasattr(given, "columns") or hasattr(given, "num_rows")
    ):
        raise InputError("score_table takes a list of dicts, a DataFrame or a dataset.")
    run, ids, rows = scorer.for_run(), IdMaker(), list(frame_rows(given))
    records = Reader(Columns.chosen(columns)).records_in(in_memory(), rows) if rows else ()
    read = [ids.identify(record.interaction()) for record in records]
    asked = with_earlier_turns(read)
    scored = [verdict.to_row() for verdict in run.score_many(asked)]
    numbers = {"score", "composite", "tone_emq", "cost_usd", *run.scoring.kpis}
    numbers.update(run.scoring.subscore_keys())
    taken, added = set(_names(given)), dict[str, _Column]()
    for key in run.unscored(Interaction(question="", response=""), NOT_RUN, "").to_row():
        name = key
        while name in taken:
            name = f"caims_{name}"
        if key not in ("question", "response") and (key != "id" or name == key):
            kind = (
                "float64"
                if key in numbers
                else "bool"
                if key in ("truncated", "mock")
                else "string"
            )
            added[name] = kind, [row[key] for row in scored]
    result: T = _with_columns(given, added)
    return result


def _names(table: Any) -> list[Any]:
    if isinstance(table, list | tuple):
        return [name for row in table for name in row]
    return list(table.columns if library_of(table) in ("pandas", "polars") else table.column_names)


def _with_columns(table: Any, added: dict[str, _Column]) -> Any:
    if isinstance(table, list | tuple):
        rows = ({**row, **{k: v[n] for k, (_, v) in added.items()}} for n, row in enumerate(table))
        return type(table)(rows)
    if (library := library_of(table)) == "pandas":
        import pandas

        return table.assign(**{k: pandas.Series(v, dtype=t).array for k, (t, v) in added.items()})
    if library == "datasets":
        from datasets import Dataset, Features, Value, concatenate_datasets

        features = Features({name: Value(kind) for name, (kind, _) in added.items()})
        new = Dataset.from_dict({name: values for name, (_, values) in added.items()}, features)
        return concatenate_datasets([table, new], axis=1)
    import narwhals as nw

    frame = nw.from_native(table, eager_only=True)
    types: dict[str, Any] = {"float64": nw.Float64, "bool": nw.Boolean, "string": nw.String}
    backend = frame.implementation
    series = (nw.new_series(k, v, types[t], backend=backend) for k, (t, v) in added.items())
    return frame.with_columns(*series).to_native()
