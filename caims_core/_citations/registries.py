"""What doi.org, Crossref, arXiv and PubMed are asked, and what their replies mean.

Only a reply that is parsed, and says no, is a no. Anything else is an outage.
"""

import json
import re
from functools import partial
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

from caims_core._base.settings import Settings
from caims_core._citations.lookups import Found, Get, Lookup, Outage, Registry, Unreadable
from caims_core._citations.matching import Work
from caims_core._models.cache import ReplyCache

Settled = dict[str, Found | Outage]
_ATOM, _SEARCH = "{http://www.w3.org/2005/Atom}", "{http://a9.com/-/spec/opensearch/1.1/}"
_KNOWN_PAPER = "1706.03762"
_DATES = ("issued", "published-print", "published-online")


class Registries:
    def __init__(self, settings: Settings, cache: ReplyCache | None) -> None:
        email = settings.contact_email
        doi, crossref = (
            Registry("doi.org", settings.doi_url, email),
            Registry("Crossref", settings.crossref_url, email),
        )
        arxiv, pubmed = (
            Registry("arXiv", settings.arxiv_url, email),
            Registry("PubMed", settings.pubmed_url, email),
        )
        polite = {"mailto": email} if email else {}
        self.handles = Lookup(doi, "handles", _handle, cache, gap=0.05)
        self.works = Lookup(
            crossref, "works", partial(_work, polite), cache, gap=0.1 if email else 0.2
        )
        self.search = Lookup(
            crossref, "search", partial(_search, polite), cache, gap=0.34 if email else 1
        )
        self.arxiv = Lookup(arxiv, "query", _arxiv, cache, gap=3, batch=50)
        self.pubmed = Lookup(
            pubmed, "esummary", partial(_pubmed, email), cache, gap=0.34, batch=100
        )


def _in_path(doi: str) -> str:
    """A DOI is the answer's text, and must not be able to name another path."""
    return quote(doi, safe="" if {"", ".", ".."} & set(doi.split("/")) else "/")


def _handle(get: Get, keys: list[str]) -> Settled:
    code = json.loads(get(f"/api/handles/{_in_path(keys[0])}", {})[1])["responseCode"]
    if code not in (1, 100, 200):
        raise Outage(f"response code {code}"[:40])
    return {keys[0]: [] if code == 100 else [Work()]}


def _work(polite: dict[str, str], get: Get, keys: list[str]) -> Settled:
    """Crossref knows only its own DOIs, so here an empty result only means no details."""
    status, body = get(f"/works/{_in_path(keys[0])}", polite)
    return {
        keys[0]: [] if status in (301, 308, 404) else [_from_crossref(json.loads(body)["message"])]
    }


def _search(polite: dict[str, str], get: Get, keys: list[str]) -> Settled:
    body = get("/works", {"query.bibliographic": keys[0], "rows": "5", **polite})[1]
    if not (items := json.loads(body)["message"]["items"]):  # it gives its nearest, however far
        raise Unreadable("its search gave nothing at all")
    return {keys[0]: [_from_crossref(item) for item in items]}


def _from_crossref(item: dict[str, Any]) -> Work:
    titles, subtitles = item.get("title") or [], item.get("subtitle") or []
    full = [f"{title}: {subtitle}" for title in titles for subtitle in subtitles]
    dates = ((item.get(name) or {}).get("date-parts") or [[]] for name in _DATES)
    people = [*(item.get("author") or ()), *(item.get("editor") or ())]
    is_marked = any(
        title.upper().startswith(("RETRACTED:", "RETRACTED ARTICLE")) for title in titles
    )
    bare = [re.sub(r"(?i)^retracted( article)?: *", "", title) for title in [*full, *titles]]
    return Work(
        titles=(*bare, *(item.get("original-title") or ())),
        authors=tuple(filter(None, (one.get("family") or one.get("name") for one in people[:200]))),
        years=tuple(dict.fromkeys(date[0][0] for date in dates if date[0] and date[0][0])),
        venues=(*(item.get("container-title") or ()), *(item.get("short-container-title") or ())),
        retracted=is_marked
        or any(one.get("type") == "retraction" for one in item.get("updated-by") or ()),
    )


def _arxiv(get: Get, keys: list[str]) -> Settled:
    """An unknown id is left out of the feed. A malformed one makes the whole request an error.

    The feed is also empty during an outage, so it is asked again with a paper that it must know.
    """
    status, body = get("/api/query", {"id_list": ",".join(keys), "max_results": str(len(keys))})
    feed = ElementTree.fromstring(body)
    entries = {entry.findtext(f"{_ATOM}id", ""): entry for entry in feed.iter(f"{_ATOM}entry")}
    if malformed := [
        key for key in keys if any(n.endswith(f"id_format_for_{key}") for n in entries)
    ]:
        return {key: [] for key in malformed}
    total = feed.findtext(f"{_SEARCH}totalResults", str(len(entries)))
    if status != 200 or feed.tag != f"{_ATOM}feed" or int(total) != len(entries):
        raise Unreadable("its feed was incomplete")
    if not entries:
        if _KNOWN_PAPER in keys:
            raise Outage("its feed was empty", tries=1)
        settled = _arxiv(get, [*keys, _KNOWN_PAPER])
        return {key: found for key, found in settled.items() if key in keys}
    works = {
        re.sub(r"v\d+$", "", name.split("/abs/")[1]): _from_arxiv(e) for name, e in entries.items()
    }
    return {key: [works[key]] if key in works else [] for key in keys}


def _from_arxiv(entry: ElementTree.Element) -> Work:
    dates = (entry.findtext(f"{_ATOM}{name}") for name in ("published", "updated"))
    return Work(
        titles=(entry.findtext(f"{_ATOM}title", ""),),
        authors=tuple(name.text.split()[-1] for name in entry.iter(f"{_ATOM}name") if name.text),
        years=tuple(dict.fromkeys(int(date[:4]) for date in dates if date)),
    )


def _pubmed(email: str | None, get: Get, keys: list[str]) -> Settled:
    query = {"db": "pubmed", "retmode": "json", "id": ",".join(keys), "tool": "caims-evals"}
    body = get("/entrez/eutils/esummary.fcgi", query | ({"email": email} if email else {}))[1]
    records = json.loads(body)["result"]
    return {
        key: Outage("it left the id out") if key not in records else _from_pubmed(records[key])
        for key in keys
    }


def _from_pubmed(record: dict[str, Any]) -> Found | Outage:
    if record.get("error") == "cannot get document summary":
        return []
    if "error" in record or not record:
        return Outage("it gave no summary")
    names = (re.sub(r" [A-Z]{1,3}$", "", one["name"]) for one in record.get("authors") or ())
    work = Work(
        titles=tuple(
            filter(None, (record.get(k) for k in ("title", "vernaculartitle", "booktitle")))
        ),
        authors=tuple(names),
        years=tuple(map(int, re.findall(r"^\d{4}", record.get("pubdate", "")))),
        retracted="Retracted Publication" in (record.get("pubtype") or ()),
    )
    return [work]
