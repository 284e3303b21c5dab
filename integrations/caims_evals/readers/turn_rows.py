"""Conversations that have a row for each turn, with no history of its own."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

from caims_core import ConfigError, Interaction, Message


def lacks_history(row: Interaction) -> bool:
    is_turn = row.conversation_id is not None and row.turn is not None
    return is_turn and all(message.role == "system" for message in row.history)


def with_earlier_turns(
    rows: Iterable[Interaction], *, last_only: bool = False
) -> Iterator[Interaction]:
    """Give each turn the earlier ones as its history.

    From the first such row on, any may need any other, so the rest wait in a temporary database.
    Where a turn comes twice, as with two models, the second copies make a second conversation.
    """
    remaining = iter(rows)
    for row in remaining:
        if lacks_history(row) or (last_only and row.turn is not None):
            yield from _joined(chain([row], remaining), last_only)
        else:
            yield row


def _joined(rows: Iterable[Interaction], last_only: bool) -> Iterator[Interaction]:
    with closing(sqlite3.connect("", check_same_thread=False)) as store:
        store.execute("CREATE TABLE rows (place INTEGER PRIMARY KEY, row)")
        store.execute("CREATE TABLE turns (place INTEGER PRIMARY KEY, chat, turn, copy, said)")
        store.execute("CREATE INDEX by_turn ON turns (chat, turn, copy)")
        store.execute("CREATE INDEX by_copy ON turns (chat, copy, turn)")
        try:
            for place, row in enumerate(rows):
                store.execute("INSERT INTO rows VALUES (?, ?)", (place, pickle.dumps(row)))
                if row.conversation_id is not None and row.turn is not None:
                    store.execute(_ADD, (place, row.conversation_id, row.turn, _pickled(row)))
        except sqlite3.OperationalError as error:
            raise ConfigError(f"No room for the rows: {error}. Set TMPDIR.") from None
        for place, saved in store.execute("SELECT place, row FROM rows ORDER BY place"):
            if last_only and store.execute(_OTHERS.format(">"), (place,)).fetchone():
                continue
            row = pickle.loads(saved)
            earlier = store.execute(_OTHERS.format("<"), (place,)) if lacks_history(row) else ()
            history = [message for (said,) in earlier for message in pickle.loads(said)]
            yield row.model_copy(update={"history": (*row.history, *history)}) if history else row


def _pickled(row: Interaction) -> bytes:
    asked, said = (
        Message(role="user", content=row.question),
        Message(role="assistant", content=row.response),
    )
    return pickle.dumps((asked, *row.steps, said))


_ADD = """
    INSERT INTO turns SELECT ?1, ?2, ?3, COALESCE(MAX(copy), 0) + 1, ?4
    FROM turns WHERE chat = ?2 AND turn = ?3
"""
_OTHERS = """
    SELECT other.said FROM turns AS own JOIN turns AS other USING (chat, copy)
    WHERE own.place = ? AND other.turn {} own.turn ORDER BY other.turn
"""
