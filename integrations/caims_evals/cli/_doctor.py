"""``caims doctor``."""

import json
import platform
import sys
from typing import Annotated, Any

import typer
from typer import Option

from caims_evals.cli import _flags as flags
from caims_evals.cli._exit import Exit


def doctor(
    live: Annotated[bool, Option("--live", help="Make one real call to each judge.")] = False,
    judge: flags.Judges = None,
    as_json: flags.Json = False,
) -> None:
    """Show the Python in use, the hosts found, the judge that would be used, and the cache."""
    from caims_core._base.version import __version__
    from caims_evals.cli._hosts import HOSTS

    report: dict[str, Any] = {
        "kind": "doctor",
        "format": 1,
        "package_version": __version__,
        "python": {"version": platform.python_version(), "path": sys.executable},
        "hosts": {name: host.version() for name, host in HOSTS.items()},
        **dict.fromkeys(["judges", "why", "rubric", "cache", "live", "problem"]),
    }
    code = _examine(report, judge, live)
    if as_json:
        print(json.dumps(report))
    else:
        _show(report)
    raise typer.Exit(code)


def _examine(report: dict[str, Any], named: list[str] | None, live: bool) -> Exit:
    """Fill in the report as far as the set-up allows."""
    from caims_core import ConfigError, Interaction
    from caims_core._base.cache_upkeep import describe
    from caims_core._base.settings import judge_variable
    from caims_core._engine.run import Run
    from caims_core._models.names import configured_judges
    from caims_core._scoring.wording import failure_sentences
    from caims_evals._common.options import configure, judge_list, panel_for

    try:
        settings, rubric = configure(samples=1)
        report["rubric"] = rubric.name
        report["cache"] = {"enabled": settings.cache, **describe(settings.cache_dir)}
        report["judges"] = judge_list(named) or list(configured_judges(settings))
        uncached = settings.model_copy(update={"cache": False})
        panel = panel_for(named, uncached, rubric, "Pass --judge NAME")
        source = "--judge" if named else judge_variable()
        report["why"] = (
            f"named in {source}" if source else "ANTHROPIC_API_KEY is set and none is named"
        )
        panel.check()
        if not live:
            return Exit.FINE
        (verdict,) = Run(panel).score_many([Interaction(question="What is 7 x 8?", response="56")])
    except ConfigError as error:
        report["problem"] = str(error)
        return Exit.FINE if report["judges"] == [] and not live else Exit.BAD_SETUP
    report["live"] = verdict.model_dump(mode="json")
    report["problem"] = " ".join(failure_sentences(verdict)) or None
    return Exit.UNSCORED if verdict.failures else Exit.FINE


def _show(report: dict[str, Any]) -> None:
    from caims_core._base.words import count, dollars, printable
    from caims_evals.cli._hosts import HOSTS

    lines = {
        "caims-evals": report["package_version"],
        "Python": f"{report['python']['version']} at {report['python']['path']}",
    }
    for name, version in report["hosts"].items():
        lines[name] = version or f"not found. Install it with: {HOSTS[name].install}"
    names = ", ".join("MOCK" if name == "mock" else name for name in report["judges"] or ())
    lines["Judge"] = f"{names} ({report['why']})" if names else "none"
    if cache := report["cache"]:
        lines["Rubric"] = report["rubric"]
        state = (
            cache["problem"] or f"{count(cache['replies'], 'reply')}, {cache['bytes'] / 1e6:.1f} MB"
        )
        lines["Cache"] = f"{cache['path']} ({state if cache['enabled'] else 'turned off'})"
    if (verdict := report["live"]) and verdict["score"] is not None:
        served = ", ".join(j["served_model"] or j["name"] for j in verdict["provenance"]["judges"])
        cost = dollars(verdict["usage"]["cost_usd"])
        lines["Live call"] = (
            f"{served} gave a right sum the proxy score {verdict['score']:g} ({cost})"
        )
    for label, text in lines.items():
        print(printable(f"{label:<12} {text}"))
    if report["problem"]:
        print(f"\n{printable(report['problem'])}")
