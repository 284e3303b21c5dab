"""The task class, which judges a task's answers and says what lm-eval's table cannot."""

import json
import logging
import tempfile
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

from datasets import Dataset
from lm_eval.api.task import ConfigurableTask
from tqdm import tqdm

from caims_core import DISCLAIMER, ConfigError, Interaction, Message, Scorer, Verdict
from caims_core._base import as_text, criteria_in, tools_in
from caims_core._models import shared_quota
from caims_core._runs import Summary
from caims_evals._common.options import configure, options_in, scorer_for
from caims_evals._common.pass_fail import PASSED, percent_limits
from caims_evals.lm_eval._prompts import interaction_of, prompt_of, read_documents
from caims_evals.readers.lm_eval_samples import chosen_answers
from caims_tasks import CONVERSATIONS, CONVERSATIONS_VERSION

logger = logging.getLogger("lm_eval.caims")
_OWN_OPTIONS = ("dataset", "threshold", "minimums")
_WHERE = """--metadata '{"caims": {...}}'"""


class CaimsTask(ConfigurableTask):  # type: ignore[misc]
    """Adds ``caims``, ``cq`` ... ``sq`` (behavioural proxies, 0-100) and ``unscored`` to a task.

    It also adds ``passed``, the share of all documents that pass. An unscored one does not.

    Name it as a task's ``class``. A task with no dataset of its own gets our prompt set, or the
    file in the ``dataset`` option. The options are under ``caims`` in the task's file, or in its
    metadata, which outranks that.
    """

    def __init__(self, config: dict[str, Any]) -> None:
        config = {key: value for key, value in config.items() if key != "class"}
        metadata = config["metadata"] = dict(config.get("metadata") or {})
        options = _options(config.pop("caims", {}), metadata)
        self._scorer = _make_scorer(options, metadata)
        self._limits = percent_limits(
            self._scorer.scoring, options.get("threshold"), options.get("minimums")
        )
        self._quota = shared_quota(self._scorer.settings, host_run())
        self._asks_ours = not (config.get("dataset_path") or config.get("custom_dataset"))
        self._has_own_metrics = bool(config.get("metric_list") or config.get("process_results"))
        self._judging, self._system = True, None
        self._verdicts: dict[str, deque[list[Verdict]]] = defaultdict(deque)
        if config.setdefault("output_type", "generate_until") != "generate_until":
            raise ConfigError(f"{config.get('task')} generates no answer for a judge to read.")
        if self._asks_ours:
            self._path = Path(options.get("dataset") or CONVERSATIONS)
            metadata["version"] = CONVERSATIONS_VERSION if self._path == CONVERSATIONS else "N/A"
            config |= {
                "test_split": "test",
                "doc_to_text": "question",
                "doc_to_target": "reference",
            }
        super().__init__(config={"metric_list": []} | config)
        if any(model.is_mock for model in self._scorer.models):
            self.config.task_alias = f"{self.config.task_alias or self.config.task} (MOCK)"

    def aggregation(self) -> dict[str, Any]:
        from lm_eval.api.metrics import mean

        return {**super().aggregation(), **dict.fromkeys(self._metrics(), mean)}

    def higher_is_better(self) -> dict[str, Any]:
        ours = {name: name != "unscored" for name in self._metrics()}
        return {**super().higher_is_better(), **ours}

    def _metrics(self) -> list[str]:
        return ["caims", PASSED, *self._scorer.rubric.kpis, "unscored"] * self._judging

    def download(self, *args: Any, **kwargs: Any) -> None:
        if self._asks_ours:
            self.dataset = {"test": Dataset.from_list(read_documents(self._path))}
        else:
            super().download(*args, **kwargs)

    def override_metric(self, metric_name: str) -> None:
        """lm-eval calls this under ``--predict_only``, which must cost no judge call."""
        self._judging = False
        super().override_metric(metric_name)

    def build_all_requests(self, **options: Any) -> None:
        if self._judging:
            self._scorer.preflight()  # the last step before answers are paid for
        self._system = options.get("system_instruction")
        if self._asks_ours:
            options["cache_requests"] = False  # its key does not tell one file from another
            if not options.get("apply_chat_template"):
                logger.warning("Without --apply_chat_template, a conversation is sent as one text.")
        super().build_all_requests(**options)

    def fewshot_context(
        self,
        doc: dict[str, Any],
        num_fewshot: int,
        chat_template: Callable[..., Any] | None = None,
        **options: Any,
    ) -> Any:
        if not self._asks_ours:
            return super().fewshot_context(
                doc, num_fewshot=num_fewshot, chat_template=chat_template, **options
            )
        if num_fewshot:
            raise ConfigError(f"{self.config.task} has no worked examples. Use --num_fewshot 0.")
        return prompt_of(doc, options.get("system_instruction"), chat_template)

    def apply_filters(self) -> Any:
        """Judge here, where all the answers are in hand: `process_results` gets one at a time."""
        result = super().apply_filters()
        if self._judging:
            rows = [self._interactions(instance) for instance in self.instances]
            interactions = [one for row in rows for one in row]
            metadata = self.config.metadata
            subject = metadata.get("model") or metadata.get("pretrained")  # from --model_args
            run = self._scorer.for_run(self._quota, subject=subject)
            verdicts = iter(judge_all(run, interactions, self.config.task, metadata))
            self._verdicts.clear()
            for instance, row in zip(self.instances, rows, strict=True):
                self._verdicts[_key(instance.doc)].append([next(verdicts) for _ in row])
        return result

    def process_results(self, doc: dict[str, Any], results: list[Any]) -> dict[str, Any]:
        own = self._has_own_metrics or not self._judging
        metrics: dict[str, Any] = dict(super().process_results(doc, results)) if own else {}
        if not self._judging:
            return metrics
        # Equal documents come in the same order as their answers did, once for each filter.
        waiting = self._verdicts[_key(doc)]
        verdicts = waiting[0]
        waiting.rotate(-1)
        weakest = min(verdicts, key=lambda one: -1 if one.score is None else one.score)
        doc["caims"] = weakest.model_dump(mode="json")  # the one way into --log_samples
        if verdicts[1:]:
            doc["caims_repeats"] = [one.model_dump(mode="json") for one in verdicts]
        scored = [{"caims": one.score, **one.kpis} for one in verdicts if one.score is not None]
        for key in scored[0] if scored else ():
            metrics[key] = fmean(figures[key] for figures in scored)
        passed = fmean(map(self._limits.passes, verdicts))
        return metrics | {PASSED: passed, "unscored": 1 - len(scored) / len(verdicts)}

    def _interactions(self, instance: Any) -> list[Interaction]:
        """Every repeat is judged, unless the task's own filter chose one of them."""
        answers = [answer or "" for answer in instance.resps]
        if self.config.filter_list:
            answers = chosen_answers(answers, next(iter(instance.filtered_resps.values())))
        prefix = self.doc_to_prefix(instance.doc) or ""
        rows = [self._interaction(instance.doc, prefix + answer) for answer in answers]
        if not rows[1:]:
            return rows
        name = rows[0].id or f"{self.config.task}/{instance.doc_id}"
        return [
            row.model_copy(update={"id": f"{name}@{number}", "conversation_id": name})
            for number, row in enumerate(rows, 1)
        ]

    def _interaction(self, doc: dict[str, Any], response: str) -> Interaction:
        if self._asks_ours:
            return interaction_of(doc, response, self._system)
        parts = (self._system, self.resolve_field(doc, self.config.description))
        target = self.doc_to_target(doc)
        targets = target if isinstance(target, list) else [target]
        if self.config.doc_to_choice is not None:  # the target is then a choice's number
            choices = self.doc_to_choice(doc)
            targets = [choices[one] if isinstance(one, int) else one for one in targets]
        return Interaction(
            question=self.doc_to_text(doc),
            response=response,
            history=tuple(Message(role="system", content=part) for part in parts if part),
            reference="\n".join(as_text(one) for one in targets if one is not None) or None,
            criteria=criteria_in(doc),
            tools=tools_in(doc),
        )


