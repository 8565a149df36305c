"""The index of one part of the corpus: vectors in Chroma, keywords in BM25. Built once, and then only read."""

import hashlib
import json
import shutil
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import bm25s
import chromadb
import numpy as np
from chromadb import Collection
from chromadb.api import ClientAPI
from numpy.typing import NDArray
from pydantic import TypeAdapter
from rich.progress import Progress

from refine.core.cache import built_once
from refine.core.console import console, notice
from refine.retrieval import embedding
from refine.retrieval.passage import Passage
from refine.retrieval.words import words

FORMAT = 2
"""Raise it when a change to the code changes the passages or their words."""

Scores = NDArray[np.float64]

_PASSAGES = TypeAdapter(tuple[Passage, ...])
_NEIGHBOURS = 100
_opening = threading.Lock()


class Index:
    def __init__(self, label: str, digest: str, passages: Callable[[], Iterable[Passage]]) -> None:
        """Opens the index, and builds it if need be.

        `passages` is called only if no index of that digest is in the cache.
        """
        write = partial(_write_text, label, passages)
        folder = built_once(f"indexes/{FORMAT}/text-{digest[:24]}", write, is_whole=_read_text)
        self.passages, self._keywords, self._summaries = _read_text(folder)
        self._summarised = [at for at, passage in enumerate(self.passages) if passage.is_summary]
        self._topic = np.zeros(len(self.passages), int)
        for number, members in enumerate(_topics(self.passages).values()):
            self._topic[members] = number
        self._embedded = [at for at, passage in enumerate(self.passages) if passage.descriptor]
        # Keyed apart from the text, so that an edit that changes no descriptor embeds nothing.
        descriptors = [self.passages[at].descriptor for at in self._embedded]
        key = hashlib.sha256(json.dumps([embedding.REVISION, descriptors]).encode()).hexdigest()
        write, is_whole = partial(_write_vectors, descriptors), partial(_holds_vectors, len(descriptors))
        folder = built_once(f"indexes/vectors-{key[:24]}", write, is_whole=is_whole)
        held = ExitStack()
        self._vectors = held.enter_context(_opened(folder))
        weakref.finalize(self, held.close)

    def cosines(self, vector: embedding.Vectors) -> Scores:
        """Returns each passage's cosine with the vector, or 0 if the passage is not among the nearest."""
        scores = np.zeros(len(self.passages))
        found = self._vectors.query(query_embeddings=vector[None], n_results=_NEIGHBOURS, include=["distances"])
        assert found["distances"] is not None
        scores[[self._embedded[int(at)] for at in found["ids"][0]]] = 1 - np.array(found["distances"][0])
        return scores

    def keywords(self, query: Sequence[str]) -> Scores:
        """Returns the BM25 score of each passage's topic: all that the part says of its type, or the note itself."""
        return _bm25(self._keywords, query)[self._topic]

    def summaries(self, query: Sequence[str]) -> Scores:
        """Returns the BM25 score of the line that says what a type is; 0 for other passages."""
        scores = np.zeros(len(self.passages))
        scores[self._summarised] = _bm25(self._summaries, query)[: len(self._summarised)]
        return scores


def _topics(passages: Sequence[Passage]) -> dict[str | int, list[int]]:
    topics: dict[str | int, list[int]] = defaultdict(list)
    for at, passage in enumerate(passages):
        topics[passage.type or at].append(at)
    return topics


def _write_text(label: str, read: Callable[[], Iterable[Passage]], folder: Path) -> None:
    notice(f"Indexing {label}, once")
    passages = tuple(read())
    (folder / "passages.json").write_bytes(_PASSAGES.dump_json(passages, exclude_defaults=True))
    texts = [f"{passage.type} {passage.heading} {passage.text}" for passage in passages]
    topics = [[word for at in members for word in words(texts[at])] for members in _topics(passages).values()]
    _write_keywords(topics, folder / "keywords")
    summaries = [words(passage.descriptor) for passage in passages if passage.is_summary]
    _write_keywords(summaries, folder / "summaries")


def _read_text(folder: Path) -> tuple[tuple[Passage, ...], bm25s.BM25, bm25s.BM25]:
    keywords, summaries = (bm25s.BM25.load(folder / name, show_progress=False) for name in ("keywords", "summaries"))
    return _PASSAGES.validate_json((folder / "passages.json").read_bytes()), keywords, summaries


def _write_keywords(texts: list[list[str]], folder: Path) -> None:
    keywords = bm25s.BM25()
    # bm25s can't index a corpus with no word in it. No query has this one.
    keywords.index([text or ["_"] for text in texts] or [["_"]], show_progress=False)
    keywords.save(folder, show_progress=False)


def _bm25(index: bm25s.BM25, query: Sequence[str]) -> Scores:
    return index.get_scores_from_ids(index.get_tokens_ids(sorted(set(query)))).astype(float)


def _write_vectors(descriptors: list[str], folder: Path) -> None:
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Embedding", total=len(descriptors))
        vectors = embedding.embed(descriptors, partial(progress.advance, task))
    client = _client(folder)
    try:
        collection = client.create_collection(
            "passages",
            embedding_function=None,
            # So wide a search is all but exact, and two builds then answer alike.
            configuration={"hnsw": {"space": "cosine", "ef_search": 400}},
        )
        step = client.get_max_batch_size()
        for start in range(0, len(vectors), step):
            batch = vectors[start : start + step]
            collection.add(ids=[str(start + at) for at in range(len(batch))], embeddings=batch)
    finally:
        client.close()  # type: ignore[attr-defined]


@contextmanager
def _opened(folder: Path) -> Iterator[Collection]:
    """Opens a copy of the vectors, since Chroma writes to a database even to read it."""
    with tempfile.TemporaryDirectory(prefix="refine-index-") as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True)
        client = _client(Path(copy))
        try:
            yield client.get_collection("passages", embedding_function=None)
        finally:
            client.close()  # type: ignore[attr-defined]


def _holds_vectors(count: int, folder: Path) -> bool:
    with _opened(folder) as collection:
        stored = collection.get(include=["embeddings"])["embeddings"]
        return stored is not None and len(stored) == count


def _client(folder: Path) -> ClientAPI:
    with _opening:  # Chroma keeps its clients in a dictionary with no lock.
        return chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
