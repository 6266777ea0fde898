#pragma once

#include "runtime/Target.h"

#include "llvm/Support/GlobPattern.h"

#include <array>
#include <vector>

namespace graphkiln::quantize {

/// How one op computes and stores its weights.
enum class Precision : uint8_t {
  Int4,    ///< 4-bit weights, float activations.
  Dynamic, ///< 8-bit weights, float activations.
  Int8,
  Int16,   ///< 16-bit activations, 8-bit weights.
  Float16, ///< Weights stored in 16 bits, computed with in 32.
  Float32,
};

/// As the flags and the report spell them, in the enum's order.
constexpr std::array<StringRef, 6> precisionNames{"int4",  "dynamic", "int8",
                                                  "int16", "fp16",    "float32"};

inline StringRef nameOf(Precision precision) {
  return precisionNames[static_cast<size_t>(precision)];
}

inline bool hasIntegerActivations(Precision precision) {
  return precision == Precision::Int8 || precision == Precision::Int16;
}

inline DType activationType(Precision precision) {
  if (!hasIntegerActivations(precision))
    return DType::Float32;
  return precision == Precision::Int8 ? DType::Int8 : DType::Int16;
}

/// The precision that the user asks for in the ops that came from matching source nodes.
struct Override {
  /// Keeps alive the text that `pattern` points into.
  std::shared_ptr<const std::string> spelling;
  llvm::GlobPattern pattern;
  Precision precision;
};

/// The improvements on plain rounding between the extremes. Each can be switched off, to be
/// measured.
struct Methods {
  bool errorRanges = true;
  bool biasCorrection = true;
  bool equalization = true;
  bool compensation = true;
  bool smoothing = true;
  bool wideResiduals = true;
};

/// Of the inputs and outputs that hold real numbers. Without one, they stay as the model has them.
struct PortTypes {
  std::optional<DType> input, output;
};

/// What is done about the error of a result, unless there is a bound.
enum class Guarding : uint8_t {
  Repair, ///< Raises layers if it is poor, and refuses one that stays ruined.
  Warn,   ///< Measures it on the user's samples alone, and changes nothing.
  Off,    ///< The caller judges it.
};

struct Options {
  Precision precision = Precision::Int8;
  PortTypes ports;
  runtime::Target target;
  bool integerOnly = false;
  bool highEffort = false;
  /// Consecutive 4-bit weights that share a scale; 0 gives each channel one.
  int64_t blockSize = 32;
  /// The last one that matches counts.
  std::vector<Override> overrides;
  Methods methods;

  Guarding guarding = Guarding::Repair;
  std::optional<double> minSqnr;
  /// In points of top-1 accuracy.
  std::optional<double> maxDrop;

  DType inputType() const { return ports.input.value_or(DType::Float32); }
  DType outputType() const { return ports.output.value_or(DType::Float32); }
  bool runtimeHas(lite::Release release) const {
    return !target.runtime || release <= *target.runtime;
  }
  /// LiteRT for Microcontrollers has no kernels that mix floats with integer weights.
  bool forMicro() const { return target.device == runtime::Device::Micro; }
  bool hasBound() const { return minSqnr || maxDrop; }
  /// Whether the defaults stand in for a bound.
  bool repairs() const { return guarding == Guarding::Repair && !hasBound(); }
};

} // namespace graphkiln::quantize
