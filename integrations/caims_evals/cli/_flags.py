"""Flags that several subcommands share."""

import inspect
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Judges = Annotated[
    list[str] | None,
    Option(
        "--judge",
        metavar="NAME",
        help="A judge, such as anthropic/claude-sonnet-5, local or mock. Repeat it for a panel.",
    ),
]
Weights = Annotated[
    str | None,
    Option("--weights", metavar="JSON", help='KPI weights, as in {"aq": 0.28, "eq": 0.30}.'),
]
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
DryRun = Annotated[
    bool, Option("--dry-run", help="Count the calls and estimate the cost. Needs no key.")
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
JUnit = Annotated[
    Path | None, Option("--junit", metavar="FILE", help="Save JUnit XML, with a test for each row.")
]
Families = Annotated[
    list[str] | None,
    Option("--family", metavar="TOOL=FAMILY", help="A tool's family, as in run_tests=shell."),
]
NoText = Annotated[
    bool, Option("--no-text", help="Save neither the judged text nor the judge's quotes of it.")
]
GroupBy = Annotated[
    str | None,
    Option("--group-by", metavar="FIELD", help="Give a mean for each value of this column."),
]
MaxUnscored = Annotated[
    str,
    Option(
        "--max-unscored",
        metavar="N",
        show_default=False,
        help="How many rows may lack a score: a count, or a share such as 0.02 or 2% [0].",
    ),
]
Effort = Annotated[
    str | None,
    Option(metavar="LEVEL", help="How hard a reasoning judge thinks: low, medium or high."),
]
MaxTokens = Annotated[
    int | None,
    Option(metavar="N", help="The most tokens in a judge's reply, with its thinking [8000]."),
]
Threshold = Annotated[
    float | None,
    Option(
        "--threshold",
        metavar="N",
        help="The lowest score with which a row passes [the rubric's pass mark, 70 by default].",
    ),
]
Tone = Annotated[
    bool | None, Option("--tone", help="Rate the emotional tone, in a call of its own.")
]


@dataclass
class Judging:
    judge: Judges = None
    samples: Annotated[int | None, Option(metavar="N", help="How often to ask each judge [1].")] = (
        None
    )
    rubric: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="caims-2, caims-1 (the original's formula) or a TOML file [caims-2].",
        ),
    ] = None
    effort: Effort = None
    max_tokens: MaxTokens = None
    weights: Weights = None
    gate: Annotated[
        float | None,
        Option(metavar="N", help="Lower the score if AQ, CFI, EQ or SQ is under N; 0 is off [70]."),
    ] = None
    criteria: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A sentence that every answer must meet. You can repeat it."),
    ] = None
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="A text file of rules for every answer.")
    ] = None
    precedents: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Labelled answers to the same questions. You can repeat it."),
    ] = None
    scope: Annotated[
        str | None,
        Option(
            metavar="NAME", help="turn judges the last turn; conversation judges them all [turn]."
        ),
    ] = None
    check_citations: Annotated[
        bool | None,
        Option("--check-citations", help="Look up references. A false one caps the score at 35."),
    ] = None
    strict_citations: Annotated[
        bool | None,
        Option("--strict-citations", help="Also count a reference that cannot be found as false."),
    ] = None


@dataclass
class Spending:
    concurrency: Annotated[int | None, Option(metavar="N", help="The most calls at once [8].")] = (
        None
    )
    rpm: Annotated[
        float | None, Option(metavar="N", help="At most N requests a minute, with retries.")
    ] = None
    max_cost: Annotated[
        float | None,
        Option(metavar="USD", help="Stop before the cost could pass this many dollars."),
    ] = None
    no_cache: Annotated[
        bool, Option("--no-cache", help="Neither read nor write the reply cache.")
    ] = False

    def options(self) -> dict[str, Any]:
        cache = False if self.no_cache else None
        return {
            "concurrency": self.concurrency,
            "rpm": self.rpm,
            "max_cost": self.max_cost,
            "cache": cache,
        }


@dataclass
class Gates:
    threshold: Threshold = None
    fail_under: Annotated[
        list[float] | None, Option(metavar="N", help="Exit 1 if the mean score is under N.")
    ] = None
    minimums: Annotated[
        list[str] | None,
        Option(
            "--min",
            metavar="KEY=N",
            help="Exit 1 if a KPI or sub-score averages under N, as in eq=60.",
        ),
    ] = None
    min_pass_rate: Annotated[
        list[float] | None,
        Option(
            metavar="SHARE",
            help="Exit 1 if a smaller share of the rows pass, as in 0.95. Each row must then "
            "reach --fail-under and --min too.",
        ),
    ] = None
    max_unscored: MaxUnscored = "0"


@dataclass
class Outputs:
    output: Results = None
    junit: JUnit = None
    markdown: Markdown = False
    no_text: NoText = False
    as_json: Json = False
    group_by: GroupBy = None


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each field of a dataclass among a command's parameters into a flag of its own."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(kind).parameters for name, kind in groups.items()}

    @wraps(command)
    def call(**flags: Any) -> None:
        for name, kind in groups.items():
            flags[name] = kind(**{field: flags.pop(field) for field in fields[name]})
        command(**flags)

    flat = (flag for name, one in own.items() for flag in fields.get(name, {name: one}).values())
    keywords = [one.replace(kind=one.KEYWORD_ONLY) for one in flat]
    call.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    return call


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


def files_or_stdin(files: Sequence[str] | None, otherwise: str) -> Sequence[str]:
    from caims_core import ConfigError

    if not files and (sys.stdin is None or sys.stdin.isatty()):
        raise ConfigError(otherwise)
    if files and len(set(files)) < len(files):
        raise ConfigError("A file is named twice, so its rows would count twice. Name it once.")
    return files or ["-"]
