"""Outputs appear together, keep the old file's permissions, and mix with nothing."""

import json
import os
import struct
import subprocess
import tempfile

import pytest
from harness import BUILD, convert, graphkiln
from samples import FASHION, dense_model


@pytest.fixture
def dense(tmp_path_factory):
    return dense_model(tmp_path_factory.mktemp("source") / "dense.tflite")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "flags",
    [
        ("--report", "full.html"),
        ("--report", "missing/page.html"),
        ("--report", "x" * 300 + ".html"),
        ("--trace", "/dev/full", "--report", "page.html"),
        ("--target", "micro", "--emit-c", "page.html/sources"),
        ("--target", "micro", "--c-name", "m", "--emit-c", "full", "--report", "page.html"),
    ],
)
def test_a_side_file_that_fails_leaves_every_old_file(tmp_path, dense, flags):
    (tmp_path / "full").mkdir()
    (tmp_path / "full.html").symlink_to("/dev/full")
    (tmp_path / "full/m.c").symlink_to("/dev/full")
    for name in ("model", "page.html", "full/m.h"):
        (tmp_path / name).write_bytes(b"old")
    before = contents(tmp_path)
    done = graphkiln("convert", dense, "-o", "model", *flags, expect=1, cwd=tmp_path)
    assert "cannot write" in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("old", [{}, {"page.html": b"old"}])
def test_a_model_that_cannot_take_its_name_takes_back_the_side_files(tmp_path, dense, old):
    for name, content in {"model": b"old", **old}.items():
        (tmp_path / name).write_bytes(content)
    # Nothing can be renamed over a mount point.
    pinned = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    pinned += ['mount --bind model model && "$@"', "sh"]
    if subprocess.run([*pinned, "true"], cwd=tmp_path, capture_output=True).returncode != 0:
        pytest.skip("this user may not mount")
    command = [
        *pinned,
        BUILD / "graphkiln",
        "convert",
        dense,
        "-o",
        "model",
        "--report",
        "page.html",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "cannot write 'model'" in done.stderr
    assert contents(tmp_path) == {"model": b"old", **old}


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o444])
def test_a_replaced_file_keeps_its_mode(tmp_path, dense, mode):
    files = [tmp_path / "model", tmp_path / "page.html"]
    for file in files:
        file.write_bytes(b"old")
        file.chmod(mode)
    (tmp_path / "link").symlink_to("model")
    convert(dense, tmp_path / "link", "--report", tmp_path / "page.html")
    assert [file.stat().st_mode & 0o777 for file in files] == [mode, mode]
    assert contents(tmp_path).keys() == {"model", "page.html", "link"}
    assert b"old" not in contents(tmp_path).values()


def test_a_new_file_follows_the_umask(tmp_path, dense):
    graphkiln("convert", dense, "-o", tmp_path / "model", umask=0o027)
    assert (tmp_path / "model").stat().st_mode & 0o777 == 0o640


def test_a_replaced_file_keeps_its_access_list(tmp_path, dense):
    """Its mode alone would let the group read what only one more user could."""
    model, name = tmp_path / "model", "system.posix_acl_access"
    model.write_bytes(b"old")
    entries = [(1, 6, -1), (2, 4, os.getuid()), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(model, name, listed)
    except OSError:
        pytest.skip("the file system has no access lists")
    assert os.getxattr(convert(dense, model), name) == listed


@pytest.mark.parametrize("flags", [(), ("--json",)])
@pytest.mark.parametrize(
    "command",
    [
        ("convert", FASHION, "--events", "-o"),
        ("freeze", FASHION, "-o"),
        ("run", FASHION, "-o"),
    ],
)
def test_the_standard_output_holds_the_file_alone(tmp_path, command, flags):
    graphkiln(*command, tmp_path / "file")
    done = subprocess.run(
        [BUILD / "graphkiln", *command, "/dev/stdout", *flags], capture_output=True, check=True
    )
    assert done.stdout == (tmp_path / "file").read_bytes()
    assert (b'"name"' if flags else b"wrote") in done.stderr


def test_a_standard_output_that_is_a_file_is_not_replaced(tmp_path, dense):
    command = [BUILD / "graphkiln", "convert", dense, "-o", "/dev/stdout", "--json"]
    with (tmp_path / "named").open("w+b") as named, tempfile.TemporaryFile() as nameless:
        for file in (named, nameless):
            done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, check=True)
            file.seek(0)
            assert file.read() == convert(dense, tmp_path / "plain").read_bytes()
            assert json.loads(done.stderr)["op_count"] == 1


def test_an_open_file_without_a_name(tmp_path, dense):
    with tempfile.TemporaryFile() as file:
        graphkiln("convert", dense, "-o", f"/dev/fd/{file.fileno()}", pass_fds=[file.fileno()])
        assert file.read() == convert(dense, tmp_path / "plain").read_bytes()


def test_a_stream_is_not_shared(dense):
    both = "-o", "/dev/stdout", "--trace", "/dev/fd/1"
    assert "two outputs" in graphkiln("convert", dense, *both, expect=2).stderr
    assert "standard error" in graphkiln("convert", dense, "-o", "/dev/stderr", expect=2).stderr
