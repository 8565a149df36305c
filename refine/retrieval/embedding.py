"""Sentence embeddings from all-MiniLM-L6-v2, on ONNX Runtime. The model is downloaded once, on first use."""

import functools
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from refine.core.cache import built_once
from refine.core.console import notice
from refine.core.errors import SystemFault

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
MAX_TOKENS = 256
"""As in sentence-transformers. The tokenizer's own file would stop at 128."""

WEIGHTS, TOKENIZER = "onnx/model.onnx", "tokenizer.json"
_BATCH = 32
_loading = threading.Lock()

Vectors = NDArray[np.float32]


def embed(texts: Sequence[str], advance: Callable[[int], None] = lambda count: None) -> Vectors:
    """A unit vector for the first MAX_TOKENS of each text, so a dot product is a cosine. Any thread may call it.

    `advance` hears how many more texts are done.
    """
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    # A batch is padded to its longest text, so texts of a length go together.
    order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
    for start in range(0, len(order), _BATCH):
        batch = order[start : start + _BATCH]
        with _loading:
            model = _model()
        vectors[batch] = model.encode([texts[at] for at in batch])
        advance(len(batch))
    return vectors


def open_tokenizer(file: Path) -> "Tokenizer":
    """Opens a tokenizer that neither pads nor truncates, whatever its file says."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def encodable(text: str) -> str:
    """Replaces lone surrogates, which a tokenizer refuses, and keeps the text's length."""
    return text.encode(errors="replace").decode()


def open_session(model: Path | bytes) -> "InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Idle threads would spin, on cores that the verifier needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4  # It would print each error as well as raise it.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def hidden_states(
    session: "InferenceSession", ids: NDArray[np.int64], mask: NDArray[np.int64], output: str = "last_hidden_state"
) -> Vectors:
    """Returns the states by text, token and dimension. A BERT takes token types, and a RoBERTa does not."""
    offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    taken = {each.name for each in session.get_inputs()}
    states: Vectors = session.run([output], {name: value for name, value in offered.items() if name in taken})[0]
    return states


class _Model:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = open_tokenizer(folder / TOKENIZER)
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._session = open_session(folder / WEIGHTS)

    def encode(self, texts: list[str]) -> Vectors:
        # The tokenizer's batch call starts threads, and then warns at every fork.
        rows = [self._tokenizer.encode(encodable(text)).ids for text in texts]
        ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
        mask = np.zeros_like(ids)
        for at, row in enumerate(rows):
            ids[at, : len(row)], mask[at, : len(row)] = row, 1
        states = hidden_states(self._session, ids, mask)
        sums = (states * mask[:, :, None]).sum(axis=1)
        return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).astype(np.float32)


def model_folder() -> Path:
    return built_once(f"embeddings/all-MiniLM-L6-v2-{REVISION[:12]}", _download, is_whole=_Model)


@functools.cache
def _model() -> _Model:
    return _Model(model_folder())


def _download(folder: Path) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    notice(f"Downloading {REPOSITORY} (91 MB), once")
    try:
        # The download retries a dead host for half a minute. This asks once.
        get_hf_file_metadata(hf_hub_url(REPOSITORY, TOKENIZER, revision=REVISION))
        for name in (TOKENIZER, WEIGHTS):
            hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=folder)
        _Model(folder)  # A proxy's error page must not stay in the cache.
    except Exception as error:  # The hub's own errors, and those of whichever HTTP client it uses.
        cause = " ".join(str(error.__cause__ or error).split())[:160]
        raise SystemFault(
            f"cannot download {REPOSITORY} from Hugging Face ({cause}); try again, or set HF_ENDPOINT to a mirror"
        ) from error
