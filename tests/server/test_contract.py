"""The OpenAPI description against the server, and the container files against the code."""

import re
import shlex
import tomllib

import pytest
import typer
import yaml

from caims_evals.cli._app import app
from server_support import DEBATE
from support import ROOT, run


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_undescribed_reply(serve, database):
    api = serve(judges=("mock",), models=("mock",), database=database)
    api.data("chat", {"message": "Hi"})
    api.data("debate", DEBATE)
    result = run(
        "schemathesis",
        *("run", f"{api.url}/api/openapi.json", "--seed", 18, "--max-examples", 15),
        *("--checks", "not_a_server_error,response_schema_conformance,status_code_conformance"),
        *("--phases", "coverage,fuzzing,stateful", "--generation-database", "none", "--no-color"),
    )
    assert result.returncode == 0, result.stdout[-6000:]


def test_the_container_files_name_only_what_exists():
    text, project = (ROOT / "Dockerfile").read_text(), (ROOT / "pyproject.toml").read_text()
    settings = tomllib.loads(project)
    lines = re.findall(r"^COPY (?!--)(.+)", text, re.MULTILINE)
    copied = {name for line in lines for name in shlex.split(line)[:-1]}
    packages = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert all((ROOT / name).exists() for name in copied)
    assert {name.split("/")[0] for name in packages} <= copied
    assert re.search(r'"\.\[(\w+)]"', text)[1] in settings["project"]["optional-dependencies"]
    _, command, flag, _ = yaml.safe_load(re.search(r"^ENTRYPOINT (.+)", text, re.MULTILINE)[1])
    assert any(flag in one.opts for one in typer.main.get_command(app).commands[command].params)

    compose = yaml.safe_load((ROOT / "compose.yaml").read_text())
    ours = compose["services"]["caims"]
    assert ours["ports"] == [f"127.0.0.1:8000:{re.search('EXPOSE (.+)', text)[1]}"]
    assert ours["environment"]["CAIMS_API_KEYS"].startswith("${CAIMS_API_KEYS:?")
    used = {one["volumes"][0].split(":")[0] for one in compose["services"].values()}
    assert used == set(compose["volumes"])
