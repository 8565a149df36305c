import pytest

from refine.retrieval.embedding import embed
from refine.retrieval.index import Index
from refine.retrieval.passage import Passage

PASSAGES = [Passage(kind="note", text=word, descriptor=word) for word in ("queue", "bucket", "network")]


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.parametrize("name", ["chroma.sqlite3", "passages.json"])
def test_a_damaged_index_is_made_again_and_a_whole_one_is_not(own_cache, capsys, name, has_manifest):
    def nearest():
        for manifest in [] if has_manifest else list((own_cache / "indexes").rglob("*.manifest")):
            manifest.unlink()
        return Index("notes", "digest", lambda: PASSAGES).cosines(embed(["bucket"])[0]).argmax()

    assert nearest() == nearest() == 1
    assert "is made again" not in capsys.readouterr().err
    (file,) = (own_cache / "indexes").rglob(name)
    file.write_bytes(b"\xff" * file.stat().st_size)
    assert nearest() == 1
    assert "is made again" in capsys.readouterr().err
