"""Any damage to a file is a `ConfigError`. The readers catch nothing else, so their bugs show."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from caims_core import ConfigError
from caims_evals import read_interactions
from caims_evals.readers import rows
from caims_evals.readers.audited import audits_in
from caims_evals.readers.saved import saved_verdicts
from export_support import EXPORTS
from support import CASES, write_rows
from trace_support import FORMS

HOST_OUTPUT = sorted(Path(__file__).with_name("host_output").glob("*.json*"))
WRONG = [None, 7, "text", [], [None], [[]], {}, {"a": {}}, ...]  # the last one removes the value
TRIES = 100


def places(value, path=()):
    inner = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if type(value) is list
        else ()
    )
    for key, item in inner:
        yield (*path, key)
        yield from places(item, (*path, key))


def damaged(documents, path, wrong):
    holder = copy = json.loads(json.dumps(documents))
    for key in path[:-1]:
        holder = holder[key]
    if wrong is ...:
        del holder[path[-1]]
    else:
        holder[path[-1]] = wrong
    return copy


def read_all_ways(file):
    for read in (read_interactions, saved_verdicts, lambda file: audits_in(file, None)):
        with suppress(ConfigError):
            assert None not in list(read(file))


def try_damage(text, tries=TRIES):
    try:
        documents = [json.loads(text)]
    except ValueError:
        documents = [json.loads(line) for line in text.split("\n") if line.strip()]
    shapes = {
        (len(path), *(k for k in path if isinstance(k, str))): path for path in places(documents)
    }
    cases = [(path, wrong) for path in shapes.values() for wrong in WRONG]
    for path, wrong in random.Random(0).sample(cases, min(tries, len(cases))):
        read_all_ways(write_rows(damaged(documents, path, wrong)))


@pytest.mark.parametrize("file", HOST_OUTPUT, ids=lambda file: file.name)
def test_a_hosts_file_with_any_part_missing_or_of_the_wrong_kind(file):
    try_damage(file.read_text("utf-8"))


@pytest.mark.parametrize("form", FORMS)
def test_a_trace_with_any_part_missing_or_of_the_wrong_kind(form):
    written = FORMS[form]()
    try_damage(written if isinstance(written, str) else json.dumps(written))


@pytest.mark.parametrize("form", EXPORTS)
def test_an_export_with_any_part_missing_or_of_the_wrong_kind(form):
    try_damage("\n".join(map(json.dumps, EXPORTS[form]())))


@pytest.mark.parametrize("file", sorted(CASES.glob("[ft]*/*.json*")), ids=lambda file: file.name)
def test_a_vendors_messages_with_any_part_missing_or_of_the_wrong_kind(file):
    try_damage(file.read_text("utf-8"), tries=25)


@pytest.mark.parametrize("bug", [AttributeError, TypeError, KeyError])
def test_our_own_bug_is_not_blamed_on_the_file(monkeypatch, bug):
    def broken(value):
        raise bug

    monkeypatch.setattr(rows, "read_answer", broken)
    with pytest.raises(bug):
        list(read_interactions(write_rows([{"question": "q", "response": "r"}])))
