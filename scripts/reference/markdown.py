"""Docstrings and rows, as Markdown."""

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import griffe

_NAMED_PARTS = {"parameters": "Argument", "raises": "Raises", "attributes": "Attribute"}


def prose(text: str | None) -> str:
    """Return one line, with reStructuredText's code marks turned into Markdown's."""
    return " ".join((text or "").replace("``", "`").split())


def code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    cells = ((prose(str(cell)).replace("|", "\\|") for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def docstring(text: str | None) -> Iterator[str]:
    """Yield the blocks of a docstring in Google's style."""
    for part in griffe.Docstring(text or "").parse("google", warnings=False):
        if part.kind.value == "text":
            for block in filter(None, part.value.split("\n\n")):
                is_code = block.startswith("    ")
                yield f"```text\n{inspect.cleandoc(block)}\n```" if is_code else prose(block)
        elif title := _NAMED_PARTS.get(part.kind.value):
            rows = [(f"`{getattr(e, 'name', e.annotation)}`", e.description) for e in part.value]
            yield table([title, "Meaning"], rows)
        elif part.kind.value == "admonition":  # such as an example
            yield f"```pycon\n{part.value.description}\n```"
        elif part.kind.value in ("returns", "yields"):
            yield f"{part.kind.value.title()}: {prose(' '.join(e.description for e in part.value))}"
        else:
            raise ValueError(f"A section of the kind {part.kind.value} cannot be shown: {text}")


def field_text(model: type, name: str) -> str:
    """Return a field's description, or else the string that follows it in the source."""
    if described := model.model_fields[name].description:
        return described
    for base in model.__mro__:
        if base.__module__.startswith("caims_") and name in inspect.get_annotations(base):
            found = _source(Path(inspect.getfile(base)))[base.__qualname__][name].docstring
            return prose(found and found.value)
    return ""


def fields(model: type) -> Iterator[str]:
    texts = {name: field_text(model, name) for name in model.model_fields}
    if described := [(f"`{name}`", text) for name, text in texts.items() if text]:
        yield table(["Field", "Meaning"], described)
    if plain := [name for name, text in texts.items() if not text]:
        yield f"It {'also has' if described else 'has'} {code(plain)}."


def anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


@cache
def _source(path: Path) -> griffe.Module:
    return griffe.visit(path.stem, path, path.read_text(encoding="utf-8"))
