#include "tflite/OptionLayout.h"

namespace graphkiln::tflite {
namespace {

using enum FieldKind;
static_assert(static_cast<int>(Subgraph) == static_cast<int>(lite::OptionKind::Subgraph));

CarriedOp carried(int opcode, StringRef name, int table = 0, ArrayRef<Field> fields = {},
                  StringRef release = "2.16") {
  return {opcode, name, release, {table, true, 0, SmallVector<Field, 8>(fields)}};
}

std::vector<CarriedOp> listCarriedOps() {
  // clang-format off
  return {
      carried(162, "STABLEHLO_LOGISTIC"), carried(163, "STABLEHLO_ADD"),
      carried(164, "STABLEHLO_DIVIDE"), carried(165, "STABLEHLO_MULTIPLY"),
      carried(166, "STABLEHLO_MAXIMUM"), carried(167, "STABLEHLO_RESHAPE"),
      carried(168, "STABLEHLO_CLAMP"),
      carried(169, "STABLEHLO_CONCATENATE", 1, {{"dimension", Long}}),
      carried(170, "STABLEHLO_BROADCAST_IN_DIM", 2, {{"dimensions", Longs}}),
      carried(171, "STABLEHLO_CONVOLUTION", 4,
              {{"strides", Longs}, {"paddings", Longs}, {"lhs_dilation", Longs},
               {"rhs_dilation", Longs}, {"reversal", Blob}, {"input_batch", Long},
               {"input_feature", Long}, {"input_spatial", Longs}, {"kernel_input", Long},
               {"kernel_output", Long}, {"kernel_spatial", Longs}, {"output_batch", Long},
               {"output_feature", Long}, {"output_spatial", Longs}, {"feature_groups", Long},
               {"batch_groups", Long}, {"precision", Ints}}),
      carried(172, "STABLEHLO_SLICE", 3, {{"starts", Longs}, {"limits", Longs}, {"strides", Longs}}),
      carried(173, "STABLEHLO_CUSTOM_CALL", 5,
              {{"target", String}, {"has_effect", Bool}, {"config", String}, {"api_version", Int},
               {"computations", Subgraphs}, {"attributes", Blob}}),
      carried(174, "STABLEHLO_REDUCE", 6, {{"dimensions", Longs}, {"body", Subgraph}}),
      carried(175, "STABLEHLO_ABS"), carried(176, "STABLEHLO_AND", 0, {}, "2.17"),
      carried(177, "STABLEHLO_COSINE"), carried(178, "STABLEHLO_EXPONENTIAL"),
      carried(179, "STABLEHLO_FLOOR"), carried(180, "STABLEHLO_LOG"),
      carried(181, "STABLEHLO_MINIMUM"), carried(182, "STABLEHLO_NEGATE"),
      carried(183, "STABLEHLO_OR"), carried(184, "STABLEHLO_POWER"),
      carried(185, "STABLEHLO_REMAINDER"), carried(186, "STABLEHLO_RSQRT"),
      carried(187, "STABLEHLO_SELECT"), carried(188, "STABLEHLO_SUBTRACT"),
      carried(189, "STABLEHLO_TANH"),
      carried(190, "STABLEHLO_SCATTER", 7,
              {{"sorted", Bool}, {"window_dims", Longs}, {"inserted_dims", Longs},
               {"operand_dims", Longs}, {"index_dim", Long}, {"unique", Bool}, {"body", Subgraph}}),
      carried(191, "STABLEHLO_COMPARE", 8, {{"direction", Int}, {"comparison", Int}}),
      carried(192, "STABLEHLO_CONVERT"),
      carried(193, "STABLEHLO_DYNAMIC_SLICE", 9, {{"sizes", Longs}}),
      carried(194, "STABLEHLO_DYNAMIC_UPDATE_SLICE"),
      carried(195, "STABLEHLO_PAD", 10, {{"low", Longs}, {"high", Longs}, {"interior", Longs}}),
      carried(196, "STABLEHLO_IOTA", 11, {{"dimension", Long}}),
      carried(197, "STABLEHLO_DOT_GENERAL", 12,
              {{"lhs_batch", Longs}, {"rhs_batch", Longs}, {"lhs_contracted", Longs},
               {"rhs_contracted", Longs}, {"precision", Ints}}),
      carried(198, "STABLEHLO_REDUCE_WINDOW", 13,
              {{"window", Longs}, {"strides", Longs}, {"base_dilations", Longs},
               {"window_dilations", Longs}, {"paddings", Longs}, {"body", Subgraph}}),
      carried(199, "STABLEHLO_SORT", 14, {{"dimension", Long}, {"stable", Bool}, {"body", Subgraph}}),
      carried(200, "STABLEHLO_WHILE", 15, {{"cond", Subgraph}, {"body", Subgraph}}),
      carried(201, "STABLEHLO_GATHER", 16,
              {{"offset_dims", Longs}, {"collapsed_dims", Longs}, {"index_map", Longs},
               {"index_dim", Long}, {"sizes", Longs}, {"sorted", Bool}}),
      carried(202, "STABLEHLO_TRANSPOSE", 17, {{"permutation", Longs}}),
      carried(203, "DILATE", 18, {}, "2.15"),
      carried(204, "STABLEHLO_RNG_BIT_GENERATOR", 19, {{"algorithm", Byte}}, "2.15"),
      carried(205, "REDUCE_WINDOW", 20, {{"function", Int}}),
      carried(206, "STABLEHLO_COMPOSITE", 21,
              {{"composite_name", String}, {"decomposition", Subgraph},
               {"composite_attributes", Blob}, {"attributes_format", Byte},
               {"composite_version", Int}}, "2.17"),
      carried(207, "STABLEHLO_SHIFT_LEFT", 22, {}, "2.17"),
      carried(208, "STABLEHLO_CBRT", 0, {}, "2.17"),
      carried(209, "STABLEHLO_CASE", 23, {{"branches", Subgraphs}}, "2.17"),
  };
  // clang-format on
}

} // namespace

OptionLayout layoutOf(const lite::OpInfo &info) {
  OptionLayout layout{info.optionsTable, false, info.firstOptionSlot, {}};
  for (const lite::OptionInfo &option : info.options)
    layout.fields.push_back({option.name, static_cast<FieldKind>(option.kind), option.fileDefault});
  return layout;
}

const CarriedOp *findCarriedOp(int64_t opcode) {
  static const std::vector<CarriedOp> ops = listCarriedOps();
  auto found = std::ranges::find(ops, opcode, &CarriedOp::opcode);
  return found == ops.end() ? nullptr : &*found;
}

} // namespace graphkiln::tflite
