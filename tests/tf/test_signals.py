"""Fourier transforms, audio features and random numbers."""

import harness
import numpy as np
import pytest
import tensorflow as tf
from graphs import (
    check,
    covering,
    floats,
    raw,
    refusal,
    run_model,
    sample,
    write_graph,
)

BATCH = ("static", "batch")


# The runtime's own op, a matrix product, and the chirp transform.
@pytest.mark.parametrize("length", [1, 2, 16, 15, 20, 600])
def test_one_axis(length):
    def variants(x, z):
        signal = tf.signal
        return [
            signal.fft(z) / length,
            signal.ifft(z),
            signal.rfft(x) / length,
            signal.irfft(z, [length]),
        ]

    check(variants, floats(2, length), sample(np.complex64, 2, length), modes=BATCH)


def test_several_axes():
    def variants(x, z):
        signal = tf.signal
        return [
            [op(z) for op in (signal.fft2d, signal.ifft2d, signal.fft3d, signal.ifft3d)],
            [signal.rfft2d(x), signal.rfft2d(x, [2, 8]), signal.rfft3d(x)],
            [signal.irfft2d(z), signal.irfft3d(z)],
        ]

    check(variants, floats(2, 3, 4, 6), sample(np.complex64, 2, 3, 4, 5), modes=BATCH)


def test_short_time_transform_and_back():
    def variants(x):
        spectrum = tf.signal.stft(x, 12, 4, 16)
        return [tf.abs(spectrum), tf.signal.inverse_stft(spectrum, 12, 4, 16)]

    check(variants, floats(2, 40), modes=["static"])


def test_a_dynamic_length_is_refused():
    assert "FFT" in refusal(tf.signal.fft, sample(np.complex64, 8), mode="dynamic")


def test_spectrogram_and_mfcc():
    def variants(x):
        power = raw.AudioSpectrogram(input=x, window_size=400, stride=160, magnitude_squared=True)
        bands = {"filterbank_channel_count": 20, "dct_coefficient_count": 7}
        return [
            raw.AudioSpectrogram(input=x, window_size=64, stride=64),
            raw.Mfcc(spectrogram=power, sample_rate=16000),
            raw.Mfcc(spectrogram=power, sample_rate=8000, lower_frequency_limit=300, **bands),
        ]

    check(variants, floats(1000, 2))


def test_random_distributions(tmp_path):
    count = 20000

    def draws(items):
        return [
            tf.random.uniform([count], seed=1),
            tf.random.normal([count], seed=2),
            tf.random.truncated_normal([count], seed=3),
            tf.random.uniform([count], -3, 4, tf.int32, seed=4),
            tf.random.categorical(np.log(np.float32([[0.2, 0.8]])), count, seed=5),
            tf.random.shuffle(items, seed=6),
        ]

    items = np.arange(50, dtype=np.float32)
    source = tmp_path / "graph.pb"
    flags = write_graph(source, draws, [items], "static")
    results = run_model(harness.convert(source, tmp_path / "m.tflite", *flags), [items], "builtin")
    moments = [(0.5, 0.289), (0, 1), (0, 0.88), (0, 2), (0.8, 0.4)]
    for i, (mean, deviation) in enumerate(moments):
        drawn = results[f"out{i}"]
        assert (drawn.mean(), drawn.std()) == pytest.approx((mean, deviation), abs=0.03 * deviation)
    assert np.abs(results["out2"]).max() <= 2.0001
    assert sorted(results["out5"]) == list(items) != list(results["out5"])


@pytest.mark.parametrize("seed_type", [np.int32, np.int64])
def test_stateless_numbers_are_tensorflows(seed_type):
    def variants(seed, rows):
        random = tf.random
        first = {"shape": [rows, 3], "seed": seed}
        key, _, algorithm = raw.StatelessRandomGetKeyCounterAlg(seed=seed)
        return [
            random.stateless_uniform([rows, 3], seed),
            random.stateless_normal([7], seed),
            random.stateless_normal([], seed, alg="philox"),
            random.stateless_uniform([0], seed),
            random.stateless_uniform([9], seed, -5, 2**31 - 1, tf.int32),
            random.experimental.stateless_split(seed, 3),
            raw.StatelessRandomUniform(**first),
            raw.StatelessRandomNormal(**first),
            raw.StatelessRandomUniformInt(**first, minval=3, maxval=10),
            raw.StatelessRandomUniformFullInt(**first),
            [algorithm, raw.StatelessRandomGetAlg()],
            raw.StatelessRandomUniformV2(
                shape=[13], key=key, counter=np.uint64([2**64 - 2, 5]), alg=1
            ),
        ]

    check(variants, seed_type([-7, 2**31 - 1]), 5, modes=["static", "folded"])


def test_other_stateless_generators_are_refused():
    def draw(seed):
        return tf.random.stateless_uniform([3], seed, dtype=tf.float64)

    assert "float32" in refusal(draw, [1, 2])
    assert "Philox" in refusal(
        lambda seed: tf.random.stateless_normal([3], seed, alg="threefry"), [1, 2]
    )


@pytest.mark.parametrize("lengths", [[9, 4, 0], [0, 0, 0]])
def test_greedy_decoding(lengths):
    def variants(scores, lengths):
        decode = raw.CTCGreedyDecoder
        return [
            decode(inputs=scores, sequence_length=lengths),
            decode(inputs=scores, sequence_length=lengths, merge_repeated=True, blank_index=0),
        ]

    check(variants, floats(9, 3, 3), lengths)


@pytest.mark.parametrize(("width", "paths"), [(1, 1), (3, 3), (6, 6), (100, 2)])
def test_beam_search(width, paths):
    def variants(scores, lengths):
        options = {"sequence_length": lengths, "beam_width": width, "top_paths": paths}
        decode = raw.CTCBeamSearchDecoder
        return [decode(inputs=scores, merge_repeated=merges, **options) for merges in (False, True)]

    # Narrow beams over many sequences show the order in which TensorFlow drops paths.
    lengths = np.int32(np.arange(40 if width < 100 else 2) % 9 + 6)
    check(
        variants,
        floats(14, len(lengths), 4),
        lengths,
        modes=["dynamic" if width == 3 else "static"],
    )


test_coverage = covering("nn/Spectra", "nn/Audio", "nn/Decoding", "nn/Random", "nn/StatelessRandom")
