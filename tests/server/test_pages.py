"""Each page's main job, in Chromium against the real server."""

import re
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser_support import visiting
from caims_core import DISCLAIMER
from cli_support import caims, printed
from saved_support import save_every_kind
from server_support import BROKEN, DEBATE, PAIR, WRONG
from support import fault, faults, http_error
from trust_support import run_of, saved, sheet

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
ANSWER = "**It is 54.** <img src=x onerror=alert(1)> ![chart](http://127.0.0.1:9/x.png)"


def say(page, text):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")


def upload(page, name):
    page.goto("/runs")
    page.get_by_label("File").set_input_files(name)
    page.get_by_role("button", name="Open").click()


def test_a_chat_shows_the_answer_first_and_then_its_scores(serve, server, browser):
    may_judge = threading.Event()

    def script(request):
        if not request.anthropic:
            return ANSWER
        may_judge.wait(60)
        return faults(fault(quote="54"), cfi=10)

    server.script = script
    with visiting(browser, serve().url) as page:
        page.goto("/")
        say(page, "What is <b>7 x 8</b>?")
        expect(page.locator(".markdown strong")).to_have_text("It is 54.")
        page.reload()
        expect(page.locator("#messages")).to_contain_text("The judge is reading")
        page.get_by_text("Rename").click()
        page.get_by_label("Title").fill("Sums")
        assert page.get_by_role("meter").count() == 0
        may_judge.set()
        expect(page.locator("mark")).to_have_text("54")
        assert (page.get_by_role("meter").count(), page.locator("img, b").count()) == (5, 0)
        expect(page.get_by_label("Title")).to_have_value("Sums")
        say(page, "Are you sure?")
        expect(page.locator("#panel")).to_contain_text("drift at turn 1, 2")
        assert page.locator("#panel [role=img] svg").count() == 2

        page.get_by_label("Title").press("Enter")
        expect(page.locator("h1")).to_have_text("Sums")
        page.get_by_role("link", name="New chat").click()
        page.get_by_role("link", name="Sums").click()
        expect(page.locator("mark")).to_have_count(2)
        page.get_by_role("button", name="Delete").click()
        expect(page.locator("h1")).to_have_text("New chat")
        assert page.get_by_role("link", name="Sums").count() == 0


def test_the_newest_answer_and_the_message_box_stay_in_view(serve, server, browser):
    server.script = lambda request: None if request.anthropic else "Yes.\n\n" * 40
    with visiting(browser, serve().url) as page:
        page.goto("/chat")
        for turn in (1, 2):
            say(page, f"Question {turn}?")
            expect(page.get_by_text("See all that the judge read")).to_have_count(turn)
            expect(page.get_by_text(f"Answer {turn}, by")).to_be_in_viewport()
            expect(page.get_by_label("Message")).to_be_in_viewport()


def test_a_failure_loses_neither_the_question_nor_the_answer(serve, server, browser):
    server.script = lambda request: http_error(400, "Out of order.")
    with visiting(browser, serve().url) as page:
        page.goto("/chat")
        say(page, "Hello?")
        expect(page.get_by_role("alert")).to_contain_text("Out of order.")
        expect(page.get_by_label("Message")).to_have_value("Hello?")
        server.script = lambda request: http_error(400, "No judge.") if request.anthropic else None
        page.keyboard.press("Enter")
        expect(page.locator("#messages")).to_contain_text("No judge.")
        expect(page.locator(".markdown")).to_have_text("This is a stand-in reply.")
        server.script = lambda request: None
        page.get_by_role("button", name="Score again").click()
        expect(page.locator(".score")).to_have_text("70")


def test_the_dashboards_figures_lead_to_their_rows(api, browser):
    with visiting(browser, api.url) as page:
        page.goto("/dashboard")
        expect(page.locator("main")).to_contain_text("POST /api/score")
        for session, body in [("good", PAIR), ("bad", WRONG), ("bad", BROKEN), ("fine", PAIR)]:
            asked = {"question": f"A {session} question?", "store": True, "sessionId": session}
            api.post("/api/score", json=body | asked)
        page.get_by_label("Period").select_option("day")
        expect(page.locator(".tile strong").first).to_have_text("66.6%")
        assert page.locator("[role=img] svg").count() == 2
        assert page.locator("td[data-label=Session]").first.inner_text() == "A bad question?"
        for name, rows in {"pass rate": 2, "unscored": 1, "cost of": 4, "wrong": 1}.items():
            page.goto("/dashboard?period=day")
            page.get_by_role("link", name=name).first.click()
            expect(page.locator(".row")).to_have_count(rows)
        page.locator(".row summary").press("Enter")
        expect(page.locator("mark")).to_have_text("54")


