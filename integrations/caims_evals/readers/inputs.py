"""Reads and checks all of a run's input before anything is paid for."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice
from typing import Any

from caims_core import ConfigError, Interaction, Settings
from caims_core._base import IdMaker, InputError, Reservoir, Spool, count
from caims_core._runs import selection_caveat
from caims_evals.readers.columns import Columns
from caims_evals.readers.description import Description
from caims_evals.readers.files import Reader, interactions_of, log_warning
from caims_evals.readers.record import Record
from caims_evals.readers.turn_rows import with_earlier_turns

_SKIPS_SHOWN = 5
_LARGE = 20_000_000


class Inputs(Spool[Interaction]):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._is_whole = settings.scope == "conversation"
        self.descriptions: list[Description] = []
        self.skipped = self._with_earlier_turns = self._repeated = 0
        self.are_conversations = False
        """Whether the source of every row means it to be judged as a whole conversation."""
        self.not_run: list[str] = []
        """The ids of rows that a host's log lacks, because it ended early."""
        self._ids, self._has_repeats = set[int](), False
        self._digest = hashlib.sha256()
        self.fields: dict[str, None] = {}
        """The names in the rows' metadata."""

    def add(self, interactions: Iterable[Interaction]) -> None:
        for interaction in interactions:
            self.keep(interaction)
            self._digest.update(f"{interaction.id}\n".encode())
            if len(self.fields) < 1000:
                self.fields.update(dict.fromkeys(interaction.metadata))
            if not self._has_repeats and hash(interaction.id) in self._ids:
                self._has_repeats = True
                log_warning(f"ids are repeated, first {interaction.id!r}. Every row is scored.")
            self._ids.add(hash(interaction.id))

    def read(
        self,
        files: Sequence[str],
        columns: Columns,
        *,
        every_turn: bool = False,
        skip_invalid: bool = False,
        limit: int | None = None,
        warn_of_repeats: bool = True,
        sample: int | None = None,
        seed: int = 0,
    ) -> None:
        self._has_repeats |= not warn_of_repeats
        if every_turn and self._is_whole:
            raise ConfigError(
                "--every-turn gives a verdict for each turn, and --scope conversation gives one "
                "for them all. Choose one of the two."
            )
        reader = Reader(
            columns,
            self._skip if skip_invalid else _stop,
            self.not_run.extend,
            self.descriptions.append,
        )
        rows: Iterable[Interaction] = islice(self._interactions(reader, files, every_turn), limit)
        if sample is not None:
            rows = self._sampled(rows, Reservoir(sample, seed, counts_groups=self._is_whole))
        self.add(with_earlier_turns(rows, last_only=self._is_whole))
        if not self.total:
            raise InputError(f"Nothing is left to score: {count(self.skipped, 'row')} skipped.")

    def provenance(self) -> dict[str, Any]:
        skipped = {"skipped": self.skipped, "skipped_in": self._digest.hexdigest()[:16]}
        return skipped if self.skipped else {}

    def remarks(self, *, with_skipped: bool = True, is_whole: bool = False) -> list[str]:
        """What the summary has to say about rows and turns that were not scored."""
        skipped = f"{count(self.skipped, 'invalid row')} skipped."
        remarks = [skipped] if self.skipped and with_skipped else []
        if self._with_earlier_turns and not (self._is_whole or is_whole):
            longer = count(self._with_earlier_turns, "conversation")
            remarks.append(
                f"Only last turns were scored. For the earlier ones of {longer}, add --every-turn."
            )
        return remarks

    def _interactions(
        self, reader: Reader, files: Sequence[str], every_turn: bool
    ) -> Iterator[Interaction]:
        ids, is_first = IdMaker(), True
        for file in files:
            for record in reader.records(file):
                self.are_conversations = record.is_whole and (self.are_conversations or is_first)
                is_first = False
                if len(files) > 1:
                    record.metadata.setdefault("file", file)
                if not every_turn and record.turn is None and len(record.messages) > 2:
                    self._with_earlier_turns += len(record.turn_ends()) > 1
                if every_turn and record.turn is None:
                    self._warn_of_size(record)
                yield from interactions_of(record, ids, every_turn)

    def _sampled(
        self, rows: Iterable[Interaction], urn: Reservoir[Interaction]
    ) -> list[Interaction]:
        for row in rows:
            urn.add(row, row.conversation_id)
        if len(drawn := urn.items()) == urn.seen:
            return drawn
        longer = sum(any(one.role == "assistant" for one in row.history) for row in drawn)
        self._with_earlier_turns = min(self._with_earlier_turns, longer)
        caveat = selection_caveat(f"a random {len(drawn):,} of {count(urn.seen, 'row')}")
        return [row.model_copy(update={"caveats": (*row.caveats, caveat)}) for row in drawn]

    def _warn_of_size(self, record: Record) -> None:
        """Each turn's verdict holds all the turns before it, so size grows with their square."""
        sizes = list(accumulate(len(message.model_dump_json()) for message in record.messages))
        before = self._repeated
        self._repeated += sum(sizes[end - 1] for end in record.turn_ends()[:-1])
        if before < _LARGE <= self._repeated:
            log_warning(
                f"With --every-turn, each verdict holds all of its earlier turns, so the results "
                f"will take {self._repeated // 10**6:,} MB or more. To judge each conversation in "
                "one call instead, use --scope conversation."
            )

    def _skip(self, error: InputError) -> None:
        self.skipped += 1
        self._digest.update(ascii(error).encode())
        if self.skipped <= _SKIPS_SHOWN:
            log_warning(f"Skipped {error}")


def _stop(error: InputError) -> None:
    raise InputError(f"{error}\nNothing was scored. --skip-invalid leaves out such rows.") from None
