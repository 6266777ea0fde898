"""CSV files and sounds as data, seen through a model that returns its inputs."""

import wave

import numpy as np
import pytest
from harness import graphkiln
from tflite_builder import Model

ROWS = [[1.5, -2, 300], [4, 0.05, 6]]


def mirror(folder, **inputs):
    model = Model()
    graph = model.graph("serving_default")
    for name, (shape, dtype) in inputs.items():
        graph.output(f"same_{name}", graph.input(name, shape, dtype))
    return model.save(folder / "model.tflite")


def seen(data, shape=(1, 3), dtype="float32", **inputs):
    model = mirror(data.parent, **(inputs or {"x": (shape, dtype)}))
    graphkiln("run", model, "--data", data, "-o", data.parent / "out.npz")
    return list(np.load(data.parent / "out.npz").values())


def refusal(data, shape=(1, 3)):
    model = mirror(data.parent, x=(shape, "float32"))
    return graphkiln("run", model, "--data", data, expect=1).stderr


def table(folder, content):
    (folder / "data.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / "data.csv"


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2,300\n4,0.05,6",
        "\ufeffa,b,c\r\n1.5,-2,3e2\r\n\r\n+4, .05 ,6\r\n,,\r\n",
        '"a";"b";"c"\r"1.5";-2;300\r4;0.05;6\r',
        "a\tb\tc\tlabel\n1.5\t-2\t300\tcat\n4\t0.05\t6\tdog\n",
        ",0,1,2\n0,1.5,-2,300\n1,4,0.05,6\n",
        "day,a,b,c\n2020-01-01,1.5,-2,300\n2020-01-02,4,0.05,6\n",
        "timestamp,x,y,z\n10,1.5,-2,300\n20,4,0.05,6\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    np.testing.assert_array_equal(seen(table(tmp_path, content))[0], np.float32(ROWS))


@pytest.mark.parametrize("shape", [(-1, 3), (3,), (1, 3, 1), (1, 2, 3), (1, -1, 3)])
def test_rows_fill_any_shape(tmp_path, shape):
    (values,) = seen(table(tmp_path, "1.5,-2,300\n4,0.05,6"), shape)
    np.testing.assert_array_equal(values.ravel(), np.float32(ROWS).ravel())


def test_inputs_take_their_columns(tmp_path):
    data = table(tmp_path, 'town,unused,id\n"Ayr, UK",x,9007199254740993\nOslo,y,2\n')
    ids, towns = seen(data, id=((-1, 1), "int64"), town=((-1, 1), "string"))
    assert ids.tolist() == [[2**53 + 1], [2]]
    assert towns.astype(str).tolist() == [["Ayr, UK"], ["Oslo"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;b;c\n1;2;3\n1,5;2;3\n", "line 3, column 'a': '1,5' is no number"),
        ("1,2,3\r\n\r\n4,5\r\n", "line 3 has 2 values, and line 1 has 3"),
        ("1,2,3,0\n4,5,6,1\n", "4 columns of values, and the input 'x' takes [1,3]"),
        ("1,2,3".encode("utf-16"), "not UTF-8"),
        ('1,2,"3\n', "has a stray quote"),
        ("\n", "it is empty"),
    ],
)
def test_a_bad_table_is_named(tmp_path, content, message):
    error = refusal(table(tmp_path, content))
    assert "data.csv" in error
    assert message in error


def sound(path, frames, rate=16000):
    frames = np.int16(frames).reshape(len(frames), -1)
    with wave.open(str(path), "wb") as file:
        file.setparams((frames.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(frames.tobytes())
    return path


def test_sounds_are_cut_padded_and_mixed(tmp_path):
    levels = np.arange(9) * 1000
    long = sound(tmp_path / "long.wav", levels)
    np.testing.assert_array_equal(seen(long, (1, 4)), levels[:8].reshape(2, 1, 4) / 32768)
    assert seen(long, (12,), "int16")[0].tolist() == [*levels, 0, 0, 0]
    assert seen(long, (-1, -1))[0].shape == (1, 9)
    stereo = sound(tmp_path / "stereo.wav", [[100, 300], [-32768, -32768], [0, 2]])
    assert seen(stereo, (1, 3), "int16")[0].tolist() == [[200, -32768, 1]]
    assert seen(stereo, (1, 3, 2), "int16")[0][0, 0].tolist() == [100, 300]


def test_a_bad_sound_is_named(tmp_path):
    (tmp_path / "sounds").mkdir()
    first = sound(tmp_path / "sounds/a.wav", [1, 2, 3])
    assert "does not take one waveform" in refusal(first, (1, 49, 10, 1))
    second = sound(tmp_path / "sounds/b.wav", [1, 2, 3], rate=44100)
    assert "b.wav' has 44100 Hz" in refusal(tmp_path / "sounds")
    second.write_bytes(second.read_bytes()[:20])
    assert "b.wav' is no sound" in refusal(second)
