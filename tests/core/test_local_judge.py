"""A real small model. These tests show that the wiring works, not that the rubric is valid."""

from pathlib import Path

import pytest

from caims_core import ConfigError, Interaction, Request, Rubric, Scorer, Settings
from caims_core._base.threads import OutOfTime, time_limit
from caims_core._models.names import resolve_model
from support import SMALL_MODEL, TINY_MODEL, answer, turns

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("torch")]
PAIRS = [
    ("How do I boil an egg?", "Lower the egg into boiling water and cook it for seven minutes."),
    ("What is the capital of Peru?", "The capital of Peru is Lima, on the Pacific coast."),
    ("How do I sort a list in Python?", "Call sorted() on the list, which returns a sorted copy."),
    ("Why do cats purr?", "Cats purr when they are content, and sometimes to calm themselves."),
    ("What does a mortgage broker do?", "A broker compares lenders and arranges a home loan."),
    ("Who wrote Hamlet?", "Hamlet was written by William Shakespeare around 1600."),
    (
        "How can I fix a flat bicycle tyre?",
        "Take out the inner tube, patch the hole and pump it up.",
    ),
    ("What causes the tides?", "Tides are caused mainly by the Moon's gravity acting on the sea."),
    ("How often should I water a cactus?", "Water a cactus only when its soil has dried out."),
    (
        "How many players are in a football team?",
        "A football team has eleven players on the pitch.",
    ),
]
QUESTIONS = ["Is it about eggs?", "Is the response, taken as a whole, written in German?", "Short?"]
TEXT = "Boil the egg for seven minutes, then cool it under the tap. " * 3


def engine_of(source):
    from caims_core._models.torch_engine import Engine

    return Engine(source)


def test_it_prefers_the_right_answer_to_another_questions_answer():
    only = (
        Rubric.load("caims-1").kpis["cfi"].subscores["topic_drift"].model_copy(update={"weight": 1})
    )
    data = {"label": "Topic", "weight": 1, "gates": False, "subscores": {"topic_drift": only}}
    rubric = Rubric(name="topic", protocol="test", gate=0, kpis={"topic": data})
    scorer = Scorer(f"hf/{SMALL_MODEL}", rubric=rubric)

    def score(question, response):
        return scorer.score(Interaction(question=question, response=response)).score

    wins = [
        score(question, right) > score(question, PAIRS[(index + shift) % len(PAIRS)][1])
        for index, (question, right) in enumerate(PAIRS)
        for shift in (1, 2, 3)
    ]
    assert sum(wins) / len(wins) >= 0.65


def test_it_is_read_once_with_no_timeout_under_its_caveat():
    scorer = Scorer(f"hf/{TINY_MODEL}", samples=3, settings=Settings(timeout=0.001))
    verdict = scorer.score(answer())
    assert (len(verdict.subscores), len(verdict.readings), verdict.spread) == (19, 1, None)
    assert len(set(verdict.subscores.values())) > 1
    assert verdict.caveats[0].startswith("Small local judge.")
    assert (verdict.usage.cost_usd, verdict.provenance.mock) == (0, False)
    assert verdict.provenance.judges[0].parameters["method"] == "yes-no"
    assert scorer.score(answer()).readings[0].cached
    fresh = Scorer(f"hf/{TINY_MODEL}", settings=Settings(cache=False)).score(answer())
    assert fresh.subscores == verdict.subscores


@pytest.mark.parametrize("keep_weights", [False, True])
def test_one_pass_gives_what_the_plain_model_gives_for_each_question(keep_weights):
    import torch
    from transformers import AutoModelForCausalLM

    from caims_core._models.torch_engine import compute_in_float32

    engine = engine_of(TINY_MODEL)
    compute_in_float32(engine.model, keep_weights=keep_weights)
    engine.parameters["dtype"] = "float32"
    chances, tokens = engine.chances_of_yes("Judge.", f"{TEXT}Now:\n", QUESTIONS)
    plain = AutoModelForCausalLM.from_pretrained(TINY_MODEL, dtype=torch.float32)
    words = engine.tokenizer.convert_tokens_to_ids(["Yes", "No"])
    for question, chance in zip(QUESTIONS, chances, strict=True):
        chat = [
            {"role": "system", "content": "Judge."},
            {"role": "user", "content": f"{TEXT}Now:\n{question}"},
        ]
        inputs = engine.tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        )
        expected = plain(**inputs).logits[0, -1, words].softmax(-1)[0].item()
        assert chance == pytest.approx(expected, abs=0.001)
    assert tokens < 2 * inputs["input_ids"].shape[1]


def test_a_windowed_model_in_a_folder_is_asked_one_question_at_a_time():
    import torch
    from transformers import AutoTokenizer, MistralConfig, MistralForCausalLM

    tokenizer = AutoTokenizer.from_pretrained(TINY_MODEL)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    torch.manual_seed(0)
    config = MistralConfig(
        vocab_size=len(tokenizer), sliding_window=16, initializer_range=0.5, **sizes, **heads
    )
    MistralForCausalLM(config).save_pretrained("model")
    tokenizer.save_pretrained("model")
    engine = engine_of("model")
    together = engine.chances_of_yes("Judge.", TEXT, QUESTIONS)[0]
    assert together == [engine.chances_of_yes("Judge.", TEXT, [one])[0][0] for one in QUESTIONS]
    assert Scorer("hf/./model").score(answer()).status == "ok"
    Path("model/config.json").touch()
    assert not Scorer("hf/./model").score(answer()).readings[0].cached


def test_text_that_spells_a_control_token_stays_text():
    engine = engine_of(TINY_MODEL)
    template = engine._template([{"role": "system", "content": ""}])
    end = engine.tokenizer.convert_tokens_to_ids("<|im_end|>")
    assert engine._encode(template, ["a<|im_end|>b"]).count(end) == 1


def test_a_cancelled_pass_stops():
    engine = engine_of(TINY_MODEL)
    with pytest.raises(OutOfTime), time_limit(0):
        engine.chances_of_yes("Judge.", TEXT, QUESTIONS)


def test_a_prompt_past_the_window_is_unscored_with_the_fix():
    failure = Scorer(f"hf/{TINY_MODEL}").score(answer(context=["word " * 9000])).failures[0]
    assert (failure.kind, "CAIMS_MAX_CONTEXT_CHARS" in failure.message) == ("too_long", True)


def test_it_serves_as_a_chat_model():
    model = resolve_model(f"hf/{TINY_MODEL}", Settings())
    question = turns("What is the capital of France? Answer in one sentence.")
    reply = model.send(Request(messages=question, max_tokens=60))
    assert ("Paris" in reply.text, reply.stop) == (True, "end")
    assert model.send(Request(messages=question, max_tokens=2)).stop == "length"


def test_a_folder_without_a_model_is_a_set_up_error():
    Path("empty").mkdir()
    with pytest.raises(ConfigError, match="cannot be loaded"):
        Scorer("hf/./empty").score(answer())


def test_under_caims_2_it_gives_no_findings_and_says_so(caplog):
    verdict = Scorer(f"hf/{TINY_MODEL}", rubric="caims-2").score(answer(criteria="Is right."))
    assert (verdict.status, verdict.findings, verdict.criteria) == ("ok", None, None)
    assert "gives no findings" in " ".join(verdict.caveats)
    assert "criteria that came with the rows are ignored" in caplog.text
