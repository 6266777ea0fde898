"""A language model is calibrated on text."""

import graphkiln
import pytest
from checkpoints import CONFIGS, add_tokenizer, save

TEXTS = ["the quick brown fox", "jumps over the lazy dog."]


def test_text_and_its_token_ids_give_one_file(tmp_path):
    tokenizers = pytest.importorskip("tokenizers")
    folder = add_tokenizer(save(tmp_path, CONFIGS["llama"]))
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    ids = [tokenizer.encode(text).ids for text in TEXTS]
    (tmp_path / "a.txt").write_text(TEXTS[0])

    def convert(data):
        return graphkiln.convert(folder, quantize="int4", calibration=data, context=32, bundle=True)

    expected = convert(ids)
    assert expected.model.startswith(b"LITERTLM")
    assert convert(ids[:1]).model != expected.model
    for data in (TEXTS, lambda: iter(TEXTS), [tmp_path / "a.txt", TEXTS[1]]):
        assert convert(data).model == expected.model
    with pytest.raises(graphkiln.Error, match=r"mistyped\.npy"):
        convert("mistyped.npy")
