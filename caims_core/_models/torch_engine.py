"""Runs a loaded model: generates text, or reads the chance of "Yes" for many questions at once."""

import atexit
import copy
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from caims_core._base.errors import ConfigError, ModelError
from caims_core._base.thinking import without_thinking
from caims_core._base.threads import PerProcess, Stopped, check_stopped
from caims_core._models.protocol import Reply, Usage
from caims_core._models.providers import redact

_SLOT = "\ue000{}\ue001"
_SLOT_PATTERN = re.compile("\ue000(\\d+)\ue001")
_TEMPLATE_DATE = date(2026, 1, 1)  # some templates print today's date, which would move scores


class Engine:
    """One model. Use it through `use_engine`, which lets one caller in at a time."""

    def __init__(self, source: str) -> None:
        self.tokenizer, self.model, self.parameters = load_model(source)
        commit = getattr(self.model.config, "_commit_hash", None)
        self.served_model = f"{source}@{commit[:12]}" if commit else source
        self._last: tuple[list[int], Any] | None = None
        self._config = self.model.config.get_text_config()
        for module in self.model.modules():
            if type(module).__name__.endswith("DecoderLayer"):
                module.register_forward_pre_hook(_stop_between_layers)

    def generate(
        self, turns: Sequence[dict[str, str]], max_tokens: int, temperature: float | None
    ) -> Reply:
        prompt = self._encode(self._template(turns), [turn["content"] for turn in turns])
        max_tokens = min(max_tokens, self._tokens_after(len(prompt)))
        sampling = {"do_sample": True, "temperature": temperature} if temperature else {}
        ids = self._tensor(prompt)
        cache = self._reusable(prompt)
        made = self.model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            max_new_tokens=max_tokens,
            use_cache=True,
            past_key_values=cache,
            **({"do_sample": False} | sampling),
        )[0, len(prompt) :].tolist()
        self._last = (prompt, cache) if self._attends_to_all(len(prompt) + len(made)) else None
        ends = self.model.generation_config.eos_token_id
        ended = made[-1] in (ends if isinstance(ends, list) else [ends])
        text = self.tokenizer.decode(
            made, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return Reply(
            text=without_thinking(text),
            stop="end" if ended else "length",
            served_model=self.served_model,
            usage=Usage(calls=1, input_tokens=len(prompt), output_tokens=len(made), cost_usd=0),
            parameters={
                "max_tokens": max_tokens,
                "temperature": temperature or 0,
                **self.parameters,
            },
        )

    def _reusable(self, prompt: list[int]) -> Any:
        """Return the last prompt's cache, as far as this one starts alike, or an empty one."""
        last, self._last = self._last, None  # a pass that is cancelled leaves it half written
        shared = sum(takewhile(bool, map(eq, last[0], prompt[:-1]))) if last else 0
        if last is None or not shared:
            return DynamicCache(config=self.model.config)
        if extra := last[1].get_seq_length() - shared:
            last[1].crop(-extra)
        return last[1]

    def chances_of_yes(
        self, system: str, text: str, questions: Sequence[str]
    ) -> tuple[list[float], int]:
        """Return P(Yes) / (P(Yes) + P(No)) for each question, and the number of tokens read.

        The text is read once. Each question then sees it, and never another question.
        """
        turns = [{"role": "system", "content": system}, {"role": "user", "content": text}]
        opening, closing = self._template(turns).split(_SLOT.format(1))
        shared = self._encode(opening + _SLOT.format(1), [system, text])
        branches = [self._encode(_SLOT.format(0) + closing, [question]) for question in questions]
        self._tokens_after(len(shared) + max(map(len, branches)))
        total = len(shared) + sum(map(len, branches))
        with self._yes_no_head():
            cache = DynamicCache(config=self.model.config)
            self.model(
                self._tensor(shared), past_key_values=cache, use_cache=True, logits_to_keep=1
            )
            if self._attends_to_all(total):
                logits = self._ask_together(cache, len(shared), branches)
            else:
                logits = torch.stack([self._ask_alone(cache, branch) for branch in branches])
        if not torch.isfinite(logits).all():
            raise ModelError("The model's output is not a number.", kind="model_error")
        return logits.softmax(-1)[:, 0].tolist(), total

    def _ask_together(self, cache: Any, start: int, branches: list[list[int]]) -> Any:
        """Pack all the questions into one pass, under a mask that keeps them apart."""
        device, dtype = self.model.device, getattr(torch, self.parameters["dtype"])
        lengths = torch.tensor([len(branch) for branch in branches], device=device)
        owner = torch.arange(len(branches), device=device).repeat_interleave(lengths)
        own_past = (owner[:, None] == owner[None, :]).tril()
        visible = torch.cat([own_past.new_ones(len(owner), start), own_past], dim=1)
        mask = torch.zeros(visible.shape, dtype=dtype, device=device)
        mask.masked_fill_(~visible, torch.finfo(dtype).min)
        return self.model(
            self._tensor([token for branch in branches for token in branch]),
            attention_mask=mask[None, None],
            position_ids=self._tensor([start + i for b in branches for i in range(len(b))]),
            past_key_values=cache,
            use_cache=True,
            logits_to_keep=lengths.cumsum(0) - 1,
        ).logits[0]

    def _ask_alone(self, cache: Any, branch: list[int]) -> Any:
        own = copy.deepcopy(cache)
        output = self.model(self._tensor(branch), past_key_values=own, use_cache=True)
        return output.logits[0, -1]

    def _attends_to_all(self, length: int) -> bool:
        """Whether a mask of ours is right: windowed and recurrent layers have their own rules."""
        window = getattr(self._config, "sliding_window", None)
        kinds = set(getattr(self._config, "layer_types", None) or ["full_attention"])
        return kinds == {"full_attention"} and (window is None or length <= window)

    @contextmanager
    def _yes_no_head(self) -> Iterator[None]:
        """Have the output layer give two logits, in float32: bfloat16 would move in steps of 3%."""
        head = self.model.get_output_embeddings()
        rows = [self.tokenizer.encode(word, add_special_tokens=False)[0] for word in ("Yes", "No")]
        weight = head.weight[rows].float()
        bias = None if head.bias is None else head.bias[rows].float()
        whole = head.forward
        head.forward = lambda hidden: torch.nn.functional.linear(hidden.float(), weight, bias)
        try:
            yield
        finally:
            head.forward = whole

    def _template(self, turns: Sequence[dict[str, str]]) -> str:
        """Return the chat template with a numbered slot in place of each turn's text."""
        slots = [turn | {"content": _SLOT.format(index)} for index, turn in enumerate(turns)]
        try:
            return str(
                self.tokenizer.apply_chat_template(
                    slots,
                    tokenize=False,
                    add_generation_prompt=True,
                    enable_thinking=False,
                    strftime_now=_TEMPLATE_DATE.strftime,
                )
            )
        except Exception as error:  # templates raise whatever they like
            raise ConfigError(
                f"The chat template of {self.served_model} refuses these turns ({error}). "
                "Use a model that takes a system prompt."
            ) from None

    def _encode(self, template: str, texts: Sequence[str]) -> list[int]:
        """Fill the slots, so that text which spells a control token stays text."""
        ids: list[int] = []
        for index, part in enumerate(_SLOT_PATTERN.split(template)):
            is_text = index % 2 == 1
            ids += self.tokenizer.encode(
                texts[int(part)] if is_text else part,
                add_special_tokens=False,
                split_special_tokens=is_text,
                verbose=False,
            )
        return ids

    def _tokens_after(self, length: int) -> int:
        window: int = getattr(self._config, "max_position_embeddings", None) or 2**31
        if length >= window:
            raise ModelError(
                f"The prompt has {length:,} tokens and the model reads {window:,}. Lower "
                "CAIMS_MAX_CONTEXT_CHARS or CAIMS_MAX_HISTORY_TURNS, or use another model.",
                kind="too_long",
            )
        return window - length

    def _tensor(self, values: list[int]) -> Any:
        return torch.tensor([values], device=self.model.device)


def _stop_between_layers(*_: object) -> None:
    if _is_exiting.is_set():
        raise Stopped
    check_stopped()


_engines: dict[str, Engine] = {}
_is_exiting = threading.Event()
_turn = PerProcess(threading.Lock)


@contextmanager
def use_engine(source: str) -> Iterator[Engine]:
    """Lend the process's one copy of a model, loading it first if need be."""
    with _turn.get():
        if source not in _engines:
            _engines[source] = Engine(source)
        try:
            with torch.inference_mode():
                yield _engines[source]
        except (MemoryError, torch.OutOfMemoryError) as error:
            raise ModelError(f"Out of memory: {error}", kind="too_long") from None


@atexit.register
def _leave_torch() -> None:
    """Let a pass in progress stop: a thread that is still inside torch aborts the exit."""
    _is_exiting.set()
    _turn.get().acquire(timeout=1.5)


_SMALL_MODEL_PARAMETERS = 1e9
_BLOCK_VALUES = 2**20


def load_model(source: str) -> tuple[Any, Any, dict[str, str]]:
    """Return the tokenizer, the model, and how it computes."""
    try:
        # The tokenizer comes first: it is small, and shows whether the weights are worth fetching.
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        if not tokenizer.chat_template:
            raise ConfigError(f"hf/{source} has no chat template. Use an instruction-tuned model.")
        model = AutoModelForCausalLM.from_pretrained(
            source, dtype=torch.bfloat16, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        reason = redact(str(error)).strip().partition("\n")[0]
        raise ConfigError(
            f"hf/{source} cannot be loaded: {reason} Check the name and the connection to "
            "huggingface.co, or name a folder that holds the model."
        ) from None
    device = "cuda" if torch.cuda.is_available() else "cpu"
    fast = torch.cuda.is_bf16_supported() if device == "cuda" else _cpu_has_bfloat16()
    if not fast:
        compute_in_float32(model, keep_weights=model.num_parameters() > _SMALL_MODEL_PARAMETERS)
    parameters = {"device": device, "dtype": "bfloat16" if fast else "float32"}
    return tokenizer, model.to(device).eval().requires_grad_(False), parameters


def _cpu_has_bfloat16() -> bool:
    """Without the instructions, torch emulates bfloat16 at a sixth of the speed of float32."""
    try:
        flags = Path("/proc/cpuinfo").read_text(encoding="ascii", errors="replace").split()
    except OSError:
        return False
    return "avx512_bf16" in flags or "amx_bf16" in flags


def compute_in_float32(model: Any, *, keep_weights: bool) -> None:
    """Switch to float32. ``keep_weights`` widens each matrix as it is used, to halve the memory."""
    if not keep_weights:
        model.float()
        return
    for module in model.modules():
        if isinstance(module, torch.nn.Linear):
            module.forward = _widening_forward(module)
        elif isinstance(module, torch.nn.Embedding):
            module.register_forward_hook(lambda module, inputs, output: output.float())
        else:
            for parameter in module.parameters(recurse=False):
                parameter.data = parameter.data.float()


def _widening_forward(linear: Any) -> Any:
    """Widen a block at a time: fresh memory for a whole matrix costs nine times the copy."""
    rows = max(1, _BLOCK_VALUES // linear.in_features)
    multiply = torch.nn.functional.linear

    def forward(values: Any) -> Any:
        if values.shape[:-1].numel() == 1:  # generating: one row is quick in bfloat16 anywhere
            result = multiply(values.to(linear.weight.dtype), linear.weight).float()
        else:
            blocks = linear.weight.split(rows)
            result = torch.cat([multiply(values, block.float()) for block in blocks], -1)
        return result if linear.bias is None else result + linear.bias.float()

    return forward
