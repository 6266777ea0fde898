"""The package is imported from the build folder, where it lies as it does in a wheel."""

import os
import sys

from harness import BUILD

sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")
