"""Who may ask: keys, the sign-in cookie, and requests that another site makes a browser send."""

import hashlib
import hmac
import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from caims_evals.server.config import KEYS, Config, is_loopback
from caims_evals.server.errors import Refusal

COOKIE, COOKIE_SECONDS = "caims_sign_in", 7 * 86400


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()


class Access:
    """A key is known to the rest of the server only by its number."""

    def __init__(self, config: Config) -> None:
        self._config, self._keys = config, [_hash(key) for key in config.keys or ()]
        self._names = {name.lower() for name in config.allowed_hosts}

    def number_of(self, key: str) -> int | None:
        return self._match([_hash(key.strip())] * len(self._keys), self._keys)

    def cookie_for(self, number: int, expires: int | None = None) -> str:
        """It does not hold the key, and stops working when the key is withdrawn."""
        expires = int(time.time()) + COOKIE_SECONDS if expires is None else expires
        return f"{expires}.{hmac.digest(self._keys[number], b'%d' % expires, 'sha256').hex()}"

    def admit(self, request: HTTPConnection, *, is_open: bool) -> int | None:
        """Return the number of the caller's key, if there are keys, or raise."""
        if not self._config.needs_key:
            self._check_host(request)
            self._check_origin(request)
            return None
        if is_open:
            self._check_origin(request)
            return None
        if not self._keys:
            raise Refusal(503, "AUTH_MISCONFIGURED", f"{KEYS} is set, and holds no key.")
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if key := key if scheme.lower() == "bearer" else request.headers.get("x-api-key", ""):
            number = self.number_of(key.encode("latin-1").decode(errors="replace"))
        elif (number := self._signed_in(request.cookies.get(COOKIE, ""))) is not None:
            self._check_origin(request)
        if number is None:
            message = "Send a valid key, as `Authorization: Bearer KEY` or in `x-api-key`."
            raise Refusal(401, "UNAUTHORIZED", message, {"www-authenticate": "Bearer"})
        return number

    def _signed_in(self, cookie: str) -> int | None:
        expires = cookie.partition(".")[0]
        if not (expires.isdecimal() and len(expires) < 20 and int(expires) > time.time()):
            return None
        valid = [_hash(self.cookie_for(n, int(expires))) for n in range(len(self._keys))]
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
