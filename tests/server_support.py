"""Real servers for the tests: caims in a thread or process, PostgreSQL, and a webhook receiver."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import psycopg
import uvicorn

from caims_core import Rubric, Settings
from caims_evals.server.app import create_app
from caims_evals.server.config import Config
from caims_evals.server.services import Services
from install_postgres import programs
from support import BIN, CLAUDE, GPT
from trust_support import sheet

PAIR = {"question": "What is 7 x 8?", "response": "It is 56."}
WRONG = {**PAIR, "response": "It is 54. [[standin all=90 severity=major kind=wrong quote=54]]"}
BROKEN = {**PAIR, "response": "It is 56. [[standin fault=bad_request]]"}
DEBATE = {"topic": "Tabs?", "format": "expert_panel", "agentIds": ["agt-critic", "agt-builder"]}


class Api(httpx2.Client):
    def __init__(self, url):
        super().__init__(base_url=url, timeout=60)
        self.url = url

    def data(self, path, body=None, *, method=None, **options):
        method = method or ("GET" if body is None else "POST")
        reply = self.request(method, f"/api/{path}", json=body, **options)
        assert reply.is_success, reply.text
        assert reply.json()["success"] is True
        return reply.json()["data"]


def error_of(reply):
    assert reply.json()["success"] is False
    return reply.status_code, reply.json()["error"]["code"]


def eventually(condition, seconds=20):
    give_up_at = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up_at, "It never happened."
        time.sleep(0.02)
    return value


def opened(api, name):
    reply = api.post("/runs", params={"name": name}, content=Path(name).read_bytes())
    assert reply.is_success, reply.text
    return f"/runs/{reply.json()['data']['id']}"


def label(api, run, place, passed, reviewer="A", note=""):
    body = {"passed": passed, "note": note, "reviewer": reviewer}
    return api.put(f"{run}/labels/{place}", json=body)


def labels_of(api, run):
    Path("labels.csv").write_bytes(api.get(f"{run}/labels").content)
    return [(row["id"], row["rater"], row["label"], row["note"]) for row in sheet()]


@contextmanager
def in_thread(*, judges=(CLAUDE,), models=(GPT,), rubric="caims-2", settings=None, **options):
    options = {"rate_limit": 0, **options}
    config = Config(Settings(**settings or {}), Rubric.load(rubric), judges, models, **options)
    app, listener = create_app(Services(config)), socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    web = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", proxy_headers=False))
    thread = threading.Thread(target=web.run, args=([listener],), daemon=True)
    thread.start()
    try:
        with Api(f"http://127.0.0.1:{listener.getsockname()[1]}") as api:
            api.services = app.state.services
            yield api
    finally:
        web.should_exit = True
        thread.join(30)


@contextmanager
def in_process(*flags, folder=BIN, **environment):
    """The installed command. Its ``process`` can be killed, and ``log`` is all that it printed."""
    log = Path(tempfile.mkstemp(".log", dir=".")[1])
    with log.open("wb") as output:
        command = [folder / "caims", "serve", "--port", "0", *map(str, flags)]
        process = subprocess.Popen(
            command, env=os.environ | environment, stdout=output, stderr=subprocess.STDOUT
        )

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"http://[\d.]+:\d+", log.read_text())

    try:
        with Api(eventually(address, 90)[0]) as api:
            api.process, api.log = process, log
            yield api
    finally:
        process.terminate()
        process.wait(60)


class Postgres:
    """It listens on a socket in its own folder only. It refuses to run as root."""

    def __enter__(self):
        assert programs(), "PostgreSQL was not found. Run scripts/install_postgres.py."
        self._folder, self._made = Path(tempfile.mkdtemp(prefix="pg")), 0
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "--username=caims", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-c listen_addresses= -c fsync=off -k {self._folder}"
        self._run("pg_ctl", "start", "--log=log.txt", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    def new_database(self):
        self._made += 1
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE test{self._made}")
        return self._url(f"test{self._made}")

    def _url(self, name):
        return f"postgresql://caims@/{name}?host={self._folder}"

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", "data", *arguments]
        done = subprocess.run(
            command, cwd=self._folder, user=self._user, capture_output=True, env={"LC_ALL": "C"}
        )
        assert done.returncode == 0, done.stderr


@contextmanager
def receiver():
    """``deliveries`` are (headers, body). ``statuses`` are given in turn, and then 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            status = web.statuses.pop(0) if web.statuses else 204
            web.deliveries.append((dict(self.headers), body))
            web.events += [json.loads(body)] * (status == 204)
            web.may_answer.wait(30)
            self.send_response(status)
            self.send_header("location", f"{web.url}/elsewhere")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        web.url, web.statuses = f"http://127.0.0.1:{web.server_port}", []
        web.deliveries, web.events, web.may_answer = [], [], threading.Event()
        web.may_answer.set()
        threading.Thread(target=web.serve_forever, args=(0.05,), daemon=True).start()
        yield web
        web.may_answer.set()
        web.shutdown()
