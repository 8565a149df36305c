import numpy as np

from refine.retrieval.embedding import embed


def test_meaning_counts_for_more_than_spelling():
    car, automobile, carpet = embed(["a fast car", "a quick automobile", "a flat carpet"])
    assert car @ automobile > car @ carpet + 0.2


def test_a_vector_has_unit_length_and_does_not_depend_on_its_batch():
    texts = ["a much longer text, " * 9, "short", ""]
    together = embed(texts)
    assert np.allclose(together, [embed([text])[0] for text in texts], atol=1e-5)
    assert np.allclose(np.linalg.norm(together, axis=1), 1)


def test_text_is_read_past_the_128_tokens_of_the_tokenizers_file():
    one, other = embed(["word " * 150 + "volcano " * 50, "word " * 150 + "piano " * 50])
    assert one @ other < 0.99
