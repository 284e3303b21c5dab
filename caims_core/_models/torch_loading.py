"""Loads a causal language model in the number format that this machine computes fastest."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from caims_core._base.errors import ConfigError
from caims_core._models.environment import redact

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
