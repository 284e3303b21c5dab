"""Opening saved results, and finding rows in them, on both databases."""

import re
from pathlib import Path

import pytest

from caims_evals.server.reviewing import Review
from cli_support import caims
from server_support import error_of, in_process, label, opened
from trust_support import run_of, saved, sheet, verdict_of


def places(api, path, **wanted):
    found = re.findall(r'data-row="/rows/\w+-(\d+)"', api.get(path, params=wanted).text)
    return list(map(int, found))


def test_rows_are_filtered_ordered_and_paged(api):
    rows = [
        verdict_of("a", 90, "The tau 100% works. 東京都", metadata={"Model": "tau"}),
        verdict_of("b", 20, "A restaurant\0 works.", metadata={"model": "o'ther"}),
        verdict_of("c", None),
        *run_of([75] * 60),
    ]
    path = opened(api, saved("run.jsonl", rows))
    assert places(api, path)[:2] == [1, 3]
    assert places(api, path, page=2)[-2:] == [0, 2]
    for wanted, expected in [
        ({"words": "tau "}, [0]),
        ({"words": "WORKS, rest"}, [1]),
        ({"words": "京都"}, [0]),
        ({"group": "o'ther"}, [1]),
        ({"result": "fail"}, [1]),
        ({"band": "unscored"}, [2]),
        ({"finding": "%"}, []),
    ]:
        assert places(api, path, **wanted) == expected, wanted


@pytest.mark.parametrize("size", [7, 100])
def test_the_order_of_review_is_that_of_sample(api, size):
    name = saved("run.jsonl", run_of([10, 90, 90, None, 50, 90] * 30))
    run = opened(api, name).rpartition("/")[2]
    order = api.services.database.read_now(lambda c: Review.of(c, run).sample(c, size))
    caims("sample", name, "-n", size)
    assert [f"r{place}" for place in order] == [row["id"] for row in sheet()]


def test_a_file_that_is_opened_again_keeps_its_labels_until_it_is_deleted(api):
    path = opened(api, saved("run.jsonl", run_of([10, 90, None])))
    for place, passed in [(0, True), (1, True), (1, None)]:
        label(api, path, place, passed, note="Kept")
    assert error_of(label(api, path, 2, True)) == (404, "ROW_NOT_FOUND")
    assert opened(api, "run.jsonl") == path
    assert api.get(f"{path}/labels").text.count("pass,Kept") == 1
    api.delete(path)
    assert "Kept" not in api.get(f"{opened(api, 'run.jsonl')}/labels").text


def test_a_damaged_file_is_refused_and_leaves_no_row(api):
    whole = Path(saved("run.jsonl", run_of([50] * 600))).read_bytes()
    reply = api.post("/runs?name=../run.jsonl", content=whole + b'{"a": 1}\n')
    assert error_of(reply) == (400, "VALIDATION_ERROR")
    assert "line 601" in reply.text
    assert places(api, "/rows", source="run") == []


def test_a_sign_in_leads_only_to_our_own_pages_and_its_cookie_serves_no_other_site(serve):
    api = serve(keys=("secret",))
    reply = api.post("/sign-in?next=//other.example", content="key=secret")
    assert reply.headers["location"] == "/"
    assert api.get("/runs").is_success
    assert api.post("/api/session", headers={"origin": "http://127.0.0.1:1"}).status_code == 403


@pytest.mark.slow
def test_the_command_opens_results_with_no_judge():
    with in_process(saved("run.jsonl", run_of([10, 90]))) as api:
        assert "Pass rate 50%" in api.get("/", follow_redirects=True).text
