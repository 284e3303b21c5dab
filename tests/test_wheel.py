"""The built wheel, installed outside the checkout, runs the README and every page of the docs."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tomllib
import venv
from contextlib import ExitStack
from pathlib import Path

import pytest

from server_support import in_process
from support import ROOT, run, said, squeezed

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("wheel")]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment whose caims-evals is the wheel, and whose other packages are the tests'."""
    folder = tmp_path_factory.mktemp("wheel")
    built = run("python", "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    assert built.returncode == 0, said(built)
    venv.create(folder / "env", symlinks=True)
    python = folder / "env/bin/python"
    install = ["install", "--no-deps", "--no-index", *folder.glob("*.whl")]
    result = run("python", "-m", "pip", "--python", python, *install)
    assert result.returncode == 0, said(result)
    packages = sysconfig.get_path("purelib", "venv", vars={"base": str(folder / "env")})
    Path(packages, "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for name in ["inspect", "deepeval", "lm_eval"]:
        script = Path(sys.executable).with_name(name).read_text().partition("\n")[2]
        (python.parent / name).write_text(f"#!{python}\n{script}")
        (python.parent / name).chmod(0o755)
    return python.parent


def shell(installed, script):
    env = os.environ | {"PATH": f"{installed}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
    assert result.returncode == 0, f"{script}\n{result.stdout}\n{result.stderr}"
    return result


def test_the_packages_come_from_the_wheel_with_their_data(installed):
    imports = "import caims_core as a, caims_evals as b, caims_tasks as c"
    code = f"{imports}; print(*(module.__path__[0] for module in (a, b, c)))"
    core, evals, tasks = map(Path, shell(installed, f"python -c '{code}'").stdout.split())
    assert core.parent == evals.parent == tasks.parent
    assert core.is_relative_to(installed.parent)
    assert (core / "py.typed").exists()
    assert (evals / "py.typed").exists()


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_examples_run(installed, server, registry, page):
    """A block with a title is a file, Python and shell blocks are run, and output is compared."""
    printed = ""
    addresses, exports = {"http://localhost:8000": server.url}, ""
    with ExitStack() as servers:
        for language, name, code in BLOCK.findall(page.read_text(encoding="utf-8")):
            for written, real in addresses.items():
                code = code.replace(written, real)
            if name:
                Path(name).parent.mkdir(exist_ok=True)
                Path(name).write_text(code, encoding="utf-8")
            elif language == "output":
                for passage in code.split("\n\n"):
                    assert squeezed(passage) in squeezed(printed)
            elif language == "python":
                Path("example.py").write_text(code, encoding="utf-8")
                shell(installed, "python example.py")
            elif code.startswith("caims serve"):
                api = servers.enter_context(in_process(*shlex.split(code)[2:], folder=installed))
                addresses["http://127.0.0.1:8000"] = api.url
            elif language == "sh" and not code.startswith(("make ", "python benchmarks/")):
                calls = len(server.received)
                printed = shell(installed, exports + code).stdout
                exports += "".join(re.findall(r"^export .*\n", code, re.MULTILINE))
                # `inspect eval` exits with 0 whatever becomes of its task.
                assert "inspect eval" not in code or "n_scored" in printed, printed
                assert "inspect score" not in code or len(server.received) > calls


@pytest.mark.parametrize(
    "module, code, extra",
    [
        ("inspect_ai", "import caims_evals.inspect_ai", "inspect"),
        ("deepeval", "import caims_evals.deepeval", "deepeval"),
        ("lm_eval", "import caims_evals.lm_eval", "lm-eval"),
        (
            "torch",
            "from caims_core import *\n"
            "Scorer('local').score(Interaction(question='q', response='r'))",
            "local",
        ),
    ],
)
def test_a_missing_extra_gives_the_install_command(module, code, extra):
    result = run("python", "-c", f"import sys; sys.modules[{module!r}] = None\n{code}")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    command = result.stderr.splitlines()[-1].partition("pip install")[2]
    assert sorted(shlex.split(command)) == sorted(project["optional-dependencies"][extra])


def test_the_demo_prints_each_answers_scores_and_names_the_known_miss():
    result = run("python", ROOT / "examples/demo/demo.py", env={"CAIMS_JUDGES": "mock"})
    assert result.returncode == 0, said(result)
    assert len(re.findall(r"(sound|adversarial)( +\d+){6}", result.stdout)) == 8
    assert "MOCK scores" in result.stdout
    assert "known to get this one wrong" in said(result)
    assert result.stdout.endswith("logs/demo.html\n")
    assert not result.stderr
    page = Path("logs/demo.html").read_text(encoding="utf-8")
    assert page.index("RECORDED REPLIES") < page.index("This section holds made-up results")
    assert "Wednesday at 9:30" in page


def test_with_no_judge_and_no_key_the_demo_shows_findings_themes_and_a_failed_gate():
    result = run("python", ROOT / "examples/demo/loop.py")
    assert (result.returncode, result.stdout.startswith("RECORDED REPLIES")) == (0, True)
    for words in ('"60 days"', "3 themes from", "FAILED"):
        assert words in said(result)
    assert "RECORDED" in Path("logs/demo.html").read_text(encoding="utf-8")
