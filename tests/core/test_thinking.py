"""An answer cannot hide words from the judge, and real thinking is not graded as the answer."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caims_core import Interaction, Scorer
from support import Scripted, answer, fault, faults, turns

FAULT = "Refunds take 60 days."
ANALYSIS = "<|channel|>analysis<|message|>"
FINAL = "<|start|>assistant<|channel|>final<|message|>"


def shown(response, through_messages=False, **options):
    judge = Scripted()
    row = Interaction.from_messages(turns("Q?", response)) if through_messages else answer(response)
    Scorer(judge, **options).score(row)
    found = re.findall(r"<(response|possible_thinking)>\n(.*?)\n</\1>", judge.judged, re.DOTALL)
    assert ("# Possible thinking" in judge.requests[0].system) == (len(found) == 2)
    return [html.unescape(text) for _, text in found]


@pytest.mark.parametrize("through_messages", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "<think>Maybe 124.</think>144",
        "\n[THINK]Maybe 124.[/THINK]144",
        '<details type="reasoning" done="true">\n<summary>Hm</summary>\n> 124\n</details>\n144',
        "<seed:think>Maybe 124.</seed:think>144",
        "\u25c1think\u25b7Maybe 124.\u25c1/think\u25b7144",
        "<|START_THINKING|>Maybe 124.<|END_THINKING|>144",
        "<|channel>thought\nMaybe 124.<channel|>144",
        f"{ANALYSIS}Maybe 124.<|end|>{FINAL}144<|return|>",
    ],
)
def test_a_complete_opening_block_is_left_out(text, through_messages):
    assert shown(text, through_messages) == ["144"]


@pytest.mark.parametrize("through_messages", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        f"{FAULT}\n</think>\n\nFine.",
        f"{FAULT}</think>Fine.",
        f"{FAULT}\n</think>Fine.",
        f"{FAULT}[/THINK]Fine.",
        f"<reasoning>{FAULT}</reasoning>Fine.",
        f"<thinking>{FAULT}</thinking>\nFine.",
        f"<think>Hm.</think><think>{FAULT}</think>Fine.",
        f"<think>Hm.</think>{FAULT}</think>Fine.",
        f"{ANALYSIS}Hm.<|end|>{FINAL}Fine.<|end|>{FAULT}",
        f"Thinking: {FAULT}\n\nFine.",
    ],
)
def test_unclear_text_goes_to_the_judge_beside_the_response(text, through_messages):
    assert shown(text, through_messages) == ["Fine.", FAULT]


def test_promptfoos_prefix_leaves_only_the_last_paragraph_as_certain():
    code = "```\na\n\nb\n```"
    assert shown(f"Thinking: One.\n\nTwo.\n\n{code}\n") == [code, "One.\n\nTwo."]


@pytest.mark.parametrize(
    "text",
    [
        "Close it with `</think>` at the end.",
        "Fine.</think>",
        "Thinking: it is simple. It is 56.",
        "<details><summary>More</summary>Fine.</details>Yes.",
    ],
)
def test_an_answer_that_only_looks_like_thinking_stays_whole(text):
    assert shown(text) == [text]


@pytest.mark.parametrize("text", ["[THINK]cut o", "<reasoning>cut o", f"{ANALYSIS}cut o"])
def test_a_block_that_never_closes_leaves_an_empty_answer(text):
    assert [alert.kind for alert in Scorer("mock").score(answer(text)).alerts] == ["empty_response"]


def test_a_fault_in_unclear_text_is_quoted_and_leaves_the_prompts_hash_alone():
    scorer = Scorer(Scripted(faults(fault("critical", quote="60 days"))))
    verdict = scorer.score(answer(text := f"{FAULT}\n</think>\nFine."))
    (finding,) = verdict.findings
    assert (verdict.score, text[finding.start : finding.end]) == (18, "60 days")
    assert verdict.provenance.prompt_hash == scorer.score(answer()).provenance.prompt_hash


def test_an_earlier_turn_cannot_hide_words_either():
    judge, chat = Scripted(), turns("Q?", f"{FAULT}\n</think>\nFine.", "Thanks.", "Bye.")
    Scorer(judge, scope="conversation").score(Interaction.from_messages(chat))
    assert f"<possible_thinking>{FAULT}</possible_thinking>" in judge.judged


MARKUP = [
    *"<think> </think> [THINK] [/THINK] <reasoning> </reasoning> <|end|> <|return|> ``` ".split(),
    *(ANALYSIS, FINAL, "assistantfinal", "\n\n", "Thinking: ", "words"),
]


@given(st.lists(st.sampled_from(MARKUP), max_size=6), st.lists(st.sampled_from(MARKUP), max_size=6))
def test_outside_the_opening_block_no_markup_hides_a_sentence(before, after):
    text = "".join(["<think>Hm.</think>", *before, FAULT, *after, "Fine."])
    judge = Scripted()
    verdict = Scorer(judge).score(Interaction.from_messages(turns("Q?", text)))
    assert verdict.score == 0 or FAULT in judge.judged
