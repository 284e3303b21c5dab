"""Where a judge's quote stands in the saved interaction."""

import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caims_core import Finding, Message, Scorer, ToolCall
from caims_core._base.values import look_up
from caims_core._judge.quotes import Quotes
from support import Scripted, answer, fault, faults, turns


def located(quote, row, **options):
    scorer = Scorer(Scripted(faults(fault(quote=quote))), rubric="caims-2", **options)
    verdict = scorer.score(row)
    (finding,) = verdict.findings
    saved = verdict.interaction.model_dump(mode="json")
    return finding, finding.found and look_up(saved, finding.path)[finding.start : finding.end]


def calling(*arguments):
    calls = [ToolCall(id=n, name="book_seat", arguments=one) for n, one in enumerate(arguments)]
    return Message(role="assistant", tool_calls=calls)


@pytest.mark.parametrize(
    "quote, before, words",
    [
        ("PARIS is", "😀 So, ", "Paris is"),
        ("STRASSE 5", "İİ ", "Straße 5"),
        ("a b c", "x\r\n\r\n", "a \r\n\tb\xa0c"),
        ('it\'s "fine"', "Well ", "it\u2019s \u201cfine\u201d"),
        ("a &lt; b &amp;&amp; c", "if ", "a < b && c"),
        ("&amp;lt;b", "Write ", "&lt;b"),
        (r"one\ntwo", "", "one\ntwo"),
        ("café au", "Un ", "cafe\u0301 au"),
        ('"Lyon"', "It is ", "Lyon"),
        ("5", "15 or 51 or ", "5"),
        ("54", "<think>54?</think>\n", "54"),
        ("東京です", "首都は", "東京です"),
    ],
)
def test_a_quote_is_found_however_it_is_spelled(quote, before, words):
    finding, text = located(quote, answer(f"{before}{words} !"))
    assert (finding.path, finding.start, text, finding.quote) == (
        "response",
        len(before),
        words,
        quote,
    )


@pytest.mark.parametrize(
    "quote, arguments, words",
    [
        ('"seat": "4A", "n": 2', '{"seat":"4A","n":2}', '"seat":"4A","n":2'),
        ("Zürich 😀", json.dumps({"to": "Zürich 😀"}), r"Z\u00fcrich \ud83d\ude00"),
        (r"C:\new", json.dumps({"to": r"C:\new"}), r"C:\\new"),
        ('say "hi"\nnow', json.dumps({"to": 'say "hi"\nnow'}), r"say \"hi\"\nnow"),
        ('"n": 1000.0', '{"n": 1e3}', '{"n": 1e3}'),
    ],
)
def test_a_quote_is_found_in_a_tool_call_as_it_was_saved(quote, arguments, words):
    finding, text = located(quote, answer(steps=[calling("{}", arguments)]))
    assert (finding.path, text) == ("steps.0.tool_calls.1.arguments", words)


@pytest.mark.parametrize(
    "quote", ["7 x 8", "Secret", "From a tool", "In the docs", "Gold", "Be brief", "notable", "'"]
)
def test_other_peoples_words_and_thinking_are_not_the_assistants(quote):
    row = answer(
        "<think>Secret</think>I am not able.",
        history=[Message(role="system", content="Be brief")],
        steps=[calling("{}"), Message(role="tool", content="From a tool", tool_call_id="0")],
        context=["In the docs"],
        reference="Gold",
    )
    finding, _ = located(quote, row)
    assert (finding.found, finding.path, finding.start, finding.turn) == (False, None, None, None)


def test_an_omission_is_neither_found_nor_missing():
    assert located(" ", answer())[0].found is None


def test_a_finding_names_its_turn():
    history = [Message(role="system", content="Hi."), *turns("A?", "One.", "B?", "Two. It is")]
    row = answer(history=history)
    found = [located(q, row, scope="conversation")[0] for q in ("One", "Two", "It is")]
    assert [(one.path, one.turn) for one in found] == [
        *(("history.2.content", 1), ("history.4.content", 2), ("response", 3))
    ]


@given(st.text(), st.text(min_size=1).filter(str.strip), st.text())
def test_any_words_of_the_response_are_found_and_a_span_is_inside_it(before, words, after):
    row = answer(f"x{before}{words}{after}")
    quotes = Quotes(row, whole_conversation=False)
    exact, escaped = (quotes.locate(Finding(**fault(quote=q))) for q in (words, html.escape(words)))
    assert row.response[exact.start : exact.end] == words.strip()
    assert not escaped.found or 0 <= escaped.start < escaped.end <= len(row.response)
