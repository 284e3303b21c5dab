"""``caims serve``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_PACKAGES = "fastapi uvicorn sqlalchemy alembic limits standardwebhooks".split()


def serve(
    results: Annotated[
        list[Path] | None, Argument(metavar="RESULTS", help="Saved results to open under Runs.")
    ] = None,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port; 0 picks a free one.")
    ] = 8000,
    host: Annotated[
        str,
        Option(metavar="ADDRESS", help="Where to listen. A public address needs CAIMS_API_KEYS."),
    ] = "127.0.0.1",
    judge: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A judge. Of several, the first is the default."),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="A model for chats and debates. You can repeat it [the judge]."
        ),
    ] = None,
    rubric: Annotated[
        str | None, Option(metavar="NAME", help="A rubric's name or TOML file [caims-2].")
    ] = None,
    database: Annotated[
        str | None,
        Option(
            metavar="URL", help="sqlite:///PATH or postgresql://... [a file in your data folder]."
        ),
    ] = None,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="The most that one UTC day may cost.")
    ] = None,
    rate_limit: Annotated[
        int | None,
        Option(metavar="N", min=0, help="Requests a minute for each key and route; 0 is no limit."),
    ] = None,
    no_auth: Annotated[
        bool, Option("--no-auth", help="Serve other machines without asking for a key.")
    ] = False,
    allowed_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Without keys, a host name to answer to.")
    ] = None,
    trusted_proxy: Annotated[
        list[str] | None,
        Option(metavar="ADDRESS", help="A proxy whose X-Forwarded headers are believed."),
    ] = None,
    webhook: Annotated[
        str | None, Option(metavar="URL", help="Where to send alerts. Needs CAIMS_WEBHOOK_SECRET.")
    ] = None,
    alert_under: Annotated[
        float | None,
        Option(metavar="N", min=0, max=100, help="Send score.low under this [the pass mark]."),
    ] = None,
    webhook_text: Annotated[
        bool, Option("--webhook-text", help="Put the start of the judged text into alerts.")
    ] = False,
) -> None:
    """Serve the REST API and the web app.

    To try it with no key, run: caims serve --judge mock --model mock
    """
    from caims_core import ConfigError
    from caims_core._base import require_package
    from caims_core._models import choose_judges, configured_judges
    from caims_evals._common.options import configure, judge_list

    for package in _PACKAGES:
        require_package("caims serve", package, "caims-evals[server]")
    from caims_evals.server import serving
    from caims_evals.server.config import Config, WebhookConfig, default_database

    if not webhook and (alert_under is not None or webhook_text):
        raise ConfigError("--alert-under and --webhook-text go with --webhook URL.")
    settings, chosen = configure(rubric=rubric, max_cost=max_cost)
    judges = judge_list(judge) or list(configured_judges(settings))
    config = Config(
        settings,
        chosen,
        tuple(judges if results else choose_judges(judges, settings, "Pass --judge NAME")),
        tuple(judge_list(model)),
        host,
        port,
        database or default_database(),
        no_auth=no_auth,
        allowed_hosts=tuple(allowed_host or ()),
        trusted_proxies=tuple(trusted_proxy or ()),
        rate_limit=rate_limit,
        webhook=WebhookConfig(webhook, alert_under, webhook_text) if webhook else None,
        results=tuple(results or ()),
    )
    serving.serve(config, lambda text: print(text, flush=True))
