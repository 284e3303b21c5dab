"""Reads providers' keys and addresses from the environment, and keeps the keys out of results."""

import os
import re
from urllib.parse import urlsplit

from caims_core._base.errors import ConfigError

_SECRET_VARIABLE = re.compile(r"API_KEY|TOKEN|SECRET")
_CLIENT_VARIABLE = re.compile(
    "ANTHROPIC_|OPENAI_|AZURE_|AWS_|GOOGLE_|CLOUD_ML_|_API_KEY|_BASE_URL|_PROXY|SSL_CERT", re.I
)


def client_variables() -> tuple[tuple[str, str], ...]:
    """Return all that can make one provider's client differ from another."""
    return tuple(
        (name, os.environ[name]) for name in sorted(filter(_CLIENT_VARIABLE.search, os.environ))
    )


def variable(*names: str) -> str | None:
    """Return the first of these environment variables that is set and not blank."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def require_variable(model: str, *names: str) -> None:
    """Raise unless one of these variables holds something that can go into a header."""
    value = variable(*names)
    if value is None:
        raise ConfigError(f"{model} needs {' or '.join(names)}. Set it in the environment.")
    if not (value.isascii() and value.isprintable()):
        raise ConfigError(
            f"{' or '.join(names)} holds a line break or a non-ASCII character. Copy it again."
        )


def url_variable(*names: str) -> str | None:
    url = variable(*names)
    if url is not None and not url.lower().startswith(("http://", "https://")):
        raise ConfigError(f"{' or '.join(names)} must start with http:// or https://.")
    return url


def public_url(url: str | None) -> str | None:
    """Return a URL without the parts that can hold a secret."""
    if url is None:
        return None
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise ConfigError(f"The base URL is not valid: {error}.") from None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def redact(text: str) -> str:
    """Remove keys, which some servers echo, from text that will be printed or saved."""
    for variable, value in os.environ.items():
        if len(secret := value.strip()) >= 8 and _SECRET_VARIABLE.search(variable):
            text = text.replace(secret, f"${variable}")
    return re.sub(r"://[^/\s@]+@", "://", text)
