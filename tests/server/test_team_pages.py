"""Reviewing together, and the loop, in Chromium: with latency, at a phone's width, by keyboard."""

import json
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser_support import visiting
from loop_support import RULE, judge_of_themes, scored_with_labels, scored_with_themes
from server_support import PAIR, eventually, label, labels_of, opened
from support import GPT
from trust_support import run_of, saved, verdict_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]


def review(page, path, name="A", latency=100):
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    limits = {"latency": latency, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", limits | {"offline": False})
    page.goto(f"{path}/review")
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    at_row(page, 1)


def at_row(page, number):
    expect(page.locator("#row h2")).to_contain_text(f"Row {number} of")
    page.wait_for_load_state()


def press(page, text):
    """Reach a control with the Tab key alone, and press it."""
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()
    page.wait_for_load_state()
    for _ in range(80):
        page.keyboard.press("Tab")
        if text in page.evaluate(
            "document.querySelector(':is(a, button, summary):focus')?.innerText ?? ''"
        ):
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            return page.keyboard.press("Enter")
    raise AssertionError(f"The keyboard cannot reach {text}.")


def downloaded(page, text):
    with page.expect_download() as download:
        press(page, text)
    return Path(download.value.path()).read_text("utf-8")


def test_two_reviewers_keep_their_labels_and_see_the_others_only_afterwards(api, browser):
    path = opened(api, saved("run.jsonl", run_of([90])))
    with visiting(browser, api.url) as one, visiting(browser, api.url, width=360) as other:
        review(one, path, "<b>A")
        review(other, path, "B")
        one.keyboard.type("fnToo curt\n")
        eventually(lambda: labels_of(api, path) == [("r0", "<b>A", "fail", "Too curt")])
        for address in (f"{path}/differences?show=all", f"/rows/{path[6:]}-0", f"{path}/review"):
            other.goto(address)
            assert ("Too curt" in other.content(), "&gt;A" in other.content()) == (False, False)
        other.keyboard.press("p")
        expect(other.locator("#row")).to_contain_text("<b>A: fail Too curt")
        press(other, "differ on 1")
        press(other, "judge: pass")
        expect(other.locator(".row")).to_contain_text("Too curt")
    assert [one[1:3] for one in labels_of(api, path)] == [("<b>A", "fail"), ("B", "pass")]


def test_a_key_never_labels_the_row_that_was_just_left(serve, browser):
    path = opened(api := serve(), saved("run.jsonl", run_of([10, 90])))
    with visiting(browser, api.url) as page:
        review(page, path, latency=300)
        first = page.inner_text("#row h2 small")
        page.evaluate(
            """async () => { for (const key of "pjf") {
                dispatchEvent(new KeyboardEvent("keydown", { key }));
                if (key === "j") await new Promise((go) => setTimeout(go, 150));
            } }"""
        )
        at_row(page, 2)
    assert labels_of(api, path) == [(first, "A", "pass", "")]


def test_a_note_and_a_click_survive_a_redraw_a_reload_and_an_outage(serve, browser):
    path = opened(api := serve(), saved("run.jsonl", run_of([10, 90])))
    with visiting(browser, api.url) as page:
        review(page, path)
        page.keyboard.type("nFirst")
        page.reload()
        expect(page.get_by_label("Note")).to_have_value("First")
        page.keyboard.press("p")
        page.get_by_label("Note").fill("Second")
        page.get_by_role("button", name="Fail").click(delay=500)
        page.get_by_label("Note").fill("Third")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the labels").click()
        assert "fail,Third" in Path(download.value.path()).read_text("utf-8")
        page.route("**/labels/*", lambda route: route.abort())
        page.keyboard.press("p")
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        page.unroute("**/labels/*")
        page.keyboard.press("j")
        at_row(page, 2)
    assert [one[2:] for one in labels_of(api, path)] == [("pass", "Third")]


def test_a_lapsed_sign_in_returns_to_the_row_with_its_note(serve, browser):
    api = serve(keys=("secret",))
    api.headers["x-api-key"] = "secret"
    path = opened(api, saved("run.jsonl", run_of([10, 90])))
    with visiting(browser, api.url) as page:
        page.request.post("/sign-in", data="key=secret")
        review(page, path)
        page.keyboard.press("j")
        at_row(page, 2)
        page.context.clear_cookies(name="caims_sign_in")
        page.keyboard.type("nMine\nf")
        page.get_by_label("Key").fill("secret")
        page.keyboard.press("Enter")
        at_row(page, 2)
        eventually(lambda: [one[2:] for one in labels_of(api, path)] == [("fail", "Mine")])


def test_two_runs_are_compared_by_slice_and_a_worse_row_opens_with_both_answers(api, browser):
    def rows(score, said):
        scores = [score] * 10 + [90] * 10
        return [
            verdict_of(f"r{n}", one, said, metadata={"intent": f"i{n // 10}"})
            for n, one in enumerate(scores)
        ]

    base, new = (opened(api, saved("v.jsonl", rows(*one))) for one in ((90, "Old."), (10, "New.")))
    with visiting(browser, api.url, width=360) as page:
        page.goto(new)
        press(page, "Compare")
        expect(page.locator("h1")).to_have_text("Compare two runs")
        page.wait_for_load_state()
        page.get_by_label("Base").select_option(base[6:])
        page.get_by_label("Slice by").select_option("intent")
        expect(
            page.locator("table", has_text="Pass rate by group").locator("tbody tr").first
        ).to_contain_text("fell")
        press(page, "90 to ")
        expect(page.locator(".row[open] .response .text")).to_have_text(["Old.", "New."])
        assert page.locator(".row").count() == 10


def test_themes_show_their_cost_survive_a_reload_and_become_tests(serve, server, database, browser):
    scored_with_themes(server)
    api = serve(judges=(GPT,), database=database, settings={"max_cost": 5})
    path, server.settings.latency = opened(api, "v.jsonl"), 1
    with visiting(browser, api.url, width=360) as page:
        page.goto(path)
        press(page, "Find themes")
        expect(page.locator("#estimate")).to_contain_text("2 calls. Estimated cost: $")
        assert not server.received
        press(page, "Start")
        expect(page.locator("#job")).to_be_visible()
        page.reload()
        press(page, "Wrong <b>postage")
        expect(page.locator("mark:visible")).to_have_count(3)
        press(page, "Open all its rows")
        expect(page.locator(".row")).to_have_count(3)
        tests = map(json.loads, downloaded(page, "Download as tests").splitlines())
    assert [(one["id"], len(one["criteria"])) for one in tests] == [("r6", 1), ("r7", 1), ("r8", 1)]
    spent = api.services.database.read_now(
        lambda c: c.exec_driver_sql("SELECT dollars FROM caims_spending").scalar()
    )
    assert (len(server.received), spent > 0) == (2, True)


def test_the_dashboards_themes_go_with_a_session_that_they_quote(serve, server, browser):
    server.script, api = judge_of_themes, serve(judges=(GPT,))
    for n in range(3):
        api.data(
            "score",
            PAIR
            | {"response": f"window {n}", "store": True, "sessionId": f"s{n}", "messageId": "m"},
        )
    with visiting(browser, api.url) as page:
        page.goto("/dashboard")
        press(page, "Find themes")
        press(page, "Start")
        expect(page.locator(".theme").first).to_contain_text("3 rows")
        api.delete("/api/session/s1")
        assert page.reload().status == 404


def test_rules_are_learned_from_a_runs_labels_with_their_evidence(serve, server, browser):
    scored_with_labels(server)
    path = opened(api := serve(judges=(GPT,)), "v.jsonl")
    for place in range(40):
        label(api, path, place, not 16 <= place < 28)
    with visiting(browser, api.url, width=360) as page:
        page.goto(path)
        press(page, "Learn rules")
        expect(page.locator("#estimate")).to_contain_text("41 calls")
        press(page, "Start")
        expect(page.locator("#job")).to_contain_text("8 rows mended and 0 spoilt")
        rules = tomllib.loads(downloaded(page, "Download the rules"))
    assert (rules["rules"], rules["proven"]) == ([RULE], True)
