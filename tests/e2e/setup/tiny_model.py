"""The files of a model with one tiny layer, and the converter that reads them."""

import json
import os
import struct
import subprocess
from pathlib import Path

import pytest

from harness import ROOT

TOOLS = Path(os.environ.get("ASKQ_TOOLS", "/nonexistent"))
PYTHON = TOOLS / "converter/bin/python"
needs_converter = pytest.mark.skipif(not PYTHON.exists(), reason="tests/run installs the converter")

WIDTH = 32
CONFIG = {
    "model_type": "llama",
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 8192,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10000,
}
SMOLLM3 = CONFIG | {"model_type": "smollm3", "no_rope_layer_interval": 4}
SMOLLM3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def write_description(folder, config, vocabulary, template, pattern=None):
    """The vocabulary has `<end>` first, and holds the one merge, `ab`. With a pattern to split
    text by, the files are laid out as SmolLM3's."""
    first_step = {"type": "Split", "pattern": {"Regex": pattern}} if pattern else {"type": "Digits"}
    tokenizer = {
        "pre_tokenizer": {"pretokenizers": [first_step, {"type": "ByteLevel"}]},
        "added_tokens": [{"id": 0, "content": "<end>", "special": True}],
        "model": {"vocab": vocabulary, "merges": ["a b"]},
    }
    documents = {
        "config": {**config, "vocab_size": len(vocabulary)},
        "tokenizer": tokenizer,
        "tokenizer_config": {"eos_token": "<end>", "chat_template": template},
    }
    if pattern:
        del documents["tokenizer_config"]["chat_template"]
        (folder / "chat_template.jinja").write_text(template)
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document))


def write_weights(path, tensors):
    """As safetensors, in bfloat16: the upper half of each float."""
    header, data = {}, b""
    for name, tensor in tensors.items():
        cells = tensor.astype("<f4").ravel().view("<u2")[1::2].tobytes()
        header[f"{name}.weight"] = {
            "dtype": "BF16",
            "shape": tensor.shape,
            "data_offsets": [len(data), len(data) + len(cells)],
        }
        data += cells
    index = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(index)) + index + data)


def python(*arguments):
    return subprocess.run([PYTHON, *arguments], capture_output=True, text=True, env={})


def convert(*arguments):
    return python(ROOT / "deploy/model/convert.py", *arguments)
