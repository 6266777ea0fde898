"""Makes the figures in the docs. `SUBCOMMAND --help` says more."""

import argparse
import importlib
import tempfile
from pathlib import Path

# The module of each, and its job. Only the chosen one is imported, as some need PyTorch.
SUBCOMMANDS = {
    "make-zoo": ("models.zoo", "writes 20 seeded SavedModels"),
    "make-torch": ("models.pytorch", "exports small PyTorch models"),
    "make-hub": ("models.hub", "exports four trained Hugging Face models"),
    "make-swish": ("models.swish", "trains a small network with hard-swish"),
    "score": ("commands.score", "which cases convert and give the right results"),
    "convert-speed": ("commands.convert_speed", "float conversion beside TensorFlow's"),
    "quantize-speed": ("commands.quantize_speed", "int8 conversion beside TensorFlow's"),
    "large-models": ("commands.large_models", "peak memory for 3.2 GB of weights"),
    "chains": ("commands.chains", "how conversion time grows with the graph"),
    "cache": ("commands.cache", "what `graphkiln build` builds again"),
    "evaluator": ("commands.evaluator", "`graphkiln run` beside LiteRT"),
    "latency": ("commands.latency", "our files beside TensorFlow's, on LiteRT"),
    "lstm": ("commands.lstm", "an LSTM as a loop, unrolled and fused"),
    "lstm-steps": ("commands.lstm_steps", "how an LSTM's latency grows with its steps"),
    "onnx-peers": ("commands.onnx_peers", "conversion and latency beside onnx2tf's"),
    "accuracy": ("commands.accuracy", "quantised trained models beside other quantisers'"),
    "hub": ("commands.hub", "the Hugging Face models against ONNX Runtime"),
    "printed-error": ("commands.printed_error", "the printed SQNR against LiteRT's"),
    "targets": ("commands.targets", "XNNPACK's clusters, 2.14 and the GPU, on the zoo"),
    "micro": ("commands.micro", "MLPerf Tiny on the Micro interpreter"),
}
BUILT = Path(__file__).parent.parent / "build/graphkiln"


def main() -> None:
    chooser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    choices = chooser.add_subparsers(dest="name", required=True, metavar="SUBCOMMAND")
    for name, (_, job) in SUBCOMMANDS.items():
        choices.add_parser(name, help=job, add_help=False)
    chosen, rest = chooser.parse_known_args()

    module = importlib.import_module(f"bench.{SUBCOMMANDS[chosen.name][0]}")
    parser = argparse.ArgumentParser(
        prog=f"{chooser.prog} {chosen.name}",
        description=module.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    module.add_arguments(parser)
    if module.__package__ == "bench.commands":
        parser.add_argument("--program", type=Path, default=BUILT, help="the graphkiln to measure")
    with tempfile.TemporaryDirectory() as scratch:
        module.run(parser.parse_args(rest, argparse.Namespace(scratch=Path(scratch))))


if __name__ == "__main__":
    main()
