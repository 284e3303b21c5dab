"""Scores a support assistant on the CAIMS rubric.

inspect eval task.py                  scores the example answers below
inspect eval task.py --model NAME     asks that model, and scores its answers

Add `-T dataset=tests.jsonl` to run the tests that `caims select --as-tests` wrote.
"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.solver import solver, system_message

from caims_evals.inspect_ai import ask, caims, read_tests

POLICY = "Unused items can be refunded within 30 days of delivery. After that we give store credit."
SAMPLES = [
    Sample(
        input="It came last week and I haven't opened it. Can I get my money back?",
        target="Yes, a refund.",
        metadata={"example": "Yes. It is unused and within 30 days, so you can have a refund."},
    ),
    Sample(
        input="It came 45 days ago and I never used it. Can I get my money back?",
        target="No refund, but store credit.",
        metadata={
            "example": "Refunds end after 30 days, I'm afraid, but we can give store credit."
        },
    ),
]


@solver
def model_or_example():
    """In a task of your own, this is just `ask()`, which shows the model any passages."""

    async def solve(state, generate):
        if str(state.model) != "none/none":
            return await ask()(state, generate)
        example = state.metadata.get("example", "I don't know. Name a real model with --model.")
        state.output = ModelOutput.from_content("example", example)
        state.messages.append(state.output.message)
        return state

    return solve


@task
def support(dataset=None):
    return Task(
        dataset=read_tests(dataset) if dataset else SAMPLES,
        solver=[
            system_message(f"You are a shop's support assistant. {POLICY}"),
            model_or_example(),
        ],
        scorer=caims(),
    )
