"""A model gives the same file from a folder, an archive or a folder of versions."""

import io
import shutil
import tarfile
import zipfile

import pytest
from harness import convert, refusal
from samples import FASHION, dense_model


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return convert(FASHION, tmp_path_factory.mktemp("plain") / "m.tflite").read_bytes()


def tar_of(path, members, **options):
    with tarfile.open(path, "w:gz", **options) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return path


def zip_of(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def fashion_under(prefix):
    files = (path for path in FASHION.rglob("*") if path.is_file())
    return {f"{prefix}{path.relative_to(FASHION)}": path.read_bytes() for path in files}


@pytest.mark.parametrize("pack", [tar_of, zip_of])
@pytest.mark.parametrize("prefix", ["", "./", "model/", "served/3/"])
def test_an_archive(tmp_path, expected, pack, prefix):
    members = fashion_under(prefix) | {"README.md": b"hello", "__MACOSX/._saved_model.pb": b"\0"}
    archive = pack(tmp_path / "archive", members)
    assert convert(archive, tmp_path / "m.tflite").read_bytes() == expected


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_long_names_in_each_form_of_tar(tmp_path, expected, form):
    archive = tar_of(tmp_path / "archive", fashion_under("long-name/" * 12), format=form)
    assert convert(archive, tmp_path / "m.tflite").read_bytes() == expected


def test_the_latest_version_is_the_highest_number(tmp_path, expected):
    shutil.copytree(FASHION, tmp_path / "served/10")
    (tmp_path / "served/9").mkdir()
    (tmp_path / "served/9/saved_model.pb").write_bytes(b"old")
    assert convert(tmp_path / "served", tmp_path / "m.tflite").read_bytes() == expected


@pytest.mark.parametrize("pack", [tar_of, zip_of])
@pytest.mark.parametrize("name", ["../escape.tflite", "a/../../escape.tflite", "/escape.tflite"])
def test_a_path_cannot_leave_the_archive(tmp_path, pack, name):
    (tmp_path / "inner").mkdir()
    content = dense_model(tmp_path / "inner/dense").read_bytes()
    archive = pack(tmp_path / "inner/archive", {name: content})
    assert "escape.tflite" in refusal(archive, tmp_path / "m.tflite")
    assert [path.name for path in tmp_path.iterdir()] == ["inner"]


def test_the_unpacked_size_is_limited(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("model.tflite", "w") as member,
    ):
        for _ in range(257):
            member.write(bytes(1 << 20))
    assert "cannot unpack" in refusal(tmp_path / "bomb", tmp_path / "m.tflite")


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_an_archive_without_exactly_one_whole_model(tmp_path, pack):
    archive, result = tmp_path / "archive", tmp_path / "m.tflite"
    assert "holds no model" in refusal(pack(archive, {"a.txt": b"a"}), result)
    assert "'a.onnx'" in refusal(pack(archive, {"a.onnx": b"a", "b.onnx": b"b"}), result)
    archive.write_bytes(pack(archive, fashion_under("")).read_bytes()[:50_000])
    assert "cannot unpack" in refusal(archive, result)
