"""Google's route: `python export_hf.py FOLDER OUT 8` exports, and then `... 4` quantises anew.

It leaves `8.litertlm` or `4.litertlm` in OUT, with the bare model beside it as a .tflite file.
"""

import os
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any


def import_exporter() -> Any:
    """As installed it wants TensorFlow, for one module that LiteRT has too."""
    os.environ["USE_HUB_KERNELS"] = "NO"
    modules: dict[str, Any] = sys.modules
    modules["kernels"] = None
    import litert_torch  # noqa: F401
    import transformers  # noqa: F401
    from ai_edge_litert import schema_py_generated

    names = ("tensorflow", "tensorflow.lite", "tensorflow.lite.python")
    for name in names:
        modules[name] = ModuleType(name)
        modules[name].__spec__ = ModuleSpec(name, None)
    modules[names[-1]].schema_py_generated = schema_py_generated
    from litert_torch.generative.export_hf import export

    for name in names:
        del modules[name]
    return export.export


def export(folder: str, out: Path) -> None:
    sizes = {"prefill_lengths": [128], "cache_length": 1024}
    import_exporter()(folder, str(out), keep_temporary_files=True, **sizes)
    (out / "model.litertlm").rename(out / "8.litertlm")
    (out / "model_quantized.tflite").rename(out / "8.tflite")


def quantize(out: Path) -> None:
    from ai_edge_quantizer import quantizer, recipe
    from litert_lm_builder import litertlm_builder

    four_bits = quantizer.Quantizer(str(out / "model.tflite"), recipe.dynamic_wi4b32_afp32())
    (out / "4.tflite").write_bytes(four_bits.quantize().quantized_model)
    builder = litertlm_builder.LitertLmFileBuilder()
    builder.add_llm_metadata(str(out / "llm_metadata.pb"))
    builder.add_hf_tokenizer(str(out / "tokenizer.json"))
    builder.add_tflite_model(str(out / "4.tflite"), litertlm_builder.TfLiteModelType.PREFILL_DECODE)
    with (out / "4.litertlm").open("wb") as file:
        builder.build(file)


if __name__ == "__main__":
    if sys.argv[3] == "8":
        export(sys.argv[1], Path(sys.argv[2]))
    else:
        quantize(Path(sys.argv[2]))
