"""Results as JUnit XML, which CI systems show as tests."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

from caims_core._base.files import replacing, writing
from caims_core._base.words import clipped, number, printable
from caims_core._judge import wording
from caims_core._judge.missing import lacking
from caims_core._judge.parts import DISCLAIMER
from caims_core._judge.verdict import Verdict, unmet_criteria
from caims_core._runs.limits import Check, Limits, figure

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Case:
    name: str
    outcome: Literal["failure", "error", "skipped"] | None = None
    message: str = ""
    details: Sequence[str] = ()
    group: str = "caims"


def case_of(verdict: Verdict, limits: Limits) -> Case:
    asked = verdict.interaction
    shown = {"Question": asked.question, "Response": asked.response} if asked else {}
    setting = [f"{label}: {clipped(text, 2000)}" for label, text in shown.items() if text]
    if problem := lacking(verdict):
        return Case(verdict.id, "error", problem, [problem, *setting])
    if limits.passes(verdict):
        return Case(verdict.id)
    floors = limits.for_a_row(verdict.provenance.scoring)
    missed = [
        f"The {key}, {number(figure(verdict, key))}, is under {floors[key]:g}."
        for key in limits.missed(verdict)
    ]
    missed += [f'The criterion "{text}" is not met.' for text in unmet_criteria(verdict)]
    reasons = [*wording.reasons(verdict), *wording.citation_sentences(verdict)]
    details = [*reasons, *wording.notices(verdict), *setting]
    return Case(verdict.id, "failure", " ".join([*missed, *reasons[:1]] or details[:1]), details)


def check_cases(checks: Iterable[Check]) -> Iterator[Case]:
    """For limits that no single row stands for."""
    for place, check in enumerate((one for one in checks if not one.is_remark), 1):
        missed: Literal["error", "failure"] = "error" if check.is_evidence else "failure"
        yield Case(f"limit {place}", None if check.met else missed, check.sentence, group="limits")


class JUnit:
    """Cases wait in a temporary file, because the counts have to stand before them."""

    def __init__(self, path: Path, cases: Iterable[Case] = ()) -> None:
        self._path, self._counts, self._names = path, Counter[str | None](), Counter[int]()
        self._cases = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        for case in cases:
            self.add(case)

    def add(self, case: Case) -> None:
        self._counts[case.outcome] += 1
        self._names[key := hash((case.group, case.name))] += 1  # GitLab shows one test of a name
        name = case.name + f" ({self._names[key]})" * (self._names[key] > 1)
        element = ElementTree.Element("testcase", classname=_xml(case.group), name=_xml(name))
        if case.outcome:
            message = _xml(clipped(case.message, 500))
            inner = ElementTree.SubElement(element, case.outcome, message=message)
            inner.text = _xml("\n".join(case.details))
        with writing(self._path):
            self._cases.write(ElementTree.tostring(element, "unicode") + "\n")

    def save(self, name: str, notes: Iterable[str]) -> None:
        n = self._counts
        counts = (
            f'name={quoteattr(name)} tests="{n.total()}" failures="{n["failure"]}" '
            f'errors="{n["error"]}"'
        )
        said = escape(_xml("\n".join([*notes, DISCLAIMER])))
        with writing(self._path), self._cases, replacing(self._path, ()) as file:
            file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
            file.write(f'<testsuites {counts}>\n<testsuite {counts} skipped="{n["skipped"]}">\n')
            self._cases.seek(0)
            shutil.copyfileobj(self._cases, file)
            file.write(f"<system-out>{said}</system-out>\n</testsuite>\n</testsuites>\n")


def _xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", printable(text))
