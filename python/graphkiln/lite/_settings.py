"""The converter's settings, by TensorFlow's names and with its defaults."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any


class Optimize(enum.Enum):
    DEFAULT = "DEFAULT"
    OPTIMIZE_FOR_SIZE = "OPTIMIZE_FOR_SIZE"
    OPTIMIZE_FOR_LATENCY = "OPTIMIZE_FOR_LATENCY"
    EXPERIMENTAL_SPARSITY = "EXPERIMENTAL_SPARSITY"


class OpsSet(enum.Enum):
    TFLITE_BUILTINS = "TFLITE_BUILTINS"
    SELECT_TF_OPS = "SELECT_TF_OPS"
    TFLITE_BUILTINS_INT8 = "TFLITE_BUILTINS_INT8"
    EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8 = (
        "EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8"
    )
    EXPERIMENTAL_STABLEHLO_OPS = "EXPERIMENTAL_STABLEHLO_OPS"


@dataclass
class RepresentativeDataset:
    input_gen: Callable[[], Iterable[Any]]


@dataclass
class TargetSpec:
    supported_ops: Any = field(default_factory=lambda: {OpsSet.TFLITE_BUILTINS})
    supported_types: Any = field(default_factory=set)
    experimental_select_user_tf_ops: Any = field(default_factory=set)
    experimental_supported_backends: Any = field(default_factory=set)


class ConverterSettings:
    def __init__(self, is_version_1: bool) -> None:
        self._is_version_1 = is_version_1
        self.optimizations: Any = set()
        self.representative_dataset: Any = None
        self.target_spec: Any = TargetSpec()
        self.allow_custom_ops = False
        self.inference_type: Any = "float32"
        self.inference_input_type: Any = None
        self.inference_output_type: Any = None
        self.quantized_input_stats: Mapping[str, tuple[float, float]] = {}
        self._experimental_full_integer_quantization_bias_type: Any = None

    def __setattr__(self, name: str, value: Any) -> None:
        """TensorFlow 1 has two settings under older names."""
        if name == "post_training_quantize":
            self.optimizations = {Optimize.DEFAULT} if value else self.optimizations
        elif name == "target_ops":
            self.target_spec.supported_ops = value
        else:
            super().__setattr__(name, value)


#: These steer TensorFlow's own passes, logs and debug data. No value changes what a file computes.
HARMLESS = frozenset({
    "_experimental_allow_all_select_tf_ops",
    "_experimental_default_to_single_batch_in_tensor_list_ops",
    "_experimental_disable_batchmatmul_unfold",
    "_experimental_disable_fuse_mul_and_fc",
    "_experimental_enable_composite_direct_lowering",
    "_experimental_enable_dynamic_update_slice",
    "_experimental_guarantee_all_funcs_one_use",
    "_experimental_lower_tensor_list_ops",
    "_experimental_new_quantizer",
    "_experimental_unfold_large_splat_constant",
    "_experimental_use_buffer_offset",
    "_experimental_variable_quantization",
    "canonicalizing_inf_as_min_max_float",
    "change_concat_input_ranges",
    "conversion_summary_dir",
    "drop_control_dependency",
    "dump_graphviz_dir",
    "dump_graphviz_video",
    "elide_elementsattrs_if_larger",
    "enable_timing",
    "exclude_conversion_metadata",
    "experimental_enable_resource_variables",
    "experimental_lower_to_saved_model",
    "experimental_new_converter",
    "experimental_new_dynamic_range_quantizer",
    "experimental_new_quantizer",
    "ir_dump_dir",
    "ir_dump_func_regex",
    "ir_dump_pass_regex",
    "legalize_custom_tensor_list_ops",
    "model_origin_framework",
    "print_ir_after",
    "print_ir_before",
    "print_ir_module_scope",
    "reorder_across_fake_quant",
    "serialize_debug_metadata",
    "unfold_batchmatmul",
})  # fmt: skip

#: These are accepted only while they are off. Each has what to do instead.
REFUSED = {
    "_experimental_calibrate_only": "use graphkiln.calibrate",
    "_experimental_custom_op_registerers": "set options['plugin'] to a graphkiln plugin",
    "_experimental_disable_per_channel": "convolution weights have a scale for each channel",
    "_experimental_disable_per_channel_quantization_for_dense_layers": (
        "set options['runtime'] to the release that must load the file"
    ),
    "_experimental_low_bit_qat": "trained ranges become integer ops at 8 bits only",
    "_experimental_preserve_assert_op": "assertions have no builtin op",
    "_experimental_qdq_conversion_mode": "trained ranges are used without a setting",
    "_experimental_quantization_options": "use optimizations and target_spec",
    "_experimental_reduce_type_precision": "set options['quantize'] = 'int4'",
    "_experimental_sparsify_model": "graphkiln does not make sparse tensors",
    "_experimental_strict_qdq": "trained ranges are used without a setting",
    "_experimental_supported_accumulation_type": "sums are kept in float32",
    "_experimental_tf_quantization_mode": "use optimizations and target_spec",
    "default_ranges_stats": "made-up ranges give wrong results; set representative_dataset",
    "experimental_stablehlo_quantizer_config": "graphkiln writes builtin ops",
    "experimental_use_stablehlo_quantizer": "graphkiln writes builtin ops",
}
