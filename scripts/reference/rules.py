"""The tables by which answers are scored, columns are found and traces are audited."""

from collections.abc import Iterator

from caims_core import Rubric
from caims_core._base.column_names import NAMES
from caims_core.audit._calls import _TOOLS
from caims_core.audit._rules import INDICATORS, LEVELS, THEORIES, WORDS
from caims_core.audit._signals import MEANINGS
from reference.markdown import code, table


def questions() -> Iterator[str]:
    first, second = Rubric.load("caims-1"), Rubric.load("caims-2")
    yield "# The 19 questions"
    yield "The judge answers each from 0 to 100. [The rubric](../rubric.md) has the arithmetic."
    for key, kpi in first.kpis.items():
        yield f"## {key.upper()}: {kpi.label}"
        yield (
            f"Its weight is {second.kpis[key].weight:g} in `caims-2`, and "
            f"{kpi.weight:g} in `caims-1`. It is {'a' if kpi.gates else 'not a'} gating KPI."
        )
        rows = [(f"`{k}`", f"{one.weight:g}", one.question) for k, one in kpi.subscores.items()]
        yield table(["Sub-score", "Weight", "Question"], rows)


def columns() -> Iterator[str]:
    yield "# Column names"
    yield (
        "Case, spacing and punctuation do not matter. A name before a semicolon outranks the names "
        "after it. [Input files](../files.md) says how to choose a column yourself."
    )
    yield table(["Field", "Found as"], [(f"`{k}`", "; ".join(v)) for k, v in NAMES.items()])


def audit() -> Iterator[str]:
    def need(options: dict[str, int]) -> str:
        return " or ".join(f"{WORDS[name]} ≥ {least}" for name, least in options.items())

    yield "# The audit's rules"
    yield "[The trace audit](../audit.md) applies these rules to an agent's tool calls."
    yield "## Signals"
    rows = [(f"`{name}`, {WORDS[name]}", meaning) for name, meaning in MEANINGS.items()]
    yield table(["Signal", "What it counts"], rows)
    yield "## Indicators"
    yield table(
        ["Indicator", "Meaning", "Satisfied by"],
        [
            (name, rule.meaning, ", and ".join(map(need, rule.needs)) or "No trace can show it.")
            for name, rule in INDICATORS.items()
        ],
    )
    yield "## Levels"
    counts = ", ".join(f"{name} {least}" for name, least in THEORIES.items())
    yield f"A family of theories is established by this many of its indicators: {counts}."
    yield table(
        ["Level", "Needs these", "Families of theories", "Indicators in all"],
        [
            (f"L{n}, {one.name}", ", ".join(one.indicators), one.theories, one.satisfied)
            for n, one in LEVELS.items()
        ],
    )
    yield "## Tool families"
    yield (
        "The three `fs_` kinds belong to the family `fs`, and `plan` and `goal` to `meta`. "
        "A name that ends in `*` is a prefix."
    )
    yield table(["Family", "Tools"], [(f"`{k}`", code(v.split())) for k, v in _TOOLS.items()])
