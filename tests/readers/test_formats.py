"""The same rows, however they were saved, give the same interactions."""

import csv
import gzip
import io
import json
from contextlib import suppress
from datetime import date
from pathlib import Path

import openpyxl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from caims_core import ConfigError
from caims_core._base import source as limits
from caims_evals import read_interactions

ROWS = [
    {"id": "007", "question": "Où, ça?", "response": 'Two\nlines; "quoted"', "team": "red"},
    {"id": "b", "question": "Which version?", "response": "1.10", "team": "blue"},
    {"id": "c", "question": "Is it?", "response": "no", "team": "red"},
]


def read(content, name="data", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_interactions(name, **options))


def rows_of(content, name="data", **options):
    return [
        {"id": i.id, "question": i.question, "response": i.response, **i.metadata}
        for i in read(content, name, **options)
    ]


def as_table(rows=ROWS, **options):
    writer = csv.DictWriter(text := io.StringIO(), rows[0], **{"lineterminator": "\n", **options})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_lines(rows=ROWS):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def as_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, grid in sheets.items():
        sheet = book.create_sheet(name)
        for row in grid:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


GRID = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
TEXTS = {
    "csv": as_table(),
    "semicolons": as_table(delimiter=";"),
    "tabs": as_table(delimiter="\t"),
    "bars": as_table(delimiter="|"),
    "all quoted": as_table(quoting=csv.QUOTE_ALL),
    "declared separator": "sep=;\n" + as_table(delimiter=";"),
    "title": 'Conversations\nExported: today, "final\n\n' + as_table(),
    "empty rows": as_table().replace("\nb,", "\n\n,,,\n  \nb,") + ",,,\n\n",
    "joined": as_table(ROWS[:1]) + "\ufeff" + as_table(ROWS[1:]),
    "fenced": f"```csv\n{as_table()}```\n",
    "json lines": as_lines(),
    "json": json.dumps(ROWS, ensure_ascii=False),
    "wrapped": json.dumps({"name": "set", "results": ROWS}, indent=2),
    "jq output": "".join(json.dumps(row, indent=2) + "\n" for row in ROWS),
    "yaml": yaml.dump(ROWS, allow_unicode=True),
    "wrapped yaml": "# Ours\n" + yaml.dump({"cases": ROWS}),
    "yaml documents": yaml.dump_all(ROWS),
}


@pytest.mark.parametrize("form", TEXTS)
def test_every_form_in_every_encoding_and_line_end(form):
    for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]:
        for end in ["\n", "\r\n", "\r"]:
            saved = TEXTS[form].replace("\n", end).encode(encoding, "ignore")
            assert rows_of(saved) == ROWS, (encoding, end)


def test_the_content_outranks_the_name():
    assert rows_of(as_lines(), "a.csv") == rows_of(as_table(), "a.json") == ROWS
    assert rows_of(gzip.compress(as_table().encode())) == ROWS


def test_a_workbook_with_a_title_and_a_sheet_of_notes(caplog):
    assert rows_of(as_workbook(notes=[["Read me"]], data=[["Title"], [], *GRID])) == ROWS
    assert "left out 'notes'" in caplog.text
    assert [row["sheet"] for row in rows_of(as_workbook(a=GRID[:2], b=GRID[:2]))] == ["a", "b"]


@pytest.mark.parametrize(
    "cell, shown",
    [(56, "56"), (0.1 + 0.2, "0.3"), (True, "TRUE"), (date(2026, 1, 2), "2026-01-02")],
)
def test_a_workbooks_cells_are_read_as_excel_shows_them(cell, shown):
    assert read(as_workbook(a=[["question", "answer"], ["q", cell]]))[0].response == shown


@pytest.mark.parametrize("text", ["no", "007", "1.10", "1e3", "2026-01-02", "12:30", "NA", "0x1F"])
def test_text_is_never_retyped(text):
    assert read(f"- question: q\n  response: {text}")[0].response == text
    assert read(f"question,response\nq,{text}")[0].response == text


def test_a_json_number_keeps_its_spelling():
    (one,) = read('{"id": 1.0, "question": "q", "response": 1.10, "reference": 0, "cost": 1.10}')
    assert (one.id, one.response, one.reference, one.metadata) == (
        "1.0",
        "1.10",
        "0",
        {"cost": 1.1},
    )


def test_spaces_after_separators_quotes_in_plain_tsv_and_markdown_tables():
    assert read('question, response\nq, "a, b"')[0].response == "a, b"
    assert read('question\tresponse\nq\t"Hi" she said')[0].response == '"Hi" she said'
    assert read("| Question | Answer |\n|---|:-:|\n| q | a, b |")[0].response == "a, b"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le"])
@pytest.mark.parametrize("text", ["é", "£5", "½ ± 2 µm", "Mitä kuuluu? Tänään sää on hyvä."])
def test_a_few_accents_are_read_however_late_they_come(text, encoding):
    for plain_rows in (0, 3000):
        saved = "question,answer\n" + "q,r\n" * plain_rows + f"q,{text}"
        assert read(saved.encode(encoding))[-1].response == text


