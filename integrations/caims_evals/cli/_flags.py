"""Flags that several subcommands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Judges = Annotated[
    list[str] | None,
    Option(
        "--judge",
        metavar="NAME",
        help="A judge, such as anthropic/claude-sonnet-5, local or mock. Repeat it for a panel.",
    ),
]
Samples = Annotated[int | None, Option("--samples", metavar="N", help="Readings per judge [1].")]
Rubric = Annotated[
    str | None,
    Option("--rubric", metavar="NAME", help="caims-1, caims-1-assistant or a TOML file [caims-1]."),
]
Weights = Annotated[
    str | None,
    Option("--weights", metavar="JSON", help='KPI weights, as in {"cq": 0.17, "eq": 0.30}.'),
]
Gate = Annotated[
    float | None,
    Option("--gate", metavar="N", help="A gating KPI under N lowers the score; 0 is off [70]."),
]
CheckCitations = Annotated[
    bool | None,
    Option("--check-citations", help="Look up references. A false one caps the score at 35."),
]
StrictCitations = Annotated[
    bool | None, Option("--strict-citations", help="Also count those that a search cannot find.")
]
Tone = Annotated[
    bool | None, Option("--tone", help="Rate the emotional tone, in a call of its own.")
]
Concurrency = Annotated[
    int | None, Option("--concurrency", metavar="N", help="Calls in flight at once [8].")
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the reply cache.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Files = Annotated[
    list[str] | None, Argument(metavar="FILE", help="A file, or - for standard input.")
]
Mappings = Annotated[
    list[str] | None,
    Option("--map", metavar="FIELD=COLUMN", help="The column for a field, as in response=Reply."),
]
SkipInvalid = Annotated[
    bool, Option("--skip-invalid", help="Leave out rows that cannot be read, and count them.")
]
Limit = Annotated[int | None, Option("--limit", metavar="N", min=1, help="Only the first N rows.")]
Rpm = Annotated[
    float | None, Option("--rpm", metavar="N", help="At most N requests a minute, with retries.")
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Count the calls and estimate the cost. Needs no key.")
]
MaxCost = Annotated[
    float | None,
    Option("--max-cost", metavar="USD", help="Send no call that could take the cost past this."),
]
Batch = Annotated[
    bool, Option("--batch", help="Use the provider's batch API: half price, up to 24 hours.")
]
Results = Annotated[
    Path | None,
    Option("-o", "--output", metavar="FILE", help="Save the verdicts: JSON Lines, or a .csv."),
]
Output = Annotated[
    Path | None, Option("-o", "--output", metavar="FILE", help="Save the result as JSON.")
]
Markdown = Annotated[bool, Option("--markdown", help="Print Markdown, as for a pull request.")]
Families = Annotated[
    list[str] | None,
    Option("--family", metavar="TOOL=FAMILY", help="A tool's family, as in run_tests=shell."),
]
NoText = Annotated[
    bool, Option("--no-text", help="Save neither the judged text nor the judge's quotes of it.")
]
GroupBy = Annotated[
    str | None, Option("--group-by", metavar="FIELD", help="Also give a mean for each value.")
]
FailUnder = Annotated[
    float | None, Option("--fail-under", metavar="N", help="Exit 1 if the mean score is under N.")
]
Minimums = Annotated[
    list[str] | None,
    Option("--min", metavar="KEY=N", help="The same for a KPI or a sub-score, as in eq=60."),
]
MinPassRate = Annotated[
    float | None,
    Option(
        "--min-pass-rate",
        metavar="SHARE",
        help="Apply those limits to each row, and exit 1 if under this share pass, as in 0.95.",
    ),
]
MaxUnscored = Annotated[
    str,
    Option(
        "--max-unscored",
        metavar="N",
        show_default=False,
        help="Unscored rows to allow before exit 3: a count, or a share such as 0.02 or 2% [0].",
    ),
]


def pairs(given: list[str] | None, flag: str, example: str) -> dict[str, str]:
    """Read a flag that is repeated as ``KEY=VALUE``."""
    from caims_core import ConfigError

    found: dict[str, str] = {}
    for entry in given or ():
        key, equals, value = entry.partition("=")
        if not equals or key.strip().lower() in found:
            raise ConfigError(f"{flag} takes each key once, as in {flag} {example}, not {entry!r}.")
        found[key.strip().lower()] = value.strip()
    return found
