"""The flags and the exit codes that the subcommands share."""

import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from enum import IntEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, ClassVar, get_args

from typer import Argument, Option
from typer.core import TyperCommand

from caims_core._base import Options, dig


class Exit(IntEnum):
    FINE = 0
    MISSED = 1
    BAD_SETUP = 2
    UNSCORED = 3
    """Outranks ``MISSED``: a mean over the rows that were left proves nothing."""
    BUG = 4
    INTERRUPTED = 130


Judges = Annotated[
    list[str] | None,
    Option(
        "--judge",
        metavar="NAME",
        help="A judge, such as anthropic/claude-sonnet-5, local or mock. Repeat it for a panel.",
    ),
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
    Option("--group-by", metavar="FIELD", help="Give the figures for each value of this column."),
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
Threshold = Annotated[
    float | None,
    Option(
        "--threshold",
        metavar="N",
        help="The lowest score with which a row passes [the rubric's pass mark, 70 by default].",
    ),
]


def _flag(name: str) -> Any:
    """Return the flag for one of the `Options`."""
    field = Options.model_fields[name]
    text = str(field.description)
    if field.default == ():
        text += " You can repeat it."
    elif field.default:
        text = f"{text[:-1]} [{field.default}]."
    metavar = dig(field.json_schema_extra, "metavar")
    return Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)


def _parameter(name: str) -> Any:
    """Return that flag with its type. What is not a number is text, which `Settings` checks."""
    field, flag = Options.model_fields[name], _flag(name)
    kinds = [field.annotation, *get_args(field.annotation)]
    text = Path if flag.metavar == "FILE" else str
    kind: Any = next((one for one in (bool, int, float) if one in kinds), text)
    return Annotated[(list[kind] if field.default == () else kind) | None, flag]


Weights = Annotated[str | None, _flag("weights")]
Effort = Annotated[str | None, _flag("effort")]
MaxTokens = Annotated[int | None, _flag("max_tokens")]
Tone = Annotated[bool | None, _flag("tone")]
Saved = Annotated[str, Argument(metavar="RESULTS", help="Saved results.")]
Seed = Annotated[int, Option(metavar="N", help="Another seed draws other rows.")]
Labels = Annotated[
    Path | None,
    Option("--labels", metavar="FILE", help="Labels to join by id, as from `caims sample`."),
]
LabelColumn = Annotated[
    str | None,
    Option("--label", metavar="COLUMN", help="The labels' column, or a path such as review.ok."),
]
Good = Annotated[
    str | None, Option("--good", metavar="VALUE", help="The label that means a good answer.")
]
_SPENT = ("rpm", "max_cost")


class Judging(dict[str, Any]):
    heading = "Judge and rubric"
    flags: ClassVar[dict[str, Any]] = {"judge": Judges} | {
        name: _parameter(name) for name in Options.model_fields if name not in (*_SPENT, "tone")
    }


class Spending(dict[str, Any]):
    heading = "Cost and speed"
    flags: ClassVar[dict[str, Any]] = {name: _parameter(name) for name in _SPENT} | {
        "concurrency": Annotated[
            int | None, Option(metavar="N", help="The most calls at once [8].")
        ],
        "no_cache": Annotated[
            bool | None, Option("--no-cache", help="Neither read nor write the reply cache.")
        ],
    }

    def options(self) -> dict[str, Any]:
        given = dict(self)
        return {"cache": False if given.pop("no_cache") else None} | given


@dataclass
class Gates:
    heading: ClassVar[str] = "Limits"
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
    min_group_pass_rate: Annotated[
        list[float] | None,
        Option(metavar="SHARE", help="The same for each group of --group-by."),
    ] = None
    max_unscored: MaxUnscored = "0"


@dataclass
class Outputs:
    heading: ClassVar[str] = "Output"
    output: Results = None
    junit: JUnit = None
    markdown: Markdown = False
    no_text: NoText = False
    as_json: Json = False
    group_by: GroupBy = None


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Spell out each group among a command's parameters, such as `Judging`, as its flags."""
    own = inspect.signature(command).parameters
    groups = {n: p.annotation for n, p in own.items() if hasattr(p.annotation, "heading")}
    members = {name: _members(kind) for name, kind in groups.items()}

    @wraps(command)
    def call(**flags: Any) -> None:
        for name, kind in groups.items():
            flags[name] = kind(**{one.name: flags.pop(one.name) for one in members[name]})
        command(**flags)

    flat = (flag for name, one in own.items() for flag in members.get(name, [one]))
    keywords = [one.replace(kind=one.KEYWORD_ONLY) for one in flat]
    call.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    return call


def _members(group: Any) -> list[inspect.Parameter]:
    if is_dataclass(group):
        return list(inspect.signature(group).parameters.values())  # type: ignore[arg-type]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return [
        inspect.Parameter(name, keyword, default=None, annotation=flag)
        for name, flag in group.flags.items()
    ]


class Command(TyperCommand):
    """Lists a command's flags under headings, if it has many."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        headings = {"tone": Judging.heading} | dict.fromkeys(["dry_run", "batch"], Spending.heading)
        for group in (Judging, Spending, Gates, Outputs):
            headings |= {one.name: group.heading for one in _members(group)}
        flags, sections = self.get_params(ctx), defaultdict(list)
        for flag in flags:
            heading = headings.get(str(flag.name), "Options") if len(flags) > 15 else "Options"
            is_argument = flag.param_type_name == "argument"
            sections["Arguments" if is_argument else heading].append(help_of(flag, ctx))
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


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


def help_of(flag: Any, context: Any) -> tuple[str, str]:
    """Typer puts Python's name for an argument's type after it, which tells a user nothing."""
    name, text = flag.get_help_record(context)
    return re.sub(r" <(list\[\w+\]|str|path)>$", "", name), text
