"""Lookup tables."""

import harness
import models
import numpy as np
import tensorflow as tf
from models import check_saved, save, spec

WORDS = np.array([[b"cat", b"?"], [b"", b"emu"]], object)
NUMBERS = np.array([[7, -3], [1 << 40, 0], [1, -(1 << 62)], [2, 9]])


def static_table(keys, values, default):
    entries = tf.lookup.KeyValueTensorInitializer(keys, values)
    return tf.lookup.StaticHashTable(entries, default)


def check_tables(folder, tables):
    owner = tf.Module()
    owner.tables = tables

    def look_up(words, numbers):
        keys = {tf.string: words, tf.int64: numbers, tf.int32: tf.cast(numbers % 10, tf.int32)}
        found = {f"found{i}": t.lookup(keys[t.key_dtype]) for i, t in enumerate(tables)}
        return found | {f"size{i}": table.size() for i, table in enumerate(tables)}

    specs = spec(None, 2, dtype=tf.string), spec(None, 2, dtype=tf.int64)
    saved = save(folder, owner, run=(look_up, *specs))
    calls = [("run", {"words": WORDS[:n], "numbers": NUMBERS[: 2 * n]}) for n in (2, 1)]
    return check_saved(saved, *calls)


def test_types_of_keys_and_values(tmp_path):
    animals = ["emu", "cat", "dog"]
    tables = [
        static_table(animals, np.array([5, 1 << 40, 7]), -1),
        static_table(animals, np.int32([5, 6, 7]), -1),
        static_table(animals, np.float32([0.5, 1.5, 2.5]), 9.0),
        static_table(animals, ["bird", "pet", "pet"], "unknown"),
        static_table(np.array([2, 0, 7]), animals, "unknown"),
        static_table(np.array([1 << 40, -3, 9]), np.array([1, 2, 3]), 0),
        static_table(np.int32([7, 1, 2]), np.float32([0.5, 1.5, 2.5]), -1.0),
    ]
    assert check_tables(tmp_path, tables)["HASHTABLE_IMPORT"] == 4


def test_asset_files(tmp_path):
    (tmp_path / "words.txt").write_bytes(b"dog\r\nemu\r\ncat")
    (tmp_path / "prices.csv").write_text("cat,2.5,7\nemu,-1e3,2\ndog,4,9\n")

    def from_file(name, *columns, default, **options):
        entries = tf.lookup.TextFileInitializer(str(tmp_path / name), *columns, **options)
        return tf.lookup.StaticHashTable(entries, default)

    line, number = (tf.string, -2), (tf.int64, -1)
    tables = [
        from_file("words.txt", *line, *number, default=-1, value_index_offset=10),
        from_file("words.txt", *number, *line, default="?", vocab_size=2),
        from_file("prices.csv", tf.string, 0, tf.float32, 1, default=0.0, delimiter=","),
        from_file("prices.csv", tf.int64, 2, tf.string, 0, default="", delimiter=","),
    ]
    check_tables(tmp_path, tables)
    (tmp_path / "saved/assets/prices.csv").unlink()
    assert "prices.csv' does not exist" in harness.refusal(tmp_path / "saved", tmp_path / "x")


def test_mutable_tables_are_read_from_the_checkpoint(tmp_path):
    mutable = tf.lookup.experimental.MutableHashTable
    tables = [
        mutable(tf.string, tf.int64, -1),
        mutable(tf.int64, tf.float32, [0.0, 9.0]),
        mutable(tf.string, tf.float32, 4.0),
    ]
    tables[0].insert(["cat", "emu"], np.array([3, 4]))
    tables[1].insert(np.array([7, 2]), [[1.0, 2.0], [3.0, 4.0]])
    check_tables(tmp_path, tables)


def test_changing_a_table_is_refused(tmp_path):
    owner = tf.Module()
    owner.table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)

    def function(key):
        owner.table.insert(key, key)
        return {"size": owner.table.size()}

    saved = save(tmp_path, owner, run=(function, spec(1, dtype=tf.int64)))
    assert "'LookupTableInsertV2'" in harness.refusal(saved, tmp_path / "model.tflite")


def test_table_of_a_graphdef(tmp_path):
    with models.session() as session:
        words = tf.compat.v1.placeholder(tf.string, [2, 2], "words")
        ids = tf.identity(static_table(["emu", "cat"], [1, 2], 0).lookup(words), "ids")
        session.run(tf.compat.v1.tables_initializer())
        expected = session.run(ids, {words: WORDS})
        (tmp_path / "graph.pb").write_bytes(session.graph_def.SerializeToString())
    model = harness.convert(tmp_path / "graph.pb", tmp_path / "model.tflite")
    harness.assert_close(harness.run(model, {"words": WORDS})["ids"], expected)
