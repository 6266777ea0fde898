#!/usr/bin/env python3
"""Tests of the Python interface on live modules. Needs torch, torchao and the graphkiln package."""

import collections
import sys
import tempfile
import unittest
from pathlib import Path

import graphkiln
import graphkiln.torch as litert_torch
import numpy as np
import torch
from program_cases import Function
from torch import nn
from torch.nn import functional

X = torch.randn(2, 4, generator=torch.Generator().manual_seed(0))


def assert_close(actual, expected, tolerance=1e-5):
    np.testing.assert_allclose(actual, expected.detach(), rtol=1e-4, atol=tolerance)


def ports(report, side):
    return {port["name"]: port for port in report["signatures"][0][side]}


def convolution():
    return nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(32, 4)).eval()


class Lookup(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(9, 4)

    def forward(self, tokenIds, scale):
        return {"rows": self.table(tokenIds) * scale, "largest": tokenIds.argmax(1)}


class Convert(unittest.TestCase):
    def setUp(self):
        self.output = Path(self.enterContext(tempfile.TemporaryDirectory()), "model.tflite")

    def test_a_module_is_written_and_compared(self):
        module, inputs = Lookup(), (torch.tensor([[1, 5, 2]]), X[0])
        length = {"tokenIds": {1: torch.export.Dim("n")}, "scale": None}
        done = graphkiln.convert(module, self.output, example_inputs=inputs, dynamic_shapes=length)
        self.assertEqual(self.output.read_bytes(), done.model)
        self.assertTrue(done.report["pytorch"]["matches"])
        self.assertEqual(ports(done.report, "inputs")["tokenIds"]["shape"], [1, -1])
        longer = torch.tensor([[1, 5, 2, 8]])
        assert_close(
            graphkiln.run(done.model, [longer, X[0]])["rows"], module(longer, X[0])["rows"]
        )

    def test_only_what_is_lacking_is_decomposed(self):
        module = Function(lambda _, x: functional.gelu(torch.kron(x, x)).sinc())
        done = graphkiln.convert(torch.export.export(module, (X,)))
        self.assertEqual(done.report["ops"]["GELU"], 1)
        assert_close(graphkiln.run(done.model, X)["output_0"], module(X))
        halved = graphkiln.convert(module, example_inputs=X, quantize="fp16")
        self.assertTrue(halved.report["pytorch"]["matches"])

    def test_an_op_without_a_decomposition_is_named_with_its_line(self):
        with self.assertRaisesRegex(graphkiln.UnsupportedError, r"linalg_eig.*check_live.py:\d+"):
            graphkiln.convert(Eigenvalues(), example_inputs=X[:, :2])

    def test_a_module_that_differs_from_its_export_is_not_written(self):
        module = Function(lambda _, x: x + int(torch.compiler.is_exporting()))
        for options in ({}, {"quantize": "fp16"}):
            with self.assertRaisesRegex(graphkiln.CheckError, "differs from PyTorch"):
                graphkiln.convert(module, self.output, example_inputs=X, **options)
            self.assertFalse(self.output.exists())

    def test_the_module_and_the_example_stay_as_they_are(self):
        module = Function(lambda m, x: m.total.add_(x.mul_(2)) * 1, total=torch.ones(2, 4))
        given = X.clone()
        graphkiln.convert(module, example_inputs=given)
        self.assertTrue(torch.equal(module.total, torch.ones(2, 4)) and torch.equal(given, X))

    def test_a_named_tuple_needs_no_registration(self):
        pair = collections.namedtuple("pair", "low high")
        done = graphkiln.convert(Function(lambda _, x: pair(x - 1, x + 1)), example_inputs=X)
        self.assertEqual(list(ports(done.report, "outputs")), ["output_0", "output_1"])

    def test_training_mode_is_refused(self):
        for layer in (nn.Dropout(), nn.BatchNorm1d(4)):
            with self.assertRaisesRegex(graphkiln.UnsupportedError, r"eval\(\)"):
                graphkiln.convert(layer, example_inputs=X)

    def test_options_apply(self):
        images = torch.randn(8, 3, 4, 4)
        samples = images.movedim(1, -1)
        options = {"quantize": "int8", "channels_last": True, "calibration": samples}
        done = graphkiln.convert(convolution(), example_inputs=images[:1], **options)
        self.assertEqual(ports(done.report, "inputs")["input"]["shape"], [1, 4, 4, 3])
        self.assertTrue(done.report["pytorch"]["matches"])

    def test_sixteen_bits_and_autocast(self):
        def mixed(m, x):
            with torch.autocast("cpu"):
                return m.layer(x).float()

        for module, x in (
            (Function(mixed, layer=nn.Linear(4, 8)), X),
            (nn.Linear(4, 8).half(), X.half()),
        ):
            self.assertTrue(
                graphkiln.convert(module, example_inputs=x).report["pytorch"]["matches"]
            )

    def test_pt2e_gives_integer_layers(self):
        from litert_torch.quantize import pt2e_quantizer
        from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

        image = torch.randn(1, 3, 4, 4)
        config = pt2e_quantizer.get_symmetric_quantization_config(is_per_channel=True)
        quantizer = pt2e_quantizer.PT2EQuantizer().set_global(config)
        observed = prepare_pt2e(torch.export.export(convolution(), (image,)).module(), quantizer)
        observed(image)
        done = graphkiln.convert(convert_pt2e(observed, fold_quantize=False), example_inputs=image)
        file = graphkiln.inspect(done.model)
        [dense] = [layer for layer in file["layers"] if layer["op"] == "FULLY_CONNECTED"]
        self.assertEqual([file["tensors"][i]["dtype"] for i in dense["inputs"][:2]], ["int8"] * 2)


class Eigenvalues(nn.Module):
    def forward(self, x):
        return torch.linalg.eig(x)[0].real


class LiteRtTorch(unittest.TestCase):
    def test_names_and_types_are_the_same(self):
        module, ids = Lookup(), torch.tensor([[1, 5, 2]])
        shapes = {"tokenIds": {1: torch.export.Dim("n")}, "scale": None}
        model = litert_torch.convert(module, (ids,), {"scale": X[0]}, dynamic_shapes=shapes)
        inputs = ports(model.report, "inputs")
        self.assertEqual(list(inputs), ["args_0", "scale"])
        self.assertEqual((inputs["args_0"]["dtype"], inputs["args_0"]["shape"]), ("int32", [1, -1]))
        self.assertEqual(ports(model.report, "outputs")["largest"]["dtype"], "int32")
        with tempfile.TemporaryDirectory() as folder:
            model.export(f"{folder}/new/model.tflite")
            loaded = litert_torch.load(f"{folder}/new/model.tflite")
        assert_close(loaded(ids[:, 1:], scale=X[1])["rows"], module(ids[:, 1:], X[1])["rows"])

    def test_signatures_share_a_buffer(self):
        total = nn.Buffer(torch.zeros(2, 4))
        add, read = Function(lambda m, x: m.total.add_(x) * 1), Function(lambda m, x: m.total * x)
        add.total = read.total = total
        model = litert_torch.signature("add", add, (X,)).signature("read", read, (X,)).convert()
        model(X, signature_name="add")
        assert_close(model(X, signature_name="read"), X * X)

    def test_channels_last(self):
        module, image = convolution(), torch.randn(1, 3, 4, 4)
        wrapped = litert_torch.to_channel_last_io(module, args=[0])
        model = litert_torch.convert(wrapped, (image.movedim(1, -1),))
        assert_close(model(image.movedim(1, -1)), module(image))
        self.assertNotIn("TRANSPOSE", model.report["ops"])


if __name__ == "__main__":
    torch.manual_seed(0)
    unittest.main(argv=sys.argv)
