from contextlib import closing

from refine.core.text_cache import TextCache


def test_a_damaged_database_is_dropped_and_the_cache_works_again(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("REFINE_CACHE", str(tmp_path))
    with closing(TextCache("judgements")) as cache:
        cache.put("a", "kept")
        assert cache.get("a") == "kept"
    (tmp_path / "judgements/cache.db").write_bytes(b"not a database" * 100)
    with closing(TextCache("judgements")) as cache:
        assert cache.get("a") is None
        cache.put("a", "again")
        assert cache.get("a") == "again"
    assert "judgements kept in" in capsys.readouterr().err
