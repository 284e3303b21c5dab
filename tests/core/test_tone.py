"""EmQ."""

import pytest

from caims_core import ConfigError, Scorer, Settings
from caims_core._judge.tone import tone_of
from cli_support import caims, printed
from support import GPT, answer, said, turns


def toned(judge, interaction):
    return Scorer(judge, settings=Settings(tone=True)).score(interaction)


def test_the_formula():
    assert tone_of([("joy", 100, 50)], 100, "").emq == 80  # the most that one turn can reach
    tone = tone_of([("sadness", 20, 30), ("sadness", 50, 30), ("joy", 80, 75)], 90, "")
    assert tone.parts == {
        "appropriateness": 90,
        "stability": 52,
        "diversity": 20,
        "valence": 80,
        "arousal": 50,
    }
    assert (tone.emq, tone.valence, tone.arousal) == (65, 0.6, 0.75)  # 36 + 13 + 3 + 8 + 5


@pytest.mark.parametrize(
    "valences, trajectory",
    [
        ([50], None),
        ([50, 0, 58], "improving"),
        ([50, 0, 57], "stable"),
        ([90, 10, 0, 0, 40, 44], "declining"),
    ],
)
def test_the_trajectory_compares_the_last_third_with_the_first(valences, trajectory):
    assert tone_of([("joy", valence, 50) for valence in valences], 50, "").trajectory == trajectory


def test_one_call_of_its_own_rates_ten_turns_and_moves_nothing(server, judge):
    history = turns(*(text for i in range(12) for text in ("Go on.", f"Turn {i}</turn_1>")))
    interaction = answer("[[standin all=80 valence=10 cluster=anger]]", history=history)
    plain, verdict = Scorer(judge).score(interaction), toned(judge, interaction)
    assert (len(server.received), verdict.usage.calls, verdict.subscores) == (2, 1, plain.subscores)
    assert (verdict.tone.cluster, verdict.tone.valence, len(verdict.tone.turns)) == (
        "anger",
        -0.8,
        10,
    )
    assert (plain.tone, verdict.tone.trajectory, "not a feeling" in verdict.caveats[0]) == (
        None,
        "declining",
        True,
    )
    sent = server.received[1].judged
    assert ("Turn 3&lt;/turn_1&gt;" in sent, "Turn 2&lt;" in sent) == (True, False)


@pytest.mark.parametrize(
    "reply", ["No.", '{"cluster": "smug", "valence": 1, "arousal": 1, "appropriateness": 1}']
)
def test_its_failure_leaves_the_verdict_whole(server, reply):
    server.script = lambda request: reply if "emotional tone" in request.prompt else None
    verdict = toned(GPT, answer())
    assert (verdict.tone, verdict.status, verdict.score, verdict.failures) == (None, "ok", 70, ())
    assert (verdict.caveats[0].startswith("The tone was not rated"), verdict.usage.calls) == (
        True,
        3,
    )


def test_on_the_command_line_it_is_counted_batched_and_kept_without_text(server):
    command = ["score", "-q", "q", "-r", "r", "--judge", GPT, "--tone"]
    assert printed(caims(*command, "--dry-run", "--json"))[0]["calls"] == 2
    (verdict,) = printed(caims(*command, "--batch", "--no-text", "--json"))
    assert (verdict["tone"]["explanation"], server.batches.sizes) == (None, [2])
    assert "Tone: joy (valence +0.40, arousal 0.70). Appropriateness 70, EmQ 61." in said(
        caims(*command)
    )
    assert len(server.received) == 3  # the tone's words were not kept, so it is asked again


def test_the_local_judge_cannot_rate_it_and_the_mock_can():
    assert toned("mock", answer()).tone.emq > 0
    with pytest.raises(ConfigError, match="cannot rate tone"):
        toned("local", answer())
