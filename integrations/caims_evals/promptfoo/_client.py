"""The assertion, which hands its work to one warm process for the whole promptfoo run.

promptfoo starts a new Python for every assertion, and importing an SDK in each would make a run
many times dearer. Where the worker cannot be had, the work is done here.
"""

import os
import sys
from typing import Any

_ENTRY_KEYS = ("value", "config", "threshold", "contextTransform")


def get_assert(output: Any, context: dict[str, Any]) -> dict[str, Any]:
    """Score an output on the CAIMS rubric, as a behavioural proxy from 0 to 1.

    Returns promptfoo's grading result, with the KPIs as named scores and the whole verdict as its
    metadata. The options are in the assertion's ``config``.

    Raises:
        ConfigError: An option, the set-up or the test case is at fault.
        CaimsError: The judge failed. Returned as a failure, that would pass under ``not-python``.
    """
    under_promptfoo = _is_under_promptfoo()
    request = _request(output, context, sys.argv[1:3] if under_promptfoo else None)
    response = None
    if under_promptfoo and os.name == "posix":
        from caims_evals.promptfoo._channel import ask_worker

        response = ask_worker(request)
    if response is None:
        from caims_evals.promptfoo._grading import respond_here

        response = respond_here(request)
    for warning in response.get("warnings", ()):
        print(f"caims: {warning}", file=sys.stderr)
    if "error" not in response:
        result: dict[str, Any] = response["result"]
        return result
    from caims_core import CaimsError, ConfigError

    if under_promptfoo:
        sys.tracebacklimit = 0  # promptfoo shows all of a traceback as the reason
    raise (ConfigError if response["is_set_up"] else CaimsError)(response["error"])


def get_audit_assert(output: Any, context: dict[str, Any]) -> dict[str, Any]:
    """Audit an output that holds an agent's trace against 14 indicators. No model is called.

    The score is the share of the 11 assessable indicators that are satisfied, and the metadata is
    the whole audit. The ``config`` takes ``level``, ``require`` and ``families``.

    Raises:
        ConfigError: An option is at fault, or the output is not one trace in a known format.
    """
    from caims_core import ConfigError
    from caims_evals.promptfoo._audit import grade_trace

    try:
        return grade_trace(output, context.get("config") or {})
    except ConfigError:
        if _is_under_promptfoo():
            sys.tracebacklimit = 0
        raise


def _is_under_promptfoo() -> bool:
    return len(sys.argv) == 5 and os.path.basename(sys.argv[0]) == "wrapper.py"


def _request(output: Any, context: dict[str, Any], script: list[str] | None) -> dict[str, Any]:
    """Take only what is needed: the context also holds the providers' keys."""
    provider = context.get("provider")
    provider = provider if isinstance(provider, dict) else {}
    test = context.get("test") or {}
    graders = [test.get("options") or {}, *(test.get("assert") or ())]
    return {
        "has_grader": any(one.get("provider") for one in graders),
        "output": output,
        "prompt": (context.get("providerResponse") or {}).get("prompt") or context.get("prompt"),
        "metadata": (context.get("providerResponse") or {}).get("metadata")
        or context.get("metadata"),
        "vars": context.get("vars") or {},
        "config": context.get("config") or {},
        "assertions": _python_assertions(test.get("assert")),
        "tools": (provider.get("config") or {}).get("tools"),
        "script": script,
        "model": provider.get("modelName") or provider.get("id"),
    }


def _python_assertions(entries: Any) -> list[dict[str, Any]]:
    found = []
    for entry in entries or ():
        if entry.get("type") in ("python", "not-python"):
            found.append({key: entry.get(key) for key in _ENTRY_KEYS})
        found += _python_assertions(entry.get("assert"))
    return found
