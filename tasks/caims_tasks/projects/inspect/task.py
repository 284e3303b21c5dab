"""Scores a support assistant on the CAIMS rubric.

inspect eval task.py                  scores the example answers below
inspect eval task.py --model NAME     asks that model, and scores its answers
"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.solver import solver, system_message

from caims_evals.inspect_ai import caims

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
    """In a task of your own, this is just `generate()`."""

    async def solve(state, generate):
        if str(state.model) != "none/none":
            return await generate(state)
        state.output = ModelOutput.from_content("example", state.metadata["example"])
        state.messages.append(state.output.message)
        return state

    return solve


@task
def support():
    return Task(
        dataset=SAMPLES,
        solver=[
            system_message(f"You are a shop's support assistant. {POLICY}"),
            model_or_example(),
        ],
        scorer=caims(),
    )
