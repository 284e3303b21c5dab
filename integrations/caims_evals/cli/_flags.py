"""Flags that several subcommands share."""

from typing import Annotated

from typer import Option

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
Concurrency = Annotated[
    int | None, Option("--concurrency", metavar="N", help="Calls in flight at once [8].")
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the reply cache.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
