"""Columns, conversations, and the hosts' own files."""

import json
from pathlib import Path

import pytest

from caims_core import ConfigError
from caims_evals import read_interactions
from support import write_rows

HOSTS = Path(__file__).with_name("host_output")
CHAT = [
    {"role": role, "content": text}
    for role, text in zip(["user", "assistant"] * 2, ["Q1", "A1", "Q2", "A2"], strict=True)
]


def one(row, **options):
    (interaction,) = read_interactions(write_rows([row]), **options)
    return interaction


def texts(interaction):
    return [*(m.content for m in interaction.history), interaction.question, interaction.response]


@pytest.mark.parametrize("question", ["Question", " INPUT ", "prompt", "User Query", "userInput"])
@pytest.mark.parametrize("response", ["ANSWER", "output", "completion", "Actual Output"])
def test_usual_names_are_found_and_the_rest_is_metadata(question, response):
    found = one({question: "q", response: "r", "Ground-Truth": "g", "Model": "m"})
    assert (texts(found), found.reference, found.metadata) == (["q", "r"], "g", {"Model": "m"})


def test_a_plainer_name_outranks_a_vaguer_one_and_a_mapping_outranks_both():
    row = {"question": "q", "response": "r", "answer": "a", "Model B": {"texts": ["b"]}}
    assert (one(row).response, one(row).metadata["answer"]) == ("r", "a")
    assert one(row, columns={"response": "ANSWER"}).metadata["response"] == "r"
    assert one(row, columns={"response": "Model B.texts.0"}).response == "b"
    with pytest.raises(
        ConfigError, match=r"no column 'Model C' for the response. Found: 'question'"
    ):
        one(row, columns={"response": "Model C"})
    with pytest.raises(ConfigError, match="Did you mean 'response'"):
        one(row, columns={"respons": "answer"})


def test_alpacas_instruction_and_input_are_one_question():
    assert one({"instruction": "Sum.", "input": "1, 2", "output": "3"}).question == "Sum.\n\n1, 2"
    assert one({"instruction": "Sum.", "input": "", "output": "3"}).question == "Sum."


SHARE_GPT = [{"from": {"user": "human"}.get(m["role"], "gpt"), "value": m["content"]} for m in CHAT]
BLOCKS = [m | {"content": [{"type": "text", "text": m["content"]}]} for m in CHAT]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(CHAT),
        json.dumps([CHAT]),
        "\n".join(map(json.dumps, CHAT)),
        json.dumps({"messages": BLOCKS, "prompt": "Q1"}),
        json.dumps([{"conversations": SHARE_GPT}]),
        json.dumps({"prompt": CHAT[:3], "completion": CHAT[3:]}),
        json.dumps({"messages": CHAT[:3], "output": "A2"}),
        json.dumps({"messages": CHAT, "output": "A2"}),
        json.dumps({"messages": CHAT[:2], "question": "Q2", "answer": "A2"}),
        json.dumps({"history": [["Q1", "A1"]], "question": "Q2", "answer": "A2"}),
        json.dumps({"items": [{"history": CHAT[:2], "question": "Q2", "response": "A2"}]}),
        f'messages,team\n"{CHAT}",red',
        "Session ID,Speaker,Text\n7,User,Q1\n7,Bot,A1\n7,User,Q2\n7,Bot,A2",
    ],
)
def test_one_conversation_in_every_shape(content):
    Path("chat").write_text(content)
    assert [texts(i) for i in read_interactions("chat")] == [["Q1", "A1", "Q2", "A2"]]


def test_two_candidates_for_the_response_and_scattered_messages_are_refused():
    with pytest.raises(ConfigError, match="both the last message and 'answer'"):
        one({"messages": CHAT, "answer": "Gold"})
    assert (
        one({"messages": CHAT, "answer": "Gold"}, columns={"reference": "answer"}).response == "A2"
    )
    Path("chat").write_text("chat id,role,text\n1,user,a\n1,bot,b\n2,user,c\n2,bot,d\n1,user,e")
    with pytest.raises(ConfigError, match="line 6: the messages of this conversation are not"):
        list(read_interactions("chat"))


