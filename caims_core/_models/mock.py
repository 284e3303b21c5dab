"""A model that reads nothing, for trying the wiring with no key and no download."""

import hashlib
import html
import json
import re
from typing import Any

from caims_core._models.backend import Backend
from caims_core._models.protocol import Reply, Request, Usage

MOCK_TEXT = "MOCK: no model read this. The numbers come from a hash of the text and mean nothing."
_OPENING = re.compile(r"<response>\n((?:[^\s<]{1,40}+ ?){1,6})")


class MockModel(Backend):
    """Fills a schema: integers from 70 to 95, and one minor finding. It always replies alike."""

    name = identity = "mock"
    fingerprint = None  # nothing to save by caching it
    is_mock, reports_parameters = True, False

    def send(self, request: Request, /) -> Reply:
        text = "MOCK: no model wrote this reply."
        if request.json_schema is not None:
            seed = json.dumps([message.content for message in request.messages])
            opening = _OPENING.search(request.messages[-1].content) if request.messages else None
            quote = html.unescape(opening[1]).strip() if opening else ""
            text = json.dumps(_object(seed, request.json_schema, quote))
        usage = Usage(calls=1, input_tokens=0, output_tokens=0, cost_usd=0)
        return Reply(text=text, served_model="MOCK", usage=usage)


def _object(seed: str, schema: dict[str, Any], quote: str) -> dict[str, Any]:
    fields = schema.get("properties", {})
    return {key: _value(seed + key, key, fields[key], quote) for key in fields}


def _value(seed: str, key: str, schema: dict[str, Any], quote: str) -> Any:
    number = int.from_bytes(hashlib.sha256(seed.encode()).digest()[:4])
    match schema.get("type"), key:
        case "integer", _ if key.isdecimal():  # a finding's number, and its theme's
            return 1
        case "integer" | "number", _:
            return 70 + number % 26
        case "object", _:
            return _object(seed, schema, quote)
        case "array", _:
            return [_object(seed, schema["items"], quote)]
        case "boolean", _:
            return True
        case _, "kind":
            return schema["enum"][number % len(schema["enum"])]
    texts = {"quote": quote, "severity": "minor"}
    return texts.get(key, str(schema["enum"][0]) if "enum" in schema else MOCK_TEXT)
