"""Converts a SmolLM or Granite 3 model from safetensors to the GGUF that llama.cpp serves."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (importing it teaches numpy bfloat16)
import numpy as np
from safetensors import safe_open

Json = dict[str, Any]
WEIGHT_TYPE = gguf.GGMLQuantizationType.Q8_0
ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
    "granite": gguf.MODEL_ARCH.GRANITE,
    "granitemoe": gguf.MODEL_ARCH.GRANITE_MOE,
}
# llama.cpp knows each way of splitting text by a name; tokenizer.json lists its steps.
PRE_TOKENIZERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}
# A Split step can hold any pattern. This one is SmolLM3's, which llama.cpp calls llama-bpe.
SMOLLM3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp takes every fourth layer of SmolLM3 to have no rotary positions, whatever the file says.
SMOLLM3_NO_ROPE_INTERVAL = 4


class Unsupported(Exception):
    """The model needs llama.cpp's own converter."""


def read_json(path: Path) -> Json:
    document: Json = json.loads(path.read_bytes())
    return document


def is_smollm3(config: Json, steps: list[Json]) -> bool:
    return (
        [step.get("type") for step in steps] == ["Split", "ByteLevel"]
        and steps[0].get("pattern") == {"Regex": SMOLLM3_PATTERN}
        and config.get("no_rope_layer_interval") == SMOLLM3_NO_ROPE_INTERVAL
    )


def pre_tokenizer(folder: Path) -> str:
    """llama.cpp's name for it. Needs no weights, so it can refuse a model before they download."""
    config = read_json(folder / "config.json")
    splitter = read_json(folder / "tokenizer.json")["pre_tokenizer"] or {}
    steps = splitter.get("pretokenizers", [splitter])
    if config.get("model_type") == "smollm3":
        name = "llama-bpe" if is_smollm3(config, steps) else None
    else:
        name = PRE_TOKENIZERS.get(tuple(step.get("type") for step in steps))
    if config.get("model_type") not in ARCHITECTURES or config.get("rope_scaling") or not name:
        raise Unsupported("only the SmolLM2, SmolLM3 and Granite 3 families are converted")
    return name


def add_architecture(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])
    if config["model_type"] == "granitemoe":
        writer.add_expert_count(config["num_local_experts"])
        writer.add_expert_used_count(config["num_experts_per_tok"])
    if config["model_type"].startswith("granite"):
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    numbers: dict[str, int] = tokenizer["model"]["vocab"]
    numbers |= {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.__getitem__)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer(folder))
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens]
    )
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token.setdefault("bos", False)
    special.add_to_gguf(writer, quiet=True)


def pair_rotary_halves(weight: Any, heads: int) -> Any:
    """Transformers rotates the two halves of a head against each other, llama.cpp its pairs."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def rearranged(source: str, weight: Any, config: Json) -> Iterator[tuple[str, Any]]:
    """The tensors that llama.cpp wants for one of Transformers', under names that gguf knows."""
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    layer = source.split(".")[-2]
    if layer in heads:
        yield source, pair_rotary_halves(weight, heads[layer])
    elif layer == "input_linear":
        # Each expert's gate and up projections are stored as one matrix.
        block = source.split(".")[2]
        gate, up = np.split(weight, 2, axis=1)
        yield f"blk.{block}.ffn_gate_exps.weight", gate
        yield f"blk.{block}.ffn_up_exps.weight", up
    else:
        yield source, weight


def add_tensor(writer: gguf.GGUFWriter, name: str, weight: Any) -> None:
    # Norms and the experts' router are small, and sensitive to rounding.
    if weight.ndim == 1 or "ffn_gate_inp" in name:
        writer.add_tensor(name, weight)
    else:
        writer.add_tensor(name, gguf.quantize(weight, WEIGHT_TYPE), raw_dtype=WEIGHT_TYPE)


def stored_tensors(folder: Path) -> Iterator[tuple[str, Any]]:
    """Counts them on standard output as llama-quantize does, for `fetch` to show."""
    files = [safe_open(path, "numpy") for path in sorted(folder.glob("model*.safetensors"))]
    places = [(file, source) for file in files for source in file.offset_keys()]
    for number, (file, source) in enumerate(places, 1):
        print(f"[{number}/{len(places)}] {source}", flush=True)
        yield source, file.get_tensor(source).astype(np.float32)


def add_tensors(writer: gguf.GGUFWriter, folder: Path, config: Json) -> None:
    architecture = ARCHITECTURES[config["model_type"]]
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for source, stored in stored_tensors(folder):
        for part, weight in rearranged(source, stored, config):
            name = names.get_name(part, try_suffixes=(".weight",))
            if name is None:
                raise Unsupported(f"the tensor {source} is not one of this architecture's")
            add_tensor(writer, name, weight)


def convert(folder: Path, target: Path) -> None:
    config = read_json(folder / "config.json")
    writer = gguf.GGUFWriter(target, config["model_type"])
    add_architecture(writer, config)
    add_tokenizer(writer, folder)
    add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("target", type=Path, nargs="?", help="without it, only checks the model")
    arguments = parser.parse_args()
    try:
        pre_tokenizer(arguments.folder)
        if arguments.target:
            convert(arguments.folder, arguments.target)
    except Unsupported as error:
        sys.exit(f"{error}. Name a GGUF file instead.")


if __name__ == "__main__":
    main()
