#pragma once

#include "builder/Builder.h"

namespace graphkiln::onnx {

/// An activation that is an op of its own, and that a recurrent layer may also name.
struct ActivationKind {
  StringRef name;
  Value (*apply)(Builder &b, Value x, double alpha, double beta);
  /// The defaults of the parameters that it has.
  std::optional<float> alpha = {}, beta = {};
};

/// Takes any case of the name. Refuses an unknown one.
const ActivationKind &activationNamed(StringRef name);

} // namespace graphkiln::onnx
