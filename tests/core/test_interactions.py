"""Building an interaction from messages, and what survives being saved."""

import json

import pytest
from anthropic.types import TextBlock
from openai.types.chat import ChatCompletionMessage

from caims_core import ConfigError, Interaction, Message, Scorer
from caims_core._base.thinking import THINKING_CAVEAT
from caims_evals import read_interactions
from cli_support import caims, printed
from support import answer, turns, write_rows
from trace_support import anthropic, openai

SHAPES = {
    "openai": openai(),
    "anthropic": anthropic()["messages"],
    "sharegpt": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}],
    "pairs": [["Hi", "Hello"], ["Well?", "Fine."]],
    "deepeval": [
        {"role": "user", "content": "Price?"},
        {
            "role": "assistant",
            "content": "35",
            "retrieval_context": ["Lamps cost 35."],
            "tools_called": [{"name": "price", "output": "35"}],
        },
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_from_messages_reads_what_a_file_reader_does(shape):
    (read,) = read_interactions(write_rows([{"id": "a", "messages": SHAPES[shape]}]))
    assert Interaction.from_messages(SHAPES[shape], id="a") == read


def test_from_messages_takes_the_sdks_objects_beside_our_own():
    call = {"id": "c", "type": "function", "function": {"name": "price", "arguments": "{}"}}
    built = Interaction.from_messages(
        [
            Message(role="user", content="Price?"),
            ChatCompletionMessage(role="assistant", tool_calls=[call]),
            {"role": "tool", "tool_call_id": "c"},
            {"role": "assistant", "content": [TextBlock(type="text", text="35")]},
        ]
    )
    assert (built.response, built.steps[0].tool_calls[0].name) == ("35", "price")


@pytest.mark.parametrize("messages", ["Hi", [3], [{"role": "king", "content": "Hi"}], None])
def test_from_messages_names_a_bad_message(messages):
    with pytest.raises(ConfigError, match="messages"):
        Interaction.from_messages(messages)


def test_the_caveat_on_thinking_survives_json_a_file_and_a_saved_verdict():
    built = Interaction.from_messages(turns("Sum?", "<think>Hm.</think>56"))
    restored = Interaction.model_validate_json(built.model_dump_json())
    assert THINKING_CAVEAT in Scorer("mock").score(restored).caveats
    caims("score", write_rows([built.model_dump(mode="json")]), "--judge", "mock", "-o", "v.jsonl")
    (again,) = printed(caims("score", "v.jsonl", "--judge", "mock", "--json"))
    assert THINKING_CAVEAT in again["caveats"]
    assert "caveats" not in again["interaction"]["metadata"]
    assert "caveats" not in json.loads(answer().model_dump_json())


@pytest.mark.parametrize(
    "text, is_empty", [("\U0001fae8", False), ("\U0001faff", False), ("\u200b \0\ufeff", True)]
)
def test_an_emoji_newer_than_this_python_is_an_answer(text, is_empty):
    assert (Scorer("mock").score(answer(text)).score == 0) == is_empty
