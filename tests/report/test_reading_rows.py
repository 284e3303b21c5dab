"""What a reader of the report needs to find a row, and to read it rightly."""

import json
import re
import resource
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from browser_support import opened
from caims_core import Message, Scorer, Settings, ToolCall, report
from caims_core.report import _rows, write
from caims_core.report._rendering import rendered
from support import Scripted, answer, fault, faults, marks, run
from trust_support import run_of, saved, verdict_of

pytestmark = pytest.mark.xdist_group("browser")


def judged(reply, row, rubric="caims-2"):
    return Scorer(Scripted(reply), rubric=rubric, settings=Settings(cache=False)).score(row)


def rows_in(path):
    text = Path(path).read_text("utf-8")
    return json.loads(re.search('application/json">(.*?)</script>', text)[1])


def test_it_leads_with_the_pass_rate_and_the_kpis_that_limited_rows():
    replies = [marks(90, eq=20), marks(90, eq=30), marks(90, aq=10), marks(90)]
    verdicts = [judged(reply, answer(), "caims-1") for reply in replies]
    page = report.write(verdicts, "report.html").read_text("utf-8")
    lead = re.sub("(<[^>]*>)+", "|", page.partition('class="lead">')[2])
    assert lead.startswith("|Pass rate 25%")
    assert "|EQ|Epistemic quality|2|AQ|Task alignment|1|Mean proxy score" in lead


@pytest.mark.slow
def test_filters_combine_and_stay_in_the_address(browser):
    def row(name, model, text, reply):
        return judged(reply, answer(text, id=name, metadata={"model": model}))

    verdicts = [
        row("a", "tau", "🧊 It is 54 today.", faults(fault(quote="54"))),
        row("b", "other", "A restaurant is open today.", faults()),
        row("c", "other", "It is 55.", faults(fault(kind="unsupported", quote="55"), cfi=10)),
    ]
    with opened(browser, report.write(verdicts, "report.html")) as page:
        ids = page.locator("td.name").all_inner_texts
        for typed, found in {"tau": "a", "today ": "ab", "today open": "b", "": "abc"}.items():
            page.get_by_label("Filter").fill(typed)
            assert set(ids()) == set(found)
        for _ in range(2):
            page.get_by_role("button", name="Band").click()
        assert ids() == ["b", "a", "c"]
        page.get_by_label("Group").select_option("other")
        page.get_by_label("Alert").select_option("alert:context_drift")
        page.reload()
        assert (ids(), page.inner_text("td.group")) == (["c"], "other")
        page.get_by_role("link", name="wrong").click()
        page.locator("td.name button:text-is('a')").click()
        assert page.locator("mark").all_inner_texts() == ["54"]


@pytest.mark.slow
def test_results_name_their_calls_and_long_text_is_folded_in_the_open(browser):
    data = '{"id": 12345678901234567890123, "tags": [], "city": "Montr\\u00e9al, {QC}", "ok": true}'
    calls = [ToolCall(id=city, name="weather", arguments=city) for city in ("Oslo", "Rome")]
    steps = [
        Message(role="assistant", tool_calls=calls),
        Message(role="tool", tool_call_id="Rome", content=data),
        Message(role="tool", tool_call_id="Oslo", content=""),
    ]
    verdict = verdict_of("run", 50, steps=steps, context=["Long. " * 1000])
    with opened(browser, report.write(verdict, "report.html")) as page:
        page.get_by_role("button", name="run").click()
        rome, oslo = page.locator(".part.result").all_inner_texts()
        assert rome.startswith("Result of call 2: weather Rome")
        assert (
            '\n  "id": 12345678901234567890123,\n  "tags": [],\n  "city": "Montréal, {QC}"' in rome
        )
        assert oslo.split() == "Result of call 1: weather Oslo (empty)".split()
        assert page.get_by_role("button", name="Show all 6,000 characters").is_visible()
        page.emulate_media(media="print")
        assert page.locator(".folded").evaluate("box => box.scrollHeight === box.clientHeight")


def test_nothing_is_cut_while_the_whole_fits():
    steps = [Message(role="tool", content=f"Step {n}. " * 100) for n in range(70)]
    verdicts = [verdict_of("agent", 10, steps=steps), *run_of([50] * 999, context=["x" * 3000])]
    data = rows_in(report.write(verdicts, "report.html"))
    assert [part["pieces"][0] for part in data["rows"][0]["parts"][1:-1]] == [
        step.content for step in steps
    ]
    assert (data["note"], len(data["rows"][-1]["parts"][0]["pieces"][0])) == ("", 3000)


