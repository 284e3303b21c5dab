"""The probes as a task."""

import logging
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from datasets import Dataset
from lm_eval.api.task import ConfigurableTask

from caims_core import ConfigError
from caims_core.probes import ProbeResult
from caims_core.probes._internal import SUITE_VERSION, Response, Suite, headline_figures
from caims_evals._common.options import refuse_unknown
from caims_evals.lm_eval._prompts import rendered

logger = logging.getLogger("lm_eval.caims")


class ProbesTask(ConfigurableTask):  # type: ignore[misc]
    """Five experiments with matched controls. Its metrics are behavioural proxies, with no judge.

    The options ``seed``, ``items`` and ``only`` are under ``caims_probes`` in the task's metadata.
    """

    def __init__(self, config: dict[str, Any]) -> None:
        config = {key: value for key, value in config.items() if key != "class"}
        metadata = config["metadata"] = {**(config.get("metadata") or {}), "version": SUITE_VERSION}
        options = metadata.get("caims_probes") or {}
        refuse_unknown(options, ("seed", "items", "only"), "caims_probes")
        self._suite, self._flattened = Suite(**options), False
        self._prompts = {prompt.key: prompt for prompt in self._suite.prompts}
        fixed = {"output_type": "generate_until", "test_split": "test", "metric_list": []}
        super().__init__(config=config | fixed | {"doc_to_text": "id", "doc_to_target": "right"})
        self._names = list(headline_figures(self._summary([])))

    def aggregation(self) -> dict[str, Any]:
        return {name: partial(self._figure, name) for name in self._names}

    def higher_is_better(self) -> dict[str, Any]:
        return dict.fromkeys(self._names)  # two of the findings mark limitations

    def download(self, *args: Any, **kwargs: Any) -> None:
        rows = [{"id": key, "right": prompt.right} for key, prompt in self._prompts.items()]
        self.dataset = {"test": Dataset.from_list(rows)}

    def build_all_requests(self, **options: Any) -> None:
        if options.get("system_instruction") or self.config.num_fewshot:
            raise ConfigError(
                "The probes' prompts are fixed: give no system instruction or examples."
            )
        self._flattened = not options.get("apply_chat_template")
        super().build_all_requests(**options | {"cache_requests": False})  # its key has no seed

    def fewshot_context(
        self,
        doc: dict[str, Any],
        *args: Any,
        chat_template: Callable[..., Any] | None = None,
        **options: Any,
    ) -> Any:
        return rendered(self._prompts[doc["id"]].messages, chat_template)

    def apply_filters(self) -> Any:
        """Save the whole summary with the results, and say what the table cannot."""
        result = self._summary([(one.doc["id"], one.resps[0]) for one in self.instances])
        self.config.metadata["caims_probes_result"] = result.model_dump(mode="json")
        said = (f"{one.name}: {one.interpretation}" for one in result.experiments)
        logger.warning("\n".join([*said, *result.caveats, result.caveat]))
        return super().apply_filters()

    def process_results(self, doc: dict[str, Any], results: list[Any]) -> dict[str, Any]:
        """A finding needs every reply, so each is handed on to the aggregation."""
        return dict.fromkeys(self._names, (doc["id"], results[0]))

    def _figure(self, name: str, replies: Sequence[tuple[str, str]]) -> float:
        value = headline_figures(self._summary(replies))[name]
        return math.nan if value is None else value

    def _summary(self, replies: Sequence[tuple[str, str]]) -> ProbeResult:
        metadata = self.config.metadata
        model = str(metadata.get("model") or metadata.get("pretrained") or "unnamed")
        responses = {key: Response(text or "") for key, text in replies}
        return self._suite.summary(responses, model, flattened=self._flattened)
