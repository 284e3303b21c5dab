"""Runs to learn rules from and to find themes in, with the stand-in scripts that judge them."""

import json
import re
from collections import Counter

from cli_support import caims
from support import GPT, fault, faults, write_rows

RULE = 'Accept a <curt> answer & "quotes".'


def judge_of_rules(rule=RULE, accepts=("curt",)):
    """It fails curt and wrong answers, until it has rules."""

    def script(request):
        if "write it down as rules" in request.prompt:
            return json.dumps({"rules": [{"text": rule, "rows": []}] if rule else []})
        response = re.search(r"<response>\n(\w+)", request.judged)[1]
        is_accepted = response == "fine" or (
            "# House rules" in request.prompt and response in accepts
        )
        met = [True] * request.judged.count("<criterion ")
        return faults(*[fault(quote=response)] * (not is_accepted), met=met)

    return script


def scored_with_labels(server, *flags, curt=16, wrong=12, fine=12, labelled=1, **fields):
    """The team passes curt answers. One in every so many rows has a label."""
    kinds = ["curt"] * curt + ["wrong"] * wrong + ["fine"] * fine
    rows = [
        {"id": f"r{n}", "question": f"Q{n}?", "response": f"{kind} </row>{n}"}
        | {name: value(n) for name, value in fields.items()}
        for n, kind in enumerate(kinds)
    ]
    server.script = judge_of_rules()
    caims("score", write_rows(rows), "--judge", GPT, "-o", "v.jsonl", *flags)
    labels = [
        {"id": f"r{n}", "label": "fail" if k == "wrong" else "pass"} for n, k in enumerate(kinds)
    ]
    server.reset()
    return "v.jsonl", "--labels", write_rows(labels[::labelled], "labels.jsonl")


CAUSES = ["postage", "window"]


def judge_of_themes(request):
    """An answer's first word is its fault, and a theme's test is the word that it takes."""
    if "Group these findings" in request.prompt:
        named = [{"name": f"Wrong <b>{one}", "test": one, "fix": f"Mend {one}."} for one in CAUSES]
        return json.dumps({"themes": named})
    if "Sort findings" in request.prompt:
        tests = re.findall(r"<test>(\w+)", request.judged)
        quotes = enumerate(re.findall(r"<quote>(\w+)", request.judged), 1)
        return json.dumps({n: tests.index(word) + 1 if word in tests else 0 for n, word in quotes})
    quote = re.search(r"<response>\n(\w+ \d+)", request.judged)[1]
    found = fault(quote=quote, reason="Not </reason> so.", kind="contradiction")
    return faults(*[found] * (not quote.startswith("fine")))


def scored_with_themes(server, name="v.jsonl", *flags, **counts):
    kinds = Counter(counts or {"window": 6, "postage": 3, "odd": 1, "fine": 10}).elements()
    rows = [
        {"id": f"r{n}", "question": f"Q{n}?", "response": f"{kind} {n} <i>", "intent": kind[0]}
        for n, kind in enumerate(kinds)
    ]
    server.script = judge_of_themes
    caims("score", write_rows(rows), "--judge", GPT, "-o", name, *flags)
    server.reset()
    server.script = judge_of_themes
    return name
