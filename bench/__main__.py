"""Makes the figures in the docs. `SUBCOMMAND --help` says more."""

import argparse
import ast
import importlib
import tempfile
from pathlib import Path

BUILT = Path(__file__).parent.parent / "build/graphkiln"


def subcommands() -> dict[str, Path]:
    """Every module of `models` and `commands` that has a `run`."""
    return {
        prefix + path.stem.replace("_", "-"): path
        for folder, prefix in (("models", "make-"), ("commands", ""))
        for path in sorted((Path(__file__).parent / folder).glob("*.py"))
        if "\ndef run(" in path.read_text()
    }


def main() -> None:
    chooser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    choices = chooser.add_subparsers(dest="name", required=True, metavar="SUBCOMMAND")
    # Only the chosen one is imported, as some need PyTorch.
    for name, path in subcommands().items():
        job = (ast.get_docstring(ast.parse(path.read_text())) or "").splitlines()[0]
        choices.add_parser(name, help=job.replace("%", "%%"), add_help=False)
    chosen, rest = chooser.parse_known_args()

    path = subcommands()[chosen.name]
    module = importlib.import_module(f"bench.{path.parent.name}.{path.stem}")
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