def test_windows_1252_is_announced_and_other_code_pages_are_refused(caplog):
    assert read("question,answer\nGröße?,“Café” €5".encode("cp1252"))[0].response == "“Café” €5"
    assert "Windows-1252" in caplog.text
    for text, page in [
        ("Столица России это Москва.", "cp1251"),
        ("日本の首都は東京です。", "cp932"),
        ("中国的首都是北京。", "gbk"),
        ("Zażółć gęślą jaźń", "cp1250"),
    ]:
        with pytest.raises(ConfigError, match=r"line 2: .*Save the file as UTF-8"):
            read(f"question,answer\nq,{text}".encode(page))


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "is empty"),
        ("question,response\n", "has no rows"),
        ("[]", "has no rows"),
        (
            "Title\nQuestion;Reply text\nq;r",
            r"line 2: no response. Found: 'Question', 'Reply text'",
        ),
        (
            "question,answer,output\nq,a,b",
            "line 1: 'answer' and 'output' could each be the response",
        ),
        ("question,response,response\nq,a,b", "two columns are named 'response'"),
        ("question,response\nq,one, two", "line 2: 3 cells under 2 headers"),
        ('question,response\nq,"open\nq,r', "line 2: a quote is not closed"),
        ("question,response\n,r", "line 2: no question"),
        ("question,response\nq,r\nTotal,", "line 3: .*a row of totals"),
        ("question,response\né,r\n".encode() + b"\xe9,r", "line 3: the encoding is not UTF-8"),
        ('{"question": "q", "response": null}', "no response"),
        ('{"question": \n{"question": "q", "response": "r"}', "line 1: not JSON.*cut off"),
        ('[{"question": "q", "response": "r"},]', "Remove the comma"),
        ('[{"question": "q", "response": "r"}, 3]', "item 2: a row should be an object"),
        ("- question: a: b", "line 1: not YAML"),
        ("question: a\nresponse: b\nquestion: c", "given twice"),
        ("- !!python/object/apply:os.getcwd []", "no assistant turn|no question"),
        (b"%PDF-1.7", "cannot be read. Save it as"),
        (as_workbook(a=GRID)[:900], "damaged or cut off"),
        (gzip.compress(as_lines().encode())[:40], "cannot be unpacked"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_is_in_doubt_is_refused_with_its_place_and_cause(content, message):
    with pytest.raises(ConfigError, match=message):
        read(content)


@pytest.mark.parametrize("depth", [150, 100_000])
@pytest.mark.parametrize(
    "form", ['{"question": "q", "response": %s}', "- question: q\n  response: %s"]
)
def test_deep_nesting_is_refused(form, depth):
    with pytest.raises(ConfigError, match="nested 100 levels"):
        read(form % ("[" * depth + "]" * depth))


def test_sizes_past_the_limits_are_refused():
    huge = "x" * limits.ROW_CHARS
    for content in [
        as_lines([ROWS[0], ROWS[1] | {"response": huge}]),
        f"question,answer\nq,{huge}",
    ]:
        with pytest.raises(ConfigError, match="line 2: a row can hold 32,000,000"):
            read(content)
    assert len(read(f"question,answer\nq,{huge[:5_000_000]}")[0].response) == 5_000_000
    laughs = "".join(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(12))
    with pytest.raises(ConfigError, match="aliases repeat"):
        read(f"a0: &a0 x\n{laughs}")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save("far.xlsx")
    with pytest.raises(ConfigError, match="column XFD and row 1,048,576"):
        list(read_interactions("far.xlsx"))


signs = st.sampled_from([*",;\t|\"'\n\\{}[]:#-= ", "é", "東", "🙂", "\u2028", "```", "null", "1.0"])
cells = st.lists(signs | st.characters(categories=["L", "N", "P"]), max_size=12).map("".join)
tables = st.lists(
    st.fixed_dictionaries({"question": cells.map("q{}".format), "response": cells}),
    min_size=1,
    max_size=5,
)


@given(tables, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_text_survives_any_format(rows, separator, encoding):
    for text in [
        as_table(rows, delimiter=separator),
        as_lines(rows),
        json.dumps(rows),
        yaml.dump(rows),
    ]:
        found = read(text.encode(encoding))
        assert [{"question": i.question, "response": i.response} for i in found] == rows


names = st.sampled_from(
    [
        "question",
        "response",
        "messages",
        "role",
        "content",
        "history",
        "context",
        "turns",
        "tools_called",
        "expected",
        "metadata",
        "items",
        "samples",
        "eval",
        "doc_id",
        "resps",
        "testIdx",
        "promptIdx",
        "metricsData",
        "kind",
        "format",
        "user",
        "type",
    ]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | names | st.just("assistant"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=5),
)


@given(
    values.map(json.dumps) | st.binary(max_size=60),
    st.sampled_from(list(TEXTS.values())),
    st.integers(0, 200),
)
def test_no_content_gives_a_traceback(noise, text, cut):
    noise = noise.encode() if isinstance(noise, str) else noise
    for content in [noise, text.encode()[:cut], text.encode()[:cut] + noise + text.encode()[cut:]]:
        with suppress(ConfigError):
            assert all(interaction.id for interaction in read(content))
