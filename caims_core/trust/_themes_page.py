"""Themes as a page."""

from caims_core._base.page import Line, Page, body_of, headline
from caims_core._base.words import clipped, count, dollars
from caims_core._judge.findings import evidence_of
from caims_core.trust._themes import FEWEST_FINDINGS, Example, Theme, Themes

_TRENDS = {"new": "It is new", "gone": "It is gone", "grew": "It grew", "shrank": "It shrank"}


def themes_lead(result: Themes) -> Page:
    findings = (
        f"{count(result.findings, 'major or critical finding')} in {count(result.rows, 'row')}"
    )
    if not result.themes:
        yield headline(f"No themes: {findings}", mock=result.mock)
        is_few = result.findings < FEWEST_FINDINGS and not result.judge
        few = f"A theme needs at least {FEWEST_FINDINGS} findings, so no call was made."
        yield Line(few if is_few else "The model saw no cause that three of them share.")
        return
    yield headline(f"{count(len(result.themes), 'theme')} from {findings}", mock=result.mock)
    yield Line("A model wrote the names and fixes, and sorted the findings. Check the quotes.")


def share_of(theme: Theme) -> str:
    """Its rows, their share, and any change."""
    told = count(len(theme.rows), "row") + (f", {theme.share.told('.1%')}" if theme.share else "")
    if theme.before is None or theme.before.value is None:
        return f"{told}."
    was = f"{count(round(theme.before.value * theme.before.n), 'row')}, {theme.before.value:.1%}"
    chance = "beyond chance" if theme.beyond_chance else "which chance could explain"
    trend = f" {_TRENDS[theme.trend]}, {chance}." if theme.trend in _TRENDS else ""
    return f"{told}. Before: {was}.{trend}"


def theme_advice(result: Themes, theme: Theme) -> Page:
    groups = (
        f"{clipped(one.value, 40)} ({one.rows:,} of {count(one.of, 'row')})" for one in theme.groups
    )
    yield Line(f"By {result.group_by}: {', '.join(groups)}." if theme.groups else None, "item")
    yield Line(f"Fix: {theme.fix}" if theme.fix and theme.rows else None, "item")


def themes_end(result: Themes) -> Page:
    if result.themes:
        yield Line(f"Findings that fit no theme: {result.no_theme:,}.")
    for lost, where in ((result.unsorted, ""), (result.unsorted_before, " in the earlier run")):
        said = f"Findings that a failed call left unsorted{where}: {lost:,}. Run it again."
        yield Line(said if lost else None, "bad")
    paid = f"{count(result.usage.calls, 'call')}, {dollars(result.usage.cost_usd)}"
    yield Line(f"Judge {result.judge}: {paid}." if result.judge else None)


def examples_of(theme: Theme) -> list[Example]:
    """Someone may have taken rows out of the theme."""
    rows = set(theme.rows)
    return [one for one in theme.examples if one.id in rows]


@body_of.register
def _themes_page(result: Themes, full: bool) -> Page:
    yield from themes_lead(result)
    for number, theme in enumerate(result.themes, 1):
        yield from (
            Line(""),
            Line(f"{number}. {theme.name}", "title"),
            Line(share_of(theme), "item"),
        )
        ranked = sorted(examples_of(theme), key=lambda one: not one.finding.found)
        ranked[1:] = sorted(
            ranked[1:], key=lambda one: one.finding.quote == ranked[0].finding.quote
        )
        for one in ranked[:2]:
            yield Line(
                f"{clipped(one.id, 40)}: {clipped(evidence_of(one.finding, 150), 500)}", "item"
            )
        yield from theme_advice(result, theme)
    yield from (Line(""), *themes_end(result))
