"""The OpenAPI description as Markdown, for the server's own page and for the manual."""

from collections.abc import Iterator, Mapping
from typing import Any

_Json = Mapping[str, Any]
_LIMITS = {
    "minimum": "from {:,g}",
    "maximum": "up to {:,g}",
    "maxLength": "up to {:,} characters",
    "maxItems": "up to {:,} items",
}
_OPENING = """# HTTP API

A reply is `{"success": true, "data": ..., "meta": ...}`, or else
`{"success": false, "error": {"code": ..., "message": ...}, "meta": ...}`. If the server has keys,
send one as `Authorization: Bearer KEY` or in `x-api-key`. `GET /api/openapi.json` gives every
shape in full.
"""


def reference(openapi: _Json) -> str:
    shapes = openapi["components"]["schemas"]
    lines = [_OPENING]
    for path, methods in openapi["paths"].items():
        for method, route in methods.items():
            lines += [f"## {method.upper()} {path}", "", route["description"], ""]
            lines += _route(route, shapes)
    return "\n".join(lines)


def _route(route: _Json, shapes: _Json) -> Iterator[str]:
    def shape_of(holder: _Json) -> _Json:
        schema = holder.get("content", {}).get("application/json", {}).get("schema", holder)
        schema = schema.get("anyOf", [schema])[0]
        found: _Json = shapes.get(schema.get("$ref", "").rpartition("/")[2], {})
        return found

    body = shape_of(route.get("requestBody", {}))
    rows = [
        (f"`{name}`", field, name in body.get("required", ()))
        for name, field in body.get("properties", {}).items()
    ]
    others = (one for one in route.get("parameters", ()) if one["in"] != "path")
    rows += ((f"`{one['name']}` ({one['in']})", one["schema"], False) for one in others)
    if rows:
        yield "| Field | Type | Meaning |\n|---|---|---|"
        for name, field, is_required in rows:
            default = field.get("default")
            notes = ["It is required."] * is_required
            notes += [f"The default is {str(default).lower()}."] * (default is not None)
            meaning = " ".join([field.get("description", ""), *notes]).strip()
            yield f"| {name} | {_type(field)} | {meaning} |"
        yield ""
    reply = shape_of(next(iter(route["responses"].values())))
    if data := shape_of(reply.get("properties", {}).get("data", {})).get("properties"):
        yield f"`data` holds {', '.join(f'`{name}`' for name in data)}.\n"


def _type(field: _Json) -> str:
    if options := field.get("anyOf"):
        return ", or ".join(_type(one) for one in options if one.get("type") != "null")
    if choices := field.get("enum"):
        return ", ".join(f"`{one}`" for one in choices)
    limits = (words.format(field[key]) for key, words in _LIMITS.items() if key in field)
    return " ".join([field.get("type", "object"), *limits])
