"""A symbolic link brings no file from outside a model into the result."""

import hashlib
import os
import shutil
import subprocess
import tarfile
import zipfile

import pytest
import tensorflow as tf
from harness import convert, graphkiln, refusal
from project import Project

WORDS, SHARD = "assets/words.txt", "variables/variables.data-00000-of-00001"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    (folder / "words.txt").write_text("cat\ndog\n")
    owner = tf.Module()
    entries = tf.lookup.TextFileInitializer(str(folder / "words.txt"), tf.string, -2, tf.int64, -1)
    owner.table, owner.scores = tf.lookup.StaticHashTable(entries, 0), tf.Variable([1.0, 2.0])
    score = tf.function(lambda word: tf.gather(owner.scores, owner.table.lookup(word)))
    signature = score.get_concrete_function(tf.TensorSpec([1], tf.string))
    tf.saved_model.save(owner, str(folder / "saved"), signature)
    assert b"dog" in convert(folder / "saved", folder / "expected").read_bytes()
    return folder / "saved"


@pytest.fixture
def model(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


def link_to(path, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)
    path.symlink_to(os.path.relpath(target, path.parent))


def assert_converts(path, original, folder):
    assert convert(path, folder / "out").read_bytes() == original.with_name("expected").read_bytes()


@pytest.mark.parametrize("part", [WORDS, "assets", SHARD, "variables/variables.index", "variables"])
@pytest.mark.parametrize("place", ["secret", "model-2/secret", "blobs/secret"])
def test_a_link_that_leads_outside(model, tmp_path, part, place):
    link_to(model / part, tmp_path / place)
    assert "a link that leads outside its folder" in refusal(model, tmp_path / "out")


def test_a_linked_main_file_does_not_open_up_its_neighbours(model, tmp_path):
    link_to(model / "saved_model.pb", tmp_path / "saved_model.pb")
    link_to(model / WORDS, tmp_path / "secret")
    assert "outside its folder" in refusal(model, tmp_path / "out")


def test_the_other_commands(model, tmp_path):
    project = Project(tmp_path, {"source": "model", "output": "out"})
    assert project.statuses() == ["built"]
    link_to(model / SHARD, tmp_path / "secret")
    assert "outside its folder" in project.build(expect=1)["out"]["error"]
    for command in (["inspect"], ["run"], ["freeze", "-o", tmp_path / "frozen"]):
        assert "outside its folder" in graphkiln(*command, model, expect=1).stderr


def test_links_within_the_model_and_to_it(model, original, tmp_path):
    link_to(model / WORDS, model / "store/words")
    (tmp_path / "latest").symlink_to(model)
    assert_converts(tmp_path / "latest", original, tmp_path)


def test_a_tree_of_links_to_one_model(original, tmp_path):
    subprocess.run(["cp", "-rs", original, tmp_path / "tree"], check=True)
    assert_converts(tmp_path / "tree", original, tmp_path)


@pytest.mark.parametrize("inner", ["", "export/1"])
def test_a_snapshot_in_the_cache_of_hugging_face(original, tmp_path, inner):
    repository = tmp_path / "hub/models--a--b"
    snapshot = shutil.copytree(original, repository / "snapshots/0123" / inner)
    for file in [path for path in snapshot.rglob("*") if path.is_file()]:
        link_to(file, repository / "blobs" / hashlib.sha256(file.read_bytes()).hexdigest())
    assert_converts(snapshot, original, tmp_path)
    link_to((snapshot / WORDS).resolve(), tmp_path / "token")
    assert "outside its folder" in refusal(snapshot, tmp_path / "refused")


def test_a_link_in_an_archive_is_neither_followed_nor_read_as_text(model, tmp_path):
    link_to(model / WORDS, tmp_path / "secret")
    with tarfile.open(tmp_path / "tar", "w") as archive:
        archive.add(model, "model")
    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        for path in model.rglob("*"):
            info = zipfile.ZipInfo(str(path.relative_to(model)))
            info.external_attr = path.lstat().st_mode << 16
            if path.is_file():
                archive.writestr(
                    info, os.readlink(path) if path.is_symlink() else path.read_bytes()
                )
    for name in ("tar", "zip"):
        assert "words.txt' does not exist" in refusal(tmp_path / name, tmp_path / "out")
