"""Finds retrieved passages in a provider's response.

promptfoo does not run ``contextTransform`` for a Python assertion, so we follow the simple ones: a
path, then perhaps ``.map`` to one key, then perhaps ``.join``.
"""

import re
from collections.abc import Mapping
from typing import Any

from caims_core._base.chat_parts import loaded
from caims_core._base.values import look_up

_PATH = r"(?:\.\w+)*?"
_TRANSFORM = re.compile(
    rf"(?:return )?(?:context\.(?=metadata|vars))?(?P<path>(?:metadata|vars|output){_PATH})"
    rf"(?:\.map\(\s*\(?(?P<item>\w+)\)?\s*=>\s*(?P=item)(?P<key>{_PATH})\s*\))?"
    r"(?:\.join\([^()]*\))?;?"
)


def at_path(path: str, output: Any, metadata: Any, variables: Mapping[str, Any]) -> Any:
    """Return a var, or what a path such as ``metadata.docs`` or ``output.sources`` leads to."""
    response = {"vars": variables, "metadata": metadata, "output": loaded(output)}
    found = look_up(variables, path)
    return look_up(response, path) if found is None and "." in path else found


def transformed(transform: Any, output: Any, metadata: Any, variables: Mapping[str, Any]) -> Any:
    """Return None if it cannot be followed, or leads nowhere."""
    if not (simple := _TRANSFORM.fullmatch(str(transform)[:500].strip().replace("?.", "."))):
        return None
    found = at_path(simple["path"], output, metadata, variables)
    if not (simple["key"] and isinstance(found, list)):
        return found
    picked = [look_up({"item": item}, f"item{simple['key']}") for item in found]
    return None if None in picked else picked
