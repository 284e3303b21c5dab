"""Runs the chart library, which kills its process if it cannot reserve gigabytes of addresses."""

import json
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any

_PROGRAM = (
    "import sys, resource, vl_convert; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); "
    "sys.stdout.write(vl_convert.vegalite_to_svg(sys.stdin.read(), allowed_base_urls=[]))"
)
_SECONDS = 60


def svg_of(spec: Mapping[str, Any]) -> str | None:
    """None means that a limit on memory leaves the library no room."""
    if _is_limited():
        return _in_own_process(spec) if _can_draw() else None
    import vl_convert

    return vl_convert.vegalite_to_svg(dict(spec), allowed_base_urls=[])


def _is_limited() -> bool:
    if sys.platform == "win32":
        return False
    import resource

    limits = map(resource.getrlimit, (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(soft != resource.RLIM_INFINITY for soft, _ in limits)


@cache
def _can_draw() -> bool:
    return _in_own_process({"mark": "point", "data": {"values": [{}]}}) is not None


def _in_own_process(spec: Mapping[str, Any]) -> str | None:
    command, given = [sys.executable, "-P", "-X", "utf8", "-c", _PROGRAM], json.dumps(spec).encode()
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, timeout=_SECONDS, check=True
        )
    except (subprocess.SubprocessError, OSError):
        return None
    return done.stdout.decode()
