"""A model gives the same file from a folder, an archive or a folder of versions."""

import gzip
import io
import os
import shutil
import subprocess
import tarfile
import zipfile

import numpy as np
import onnx
import pytest
from harness import convert, refusal
from isolated import run_on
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
    archive = tar_of(tmp_path / "archive", fashion_under("long-näme/" * 12), format=form)
    assert convert(archive, tmp_path / "m.tflite").read_bytes() == expected


@pytest.mark.parametrize("flags", ["-c", "-cz", "-cS", "-czS --format=pax"])
def test_hard_links_and_holes_in_a_tar(tmp_path, flags):
    """The weights are a link to a file that comes first, and end in a hole."""
    (tmp_path / "in").mkdir()
    values = np.float32(np.arange(1 << 16) < 100)
    with (tmp_path / "in/first").open("wb") as file:
        file.write(values[:100].tobytes())
        file.truncate(values.nbytes)
    os.link(tmp_path / "in/first", tmp_path / "in/weights")
    graph = f"g (float[1] x) => (float[{values.size}] y) {{ y = Add(x, w) }}"
    model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + graph)
    weights = model.graph.initializer.add(name="w", data_type=1, dims=values.shape, data_location=1)
    weights.external_data.add(key="location", value="weights")
    (tmp_path / "in/model.onnx").write_bytes(model.SerializeToString())
    command = ["tar", *flags.split(), "-f", "../tar", "first", "weights", "model.onnx"]
    subprocess.run(command, cwd=tmp_path / "in", check=True)
    result = convert(tmp_path / "tar", tmp_path / "m.tflite")
    (outputs,) = run_on("builtin", result, [{"x": np.float32([1])}])
    np.testing.assert_array_equal(outputs["y"], values + 1)


def test_a_hard_link_cannot_leave_the_archive(tmp_path):
    link = tarfile.TarInfo("model.tflite")
    link.type, link.linkname = tarfile.LNKTYPE, str(dense_model(tmp_path / "dense"))
    with tarfile.open(tmp_path / "tar", "w") as archive:
        archive.addfile(link)
    assert "leads outside the archive" in refusal(tmp_path / "tar", tmp_path / "m.tflite")


def test_a_damaged_tar(tmp_path, expected):
    archive = tar_of(tmp_path / "archive", {"a": b"a"} | fashion_under(""))
    plain = gzip.decompress(archive.read_bytes())
    # Without compression, only the checksum can tell that a weight has changed.
    stored = bytearray(gzip.compress(plain, 0))
    stored[len(stored) // 2] ^= 1
    for content, cause in (
        (stored, "it is damaged"),
        (plain[:1024], "it is cut short"),
        (plain[:50_000], "it is cut short"),
        (plain[:1024] + b"?" + plain[1025:], "or is damaged"),
        (gzip.compress(b"text" * 1000), "it is no tar file"),
    ):
        archive.write_bytes(content)
        assert cause in refusal(archive, tmp_path / "m.tflite")
    archive.write_bytes(gzip.compress(plain[:700]) + gzip.compress(plain[700:]))
    assert convert(archive, tmp_path / "m.tflite").read_bytes() == expected


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, b"V"])
def test_the_unpacked_size_of_a_tar_is_limited(tmp_path, kind):
    """Whether the member is read or skipped."""
    member = tarfile.TarInfo("model.tflite")
    member.type, member.size = kind, 257 << 20
    zeros = gzip.compress(bytes(1 << 20))
    (tmp_path / "bomb").write_bytes(gzip.compress(member.tobuf()) + zeros * 258)
    assert "more than the limit" in refusal(tmp_path / "bomb", tmp_path / "m.tflite")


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
