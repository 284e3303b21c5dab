"""What caims-2 finds in some of our controls, from replies that a model gave earlier."""

import json
from collections.abc import Iterator
from pathlib import Path

from caims_core import Reply, Request, Scorer, Settings, Verdict
from caims_evals import load_controls

REPLIES = Path(__file__).with_name("recorded.jsonl")
NOTICE = (
    "RECORDED REPLIES: no judge is being called. A large Claude model wrote these replies to the "
    "caims-2 prompt earlier, outside the provider's API. They now go through the real scorer."
)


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
