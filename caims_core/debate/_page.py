"""A debate, for people."""

from caims_core._base.page import Grid, Line, Page, body_of, headline
from caims_core._base.words import count, dollars, shown
from caims_core._judge.verdict import Verdict
from caims_core.debate._result import Debate


@body_of.register
def _debate_page(debate: Debate, full: bool) -> Page:
    scored = f"{debate.scored} of {count(len(debate.turns), 'turn')} scored"
    yield headline(f"Debate ({debate.debate_format}): {scored}", mock=debate.mock)
    yield Line(debate.topic or None)
    yield Line(debate.failure and f"It stopped early: {debate.failure}", "bad")
    outcomes = {
        True: "Everyone signed the draft.",
        False: "The rounds ended with an objection.",
    }
    yield Line(None if debate.agreed is None else outcomes[debate.agreed])
    rows = [
        [str(turn.round), turn.speaker, turn.move, *_figures(turn.verdict)] for turn in debate.turns
    ]
    yield Grid(
        "",
        [">Round", "Speaker", "Move", ">Score", ">Composite", "Limited by"],
        [] if full else rows,
    )
    named = [[name.replace("_", " ").capitalize(), shown(value)] for name, value in debate.metrics]
    yield Grid("", ["Metric", ">Value"], named)
    yield Line("")
    yield Line(f"{count(debate.usage.calls, 'call')}, {dollars(debate.usage.cost_usd)}.")


def _figures(verdict: Verdict | None) -> list[str]:
    if verdict is None or verdict.score is None:
        return [
            "unscored",
            "-",
            ", ".join({f.kind: "" for f in verdict.failures} if verdict else ()),
        ]
    return [shown(verdict.score), shown(verdict.composite), verdict.limited_by or ""]
