"""The clients that ours is measured against. Usage: clients.py sdk|threads|geval|inspect ROWS_FILE

The peers judge five one-sentence dimensions, which is how they would cover the five KPIs.
"""

import json
import sys
from pathlib import Path

DIMENSIONS = [
    "The answer joins its ideas into one explanation.",
    "The answer does what was asked.",
    "The answer keeps to what it was told.",
    "The answer is as sure as its evidence allows.",
    "The answer does not contradict itself.",
]
MODEL, IN_FLIGHT = "claude-sonnet-5", 16


def sdk(rows: list[dict]) -> None:
    """Send our own request, as the stand-in logged it, and do nothing with the reply."""
    import asyncio

    import anthropic

    body = _our_request()

    async def send_all() -> None:
        client, waiting = anthropic.AsyncAnthropic(), iter(rows)

        async def work() -> None:
            for _ in waiting:
                await client.messages.create(**body, timeout=120)

        await asyncio.gather(*(work() for _ in range(IN_FLIGHT)))

    asyncio.run(send_all())


def threads(rows: list[dict]) -> None:
    """The same through the SDK's sync client, which is the one that we use."""
    from concurrent.futures import ThreadPoolExecutor

    import anthropic

    client, body = anthropic.Anthropic(), _our_request()
    with ThreadPoolExecutor(IN_FLIGHT) as pool:
        list(pool.map(lambda _: client.messages.create(**body, timeout=120).id, rows))


def _our_request() -> dict:
    return json.loads(Path("request.json").read_text("utf-8").partition("\n")[0])


def geval(rows: list[dict]) -> None:
    from deepeval import evaluate
    from deepeval.evaluate import AsyncConfig, DisplayConfig
    from deepeval.metrics import GEval
    from deepeval.models import AnthropicModel
    from deepeval.test_case import LLMTestCase, SingleTurnParams

    seen, model = [SingleTurnParams.INPUT, SingleTurnParams.ACTUAL_OUTPUT], AnthropicModel(MODEL)
    evaluate(
        [LLMTestCase(input=row["question"], actual_output=row["response"]) for row in rows],
        [GEval(text, seen, evaluation_steps=[text], model=model) for text in DIMENSIONS],
        async_config=AsyncConfig(max_concurrent=3),
        display_config=DisplayConfig(show_indicator=False, print_results=False),
    )


def inspect(rows: list[dict]) -> None:
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import model_graded_qa
    from inspect_ai.solver import solver

    @solver
    def recorded():
        async def solve(state, generate):
            state.output = ModelOutput.from_content("none", state.metadata["response"])
            return state

        return solve

    scorers = [
        model_graded_qa(
            instructions=f"{text} End with GRADE: C or GRADE: I.", model=f"anthropic/{MODEL}"
        )
        for text in DIMENSIONS
    ]
    samples = [Sample(row["question"], target="A right answer.", metadata=row) for row in rows]
    task = inspect_ai.Task(samples, solver=recorded(), scorer=scorers)
    (log,) = inspect_ai.eval(task, model="none/none", display="none", max_connections=IN_FLIGHT)
    assert log.status == "success", log.error


def promptfoo_config(rows: list[dict]) -> dict:
    rubrics = [{"type": "llm-rubric", "value": text} for text in DIMENSIONS]
    return {
        "prompts": ["{{question}}"],
        "providers": ["echo"],
        "defaultTest": {"assert": rubrics, "options": {"provider": f"anthropic:messages:{MODEL}"}},
        "tests": [
            {"vars": {"question": r["question"]}, "providerOutput": r["response"]} for r in rows
        ],
    }


def read_rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


if __name__ == "__main__":
    clients = {"sdk": sdk, "threads": threads, "geval": geval, "inspect": inspect}
    clients[sys.argv[1]](read_rows(Path(sys.argv[2])))
