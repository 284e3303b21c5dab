"""A loopback stand-in for doi.org, Crossref, arXiv and PubMed, with replies in their shapes."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

FEED = (
    '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:s="http://a9.com/-/spec/opensearch/1.1/">'
    "<s:totalResults>{}</s:totalResults>{}</feed>"
)
VARIABLES = ("CAIMS_DOI_URL", "CAIMS_CROSSREF_URL", "CAIMS_ARXIV_URL", "CAIMS_PUBMED_URL")


def words(text):
    return set(re.findall(r"\w{3,}", text.lower()))


def as_crossref(work):
    return {
        "title": [work["title"]],
        "author": [{"given": "A.", "family": name} for name in work["authors"]],
        "issued": {"date-parts": [[work["year"], 1]]},
        "container-title": [work.get("journal", "")],
        "updated-by": [{"type": kind} for kind in work.get("updates", ())],
    }


def as_entry(work):
    names = "".join(f"<author><name>A. {escape(name)}</name></author>" for name in work["authors"])
    return (
        f"<entry><id>http://arxiv.org/abs/{work['arxiv']}v2</id><title>{escape(work['title'])}</title>"
        f"<published>{work['year']}-01-01T00:00:00Z</published>{names}</entry>"
    )


def as_summary(work):
    if work is None:
        return {"error": "cannot get document summary"}
    return {
        "title": f"{work['title']}.",
        "authors": [{"name": f"{name} AB"} for name in work["authors"]],
        "pubdate": f"{work['year']} Jan",
        "pubtype": ["Retracted Publication"] * ("retraction" in work.get("updates", ())),
    }


class Registry(ThreadingHTTPServer):
    """A work is a dict of title, authors, year, and any of doi, arxiv, pmid, journal and updates.

    ``script`` is given each path, and can return a status, a body and headers in our place.
    """

    daemon_threads = True

    def __init__(self, works):
        super().__init__(("127.0.0.1", 0), Handler)
        self.works, self.requests, self.script = works, [], lambda path: None
        self.url = f"http://127.0.0.1:{self.server_port}/{time.monotonic_ns()}"  # ports get reused
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that has given up is no error."""

    def find(self, key, value):
        return next((w for w in self.works if w.get(key, "").lower() == value.lower()), None)

    def answer(self, path, query):
        if path.startswith("/api/handles/"):
            found = self.find("doi", path.removeprefix("/api/handles/"))
            return (200, {"responseCode": 1}) if found else (404, {"responseCode": 100})
        if path.startswith("/works/"):
            work = self.find("doi", path.removeprefix("/works/"))
            known = work and not work.get("elsewhere")
            return (200, {"message": as_crossref(work)}) if known else (404, "Resource not found.")
        if path == "/works":  # as the real one does, it returns its nearest works however far
            asked = words(query["query.bibliographic"])
            ranked = sorted(
                self.works, key=lambda w: -len(asked & words(f"{w['title']} {w['authors']}"))
            )
            return 200, {"message": {"items": [*map(as_crossref, ranked[: int(query["rows"])])]}}
        if path == "/api/query":
            names = query["id_list"].split(",")
            if bad := next((name for name in names if name.startswith("nonsense/")), None):
                error = f"<id>https://arxiv.org/api/errors#incorrect_id_format_for_{bad}</id>"
                return 400, FEED.format(1, f"<entry>{error}<title>Error</title></entry>")
            entries = [as_entry(work) for name in names if (work := self.find("arxiv", name))]
            return 200, FEED.format(len(entries), "".join(entries))
        if path == "/entrez/eutils/esummary.fcgi":
            return 200, {
                "result": {i: as_summary(self.find("pmid", i)) for i in query["id"].split(",")}
            }
        return 404, "No such route."


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        path = "/" + unquote(parts.path).split("/", 2)[-1]
        query = {name: values[0] for name, values in parse_qs(parts.query).items()}
        seen = {"path": path, "query": query, "at": time.monotonic(), "raw": self.path}
        self.server.requests.append(seen | {"agent": self.headers["User-Agent"]})
        status, body, *extra = self.server.script(path) or self.server.answer(path, query)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        rate = (
            {"x-rate-limit-limit": "1000", "x-rate-limit-interval": "1s"}
            if "/works" in path
            else {}
        )
        for name, value in ({"content-length": len(data)} | rate | dict(*extra)).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
