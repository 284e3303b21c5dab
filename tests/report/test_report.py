import json
import re
from pathlib import Path

import pytest

from browser_support import opened
from caims_core import DISCLAIMER, ConfigError, Scorer, read_verdicts, report, trust
from caims_core._judge.parts import LOCAL_CAVEAT
from caims_core.report import _scores
from caims_evals.readers.saved import saved_result
from cli_support import caims
from saved_support import save_every_kind
from support import KEYS, answer, said
from trust_support import run_of, saved, verdict_of

pytestmark = pytest.mark.xdist_group("browser")
HOSTILE = '</script></svg><img src="http://127.0.0.1:9/x" onerror=alert(1)> {{ 7*7 }} <!-- &amp;'
CONTRAST = """element => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map(Number)
    .map((c) => (c / 255) ** 2.2)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const style = getComputedStyle(element);
  const ink = light(element instanceof SVGElement ? style.fill : style.color);
  const paper = light(getComputedStyle(document.body).backgroundColor);
  return [Math.max(ink / paper, paper / ink), paper];
}"""


def ids(page):
    return page.locator(".rows td.name").all_inner_texts()


@pytest.mark.slow
def test_every_kind_opens_offline_with_text_as_text_in_light_dark_and_on_a_phone(server, browser):
    files = save_every_kind(HOSTILE)
    assert caims("report", *files).returncode == 0
    with opened(browser, "report.html") as page:
        assert page.locator("h2").all_inner_texts() == files
        drawn = "svg:not([role=meter] svg)"
        charts = [one.locator(drawn).count() for one in page.locator("section").all()]
        assert charts == [8, 2, 1, 1, 0, 2, 0, 0]
        assert page.get_by_role("meter").count() == 5
        assert page.locator(".terms").count() == len(files) - 1
        assert page.locator("#s7 .lead p").first.inner_text().startswith("Level L4")
        text = page.inner_text("body")
        for expected in [DISCLAIMER, "14 of 15 scored", "95% interval", "drift at turn 2", "RPT-1"]:
            assert expected in text
        page.get_by_role("button", name="drifts#2").click()
        row = page.inner_text(".opened")
        assert all(word in row for word in [HOSTILE, *KEYS, "served as"])
        assert page.locator("img, .banner").count() == 0
    for scheme in ("light", "dark"):
        with opened(browser, "report.html", width=360, color_scheme=scheme) as page:
            page.get_by_role("button", name="drifts#2").click()
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            overflows = "grids => grids.filter(g => g.scrollWidth > g.clientWidth).length"
            assert page.locator(".caims-grid").evaluate_all(overflows) == 0
            for selector in ("h2", ".soft", "svg text", "td.caims-bad", "td.caims-good", "nav a"):
                ratio, paper = page.locator(selector).first.evaluate(CONTRAST)
                assert ratio >= 4.5, selector
                assert (paper > 0.5) == (scheme == "light")


@pytest.mark.slow
def test_the_table_sorts_filters_turns_and_opens_by_keyboard(browser):
    report.write(run_of([50, None, 90, 10, *[60] * 56]), "report.html")
    with opened(browser, "report.html") as page:
        assert ids(page)[:3] == ["r1", "r3", "r0"]
        page.get_by_label("Filter").focus()
        for key in [*["Tab"] * 3, "Enter"]:
            page.keyboard.press(key)
        assert page.get_by_role("status").inner_text() == "51 to 60 of 60"
        for _ in range(2):
            page.get_by_role("button", name="Score").press("Enter")
        assert ids(page)[0] == "r2"
        page.get_by_label("Filter").press_sequentially("question R3?")
        assert ids(page) == ["r3"]
        page.get_by_role("button", name="r3").press("Space")
        page.get_by_role("button", name="Band").press("Enter")
        assert "Question r3?" in page.inner_text(".opened")
        page.get_by_label("Filter").fill("")
        page.get_by_label("Band").select_option("unscored")
        assert ids(page) == ["r1"]


