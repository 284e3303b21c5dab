"""Conversations that have a row for each turn, with no history of its own."""

import logging
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from caims_core import Interaction, Message

NO_HISTORY = "Rows are turns of one conversation, and the judge will not see their earlier turns."


def lacks_history(row: Interaction) -> bool:
    is_turn = row.conversation_id is not None and row.turn is not None
    return is_turn and all(message.role == "system" for message in row.history)


def with_earlier_turns(
    rows: Iterable[Interaction], *, joins: bool, last_only: bool = False
) -> Iterator[Interaction]:
    """Give each turn the earlier ones as its history. ``rows`` is gone through twice.

    Without ``joins`` there is only a warning, since release 1's rubrics keep their requests.
    Where a turn comes twice, as with two models, the second copies make a second conversation.
    """
    has_warned = False
    with closing(sqlite3.connect("")) as store:
        store.execute("CREATE TABLE turns (place INTEGER PRIMARY KEY, chat, turn, copy, said)")
        store.execute("CREATE INDEX by_turn ON turns (chat, turn, copy)")
        store.execute("CREATE INDEX by_copy ON turns (chat, copy, turn)")
        for place, row in enumerate(rows):
            if row.conversation_id is not None and row.turn is not None:
                store.execute(_ADD, (place, row.conversation_id, row.turn, _pickled(row)))
        for place, row in enumerate(rows):
            if last_only and store.execute(_OTHERS.format(">"), (place,)).fetchone():
                continue
            earlier = store.execute(_OTHERS.format("<"), (place,)) if lacks_history(row) else ()
            history = [m for (said,) in earlier for m in pickle.loads(said)] if joins else []
            if not (joins or has_warned) and next(iter(earlier), None):
                has_warned = True
                logging.getLogger("caims").warning("%s The rubric caims-2 shows them.", NO_HISTORY)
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
