"""Puts the sections together into one file."""

import base64
import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from caims_core._base.errors import InputError
from caims_core._base.files import replacing, writing
from caims_core._base.page import Analysis, Line
from caims_core._base.version import __version__
from caims_core._judge.parts import DISCLAIMER, LOCAL_CAVEAT
from caims_core._judge.redaction import without_text
from caims_core._judge.verdict import Verdict, differences
from caims_core._runs.page import groups_grid
from caims_core.report._analyses import section_of
from caims_core.report._scores import ScoresSection, means_chart, sections_by_scope
from caims_core.report._templates import ASSETS, Section, environment

Result = Analysis | Verdict | Iterable[Verdict]


def write(
    results: Result | Mapping[str, Result],
    path: str | os.PathLike[str],
    /,
    *,
    group_by: str | None = None,
    no_text: bool = False,
) -> Path:
    """Write one self-contained HTML page, and return its path. A failure leaves an old one whole.

    Args:
        results: Verdicts; the result of controls, a comparison, a validation, a debate, the probes
            or an audit; or several of these, by the titles of their sections.
        group_by: The metadata field whose values are shown side by side. None looks for ``model``
            and ``provider``.
        no_text: Leave out users' text, and the judge's quotes of it.
    """
    if isinstance(results, str | os.PathLike):
        raise InputError("write takes results, not a path. Pass read_verdicts(path).")
    title = results.kind.capitalize() if isinstance(results, Analysis) else "Scores"
    sections, runs = list[Section](), list[ScoresSection]()
    for name, result in (results if isinstance(results, Mapping) else {title: results}).items():
        if isinstance(result, Analysis):
            sections.append(section_of(name, without_text(result) if no_text else result))
        else:
            verdicts = [result] if isinstance(result, Verdict) else result
            scopes = sections_by_scope(name, verdicts, group_by, no_text)
            sections += (one.section() for one in scopes)
            runs.append(scopes[0])
    if not sections:
        raise InputError("There is no result to report.")
    if runs[1:]:  # a comparison that means nothing must not lead the page
        unlike = _unlike(runs)
        sections.insert(len(sections) if unlike else 0, _overview(runs, unlike))
    page = _rendered(sections)
    with writing(Path(path)), replacing(Path(path), ()) as file:
        file.write(page)
    return Path(path)


def _unlike(runs: list[ScoresSection]) -> list[str]:
    first = runs[0].first.provenance
    return sorted({d for run in runs for d in differences(first, run.first.provenance)})


def _overview(runs: list[ScoresSection], unlike: list[str]) -> Section:
    groups = {run.name: run.summary for run in runs}
    section = Section("Side by side", DISCLAIMER, [], charts=means_chart("Each run", groups))
    section.body.append(groups_grid("Run", groups, runs[0].first.provenance.scoring))
    section.mock = all(run.first.provenance.mock for run in runs)
    if not section.mock and (mocks := [run.name for run in runs if run.first.provenance.mock]):
        section.caveats.append(f"A MOCK judge made up the figures of {', '.join(mocks)}.")
    section.caveats += (f"These runs cannot be compared: they differ in {d}." for d in unlike)
    section.body.append(
        Line("To tell a real difference from noise, pair the rows with caims compare.", "aside")
    )
    return section


def _rendered(sections: list[Section]) -> str:
    style, *scripts = (
        (ASSETS / name).read_text(encoding="utf-8")
        for name in ("page.css", "verdict.js", "table.js")
    )
    script = "".join(scripts)
    is_local = any(LOCAL_CAVEAT in caveat for section in sections for caveat in section.caveats)
    return (
        environment()
        .get_template("page.html")
        .render(
            sections=sections,
            mock=all(section.mock for section in sections),
            local=LOCAL_CAVEAT if is_local else None,
            disclaimer=sections[0].disclaimer,
            style=style,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            version=__version__,
        )
    )
