"""``caims doctor``."""

import json
import platform
import sys
from dataclasses import asdict
from typing import Annotated, Any

import typer
from typer import Option

from caims_evals.cli import _flags as flags
from caims_evals.cli._flags import Exit


def doctor(
    live: Annotated[bool, Option("--live", help="Make one real call to each judge.")] = False,
    judge: flags.Judges = None,
    effort: flags.Effort = None,
    max_tokens: flags.MaxTokens = None,
    as_json: flags.Json = False,
) -> None:
    """Check Python, the frameworks, the judge and the cache.

    Only --live shows whether a judge works. It makes one uncached call to each judge, and reports
    whether the reply was valid, which parameters were accepted, how long it took and what it cost.
    """
    from caims_core._base import __version__
    from caims_evals.cli._hosts import HOSTS

    report: dict[str, Any] = {
        "kind": "doctor",
        "format": 1,
        "package_version": __version__,
        "python": {"version": platform.python_version(), "path": sys.executable},
        "hosts": {name: host.version() for name, host in HOSTS.items()},
        **dict.fromkeys(["judges", "why", "rubric", "cache", "live", "calls", "problem"]),
    }
    installed = ((name, version) for name, version in report["hosts"].items() if version)
    remarks = {name: HOSTS[name].remark(version) for name, version in installed}
    report["untested_hosts"] = {name: remark for name, remark in remarks.items() if remark}
    code = _examine(report, judge, live, effort=effort, max_tokens=max_tokens)
    if as_json:
        print(json.dumps(report))
    else:
        _show(report)
    raise typer.Exit(code)


def _examine(report: dict[str, Any], named: list[str] | None, live: bool, **options: Any) -> Exit:
    """Fill in the report as far as the set-up allows."""
    from caims_core import ConfigError
    from caims_core._base import judge_variable
    from caims_core._judge import SET_UP, failure_sentences, try_judges
    from caims_core._models import configured_judges, describe_cache
    from caims_evals._common.options import configure, judge_list, scorer_for

    try:
        settings, rubric = configure(samples=1, **options)
        report["rubric"] = rubric.name
        report["cache"] = {"enabled": settings.cache, **describe_cache(settings.cache_dir)}
        report["judges"] = judge_list(named) or list(configured_judges(settings))
        once = dict.fromkeys(["cache", "tone", "check_citations", "strict_citations"], False)
        scorer = scorer_for(named, settings.model_copy(update=once), rubric, "Pass --judge NAME")
        source = "--judge" if named else judge_variable()
        report["why"] = (
            f"named in {source}" if source else "ANTHROPIC_API_KEY is set and none is named"
        )
        if not live:
            scorer.check()
            return Exit.FINE
        trials, verdict = try_judges(scorer)
    except ConfigError as error:
        report["problem"] = str(error)
        return Exit.FINE if report["judges"] == [] and not live else Exit.BAD_SETUP
    report["live"], report["calls"] = verdict.model_dump(mode="json"), list(map(asdict, trials))
    report["problem"] = " ".join(failure_sentences(verdict)) or None
    if any(failure.kind == SET_UP for failure in verdict.failures):
        return Exit.BAD_SETUP
    return Exit.UNSCORED if verdict.failures else Exit.FINE


def _show(report: dict[str, Any]) -> None:
    from caims_core._base import count, printable
    from caims_evals.cli._hosts import HOSTS

    lines = {
        "caims-evals": report["package_version"],
        "Python": f"{report['python']['version']} at {report['python']['path']}",
    }
    for name, version in report["hosts"].items():
        lines[name] = version or f"not found. Install it with: {HOSTS[name].install()}"
    for name, remark in report["untested_hosts"].items():
        lines[name] += f" ({remark})"
    names = ", ".join("MOCK" if name == "mock" else name for name in report["judges"] or ())
    lines["Judge"] = f"{names} ({report['why']})" if names else "none"
    if cache := report["cache"]:
        lines["Rubric"] = report["rubric"]
        state = (
            cache["problem"] or f"{count(cache['replies'], 'reply')}, {cache['bytes'] / 1e6:.1f} MB"
        )
        lines["Cache"] = f"{cache['path']} ({state if cache['enabled'] else 'turned off'})"
    if names and not report["calls"]:
        lines["Live call"] = "none was made. To find out if the judge works: caims doctor --live"
    for label, text in lines.items():
        print(printable(f"{label:<12} {text}"))
    for call in report["calls"] or ():
        print(printable(f"\n{call['judge']}, one call with the rubric {report['rubric']}"))
        for label, text in _call_lines(call, report["live"]["readings"]).items():
            print(printable(f"  {label:<10} {text}"))
    if report["problem"] and not report["calls"]:
        print(f"\n{printable(report['problem'])}")


def _call_lines(call: dict[str, Any], readings: list[dict[str, Any]]) -> dict[str, str]:
    from caims_core._base import dollars

    usage, lines = call["usage"], {}
    if failure := call["failure"]:
        lines["Reply"] = (
            f"{'not valid' if usage['calls'] else 'none'} ({failure['kind']}). {failure['message']}"
        )
    else:
        score = next(one["score"] for one in readings if one["judge"] == call["judge"])
        when = " at the second try" * (usage["calls"] > 1)
        lines["Reply"] = f"valid{when}. It gave a right sum the proxy score {score:g}."
    if not usage["calls"]:
        return lines
    label = "Requested" if "requested" in call["accepted"] else "Accepted"
    sent = call["accepted"].get("requested", call["accepted"]).items()
    accepted = (
        name if value is True else f"{name}={value}" for name, value in sent if value is not False
    )
    return lines | {
        "Model": call["served_model"] or "not named by the server",
        label: ", ".join(accepted) or "no parameters",
        "Dropped": ", ".join(call["dropped"]) or "nothing",
        "Latency": f"{call['seconds']:.1f} s",
        "Cost": dollars(usage["cost_usd"]),
    }
