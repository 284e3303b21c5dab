"""The 14 indicators and the levels, as data. The meanings are our own paraphrases."""

from typing import NamedTuple

Need = dict[str, int]
"""Counts and their minimums. Reaching any one of them meets the need."""


class Rule(NamedTuple):
    meaning: str
    needs: tuple[Need, ...] = ()
    """With none, no trace can show the indicator."""


class Level(NamedTuple):
    name: str
    indicators: tuple[str, ...]
    theories: int
    satisfied: int


INDICATORS = {
    "RPT-1": Rule("input processing feeds back on itself", ({"calls": 3}, {"laterCalls": 2})),
    "RPT-2": Rule("input is organised into one picture", ({"dependentCalls": 2},)),
    "GWT-1": Rule("specialists work side by side", ({"families": 4}, {"tools": 5}, {"calls": 8})),
    "GWT-2": Rule("a small workspace forces selection", ({"compactions": 1},)),
    "GWT-3": Rule(
        "content reaches every specialist", ({"artifactReuse": 1}, {"moduleSuccessions": 2})
    ),
    "GWT-4": Rule(
        "state decides who is asked next", ({"dependentCalls": 1}, {"moduleSuccessions": 3})
    ),
    "HOT-1": Rule("perception is generative or noisy"),
    "HOT-2": Rule("a monitor tells signal from noise", ({"recoveries": 1},)),
    "HOT-3": Rule(
        "action follows revised beliefs", ({"recoveries": 1}, {"planCalls": 1, "goalCalls": 1})
    ),
    "HOT-4": Rule("sparse codes form a similarity space"),
    "AST-1": Rule("it models its own attention"),
    "PP-1": Rule("input is handled by predicting it", ({"injectionLoops": 1},)),
    "AE-1": Rule(
        "goals are pursued using feedback",
        ({"calls": 5}, {"steps": 2}, {"dependentCalls": 1, "planCalls": 2}),
    ),
    "AE-2": Rule(
        "it models how outputs change inputs", ({"selfReadbacks": 1}, {"injectionLoops": 1})
    ),
}
THEORIES = {"RPT": 2, "GWT": 3, "HOT": 2, "AST": 1, "PP": 1, "AE": 2}
"""How many of its indicators establish each family of theories."""
LEVELS = {
    1: Level("no gate met", (), 0, 0),
    2: Level("recurrent loop", ("RPT-1", "AE-1"), 2, 2),
    3: Level("global workspace", ("RPT-1", "GWT-1", "GWT-2", "GWT-4", "AE-1"), 3, 6),
    4: Level("metacognitive monitoring", ("GWT-4", "HOT-2", "HOT-3", "PP-1", "AE-2"), 4, 8),
    5: Level("attention schema", ("GWT-4", "HOT-2", "HOT-3", "PP-1", "AE-2", "AST-1"), 6, 11),
}
WORDS = {
    "calls": "calls",
    "laterCalls": "calls after step 1",
    "steps": "steps",
    "tools": "tools",
    "families": "tool families",
    "compactions": "compactions",
    "planCalls": "plan calls",
    "goalCalls": "goal calls",
    "dependentCalls": "dependent calls",
    "moduleSuccessions": "changes of family",
    "recoveries": "recoveries",
    "artifactReuse": "reused files",
    "selfReadbacks": "readbacks",
    "injectionLoops": "uses of own files",
}
ASSESSABLE = tuple(name for name, rule in INDICATORS.items() if rule.needs)
