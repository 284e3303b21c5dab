"""Who may ask: keys, the sign-in cookie, and requests that another site makes a browser send."""

import hashlib
import hmac
import secrets
import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from sqlalchemy import Connection, delete, select
from starlette.requests import HTTPConnection

from caims_evals.server.config import KEYS, Config, is_loopback
from caims_evals.server.errors import Refusal
from caims_evals.server.storage.database import insert_into
from caims_evals.server.storage.tables import now, sign_outs

COOKIE, COOKIE_SECONDS = "caims_sign_in", 7 * 86400


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


class Access:
    """A key is known to the rest of the server only by its number."""

    def __init__(self, config: Config) -> None:
        self._config, self._keys = config, [_hash(key) for key in config.keys or ()]
        self._score_keys = [_hash(key) for key in config.score_keys or ()]
        self._names = {name.lower() for name in config.allowed_hosts}

    def number_of(self, key: str) -> int | None:
        return self._match([_hash(key.strip())] * len(self._keys), self._keys)

    def cookie_for(self, number: int, stamp: str | None = None) -> str:
        """It does not hold the key, and stops working when the key is withdrawn."""
        stamp = stamp or f"{int(time.time()) + COOKIE_SECONDS}.{secrets.token_hex(12)}"
        return f"{stamp}.{hmac.digest(self._keys[number], _hash(stamp), 'sha256').hex()}"

    def admit(self, request: HTTPConnection, *, is_open: bool) -> int | None:
        """Return the number of the caller's key, if there are keys, or raise."""
        if not self._config.needs_key:
            self._check_host(request)
            self._check_origin(request)
            return None
        if is_open:
            self._check_origin(request)
            return None
        if not (self._keys or self._score_keys):
            raise Refusal(503, "AUTH_MISCONFIGURED", f"{KEYS} is set, and holds no key.")
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if key := key if scheme.lower() == "bearer" else request.headers.get("x-api-key", ""):
            key = key.encode("latin-1").decode(errors="replace")
            number = self._scorer(key, request) if (own := self.number_of(key)) is None else own
        elif (number := self._signed_in(request.cookies.get(COOKIE, ""))) is not None:
            self._check_origin(request)
            request.scope["sign_in"] = request.cookies[COOKIE].rpartition(".")[0]
        if number is None:
            raise unauthorized()
        return number

    def _scorer(self, key: str, request: HTTPConnection) -> int | None:
        number = self._match([_hash(key.strip())] * len(self._score_keys), self._score_keys)
        if number is None:
            return None
        if (request.scope["method"], request.scope["path"]) != ("POST", "/api/score"):
            raise Refusal(403, "FORBIDDEN", "This key may call only POST /api/score.")
        return len(self._keys) + number

    def _signed_in(self, cookie: str) -> int | None:
        expires = cookie.partition(".")[0]
        if not (expires.isdecimal() and len(expires) < 20 and int(expires) > time.time()):
            return None
        stamp = cookie.rpartition(".")[0]
        valid = [_hash(self.cookie_for(n, stamp)) for n in range(len(self._keys))]
        return self._match([_hash(cookie)] * len(valid), valid)

    @staticmethod
    def _match(given: list[bytes], valid: list[bytes]) -> int | None:
        """Every key is compared, so the time taken tells nothing."""
        matches = list(map(hmac.compare_digest, given, valid))
        return matches.index(True) if any(matches) else None

    def _check_host(self, request: HTTPConnection) -> None:
        """Another site can point its own name at this machine, but not an address or bare name."""
        with suppress(ValueError):
            name = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
            is_local_name = self._config.no_auth and name and "." not in name
            if is_loopback(name) or is_local_name or name in self._names:
                return
            if self._config.no_auth and ip_address(name):
                return
        raise Refusal(403, "FORBIDDEN", "This host name is not served. Add it with --allowed-host.")

    def _check_origin(self, request: HTTPConnection) -> None:
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        is_link = (
            request.scope["method"] == "GET" and request.headers.get("sec-fetch-dest") == "document"
        )
        is_own = site in (None, "same-origin", "none") or is_link
        if origin is not None and site != "same-origin":
            is_own = is_own and origin.partition("://")[2] == request.headers.get("host")
        if not is_own:
            raise Refusal(403, "FORBIDDEN", "A page of another site cannot use this server.")


def unauthorized() -> Refusal:
    message = "Send a valid key, as `Authorization: Bearer KEY` or in `x-api-key`."
    return Refusal(401, "UNAUTHORIZED", message, {"www-authenticate": "Bearer"})


def sign_out(connection: Connection, stamp: str) -> None:
    """A copy of the cookie is refused from now on, by every process."""
    connection.execute(delete(sign_outs).where(sign_outs.c.expires_at < now()))
    ended = insert_into(connection, sign_outs).values(
        stamp=stamp, expires_at=now() + 1000 * COOKIE_SECONDS
    )
    connection.execute(ended.on_conflict_do_nothing())


def is_signed_out(connection: Connection, stamp: str) -> bool:
    return (
        connection.execute(select(sign_outs).where(sign_outs.c.stamp == stamp)).first() is not None
    )