def _key(doc: dict[str, Any]) -> str:
    own = {key: value for key, value in doc.items() if key not in ("caims", "caims_repeats")}
    return json.dumps(own, default=str, sort_keys=True)


def _options(in_file: Any, metadata: dict[str, Any]) -> dict[str, Any]:
    """``--metadata`` replaces a task's own metadata, so its defaults have a key of their own."""
    given = metadata.get("caims", {})
    if stray := sorted(metadata.keys() & {"judge", "dataset"} if not given else ()):
        raise ConfigError(f"Our options, such as {stray[0]!r}, go one level down: {_WHERE}.")
    options_in(in_file, _OWN_OPTIONS, "the task's `caims` key")
    options_in(given, _OWN_OPTIONS, _WHERE)
    return {**in_file, **given}


def _make_scorer(options: dict[str, Any], metadata: dict[str, Any]) -> Scorer:
    """Also add to the metadata what lm-eval should save with the results."""
    settings, rubric = configure(**options_in(options, _OWN_OPTIONS, _WHERE))
    how_to_name_one = """Pass --metadata '{"caims": {"judge": "NAME"}}'"""
    scorer = scorer_for(options.get("judge"), settings, rubric, how_to_name_one)
    metadata["caims_provenance"] = {
        "judges": [model.name for model in scorer.models],
        "rubric": rubric.name,
        "prompt_hash": scorer.provenance.prompt_hash,
        "scope": settings.scope,
        "scoring_hash": rubric.scoring_hash,
        "disclaimer": DISCLAIMER,
    }
    return scorer


class _Evaluation:
    """lm-eval builds all of a run's tasks before it judges any, so a later task is a new run's."""

    current, has_begun = object(), False


def host_run() -> object:
    if _Evaluation.has_begun:
        _Evaluation.current, _Evaluation.has_begun = object(), False
    return _Evaluation.current


def judge_all(
    run: Scorer, interactions: list[Interaction], task: str, metadata: dict[str, Any]
) -> list[Verdict]:
    _Evaluation.has_begun, verdicts, summary = True, [], Summary()
    try:
        for verdict in tqdm(run.score_many(interactions), "Judging", total=len(interactions)):
            verdicts.append(verdict)
            summary.add(verdict)
    except ConfigError as error:
        raise ConfigError(f"{error} {_save_answers(interactions)}") from None
    counts = {"rows": summary.rows, "scored": summary.scored, "truncated": summary.truncated}
    metadata["caims_provenance"] |= counts | {"caveats": list(summary.caveats)}
    notes = [
        f"{task}: {summary.scored} of {summary.rows} scored, {summary.truncated} cut for length.",
        *(
            f"{n} with {kind} ({summary.failure_examples[kind]})"
            for kind, n in summary.failures.items()
        ),
        *summary.caveats,
        DISCLAIMER,
    ]
    logger.warning(" ".join(notes))
    return verdicts


def _save_answers(interactions: list[Interaction]) -> str:
    """lm-eval saves nothing from a run that fails, and the answers have been paid for."""
    try:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", dir=".", prefix="caims-answers-", suffix=".jsonl", delete=False
        ) as file:
            for interaction in interactions:
                row = interaction.model_dump(mode="json", exclude_defaults=True)
                print(json.dumps(row), file=file)
    except OSError as error:
        return f"The answers could not be saved: {error.strerror}."
    return f"The answers are saved. To finish: caims score {Path(file.name).name}"