def test_past_the_budget_only_the_longest_is_cut_and_its_quote_stays(monkeypatch):
    monkeypatch.setattr(_rows, "_TEXT_CHARS", 5000)
    text = f"{'Before. ' * 2000}It is 54.{' After.' * 2000}"
    verdicts = [
        judged(faults(fault(quote="54")), answer(text)),
        judged(faults(), answer("y" * 900)),
    ]
    data = rows_in(report.write(verdicts, "report.html"))
    long, short = (row["parts"][-1]["pieces"] for row in data["rows"])
    assert (long[1], short) == ("54", ["y" * 900])
    assert "characters are left out" in long[0]
    assert "the text of 1 row" in data["note"]


@pytest.mark.parametrize(
    ("text", "quote", "expected"),
    [
        ("**It** is 54.", "It** is 54", "<strong><mark>It</mark></strong><mark> is 54</mark>."),
        ("1. One\n2. 2", " 2", "<li><mark>2</mark></li>"),
        ("```py\npy = 54\n```", "py = 54", "<pre><code><mark>py = 54</mark></code></pre>"),
        ("|a|b|\n|-:|-|\n|1|54|", "54", "<td><mark>54</mark></td>"),
        ("# T\r\n\r\n[a](http://x/54) 54", " 54", "</a><mark> 54</mark>"),
    ],
)
def test_a_quote_is_marked_within_markdown(text, quote, expected):
    start = text.rindex(quote)
    assert expected in rendered(text, [(start, start + len(quote))])


SNIPPETS = [
    "<script>",
    "![i](http://x/i)",
    "[a](javascript:b)",
    "<img src=x>",
    "**",
    "`",
    "\n",
    "# ",
]


@given(st.lists(st.sampled_from(SNIPPETS) | st.text(max_size=3)), st.integers(0, 40))
def test_markdown_never_gives_raw_html_an_image_or_a_script_address(snippets, start):
    html = rendered("".join(snippets), [(start, start + 9)])
    assert not re.search('<script|<img|href="(?!http)|style=', html)


@pytest.mark.slow
def test_under_a_memory_limit_the_page_is_written_without_charts():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))

    result = run("caims", "report", saved("run.jsonl", run_of([10, 90])), preexec_fn=limit)
    assert result.returncode == 0, result.stderr
    assert "limit on virtual memory" in Path("report.html").read_text("utf-8")


def test_a_finding_leads_to_its_quote_even_when_that_is_a_tools_name(browser):
    call = {
        "role": "assistant",
        "tool_calls": [{"id": "c", "name": "hand_over", "arguments": "{}"}],
    }
    steps = [{"role": "assistant", "content": "Wait.\n\n" * 300 + "It is 54."}, call]
    found = faults(fault(quote="hand_over"), fault(quote="It is 54."))
    write([Scorer(Scripted(found)).score(answer(steps=steps, id="r"))], "report.html")
    with opened(browser, "report.html") as page:
        page.locator("td.name button").click()
        for link, words in zip(
            page.get_by_text("Show the quote").all(), ("hand_over", "It is 54."), strict=True
        ):
            link.click()
            expect(page.locator("mark", has_text=words)).to_be_in_viewport()
            expect(page.locator("mark:focus")).to_contain_text(words)


def test_a_filters_counts_follow_the_others_and_paging_is_below_too(browser):
    rows = run_of([10] * 60 + [90] * 3)
    write(
        {
            "runs/first/long/name/of/verdicts.jsonl": rows,
            "runs/other/long/name/of/verdicts.jsonl": rows,
        },
        "report.html",
    )
    with opened(browser, "report.html") as page:
        assert all(word in page.locator("svg").first.text_content() for word in ("first", "other"))
        table = page.locator(".rows").first
        table.get_by_role("button", name="Next").last.click()
        expect(table.get_by_role("status")).to_have_text("51 to 63 of 63")
        table.get_by_label("Result").select_option("pass")
        assert table.get_by_label("Band").text_content().endswith(" (3)")
        page.locator("header nav a").last.click()
        assert "result=pass" in page.url
