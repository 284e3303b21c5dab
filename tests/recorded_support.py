"""Lets the loopback provider give the recorded replies that the demo and the manual show."""

import json

from caims_evals import load_controls
from support import ROOT


def recorded_replies():
    """Return a script for the stand-in. It leaves all other requests to the stand-in itself."""
    asked = {item.id: item.interaction for item in load_controls().items}
    rows = map(json.loads, (ROOT / "examples/demo/recorded.jsonl").read_bytes().splitlines())
    known = [(asked[row["id"]], json.dumps(row["reply"])) for row in rows]

    def script(request):
        for one, reply in known:
            if one.question in request.judged and one.response in request.judged:
                return reply
        return None

    return script
