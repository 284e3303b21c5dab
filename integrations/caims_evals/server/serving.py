"""Starts the server, once all that could go wrong at the start has been tried."""

import gc
import logging
import socket
from collections.abc import Callable

import uvicorn

from caims_core import DISCLAIMER, ConfigError
from caims_core._base import printable
from caims_evals.server.app import create_app
from caims_evals.server.config import KEYS, SCORE_KEYS, Config
from caims_evals.server.importing import id_of_file, open_run
from caims_evals.server.services import Services

_GRACE_SECONDS = 30


def serve(config: Config, say: Callable[[str], None]) -> None:
    services = Services(config)
    services.models.prepare()
    app, listener = create_app(services), _listen(config.host, config.port)
    for path in config.results:
        name = id_of_file(path)
        say(printable(f"Opening {path}"))
        open_run(services.database, path, name, str(path))
    host = f"[{config.host}]" if ":" in config.host else config.host
    models = services.models
    judges, speakers = (
        ", ".join(m.name for m in some) or "none" for some in (models.judges, models.speakers)
    )
    keys = (
        f"one of {KEYS}{f' or {SCORE_KEYS}' * bool(config.score_keys)} is needed"
        if config.needs_key
        else "none is asked for"
    )
    _log_requests()
    say(
        f"Serving on http://{host}:{listener.getsockname()[1]} (Ctrl-C stops it)\n"
        f"Judge     {judges}, with the rubric {config.rubric.name}\n"
        f"Model     {speakers}\n"
        f"Database  {services.database.name}\n"
        f"Key       {keys}\n{DISCLAIMER}"
    )
    options = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        proxy_headers=bool(config.trusted_proxies),
        forwarded_allow_ips=list(config.trusted_proxies),
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    gc.freeze()  # a full collection over the libraries' objects would stall every request
    uvicorn.Server(options).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ConfigError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Change --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _log_requests() -> None:
    logger, handler = logging.getLogger("caims.server"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
