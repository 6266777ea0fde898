"""Classical models on LiteRT beside ONNX Runtime, with one thread: size, latency and agreement."""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import onnxruntime
from skl2onnx import to_onnx
from sklearn import datasets, ensemble, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bench.program import convert
from bench.runner import Runner
from bench.table import Table
from bench.timer import median_seconds

MODELS = {
    "Random forest, 100 trees": ensemble.RandomForestClassifier(random_state=0),
    "Gradient boosting, 300 trees": ensemble.GradientBoostingClassifier(random_state=0),
    "SVM, radial kernel": svm.SVC(),
}
ROWS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=float, default=0.5, help="CPU time for each figure")


def run(args: argparse.Namespace) -> None:
    x, y = datasets.make_classification(2 * ROWS, 20, n_informative=10, n_classes=3, random_state=0)
    train, test = np.split(x.astype(np.float32), 2)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    source, result = args.scratch / "model.onnx", args.scratch / "model.tflite"
    table = Table(
        "Model",
        "Ours, kB",
        "ONNX, kB",
        "1 row, µs",
        "Of ONNX Runtime's",
        "1,000 rows, ms",
        "Of ONNX Runtime's",
        "Same class",
    )
    for name, estimator in MODELS.items():
        pipeline = make_pipeline(StandardScaler(), estimator).fit(train, y[:ROWS])
        # Its maps of Python objects would slow ONNX Runtime down.
        plain = {} if isinstance(estimator, svm.SVC) else {"zipmap": False}
        source.write_bytes(to_onnx(pipeline, train[:1], options=plain).SerializeToString())
        convert(args.program, source, result)
        session = onnxruntime.InferenceSession(source, options)
        cells = [f"{file.stat().st_size / 1e3:,.0f}" for file in (result, source)]
        for rows, unit in ((test[:1], 1e6), (test, 1e3)):
            ours = Runner(result).bind_by_position([rows])
            calls: list[Callable[[], object]] = [ours, partial(session.run, None, {"X": rows})]
            own, other = median_seconds(calls, args.seconds)
            cells += [f"{unit * own:.1f}", f"{own / other:.2f}"]
        table.row(name, *cells, f"{np.sum(ours()[0] == pipeline.predict(test)):,}")
