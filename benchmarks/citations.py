"""Extraction and matching on labelled references set in prose. This is not a live measurement.

Usage: python benchmarks/citations.py REFERENCES.jsonl ANSWERS.jsonl [--misses]

REFERENCES is HALLMARK's supplement of ChatGPT citations. A loopback registry holds its real works.
ANSWERS is HaluEval's general set, in which finds are listed to be read.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

from harness import ROOT, report

sys.path.insert(0, str(ROOT / "tests"))
from caims_core import Interaction, Scorer, Settings
from caims_core._citations.references import references_in
from standin_registry import VARIABLES, Registry


def people(fields: dict) -> list[tuple[str, str]]:
    """Return each author's initials and surname."""
    names = [name.split() for name in fields["author"].split(" and ") if name != "others"]
    return [
        (" ".join(w for w in n if w.endswith(".")), " ".join(w for w in n if not w.endswith(".")))
        for n in names
    ]


def styles(fields: dict) -> dict[str, str]:
    who, (year, title, journal) = people(fields), (fields[k] for k in ("year", "title", "journal"))
    inverted, direct = [f"{last}, {first}" for first, last in who], [" ".join(one) for one in who]
    bare = [f"{last} {first.replace('.', '').replace(' ', '')}" for first, last in who]
    short = " and ".join(last for _, last in who) if len(who) < 3 else f"{who[0][1]} et al."
    stop = "" if title.endswith(("?", "!", ".")) else "."

    def joined(names: list[str], last: str) -> str:
        return ", ".join(names[:-1]) + last * bool(names[1:]) + names[-1]

    return {
        "APA": f"{joined(inverted, ', & ')} ({year}). {title}{stop} *{journal}*, 12(3), 45-67.",
        "MLA": f'{inverted[0]}{", et al." * bool(who[1:])} "{title}{stop}" {journal}, vol. 12, no. '
        f"3, {year}, pp. 45-67.",
        "Chicago": f"{joined([inverted[0], *direct[1:]], ', and ').rstrip('.')}. {year}. "
        f"\u201c{title}{stop}\u201d {journal} 12 (3): 45-67.",
        "Harvard": f"{joined(inverted, ' and ')} ({year}) '{title}', {journal}, 12(3), pp. 45-67.",
        "Vancouver": f"{', '.join(bare)}. {title}{stop} {journal}. {year};12(3):45-67.",
        "IEEE": f'{joined(direct, ", and ")}, "{title}," {journal}, vol. 12, pp. 45-67, {year}.',
        "Nature": f"{joined(inverted, ' & ')} {title}{stop} {journal} 12, 45-67 ({year}).",
        "prose": f'In their {year} paper "{title}", {short} make this case in '
        f"{journal}, at length.",
    }


def labelled(rows: list[dict], scorer: Scorer) -> bool:
    counts = Counter()
    for number, row in enumerate(rows):
        for style, text in styles(row["fields"]).items():
            frame = (
                "Several studies agree.\n\n1. {}\n",
                "The evidence is mixed. {} Others disagree.",
            )
            answer = Interaction(question="Any sources?", response=frame[number % 2].format(text))
            verdict, kind = scorer.score(answer), "real" if row["label"] == "VALID" else "bad"
            found, flagged = len(verdict.citations) == 1, verdict.limited_by == "citations"
            counts.update({kind: 1, f"{kind} flagged": flagged, "found": found, style: found})
            if "--misses" in sys.argv and (not found or flagged != (kind == "bad")):
                print(kind, [(c.status, c.text[:30]) for c in verdict.citations], text)
    found = counts["found"] / (counts["real"] + counts["bad"])
    caught, alarms = (counts[f"{kind} flagged"] / counts[kind] for kind in ("bad", "real"))
    by_style = ", ".join(f"{s} {counts[s] / len(rows):.0%}" for s in styles(rows[0]["fields"]))
    return all(
        [
            report("References extracted", f"{found:.1%} ({by_style})", "95%", found >= 0.95),
            report(
                "Bad ones flagged, strict",
                f"{caught:.1%} of {counts['bad']:,}",
                "90%",
                caught >= 0.9,
            ),
            report(
                "Real ones flagged, strict",
                f"{alarms:.1%} of {counts['real']:,}",
                "under 2%",
                alarms < 0.02,
            ),
        ]
    )


def linear() -> bool:
    ratios = []
    for unit in [
        '"',
        "A. ",
        "10.1234/",
        "Smith, J. (2020). ",
        "(2020)",
        "@article{",
        "*a",
        "http://",
        "\u300c",
        '"Aa Bb Cc" ',
    ]:
        times = []
        for size in (20_000, 200_000):
            began = time.process_time()
            references_in(unit * (size // len(unit)))
            times.append(time.process_time() - began)
        ratios.append((times[1] / max(times[0], 0.02), times[1]))
    worst, slowest = (max(column) for column in zip(*ratios, strict=True))
    result = f"{worst:.1f}x at worst; 200 kB takes {slowest:.1f} s at most"
    return report(
        "Extraction, ten times the text, ten hostile texts", result, "about 10x", worst <= 15
    )


def main(references: Path, answers: Path) -> bool:
    rows, said = (
        [json.loads(line) for line in f.read_bytes().splitlines()] for f in (references, answers)
    )
    real = [row["fields"] for row in rows if row["label"] == "VALID"]
    works = [f | {"year": int(f["year"]), "authors": [last for _, last in people(f)]} for f in real]
    with Registry(works) as registry:
        urls = {name.removeprefix("CAIMS_").lower(): registry.url for name in VARIABLES}
        met = labelled(
            rows, Scorer("mock", settings=Settings(strict_citations=True, cache=False, **urls))
        )
    print("Finds in the answers, other than links:")
    for row in said:
        for one in references_in(row["chatgpt_response"]):
            if not (one.identifier and one.identifier.kind == "link"):
                print(f"  {row['ID']}: {one.text}")
    return linear() and met


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(not main(Path(sys.argv[1]), Path(sys.argv[2])))
