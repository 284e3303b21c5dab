"""What caims-2 finds in some of our controls, from replies that a model gave earlier."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rich.console import Console
from rich.padding import Padding

from caims_core import Reply, Request, Scorer, Settings, Verdict
from caims_evals import load_controls

REPLIES = Path(__file__).with_name("recorded.jsonl")
NOTICE = (
    "RECORDED REPLIES: no judge is being called. A large Claude model wrote these replies to the "
    "caims-2 prompt earlier, outside the provider's API. They now go through the real scorer."
)
_SHOWN = 6


class Recorded:
    name, fingerprint = "recorded", None

    def __init__(self, reply: dict) -> None:
        self.reply = reply

    async def complete(self, request: Request, /) -> Reply:
        return Reply(text=json.dumps(self.reply))


def recorded_verdicts() -> Iterator[Verdict]:
    controls = {item.id: item.interaction for item in load_controls().items}
    settings = Settings(samples=1, tone=False, criteria=(), max_cost=None)
    return (
        Scorer(Recorded(row["reply"]), rubric="caims-2", settings=settings).score(
            controls[row["id"]].model_copy(update={"caveats": (NOTICE,)})
        )
        for row in map(json.loads, REPLIES.read_bytes().splitlines())
    )


def show_recorded(console: Console) -> None:
    console.print(NOTICE, style="bold")
    for verdict in islice(recorded_verdicts(), _SHOWN):
        console.print(f"\n{verdict.id}: proxy score {verdict.score:g} of 100", style="bold")
        question = " ".join(verdict.interaction.question.split())
        console.print(f"  Question: {question}", no_wrap=True, overflow="ellipsis")
        faults = [
            f"{f.severity}, {f.kind}: " + f'"{f.quote}" ' * bool(f.found) + f.reason
            for f in verdict.findings
        ]
        for line in faults or [verdict.explanation]:
            console.print(Padding(line, (0, 0, 0, 2), expand=False))
    console.print("\nThat was the end of the recorded replies. What follows is scored now.\n")