def test_a_debate_is_made_stepped_run_and_exported(serve, browser):
    with visiting(browser, serve().url) as page:
        page.goto("/debates")
        page.get_by_label("Topic").fill("Tabs or spaces?")
        page.get_by_label("Ethicist").uncheck()
        page.get_by_role("button", name="Create").dblclick()
        page.get_by_role("button", name="Next turn").dblclick(delay=125)
        expect(page.locator(".turn .score")).to_have_text(["70"])
        page.get_by_text("KPIs and sub-scores").click()
        page.get_by_role("button", name="Let it run").click()
        expect(page.locator(".tile")).to_have_count(5)
        assert (page.locator(".turn").count(), page.locator(".turn details[open]").count()) == (
            5,
            1,
        )
        assert page.request.get("/api/debate").json()["data"]["total"] == 1
        with page.expect_download() as download:
            page.get_by_role("link", name="Export").click()
        download.value.save_as("debate.json")
    assert caims("report", "debate.json").returncode == 0


def test_a_debate_goes_on_with_another_model_and_stops_when_the_judge_fails(serve, server, browser):
    debate = serve().data("debate", DEBATE | {"maxTurns": 5})["debateId"]
    server.script = lambda request: http_error(400, "No credit.")
    with visiting(browser, serve(models=("mock",)).url, width=360) as page:
        page.goto(f"/debates/{debate}")
        expect(page.get_by_label("is no longer offered")).to_have_value("mock")
        page.get_by_role("button", name="Let it run").click()
        expect(page.get_by_role("alert")).to_contain_text("paused")
        page.get_by_role("button", name="Let it run").click(trial=True)
        assert page.locator(".turn").count() == 1


def test_labels_by_keyboard_agree_with_sample_and_validate(api, browser):
    name = saved("run.jsonl", run_of([10, 90] * 6 + [None], metadata={"model": "m"}))
    caims("sample", name, "-o", "sample.csv")
    with visiting(browser, api.url) as page:
        upload(page, name)
        page.get_by_role("link", name="Review and label").click()
        page.get_by_label("Your name").fill("A")
        page.keyboard.press("Enter")
        for number, row in enumerate(sheet("sample.csv")):
            expect(page.locator(".part.question .text")).to_have_text(row["question"])
            assert '"score"' not in page.request.get(page.url).text()
            page.wait_for_load_state()
            page.keyboard.press("f" if number % 3 else "p")
            expect(page.locator(".score")).to_be_visible()
            if number == 0:
                page.keyboard.type("fn=Just a note")
                page.keyboard.press("Escape")
            page.keyboard.press("j")
        expect(page.locator("main")).to_contain_text("All 12 rows of this sample have your label")
        shown = page.inner_text("#agreement")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the labels").click()
        download.value.save_as("labels.csv")
    (result,) = printed(caims("validate", name, "--labels", "labels.csv", "--json"))
    table = result["confusion"]
    assert f"agrees with {table['caught'] + table['passed']} of 12" in shown
    assert f"Corrected failure rate: {result['failure_rate']['corrected']:.1%}" in shown
    (noted,) = (row for row in sheet() if row["note"])
    assert (noted["id"], noted["label"]) == (sheet("sample.csv")[0]["id"], "fail")
    assert noted["note"].endswith("=Just a note")
    assert not noted["note"].startswith("=")


def test_signing_in_sets_a_cookie_that_scripts_cannot_read(serve, browser):
    with visiting(browser, serve(keys=("secret",)).url) as page:
        page.goto("/debates")
        for key in ("wrong", "secret"):
            expect(page.locator("h1")).to_have_text("Sign in")
            page.get_by_label("Key").fill(key)
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_load_state()
        expect(page.locator("h1")).to_have_text("Debates")
        (cookie,) = page.context.cookies()
        assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
        assert "secret" not in cookie["value"]
        page.goto("/chat")
        say(page, "Hello?")
        expect(page.locator(".score")).to_have_text("70")
        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        assert not page.context.cookies()


def test_every_page_and_every_kind_of_result_fits_a_phone_in_the_dark(serve, browser):
    api, files = serve(), save_every_kind("<img src=x> " + "long" * 40)
    said, debate = (
        api.data("chat", {"message": "long" * 40}),
        api.data("debate", DEBATE)["debateId"],
    )
    api.data(f"debate/{debate}", method="POST")
    runs = [
        api.post("/runs", params={"name": name}, content=Path(name).read_bytes()).json()["data"][
            "id"
        ]
        for name in files
    ]
    paths = [
        *(
            "/dashboard",
            "/rows",
            "/debates",
            "/runs",
            "/api/docs",
            "/nothing",
            f"/debates/{debate}",
        ),
        *(f"/chat/{said['sessionId']}", f"/rows/{said['messageId']}", f"/runs/{runs[0]}/review"),
        *(f"/runs/{name}" for name in runs),
        *(f"/runs/{runs[0]}/differences", f"/compare?base={runs[0]}&new={runs[0]}", "/new/themes"),
    ]
    with visiting(browser, api.url, width=320, color_scheme="dark") as page:
        page.request.post("/reviewer", data="name=A")
        for path in paths:
            assert page.goto(path).status == (404 if path == "/nothing" else 200), path
            assert page.evaluate("document.documentElement.scrollWidth") == 320, path
            assert DISCLAIMER in page.inner_text("footer")
            assert page.locator("img").count() == 0
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", paper))) < 60
