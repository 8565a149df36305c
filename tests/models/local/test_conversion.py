import json

import numpy as np
import pytest
from tokenizers import Tokenizer

from refine.core.errors import InputError
from refine.models.local import serve
from refine.models.local.locate import locate
from tests.models.local import tiny

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.mark.parametrize("family", ["llama", "qwen2"])
def test_a_converted_model_computes_what_the_original_does(tmp_path, post, family):
    weights = tiny.make(tmp_path, family)
    tokenizer = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    with serve(str(tmp_path), slots=1) as server:
        for text in tiny.CODE:
            tokens = tokenizer.encode(text).ids
            assert post(server, "/tokenize", content=text, add_special=True).json()["tokens"] == tokens
            reply = post(server, "/completion", prompt=tokens, n_predict=1, n_probs=50, grammar='root ::= "a"').json()
            top = reply["completion_probabilities"][0]["top_logprobs"]
            expected = tiny.next_token_logprobs(weights, tokens)[[token["id"] for token in top]]
            np.testing.assert_allclose([token["logprob"] for token in top], expected, atol=0.1)


def test_shards_convert_to_the_same_file_as_a_whole(tmp_path):
    weights = list(tiny.make(tmp_path).items())
    whole = locate(str(tmp_path))
    (tmp_path / "model.safetensors").unlink()
    for n in (1, 2):
        tiny.save(dict(weights[n - 1 :: 2]), tmp_path / f"model-0000{n}-of-00002.safetensors")
    sharded = locate(str(tmp_path))
    assert sharded.revision != whole.revision
    assert sharded.file.read_bytes() == whole.file.read_bytes()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_type": "gpt2"}, "model_type = 'gpt2' is not supported.*use a GGUF build"),
        ({"rope_scaling": {"rope_type": "llama3", "factor": 32}}, "rope_scaling"),
        ({"rope_parameters": {"rope_type": "yarn"}}, "rope_type = 'yarn'"),
        ({"head_dim": 128}, "head_dim"),
        ({"num_hidden_layers": 3}, "no tensor model.layers.2"),
        ({"num_hidden_layers": 1}, "unknown tensor, model.layers.1"),
        ({"intermediate_size": 2**40}, "too large.*choose a smaller model"),
    ],
)
def test_what_cannot_be_converted_faithfully_is_refused(tmp_path, settings, message):
    tiny.make(tmp_path, **settings)
    with pytest.raises(InputError, match=message) as refusal:
        locate(str(tmp_path))
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("tokenizer.json", {"pre_tokenizer": {"type": "Metaspace"}}, "not the byte-level BPE"),
        ("tokenizer.json", {"model": None}, "malformed"),
        ("tokenizer_config.json", {"chat_template": None}, "no chat template"),
    ],
)
def test_an_unusable_tokenizer_is_refused(tmp_path, name, change, message):
    tiny.make(tmp_path)
    file = tmp_path / name
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InputError, match=message):
        locate(str(tmp_path))


@pytest.mark.parametrize("kept", [0, 100, -100])
def test_truncated_weights_are_refused(tmp_path, kept):
    tiny.make(tmp_path)
    file = tmp_path / "model.safetensors"
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(InputError, match="corrupt or cut short"):
        locate(str(tmp_path))
