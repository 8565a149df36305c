"""Convert a safetensors model to Q8_0 GGUF, a tensor at a time, or refuse it."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from pydantic import ValidationError
from rich.progress import track

from refine.core.console import console
from refine.core.errors import InputError, SystemFault
from refine.models.local import files, machine
from refine.models.local.architecture import Architecture, Tensor
from refine.models.local.vocabulary import Vocabulary

_BYTES = {"BF16": 2, "F16": 2, "F32": 4}


class Conversion:
    """Making one checks all but the weights, which need to be in `source` only for `write`."""

    def __init__(self, name: str, source: Path) -> None:
        self._name, self._source = name, source
        with self._refusing():
            self._architecture = Architecture.model_validate_json((source / "config.json").read_bytes())
            self._tensors = self._architecture.tensors()
            self.size = sum(tensor.size for tensor in self._tensors)
            machine.require_memory(name, self.size)
            self._vocabulary = Vocabulary(source, self._architecture.vocab_size)
        if not self._vocabulary.has_chat_template:
            raise InputError(f"{name} has no chat template; choose the model's instruction-tuned variant")

    def write(self, folder: Path) -> None:
        stored = self._stored()
        machine.require_disk(self._name, self.size, folder)
        with closing(gguf.GGUFWriter(folder / "model.gguf", self._architecture.model_type)) as writer:
            writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
            writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
            self._architecture.describe(writer)
            self._vocabulary.describe(writer)
            for tensor in self._tensors:
                writer.add_tensor_info(tensor.target, tensor.shape, np.dtype(np.float32), tensor.size, tensor.kind)
            try:
                writer.write_header_to_file()
                writer.write_kv_data_to_file()
                writer.write_ti_data_to_file()
                for tensor in track(self._tensors, "Converting to Q8_0", console=console, transient=True):
                    writer.write_tensor_data(_converted(tensor, stored[tensor.source]))
            except OSError as error:
                raise SystemFault(f"cannot write the converted {self._name}: {error}") from error

    def _stored(self) -> dict[str, LocalTensor]:
        """The weights on disk, once they are known to be exactly those that the configuration implies."""
        stored: dict[str, LocalTensor] = {}
        for file in self._source.iterdir():
            if files.is_safetensors(file.name):
                stored |= self._index(file)
        with self._refusing():
            for tensor in self._tensors:
                if (found := stored.get(tensor.source)) is None or found.shape != tensor.shape:
                    raise ValueError(f"it has no tensor {tensor.source} of shape {tensor.shape}")
                if found.data_range.size != math.prod(tensor.shape) * _BYTES.get(found.dtype, 0):
                    raise ValueError(f"its tensor {tensor.source} is stored as {found.dtype}")
            for name in stored.keys() - {tensor.source for tensor in self._tensors}:
                # Some checkpoints also store what follows from the rest.
                if name != "lm_head.weight" and not name.endswith("rotary_emb.inv_freq"):
                    raise ValueError(f"it has an unknown tensor, {name}")
        return stored

    def _index(self, file: Path) -> dict[str, LocalTensor]:
        corrupt = InputError(f"{file.name} of {self._name} is corrupt or cut short; fetch it again")
        try:
            tensors = SafetensorsLocal(file).tensors
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise corrupt from error
        if any(t.data_range.offset + t.data_range.size > file.stat().st_size for t in tensors.values()):
            raise corrupt
        return tensors

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"cannot convert {self._name}: {_reason(error)}; "
                "use a GGUF build of the model, or serve it yourself and pass --api-base"
            ) from error


def _reason(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error) if type(error) is ValueError else f"its tokenizer files are malformed ({error})"
    first = error.errors()[0]
    setting = ".".join(map(str, first["loc"]))
    if first["type"] == "literal_error":
        return f"{setting} = {first['input']!r} is not supported (only {first['ctx']['expected']})"
    return f"config.json: {setting} {first['msg']}"


def _converted(tensor: Tensor, stored: LocalTensor) -> np.ndarray:
    values = gguf.dequantize(stored.mmap_bytes(), gguf.GGMLQuantizationType[stored.dtype]).reshape(tensor.shape)
    if tensor.rotary_heads:
        # Transformers rotates row i of a head with row i + half; llama.cpp's Llama rotates neighbouring rows.
        first, second = np.split(values.reshape(tensor.rotary_heads, -1, tensor.shape[1]), 2, axis=1)
        values = np.stack([first, second], axis=2).reshape(tensor.shape)
    return gguf.quantize(values, tensor.kind)
