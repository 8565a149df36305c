"""The networks that conversion knows: their settings, and the tensors that these imply."""

import math
from typing import Any, Literal

import gguf
from pydantic import ConfigDict, PositiveInt, model_validator

from refine.core.values import Value


class Tensor(Value):
    source: str
    target: str
    shape: tuple[int, ...]
    rotary_heads: int = 0  # Above 0 where the rows must be reordered, head by head.

    @property
    def kind(self) -> gguf.GGMLQuantizationType:
        """Q8_0 packs rows in blocks of 32. Norms and biases are small, and stay exact."""
        packs = len(self.shape) == 2 and self.shape[1] % 32 == 0
        return gguf.GGMLQuantizationType.Q8_0 if packs else gguf.GGMLQuantizationType.F32

    @property
    def size(self) -> int:
        block, block_bytes = gguf.GGML_QUANT_SIZES[self.kind]
        return math.prod(self.shape) // block * block_bytes


class Architecture(Value):
    """config.json. Each Literal is a setting that would change the computation in a way that we don't carry over."""

    model_config = ConfigDict(extra="ignore")

    model_type: Literal["llama", "qwen2"]
    rope_scaling: Literal[None] = None
    rope_type: Literal["default"] = "default"
    rope_interleaved: Literal[False] = False
    partial_rotary_factor: Literal[1] = 1
    hidden_act: Literal["silu"] = "silu"
    attention_bias: Literal[False] = False
    mlp_bias: Literal[False] = False
    use_sliding_window: Literal[False] = False
    quantization_config: Literal[None] = None

    vocab_size: PositiveInt
    hidden_size: PositiveInt
    intermediate_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    num_key_value_heads: PositiveInt | None = None
    head_dim: PositiveInt | None = None
    max_position_embeddings: PositiveInt
    rms_norm_eps: float = 1e-6
    rope_theta: float = 10_000
    tie_word_embeddings: bool = False

    @model_validator(mode="before")
    @classmethod
    def _flatten_rope(cls, config: Any) -> Any:
        """Transformers 5 nests rope_theta and rope_type."""
        nested = config.get("rope_parameters") if isinstance(config, dict) else None
        return config | nested if isinstance(nested, dict) else config

    @model_validator(mode="after")
    def _require_plain_heads(self) -> "Architecture":
        if self.head_dim not in (None, self.hidden_size / self.num_attention_heads):
            raise ValueError(f"head_dim = {self.head_dim} is not supported")
        return self

    def describe(self, writer: gguf.GGUFWriter) -> None:
        writer.add_context_length(self.max_position_embeddings)
        writer.add_embedding_length(self.hidden_size)
        writer.add_feed_forward_length(self.intermediate_size)
        writer.add_block_count(self.num_hidden_layers)
        writer.add_head_count(self.num_attention_heads)
        writer.add_head_count_kv(self.num_key_value_heads or self.num_attention_heads)
        writer.add_layer_norm_rms_eps(self.rms_norm_eps)
        writer.add_rope_freq_base(self.rope_theta)

    def tensors(self) -> list[Tensor]:
        width, inner, heads = self.hidden_size, self.intermediate_size, self.num_attention_heads
        shared = self.num_key_value_heads or heads
        narrow = width // heads * shared
        layer: list[tuple[str, str, tuple[int, ...]]] = [
            ("input_layernorm.weight", "attn_norm.weight", (width,)),
            ("self_attn.q_proj.weight", "attn_q.weight", (width, width)),
            ("self_attn.k_proj.weight", "attn_k.weight", (narrow, width)),
            ("self_attn.v_proj.weight", "attn_v.weight", (narrow, width)),
            ("self_attn.o_proj.weight", "attn_output.weight", (width, width)),
            ("post_attention_layernorm.weight", "ffn_norm.weight", (width,)),
            ("mlp.gate_proj.weight", "ffn_gate.weight", (inner, width)),
            ("mlp.up_proj.weight", "ffn_up.weight", (inner, width)),
            ("mlp.down_proj.weight", "ffn_down.weight", (width, inner)),
        ]
        if self.model_type == "qwen2":
            rows = {"q": width, "k": narrow, "v": narrow}
            layer += [(f"self_attn.{x}_proj.bias", f"attn_{x}.bias", (n,)) for x, n in rows.items()]
        rotary = {"attn_q.weight": heads, "attn_k.weight": shared} if self.model_type == "llama" else {}

        tensors = [
            Tensor(source="model.embed_tokens.weight", target="token_embd.weight", shape=(self.vocab_size, width)),
            Tensor(source="model.norm.weight", target="output_norm.weight", shape=(width,)),
        ]
        if not self.tie_word_embeddings:
            tensors.append(Tensor(source="lm_head.weight", target="output.weight", shape=(self.vocab_size, width)))
        return tensors + [
            Tensor(
                source=f"model.layers.{n}.{source}",
                target=f"blk.{n}.{target}",
                shape=shape,
                rotary_heads=rotary.get(target, 0),
            )
            for n in range(self.num_hidden_layers)
            for source, target, shape in layer
        ]
