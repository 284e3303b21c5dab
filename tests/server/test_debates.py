"""Debates, one turn for each POST."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from caims_core import Scorer
from caims_core.debate import Debate, run
from caims_evals.server.debating import FORMATS
from cli_support import caims
from server_support import DEBATE, error_of
from support import CLAUDE, GPT, http_error


def played(api, **changes):
    name = api.data("debate", DEBATE | changes)["debateId"]
    steps = [api.data(f"debate/{name}", method="POST")]
    while steps[-1]["debateStatus"] == "active":
        steps.append(api.data(f"debate/{name}", method="POST"))
    return name, steps


def test_a_debate_runs_to_its_stored_number_of_rounds(api):
    name, steps = played(api, maxTurns=2)
    assert [step["turn"]["turnNumber"] for step in steps] == [1, 2, 3, 4, 5]
    assert [step["turnsRemaining"] for step in steps] == [3, 2, 1, 0, 0]
    assert [step["currentRound"] for step in steps] == [1, 2, 2, 3, 3]
    assert error_of(api.post(f"/api/debate/{name}")) == (400, "DEBATE_NOT_ACTIVE")
    debate = api.data(f"debate/{name}")["debate"]
    assert debate["metrics"]["compositeDebateScore"] == 70
    assert [len(agent["scores"]) for agent in debate["agents"]] == [2, 2, 1]
    listed = api.data("debate")
    assert (listed["total"], listed["debates"][0]["_count"]) == (1, {"turns": 5})
    Path("debate.json").write_bytes(api.get(f"/api/debate/{name}/export").content)
    assert caims("report", "debate.json", "-o", "debate.html").returncode == 0
    api.data(f"debate/{name}", method="DELETE")
    assert error_of(api.get(f"/api/debate/{name}")) == (404, "DEBATE_NOT_FOUND")


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_follows_the_same_protocol_as_the_command(serve, name):
    api = serve()
    stored, _ = played(api, format=name, maxTurns=2)
    served = Debate.model_validate_json(api.get(f"/api/debate/{stored}/export").content)
    direct = run(
        DEBATE["topic"],
        model=GPT,
        scorer=Scorer(CLAUDE, rubric="caims-2"),
        format=FORMATS[name],
        personas=["critic", "builder"],
        rounds=2,
    )
    moves = [[(one.round, one.speaker, one.move) for one in d.turns] for d in (served, direct)]
    assert moves[0] == moves[1]
    assert served.metrics == direct.metrics


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"agentIds": ["agt-critic", "agt-critic"]}, "INVALID_AGENTS"),
        ({"agentIds": ["agt-critic", "agt-nobody"]}, "INVALID_AGENTS"),
        ({"maxTurns": 1.5}, "VALIDATION_ERROR"),
        ({"model": "another"}, "VALIDATION_ERROR"),
    ],
)
def test_a_bad_debate_is_refused(serve, changes, code):
    assert error_of(serve().post("/api/debate", json=DEBATE | changes)) == (400, code)


def test_simultaneous_advances_get_the_same_turn(api, server):
    server.settings.latency = 0.4
    path = f"debate/{api.data('debate', DEBATE)['debateId']}"
    with ThreadPoolExecutor(3) as pool:
        turns = list(pool.map(lambda _: api.data(path, method="POST")["turn"], range(3)))
    assert ({turn["turnNumber"] for turn in turns}, server.stats.requests) == ({1}, 2)


def test_a_turn_outlives_a_failing_judge(api, server):
    server.script = lambda request: http_error(400, "No.") if request.anthropic else None
    path = f"debate/{api.data('debate', DEBATE)['debateId']}"
    assert api.data(path, method="POST")["turn"]["score"] is None
    server.script = lambda request: None
    api.data(f"{path}/turn/1/score", method="POST")
    assert api.data(path)["debate"]["turns"][0]["score"]["composite"] == 70