@pytest.mark.slow
def test_mock_and_the_local_judge_stay_in_view(browser):
    local = verdict_of(HOSTILE, 50, conversation_id=HOSTILE, turn=1)
    runs = {
        HOSTILE: [local.model_copy(update={"caveats": (LOCAL_CAVEAT,)})] * 60,
        "mock": Scorer("mock").score(answer()),
    }
    with opened(browser, report.write(runs, "report.html")) as page:
        page.locator("footer").scroll_into_view_if_needed()
        assert page.locator("body > .banner").bounding_box()["y"] == 0
        assert page.inner_text("body > .banner").startswith("Small local judge")
        assert [page.locator(f"#s{n} .banner").count() for n in (1, 2, 3)] == [0, 1, 0]
        assert "MOCK" not in page.title()
        assert "cannot be compared" in page.inner_text("#s3")
        assert page.inner_text("#s1 h2") == ids(page)[0] == HOSTILE


def test_no_text_leaves_none_in_any_kind(server):
    files = save_every_kind("Confidential.")
    for flags, expected in [([], True), (["--no-text"], False)]:
        assert caims("report", *files, *flags).returncode == 0
        assert ("Confidential" in Path("report.html").read_text("utf-8")) == expected


def test_past_its_size_it_keeps_the_weakest_and_says_so(monkeypatch):
    monkeypatch.setattr(_scores, "MOST_ROWS", 3)
    page = report.write(run_of([80, 20, None, 90, 30]), "report.html").read_text("utf-8")
    assert re.findall(r'"id":"(r\d)"', page) == ["r2", "r1", "r4"]
    assert "Mean proxy score 55 of 100" in page
    assert "The figures cover all 5 rows" in page


def test_groups_are_found_whatever_their_case_or_named():
    rows = [
        verdict_of(f"r{i}", i, metadata={"Model": f"m{i % 2}", "team": i % 3}) for i in range(9)
    ]
    assert ">m1<" in report.write(rows, "a.html").read_text("utf-8")
    assert "By team" in report.write(rows, "a.html", group_by="team").read_text("utf-8")
    with pytest.raises(ConfigError, match="has the field 'taem'"):
        report.write(rows, "a.html", group_by="taem")


def test_a_run_with_no_score_has_no_mean():
    page = report.write(run_of([None, None]), "report.html").read_text("utf-8")
    assert "No mean: 0 of 2 scored" in page


@pytest.mark.parametrize(
    "change, message",
    [
        ({"format": 2}, "Upgrade caims-evals"),
        ({"kind": "new"}, "Upgrade"),
        ({"runs": 1}, "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_leaves_the_old_report(change, message):
    result = trust.compare(run_of([1, 2]), run_of([3, 4])).model_dump(mode="json")
    Path("result.json").write_text(json.dumps(result | change, indent=1))
    Path("report.html").write_text("old")
    outcome = caims("report", "result.json")
    assert (outcome.returncode, Path("report.html").read_text()) == (2, "old")
    assert message in said(outcome)


@pytest.mark.parametrize("command", ["report", "rescore"])
def test_a_table_is_told_that_it_holds_no_verdict(command):
    Path("table.csv").write_text("a,b\n1,2\n")
    assert "table.csv holds no verdict" in said(caims(command, "table.csv"))


def test_it_reads_a_pipe_and_opens_a_browser_but_never_replaces_results(monkeypatch):
    monkeypatch.setattr("webbrowser.open", (addresses := []).append)
    data = Path(saved("run.jsonl", run_of([10, 20]))).read_bytes()
    assert caims("report", "-", "--open", stdin=data).returncode == 0
    assert addresses == [Path("report.html").resolve().as_uri()]
    assert caims("report", "run.jsonl", "-o", "other.jsonl").returncode == 2


def test_results_show_as_tables_in_jupyter(server):
    scores, *analyses = save_every_kind(HOSTILE)
    verdicts = list(read_verdicts(scores))
    for result in [verdicts[0], *map(saved_result, analyses)]:
        html = result._repr_html_()
        assert "<table>" in html
        assert "<img" not in html
        assert "prox" in html
    assert "refusal" in verdicts[-1]._repr_html_().lower()


def test_rows_feed_a_data_frame():
    import pandas

    frame = pandas.DataFrame(verdict.to_row() for verdict in run_of([10, None, 30]))
    assert (frame["score"].mean(), len(frame)) == (20, 3)
