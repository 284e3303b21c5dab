"""Finding references in text, and finding none where there are none."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caims_core._citations.identifiers import why_impossible
from caims_core._citations.references import references_in

TITLE = "Tidal mixing in shallow estuaries"


def named(text):
    return [(r.identifier.kind, r.identifier.value) for r in references_in(text) if r.identifier]


@pytest.mark.parametrize(
    "text, kind, value",
    [
        ("詳細はdoi:10.5555/abc.123。次に", "doi", "10.5555/abc.123"),
        ("见10.5555/abc.123\uff0c以及", "doi", "10.5555/abc.123"),
        ("(see 10.5555/S0140-6736(97)11096-0).", "doi", "10.5555/s0140-6736(97)11096-0"),
        (
            "10.5555/(SICI)1097(199601)35:1<3::AID-X>3.0.CO;2-Q,",
            "doi",
            "10.5555/(sici)1097(199601)35:1<3::aid-x>3.0.co;2-q",
        ),
        ("[10.5555/a\\_1](https://doi.org/10.5555/a_1)", "doi", "10.5555/a_1"),
        ("**https://dx.doi.org/10.5555%2Fab1?from=x**", "doi", "10.5555/ab1"),
        ('<a href="https://doi.org/10.5555/ab1">here</a>', "doi", "10.5555/ab1"),
        ("arXiv preprint arXiv:2103.01234v3.", "arxiv", "2103.01234"),
        ("https://arxiv.org/pdf/2103.01234.pdf", "arxiv", "2103.01234"),
        ("doi:10.48550/arXiv.2103.01234", "arxiv", "2103.01234"),
        ("arXiv:math.GT/0309136", "arxiv", "math/0309136"),
        ("PMID: 123456.", "pmid", "123456"),
        ("https://pubmed.ncbi.nlm.nih.gov/123456/", "pmid", "123456"),
        ("См. RFC 791, раздел 3", "rfc", "791"),
        ("https://datatracker.ietf.org/doc/html/rfc791", "rfc", "791"),
        (
            "https://example.org/doi/10.5555/ab1/abstract.",
            "link",
            "https://example.org/doi/10.5555/ab1/abstract",
        ),
    ],
)
def test_identifiers(text, kind, value):
    assert named(text) == [(kind, value)]


@pytest.mark.parametrize(
    "text",
    [
        "It costs $10.2500/month1, or 10.5000/2 = 5.25, on 10.1000/kg and 192.168.10.1234/24.",
        "A DOI looks like 10.1234/xxxxx or doi:10.1234/<suffix>.",
        "Version 2103.01234 came out, with rfc_3339 dates and 2,000 RFC 10,000 times.",
        'I liked "The Great Gatsby" by F. Scott Fitzgerald (1925), and Toy Story '
        "(1995). It was fun.",
        "John F. Kennedy. He won the election in 1960. Take vitamin D. It helps, as found in 2010.",
        "Lennon and McCartney (1965) wrote many songs. Their best came later.",
    ],
)
def test_ordinary_text_has_no_reference(text):
    assert references_in(text) == []


@pytest.mark.parametrize(
    "text",
    [
        f"Alder, A. B., & Birch, C. (2015). {TITLE}. *Coastal Letters*, 3(2), 1-9.",
        f'Alder, Anna, et al. "{TITLE}." Coastal Letters, vol. 3, 2015, pp. 1-9.',
        f"Alder, A.B. and van Birch, C. (2015) '{TITLE}', Coastal Letters, 3(2).",
        f"Alder AB, Birch C, et al. {TITLE}. Coast Lett. 2015 Mar;3(2):1-9.",
        f'[3] A. B. Alder and C. Birch, "{TITLE}," Coastal Letters, 2015.',
        f"Alder, A. B. & Birch, C. {TITLE}. Coastal Letters 3, 1-9 (2015).",
        f"Anna Alder and Carl Birch. 2015. {TITLE}. In Proceedings of the Coastal Meeting.",
        f"Alder et al. (2015), \u201c{TITLE}\u201d, Coastal Letters.",
        f'Read the paper "{TITLE}" by Alder and Birch (2015).',
        f"@article{{key,\n  author = {{Alder, A. and Birch, C.}},\n"
        f"  title = {{{TITLE}}},\n  year = {{2015}}\n}}\n",
    ],
)
def test_the_usual_styles(text):
    (found,) = references_in(
        f"Some secret first.\n{text} and then some secret words.".replace("}\n and", "}\nand")
    )
    assert (found.claim.title, found.claim.year, "Alder" in found.claim.authors) == (
        TITLE,
        2015,
        True,
    )
    assert "secret" not in found.text


@pytest.mark.parametrize(
    "text, title",
    [
        ("山田太郎\uff082020\uff09「潮汐と河口の混合」", "潮汐と河口の混合"),
        ("Иванов И. И. (2019). Приливы в устьях рек. Океанология, 5.", "Приливы в устьях рек"),
    ],
)
def test_other_scripts(text, title):
    assert [one.claim.title for one in references_in(text)] == [title]


def test_an_identifier_belongs_only_to_the_claim_beside_it():
    entry = f"Alder, A. (2015). {TITLE}. Coastal Letters, 3."
    for text, titles in [
        (f"{entry} https://doi.org/10.5555/ab1", [TITLE]),
        (f"{entry}\n   doi:10.5555/ab1", [TITLE]),
        (f"1. {entry}\n2. doi:10.5555/ab1", [TITLE, None]),
        (f"{entry} A later paper disagrees (doi:10.5555/ab1).", [TITLE, None]),
        ('"The results were striking in all groups" (doi:10.5555/ab1)', [None]),
        ("Unlike Alder et al. (2015), the new trial (doi:10.5555/ab1) agrees.", [None]),
    ]:
        assert [one.claim and one.claim.title for one in references_in(text)] == titles, text


def test_arxiv_ids_that_cannot_exist():
    impossible = [
        "2313.12345",
        "2300.12345",
        "0612.1234",
        "1501.1234",
        "1412.12345",
        "math/0801001",
    ]
    assert all(why_impossible("arxiv", value) for value in impossible)
    assert not any(
        why_impossible("arxiv", v) for v in ["0704.0001", "1501.00001", "hep-th/9108001"]
    )


pieces = [
    '"',
    "(2015)",
    "Alder, A.",
    " ",
    ". ",
    "\n",
    "doi:",
    "10.5555/",
    "a1",
    "(",
    ")",
    "*",
    "et al.",
    "@article{",
    "}",
    "「",
    "」",
    "arXiv:",
    "RFC 1",
    TITLE,
    "?",
    " 2015;",
    " by ",
]


@given(st.lists(st.sampled_from(pieces) | st.characters(), max_size=40).map("".join))
def test_no_text_breaks_the_extractor_or_hides_a_doi_on_its_own_line(text):
    assert ("doi", "10.9999/real.1") in named(f"{text}\ndoi:10.9999/real.1\n{text}")
