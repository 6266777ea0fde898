"""Scripts around other converters and quantisers, each run in a process of its own."""

import sys
from pathlib import Path

TENSORFLOW: list[str | Path] = [sys.executable, Path(__file__).with_name("tf_convert.py")]
QUANTIZE = Path(__file__).with_name("quantize.py")
