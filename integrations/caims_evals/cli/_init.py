"""``caims init``."""

import json
import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument


class Starter(StrEnum):
    TUTORIAL = "tutorial"
    INSPECT = "inspect"
    DEEPEVAL = "deepeval"
    PROMPTFOO = "promptfoo"
    LM_EVAL = "lm-eval"
    RUBRIC = "rubric"
    CI = "ci"


_COMMANDS = {
    Starter.INSPECT: ("inspect eval {}", "task.py"),
    Starter.DEEPEVAL: ("deepeval test run {}", "test_assistant.py"),
    Starter.PROMPTFOO: ("caims promptfoo eval -c {}", "promptfooconfig.yaml"),
    Starter.LM_EVAL: ("lm_eval --tasks caims --include_path {} --model dummy --limit 3", ""),
    Starter.RUBRIC: (
        'caims score -q "Where is my parcel?" -r "No idea." --rubric {}',
        "rubric.toml",
    ),
    Starter.CI: ("caims score {} --markdown", "evals/answers.jsonl"),
}
_NO_SOURCE = b'CAIMS_SOURCE: ""'
_PLACES = {"workflow.yml": ".github/workflows/caims.yml", "answers.jsonl": "evals/answers.jsonl"}


def init(
    host: Annotated[Starter, Argument(help="What to write.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write it.")] = Path(),
) -> None:
    """Write the tutorial's files, a starter project, a rubric or a CI workflow.

    If any of its files exists already, nothing is written.
    """
    from caims_core import ConfigError
    from caims_tasks import PROJECTS

    sources = sorted(path for path in (PROJECTS / host).iterdir() if path.is_file())
    targets = [folder / _PLACES.get(source.name, source.name) for source in sources]
    if taken := [str(target) for target in targets if target.exists() or target.is_symlink()]:
        raise ConfigError(
            f"Nothing was written, because this would overwrite {', '.join(taken)}. "
            f"Name another folder: caims init {host} DIR"
        )
    try:
        for source, target in zip(sources, targets, strict=True):
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as file:
                file.write(source.read_bytes().replace(_NO_SOURCE, _source_line()))
            print(f"Wrote {target}")
    except OSError as error:
        raise ConfigError(f"Cannot write in {folder}: {error.strerror}.") from None
    _say_what_is_next(host, folder)


def _say_what_is_next(host: Starter, folder: Path) -> None:
    from caims_core import Settings
    from caims_core._models import configured_judges
    from caims_evals.cli._hosts import HOSTS

    if host in HOSTS and HOSTS[host].version() is None:
        print(f"\n{host} is not installed yet. Install it with: {HOSTS[host].install()}")
    if host == Starter.CI:
        print("\nAdd ANTHROPIC_API_KEY to the repository's secrets, and put in your own answers.")
        if _source_line() == _NO_SOURCE:
            print(
                "In the workflow, also set CAIMS_SOURCE to where CI can get caims-evals, such as "
                "git+https://HOST/PATH@COMMIT. Until then it stops at the Install step."
            )
    if host == Starter.TUTORIAL:
        print(f"\nNext:\n  cd {shlex.quote(str(folder))}")
        print("  python assistant.py questions.jsonl > v1.jsonl")
        print("  caims score v1.jsonl --judge recorded/replies.jsonl -o before.jsonl")
        return
    template, name = _COMMANDS[host]
    command = template.format(shlex.quote(str(folder / name)))
    if not configured_judges(Settings()):
        print(
            "\nNo judge is set, so this uses made-up MOCK scores. `caims doctor` lists real ones."
        )
        command = f"CAIMS_JUDGES=mock {command}"
    print(f"\nNext:\n  {command}")


def _source_line() -> bytes:
    """Name where pip got this copy, if CI can reach that. An index may hold a stranger's."""
    from importlib import metadata
    from urllib.parse import urlsplit

    origin = json.loads(metadata.distribution("caims-evals").read_text("direct_url.json") or "{}")
    parts, control = urlsplit(origin.get("url", "")), origin.get("vcs_info")
    if parts.scheme != "https" or parts.hostname in ("localhost", "127.0.0.1") or parts.query:
        return _NO_SOURCE
    address = f"https://{parts.netloc.rpartition('@')[2]}{parts.path}"  # without any password
    if control:
        address = f"{control['vcs']}+{address}@{control['commit_id']}"
    if folder := origin.get("subdirectory"):
        address += f"#subdirectory={folder}"
    return _NO_SOURCE if "${" in address else f"CAIMS_SOURCE: {json.dumps(address)}".encode()
