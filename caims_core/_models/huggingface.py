"""An open model from Hugging Face or a folder, run in this process. Imports no torch until used."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from caims_core._base.errors import ConfigError, require_package
from caims_core._base.messages import Message
from caims_core._models.backend import Backend, with_system
from caims_core._models.protocol import Reply, Request, Usage

if TYPE_CHECKING:
    from caims_core._models.torch_engine import Engine

T = TypeVar("T")
LOCAL_MODEL = "HuggingFaceTB/SmolLM3-3B"
_DEFAULT_MAX_TOKENS = 1024


class HuggingFaceModel(Backend):
    """As a chat model it generates text. As a judge it is its ``yes_no``."""

    in_process = True

    def __init__(self, name: str, source: str) -> None:
        self.name = name
        folder = Path(source).expanduser()
        if folder.is_dir():
            source = str(folder.resolve())
        elif source.startswith(("/", ".", "~")):
            raise ConfigError(f"{name}: there is no folder {source}.")
        self._source = source
        self.fingerprint = json.dumps(["hf", source, _file_stamps(folder)])
        self.identity = name, self.fingerprint
        self.yes_no = YesNoModel(self)

    def check(self) -> None:
        for module in ("torch", "transformers"):
            require_package(self.name, module, "caims-evals[local]")

    def probe(self) -> None:
        self.run(lambda engine: None)

    def send(self, request: Request, /) -> Reply:
        turns, limit = with_system(request), request.max_tokens or _DEFAULT_MAX_TOKENS
        return self.run(lambda engine: engine.generate(turns, limit, request.temperature))

    def run(self, work: Callable[["Engine"], T]) -> T:
        self.check()
        from caims_core._models.torch_engine import use_engine

        with use_engine(self._source) as engine:
            return work(engine)


class YesNoModel(Backend):
    """Answers many yes-or-no questions about one text, as a JSON list of the chances of "Yes".

    Its requests hold the text as the first message and one question in each of the others, so they
    are cached like any other.
    """

    in_process = True

    def __init__(self, model: HuggingFaceModel) -> None:
        self.name, self.fingerprint = model.name, f"yes-no {model.fingerprint}"
        self._model = model

    @staticmethod
    def request(system: str, text: str, questions: Sequence[str]) -> Request:
        messages = tuple(Message(role="user", content=part) for part in (text, *questions))
        return Request(system=system, messages=messages)

    def check(self) -> None:
        self._model.check()

    def probe(self) -> None:
        self._model.probe()

    def send(self, request: Request, /) -> Reply:
        text, *questions = (message.content for message in request.messages)

        def ask(engine: "Engine") -> Reply:
            chances, tokens = engine.chances_of_yes(request.system or "", text, questions)
            return Reply(
                text=json.dumps(chances),
                served_model=engine.served_model,
                usage=Usage(calls=1, input_tokens=tokens, output_tokens=0, cost_usd=0),
                parameters={"method": "yes-no", **engine.parameters},
            )

        return self._model.run(ask)


def _file_stamps(folder: Path) -> list[tuple[str, int, int]]:
    """Return what changes when a model is trained again into the same folder."""
    files = sorted(path for path in folder.iterdir() if path.is_file()) if folder.is_dir() else []
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
