import os
import re

import pytest
from hypothesis import HealthCheck, settings

from standin_judge import Settings, StandinJudge
from standin_registry import VARIABLES, Registry
from support import API_KEY, ROOT, WORKS

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=100,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

OURS = re.compile(
    r"CAIMS_|ANTHROPIC_|OPENAI_|AZURE_|OLLAMA_|AWS_(?!CA_)|CLOUD_ML_|GOOGLE_|INSPECT_|CONFIDENT_"
    r"|DEEPEVAL_|PROMPTFOO_|FORCE_COLOR|FOUNDRY_|GEMINI_|OPENROUTER_|MISTRAL_|GROQ_|TOGETHER_"
    r"|DEEPSEEK_|XAI_|FIREWORKS_|IDENTITY_"
)
for name in filter(OURS.match, list(os.environ)):
    del os.environ[name]  # a developer's keys must never be spent by a test
os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1",
    AWS_EC2_METADATA_DISABLED="true",
    NO_GCE_CHECK="true",
    AZURE_TOKEN_CREDENTIALS="EnvironmentCredential",  # the others ask the network
    NO_PROXY="127.0.0.1",
    **dict.fromkeys(VARIABLES, "http://127.0.0.1:9"),  # no test may reach a real registry
    COLUMNS="160",
    DEEPEVAL_TELEMETRY_OPT_OUT="1",
    DEEPEVAL_DISABLE_DOTENV="1",
    PROMPTFOO_DISABLE_TELEMETRY="1",
    PROMPTFOO_DISABLE_UPDATE="1",
    # promptfoo calls its vendor even with telemetry off.
    NODE_OPTIONS=f'--require "{ROOT / "tests/loopback_only.cjs"}"',
    PATH=f"{ROOT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}",
)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CAIMS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))  # Inspect's traces
    monkeypatch.setenv("PROMPTFOO_CONFIG_DIR", str(tmp_path / "promptfoo"))
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "datasets"))


@pytest.fixture
def server(monkeypatch):
    """A loopback provider at which both SDKs are pointed. Its errors ask for a 1 ms wait."""
    with StandinJudge(Settings(retry_after_ms=1)) as standin:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", standin.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{standin.url}/v1")
        monkeypatch.setenv("ANTHROPIC_API_KEY", API_KEY)
        monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
        yield standin


@pytest.fixture
def registry(monkeypatch):
    """A loopback registry that knows a few works."""
    with Registry(list(WORKS)) as standin:
        for variable in VARIABLES:
            monkeypatch.setenv(variable, standin.url)
        yield standin


@pytest.fixture(params=["anthropic/claude-sonnet-5", "openai/gpt-4o"])
def judge(request, server):
    """Runs a test once through each SDK."""
    return request.param


@pytest.fixture
def browser():
    """Playwright's loop would count as running in any other test, so it ends with each."""
    from browser_support import chromium

    with chromium() as launched:
        yield launched
