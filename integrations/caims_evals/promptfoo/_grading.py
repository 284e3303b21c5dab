"""From what promptfoo gives an assertion to its grading result."""

import os
import traceback
from collections.abc import Callable
from concurrent.futures import TimeoutError as StillRunning
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

from caims_core import CaimsError, ConfigError, Interaction, Verdict
from caims_core._base import InputError, Task, Workers, is_given, tools_of, warn_once
from caims_core._judge import lacking, scoring_of
from caims_core._models import redact, shared_quota
from caims_evals._common.options import configure, judge_list, options_in, scorer_for
from caims_evals._common.pass_fail import UnitLimits, unit_figure
from caims_evals.readers.payloads import DOCUMENT_KEYS, key_among
from caims_evals.readers.promptfoo_text import VARIABLES, at_path, promptfoo_record, transformed

Json = dict[str, Any]


def respond_here(request: Json) -> Json:
    """Grade in this process, and stop if promptfoo ends first: it leaves assertions running."""

    def refuse_quota() -> None:
        if request["script"]:
            raise ConfigError(
                "max_cost and rpm cannot be kept here, because no worker could start and each "
                "assertion is a process of its own. Leave them out, or set TMPDIR to a folder"
                " of your own."
            )

    parent, grading = os.getppid(), Workers().start(Task(partial(respond, request, refuse_quota)))
    try:
        while True:
            try:
                return grading.result(0.5)
            except StillRunning:
                if request["script"] and os.getppid() != parent:
                    raise SystemExit("promptfoo has ended.") from None
    finally:
        grading.stop()


def respond(request: Json, on_quota: Callable[[], None]) -> Json:
    """Return ``result``, or ``error`` and whether it is one of the set-up.

    ``on_quota`` is called when a budget or a rate has to be kept from one assertion to the next.
    """
    try:
        return {"result": _grade(request, on_quota)}
    except CaimsError as error:
        return {"error": str(error), "is_set_up": isinstance(error, ConfigError)}
    except Exception:
        bug = f"This is a bug in caims-evals.\n{redact(traceback.format_exc())}"
        return {"error": bug, "is_set_up": False}


def _grade(request: Json, on_quota: Callable[[], None]) -> Json:
    config = request["config"]
    if "threshold" in config:
        raise ConfigError("threshold belongs on the assertion, beside `config` and not inside it.")
    options = options_in(config, ["minimums", *VARIABLES], "the assertion's config")
    settings, rubric = configure(**options)
    scoring = scoring_of(rubric)
    limits = UnitLimits(
        scoring, _threshold(request, scoring.pass_mark / 100), config.get("minimums")
    )
    (interaction, is_whole), names = (
        _interaction(request),
        [*map(str, judge_list(config.get("judge")))],
    )
    if is_whole and not (is_given(settings, "scope") or settings.precedents):
        settings = settings.model_copy(update={"scope": "conversation"})
    scorer = scorer_for(names, settings, rubric, "Put `judge: NAME` in the assertion's config")
    if request["has_grader"] and not (names or settings.judges):
        warn_once(
            f"The CAIMS judge is {scorer.models[0].name}, because an assertion cannot call "
            "promptfoo's own grader. To name another, put `judge: NAME` in the assertion's config."
        )
    if settings.max_cost is not None or settings.rpm is not None:
        on_quota()
    run = scorer.for_run(shared_quota(settings, "promptfoo"), subject=request["model"])
    if problem := lacking(verdict := run.score(interaction)):
        raise CaimsError(problem)
    return _result(verdict, limits)


def _interaction(request: Json) -> tuple[Interaction, bool]:
    """Also say whether it is a simulated conversation, which is judged as a whole."""
    config, variables = request["config"], dict(request["vars"])
    names = {option: str(config.get(option, default)) for option, default in VARIABLES.items()}
    response = request["output"], request["metadata"], request["vars"]
    for option in VARIABLES.keys() & config.keys():
        if (found := at_path(names[option], *response)) is not None:
            variables[names[option]] = found
        elif names[option] not in variables:
            raise InputError(
                f"{option} is {names[option]!r}, but this test has no such var. It has: "
                f"{', '.join(variables) or 'none'}. Nor is it a path into the response."
            )
    transforms = {entry["contextTransform"] for entry in _own_entries(request)} - {None}
    if transforms and "context_var" not in config:
        variables["context"] = (
            None if len(transforms) > 1 else transformed(transforms.pop(), *response)
        )
        if variables["context"] is None:
            raise InputError(
                "promptfoo does not run contextTransform for this assertion, and ours could not "
                "follow it. Put a path in the config instead, as in context_var: metadata.docs."
            )
    elif not variables.get(names["context_var"]) and (
        key := key_among(request["metadata"], DOCUMENT_KEYS)
    ):
        warn_once(
            f"The judge does not see metadata.{key}. If it holds passages, set context_var to it."
        )
    said = request["prompt"], request["output"]
    record = promptfoo_record(*said, variables, names, request["metadata"])
    record = replace(record, tools=record.tools or tools_of(request["tools"]))
    if not (interaction := record.interaction()).question.strip():
        raise InputError(
            "The question is lost: the prompt is empty or is the output itself, as with "
            f"--model-outputs or the echo provider. Give the test a `{names['query_var']}` var."
        )
    return interaction, record.is_whole


def _threshold(request: Json, default: float) -> Any:
    """Find our own entry among the test's assertions: promptfoo does not say which one is running.

    promptfoo itself fails a score under the running entry's threshold, so of several entries that
    look alike, the lowest threshold is safe. That fails only for one that relies on our default.
    """
    alike = _own_entries(request)
    given = [entry["threshold"] for entry in alike if entry["threshold"] is not None]
    for threshold in given:
        if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
            return threshold
    if len(given) == len(alike) > 0:
        return min(given)
    if min(given, default=1) < default:
        raise ConfigError(
            "This test has CAIMS assertions that differ only in their threshold, and promptfoo "
            "does not say which is running. Give each of them a threshold."
        )
    return default


def _own_entries(request: Json) -> list[Json]:
    ours = [entry for entry in request["assertions"] if _calls_us(entry, request["script"])]
    return [entry for entry in ours if (entry["config"] or {}) == request["config"]] or ours


def _calls_us(entry: Json, script: list[str] | None) -> bool:
    value = str(entry["value"])
    if script is None:
        return True
    if not value.startswith("file://"):
        return script[1] == "main" and "caims_evals" in value
    name, _, function = PurePath(value).name.partition(":")
    return [name, function or "get_assert"] == [PurePath(script[0]).name, script[1]]


def _result(verdict: Verdict, limits: UnitLimits) -> Json:
    result = {
        "pass": limits.passes(verdict),
        # A test's own threshold goes by scores alone, and would let such a row through.
        "score": 0 if limits.fails_at_any_threshold(verdict) else limits.value(verdict),
        "reason": limits.reason(verdict),
        "namedScores": {key: unit_figure(verdict, key) for key in verdict.kpis},
        "metadata": verdict.model_dump(mode="json"),
    }
    usage = verdict.usage
    if usage.input_tokens is not None and usage.output_tokens is not None:
        result["tokensUsed"] = {
            "total": usage.input_tokens + usage.output_tokens,
            "prompt": usage.input_tokens,
            "completion": usage.output_tokens,
            "numRequests": usage.calls,
        }
    return result
