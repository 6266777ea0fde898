"""How a model is found and refused, and what the other commands make of it."""

import json
import shutil

import numpy as np
import pytest
from formats import NET, UNSUPPORTED, formats_with, sample
from harness import assert_close, graphkiln


def report(*arguments):
    return json.loads(graphkiln(*arguments, "--json").stdout)


def test_all_unsupported_ops_are_refused_at_once(form, save, refusal):
    message, (odd, rare) = refusal(save(UNSUPPORTED)), form.unknown_ops
    assert f"'{odd}': 2 nodes, such as 'a'" in message
    assert f"'{rare}': 1 node, 'y'" in message


def test_a_truncated_file_is_named(form, save, refusal, tmp_path):
    source, main = save(NET), tmp_path / "model" / form.main_file
    content = main.read_bytes()
    for length in (0, len(content) // 2):
        main.write_bytes(content[:length])
        message = refusal(source)
        assert str(main) in message
        assert len(message.splitlines()) <= 3


@formats_with(lambda form: form.weights_file)
def test_weights_are_read_only_from_the_folder_of_the_model(form, save, refusal, tmp_path):
    source, weights = save(NET), tmp_path / "model" / form.weights_file
    weights.rename(tmp_path / "outside")
    assert f"{weights.name}' does not exist" in refusal(source)
    weights.symlink_to(tmp_path / "outside")
    assert "outside its folder" in refusal(source)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_gives_the_same_file(source, convert, tmp_path, kind):
    archive = shutil.make_archive(
        tmp_path / "a", kind, source if source.is_dir() else source.parent
    )
    assert convert(archive).read_bytes() == convert(source).read_bytes()


def test_the_format_is_told_from_the_content(form, save, tmp_path):
    save(NET)
    renamed = (tmp_path / "model" / form.main_file).rename(tmp_path / "model/download")
    assert report("inspect", renamed)["source_format"] == form.name


@pytest.mark.parametrize(
    ("flags", "inputs", "outputs"),
    [
        ([], ["x", "gain"], NET.outputs),
        (["--input-tensor=x=2,3", "--output-tensor=features"], ["x"], ["features"]),
    ],
    ids=["whole", "part"],
)
def test_the_commands_agree(source, convert, tmp_path, flags, inputs, outputs):
    result = convert(source, *flags)
    assert (
        report("inspect", source, *flags)["signatures"] == report("inspect", result)["signatures"]
    )

    data, expected = tmp_path / "in.npz", NET.evaluate(sample())
    np.savez(data, **{name: expected[name] for name in inputs})
    for model in ([source, *flags], [result]):
        graphkiln("run", *model, "--data", data, "-o", tmp_path / "out.npz")
        with np.load(tmp_path / "out.npz") as actual:
            assert set(actual) == set(outputs)
            for name in outputs:
                assert_close(actual[name], expected[name])

    verdict = report("verify", result, "--against", source, "--data", data)
    assert verdict["matches"]
    assert {output["name"] for output in verdict["outputs"]} == set(outputs)
