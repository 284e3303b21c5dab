"""What the operator decides. A caller can change none of it."""

import base64
import binascii
import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from caims_core import ConfigError, Rubric, Settings
from caims_core._models import variable
from caims_evals.server.chat_messages import chat_service

KEYS, SCORE_KEYS, SECRET = "CAIMS_API_KEYS", "CAIMS_SCORE_KEYS", "CAIMS_WEBHOOK_SECRET"


def keys_from_environment(name: str = KEYS) -> tuple[str, ...] | None:
    """None means that no key is asked for. An empty list is a mistake, and lets nobody in."""
    given = os.environ.get(name)
    return None if given is None else tuple(filter(None, map(str.strip, given.split(","))))


def default_database() -> str:
    path = user_data_path("caims-evals") / "server.sqlite3"
    return variable("CAIMS_DATABASE_URL") or f"sqlite:///{path}"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


@dataclass(frozen=True)
class WebhookConfig:
    url: str
    alert_under: float | None = None
    """None is the rubric's pass mark."""
    with_text: bool = False
    secret: str = field(default_factory=lambda: variable(SECRET) or "", repr=False)

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_address = False
        if not is_address:
            raise ConfigError("--webhook takes an address that starts with http:// or https://.")
        if chat_service(self.url):  # they check no signature
            return
        with suppress(binascii.Error, ValueError):
            if base64.b64decode(self.secret.removeprefix("whsec_"), validate=True):
                return
        raise ConfigError(
            f"--webhook needs {SECRET}, which is whsec_ and then base64. Make one with: "
            "echo whsec_$(openssl rand -base64 32)"
        )


@dataclass(frozen=True)
class Config:
    settings: Settings
    rubric: Rubric
    judges: tuple[str, ...]
    """The first is the default, as in ``models``."""
    models: tuple[str, ...] = ()
    host: str = "127.0.0.1"
    port: int = 8000
    database: str = field(default_factory=default_database, repr=False)
    keys: tuple[str, ...] | None = field(default_factory=keys_from_environment, repr=False)
    score_keys: tuple[str, ...] | None = field(
        default_factory=partial(keys_from_environment, SCORE_KEYS), repr=False
    )
    """These may call ``POST /api/score``, and nothing else."""
    no_auth: bool = False
    allowed_hosts: tuple[str, ...] = ()
    trusted_proxies: tuple[str, ...] = ()
    rate_limit: int | None = None
    """Requests a minute for each route. None keeps each route's own, and 0 is no limit."""
    webhook: WebhookConfig | None = None
    results: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        if self.no_auth and (name := KEYS if self.keys else self.score_keys and SCORE_KEYS):
            raise ConfigError(f"{name} is set, and --no-auth asks for no key. Choose one of them.")
        if set(self.keys or ()) & set(self.score_keys or ()):
            raise ConfigError(f"A key is in both {KEYS} and {SCORE_KEYS}. Take it out of one.")
        if not (self.keys or self.score_keys or self.no_auth or is_loopback(self.host)):
            raise ConfigError(
                f"On {self.host}, other machines could read your data and spend your money. Set "
                f"{KEYS} to one or more keys, or pass --no-auth if something else guards it."
            )

    @property
    def needs_key(self) -> bool:
        return (self.keys, self.score_keys) != (None, None) and not self.no_auth

    @property
    def is_private(self) -> bool:
        """Whether only this machine's own programs can call it."""
        is_proxied = self.trusted_proxies or self.allowed_hosts
        return is_loopback(self.host) and not (self.needs_key or is_proxied)
