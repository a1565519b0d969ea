"""deploy/model/convert.py, on a model of one tiny layer."""

import json

import numpy as np
import pytest

from setup.tiny_model import (
    CONFIG,
    SMOLLM3,
    SMOLLM3_PATTERN,
    WIDTH,
    convert,
    needs_converter,
    python,
    write_description,
    write_weights,
)

pytestmark = needs_converter

GRANITE = CONFIG | {
    "model_type": "granite",
    "attention_multiplier": 0.5,
    "embedding_multiplier": 12.0,
    "residual_multiplier": 0.25,
    "logits_scaling": 6.0,
}
READ_BACK = """
import gguf, json, sys
reader = gguf.GGUFReader(sys.argv[1])
found = {name: field.contents() for name, field in reader.fields.items()}
for tensor in reader.tensors:
    found[tensor.name] = gguf.dequantize(tensor.data, tensor.tensor_type)[..., 0].round().tolist()
print(json.dumps(found))
"""
ATTENTION = {
    "self_attn.q_proj": [32, 32],
    "self_attn.k_proj": [16, 32],
    "self_attn.v_proj": [16, 32],
}


def write_model(folder, config, shapes=ATTENTION, file="model.safetensors", pattern=None):
    """In each of its matrices, every cell holds the number of its row."""
    write_description(folder, config, {"ab": 3, "a": 1, "b": 2, "<end>": 0}, "T", pattern)
    tensors = {
        f"model.layers.0.{layer}": np.arange(np.prod(shape[:-1])).repeat(WIDTH).reshape(shape)
        for layer, shape in shapes.items()
    }
    write_weights(folder / file, tensors)


def converted(folder):
    convert(folder, folder / "out.gguf").check_returncode()
    return json.loads(python("-c", READ_BACK, folder / "out.gguf").stdout)


def test_weights_and_tokens_arrive_in_the_order_that_llama_cpp_expects(tmp_path):
    write_model(tmp_path, CONFIG)
    found = converted(tmp_path)
    paired = [8 * head + row for head in range(4) for row in (0, 4, 1, 5, 2, 6, 3, 7)]
    assert found["blk.0.attn_q.weight"] == paired
    assert found["blk.0.attn_k.weight"] == paired[:16]
    assert found["blk.0.attn_v.weight"] == list(range(16))
    assert found["tokenizer.ggml.tokens"] == ["<end>", "a", "b", "ab"]
    assert found["tokenizer.ggml.eos_token_id"] == 0
    assert found["tokenizer.chat_template"] == "T"


def test_each_experts_matrix_is_split_into_its_gate_and_up_halves(tmp_path):
    config = GRANITE | {"model_type": "granitemoe", "num_local_experts": 2}
    config["num_experts_per_tok"] = 1
    write_model(tmp_path, config, {"block_sparse_moe.input_linear": [2, 4, 32]})
    found = converted(tmp_path)
    assert found["blk.0.ffn_gate_exps.weight"] == [[0, 1], [4, 5]]
    assert found["blk.0.ffn_up_exps.weight"] == [[2, 3], [6, 7]]
    assert (found["granitemoe.expert_count"], found["granitemoe.logit_scale"]) == (2, 6)


def test_a_model_in_two_files_is_joined(tmp_path):
    write_model(tmp_path, GRANITE, ATTENTION, "model-00001-of-00002.safetensors")
    write_model(tmp_path, GRANITE, {"mlp.up_proj": [2, 32]}, "model-00002-of-00002.safetensors")
    found = converted(tmp_path)
    assert found["blk.0.attn_v.weight"] == list(range(16))
    assert found["blk.0.ffn_up.weight"] == [0, 1]
    assert (found["granite.embedding_scale"], found["granite.residual_scale"]) == (12, 0.25)
    assert found["tokenizer.ggml.add_bos_token"] is False


def test_smollm3_keeps_its_way_of_splitting_and_its_template(tmp_path):
    write_model(tmp_path, SMOLLM3, pattern=SMOLLM3_PATTERN)
    found = converted(tmp_path)
    assert found["general.architecture"] == "smollm3"
    assert found["tokenizer.ggml.pre"] == "llama-bpe"
    assert found["tokenizer.chat_template"] == "T"
    assert found["blk.0.attn_q.weight"][:4] == [0, 4, 1, 5]


@pytest.mark.parametrize(
    ("config", "pattern"),
    [
        (CONFIG | {"model_type": "gpt2"}, None),
        (CONFIG, SMOLLM3_PATTERN),
        (SMOLLM3, SMOLLM3_PATTERN.replace("{1,3}", "")),
        (SMOLLM3 | {"no_rope_layer_interval": 2}, SMOLLM3_PATTERN),
    ],
)
def test_another_family_is_refused(tmp_path, config, pattern):
    write_model(tmp_path, config, pattern=pattern)
    result = convert(tmp_path)
    assert result.returncode == 1
    assert "Name a GGUF file instead" in result.stderr
