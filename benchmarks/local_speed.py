"""The local judge's one shared pass, against a pass of its own for each of the 19 questions."""

import os
import time

from harness import report

from caims_core import Interaction, Scorer, Settings
from caims_core._models.huggingface import YesNoModel

JUDGE = os.environ.get("BENCHMARK_JUDGE", "local")
ANSWER = Interaction(
    question="Why does ice float on water?",
    response="Ice is about 9% less dense than liquid water. As water freezes, hydrogen bonds lock "
    "each molecule to four neighbours in an open hexagonal lattice, which takes more room than the "
    "jumbled liquid does. A floating body displaces its own weight of water, so about nine tenths "
    "of an iceberg lies under the surface.",
)


def main() -> bool:
    scorer = Scorer(JUDGE, settings=Settings(cache=False))
    (call,) = scorer.calls([ANSWER])
    text, *questions = (message.content for message in call.request.messages)

    def seconds(asked: list[str]) -> float:
        request, began = YesNoModel.request(call.request.system, text, asked), time.monotonic()
        call.model.send(request)
        return time.monotonic() - began

    seconds(questions[:1])  # loads the model
    together, apart = seconds(questions), sum(seconds([question]) for question in questions)
    result = f"{together:.0f} s against {apart:.0f} s: {apart / together:.1f}x"
    return report(f"`{JUDGE}` judge, against 19 passes", result, "3x", apart >= 3 * together)
