"""A model that reads nothing, for trying the wiring with no key and no download."""

import hashlib
import json
from typing import Any

from caims_core._models.backend import Backend
from caims_core._models.protocol import Reply, Request, Usage

MOCK_TEXT = "MOCK: no model read this. The numbers come from a hash of the text and mean nothing."


class MockModel(Backend):
    """Fills a flat schema with integers from 70 to 95. The same request gets the same reply."""

    name = identity = "mock"
    fingerprint = None  # nothing to save by caching it
    is_mock = True

    async def complete(self, request: Request, /) -> Reply:
        text = "MOCK: no model wrote this reply."
        if request.json_schema is not None:
            seed = json.dumps([message.content for message in request.messages])
            fields = request.json_schema.get("properties", {})
            text = json.dumps({key: _value(seed + key, fields[key]) for key in fields})
        usage = Usage(calls=1, input_tokens=0, output_tokens=0, cost_usd=0)
        return Reply(text=text, served_model="MOCK", usage=usage)


def _value(seed: str, schema: dict[str, Any]) -> int | str:
    if schema.get("type") in ("integer", "number"):
        return 70 + int.from_bytes(hashlib.sha256(seed.encode()).digest()[:4]) % 26
    return str(schema["enum"][0]) if "enum" in schema else MOCK_TEXT