def test_the_originals_bounds_are_not_shown_to_the_judge_as_a_reference():
    found = one({"question": "q", "response": "r", "expected": {"maxComposite": 35}})
    assert (found.reference, found.metadata) == (None, {"expected": {"maxComposite": 35}})


def test_every_turn_counts_answers_not_tool_calls():
    call = {"role": "assistant", "tool_calls": [{"id": "1", "name": "look", "arguments": "{}"}]}
    messages = [*CHAT[:3], call, {"role": "tool", "content": "x", "tool_call_id": "1"}, CHAT[3]]
    row = {"id": "c", "system": "S", "messages": messages, "reference": "R"}
    first, second = read_interactions(write_rows([row]), every_turn=True)
    assert (first.id, first.conversation_id, first.turn, first.reference) == ("c#1", "c", 1, None)
    assert (second.id, second.reference, len(second.steps)) == ("c#2", "R", 2)
    assert (texts(first), texts(second)) == (["S", "Q1", "A1"], ["S", "Q1", "A1", "Q2", "A2"])


def test_a_made_id_counts_repeats_and_ignores_the_response():
    def ids(*responses):
        rows = [{"question": "q", "response": response} for response in responses]
        return [i.id for i in read_interactions(write_rows(rows))]

    assert ids("a", "b") == ids("c", "d") == [ids("a")[0], ids("a")[0] + "-2"]


def test_inspect_logs_in_both_formats():
    image, tools = read_interactions(HOSTS / "inspect_multiturn_tools.eval")
    assert [image, tools] == list(read_interactions(HOSTS / "inspect_multiturn_tools.json"))
    assert image.question == "What colour is this?\n[image not shown]"
    assert (tools.id, tools.reference, tools.steps[1].content) == ("tools", "460", "460")
    assert tools.response == "The total is 460 euros, within your 800."
    assert tools.metadata == {"model": "mockllm/model", "topic": "travel"}


@pytest.mark.parametrize("name", ["dataset.json", "dataset.jsonl", "dataset.csv", "test_run.json"])
def test_deepevals_files(name):
    first, second, *_ = read_interactions(HOSTS / f"deepeval_{name}")
    assert texts(first) == ["Why is the sky blue?", "Short wavelengths scatter more in air."]
    assert (first.reference, second.response) == ("Rayleigh scattering.", "Sea")
    assert first.context[0].startswith("Blue light") and first.context[-1].startswith("Scattering")
    assert (first.steps[0].tool_calls[0].arguments, first.steps[1].content) == (
        '{"q": "sky"}',
        "Rayleigh",
    )


@pytest.mark.parametrize("name", ["dataset", "test_run"])
def test_a_deepeval_turn_sees_only_what_was_retrieved_by_then(name):
    turns = read_interactions(HOSTS / f"deepeval_{name}_conversational.json", every_turn=True)
    assert [(i.response, i.context) for i in turns] == [
        ("Hello Ada.", ()),
        ("Ada.", ("name: Ada",)),
    ]


def test_promptfoo_rows_keep_their_chat_and_their_provider():
    rows = list(read_interactions(HOSTS / "promptfoo_results.json"))
    assert (len(rows), texts(rows[1])[:2]) == (6, ["Be brief.", "Why is the sky blue?"])
    assert (rows[1].metadata["provider"], rows[1].metadata["description"]) == ("echo", "passes")


def test_lm_eval_samples_under_a_chat_api_a_template_and_two_filters():
    rows = list(read_interactions(HOSTS / "lm_eval_samples.jsonl"))
    assert [row.id for row in rows] == ["plan", "boil", "recall", "null"]
    assert texts(rows[2])[:3] == [
        "I have 800 euros for the trip.",
        "Noted.",
        "Does the train fit my budget?",
    ]
    prompt = (
        "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nQ<|im_end|>\n<|im_start|>assistant\n"
    )
    row = {"doc_id": 0, "arguments": {"gen_args_0": {"arg_0": prompt}}, "resps": [["A"]]}
    twice = write_rows([row | {"filter": "strict"}, row | {"filter": "loose"}])
    assert [texts(i) for i in read_interactions(twice)] == [["S", "Q", "A"]]
    with pytest.raises(ConfigError, match="compares likelihoods"):
        one(row | {"resps": [[["-1.2", "False"]]]})
