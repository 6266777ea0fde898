# ruff: noqa: F821
import os
from pathlib import Path

import lit.formats

here = Path(__file__).parent
build = Path(os.environ.get("GRAPHKILN_BUILD", here.parent.parent / "build")).resolve()
llvm = os.environ.get("LLVM_ROOT", "/usr/lib/llvm-22")

config.name = "graphkiln"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = str(here)
config.test_exec_root = str(build / "lit")
# Like FileCheck, but each op with operands must be named by some line.
config.substitutions.append(
    ("%check-ops", "FileCheck --implicit-check-not='lite.{{[a-z0-9_]+}}(%'")
)
config.environment["PATH"] = os.pathsep.join([str(build), f"{llvm}/bin", os.environ["PATH"]])
