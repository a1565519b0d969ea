"""Converts a Llama-architecture model from safetensors to the GGUF that llama.cpp serves."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (importing it teaches numpy bfloat16)
import numpy as np
from safetensors import safe_open

Json = dict[str, Any]
WEIGHT_TYPE = gguf.GGMLQuantizationType.Q8_0
# llama.cpp knows each way of splitting text by a name; tokenizer.json lists its steps.
PRE_TOKENIZERS = {("Digits", "ByteLevel"): "smollm"}


class Unsupported(Exception):
    """The model needs llama.cpp's own converter."""


def read_json(path: Path) -> Json:
    document: Json = json.loads(path.read_bytes())
    return document


def pre_tokenizer(folder: Path) -> str:
    """llama.cpp's name for it. Needs no weights, so it can refuse a model before they download."""
    config = read_json(folder / "config.json")
    steps = (read_json(folder / "tokenizer.json")["pre_tokenizer"] or {}).get("pretokenizers", [])
    name = PRE_TOKENIZERS.get(tuple(step["type"] for step in steps))
    if config.get("model_type") != "llama" or config.get("rope_scaling") or not name:
        raise Unsupported("only Llama-architecture models with SmolLM's tokenizer are converted")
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


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    numbers: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.__getitem__)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer(folder))
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def pair_rotary_halves(weight: Any, heads: int) -> Any:
    """Transformers rotates the two halves of a head against each other, llama.cpp its pairs."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def add_tensors(writer: gguf.GGUFWriter, path: Path, config: Json) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(path, framework="numpy") as tensors:
        for source in tensors.offset_keys():
            name = names.get_name(source, try_suffixes=(".weight",))
            if name is None:
                raise Unsupported(f"the tensor {source} is not one of the Llama architecture's")
            weight = tensors.get_tensor(source).astype(np.float32)
            if (layer := source.split(".")[-2]) in heads:
                weight = pair_rotary_halves(weight, heads[layer])
            if weight.ndim == 1:
                writer.add_tensor(name, weight)
            else:
                writer.add_tensor(name, gguf.quantize(weight, WEIGHT_TYPE), raw_dtype=WEIGHT_TYPE)


def convert(folder: Path, target: Path) -> None:
    config = read_json(folder / "config.json")
    writer = gguf.GGUFWriter(target, "llama")
    add_architecture(writer, config)
    add_tokenizer(writer, folder)
    add_tensors(writer, folder / "model.safetensors", config)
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
        sys.exit(f"Cannot convert this model: {error}. Name a GGUF file instead.")


if __name__ == "__main__":
    main()
