#pragma once

#include "language/Forward.h"

namespace graphkiln::language {

/// A few channels of a matrix's input are far louder than the rest. They set the step with which
/// the runtime rounds that input, and magnify the errors of the weights that read them. This moves
/// half of the difference into the weights, and leaves the float model's results as they are.
class Smoother {
public:
  explicit Smoother(const Decoder &model) : energies(allStages.size() * model.layers.size()) {}

  void observe(size_t layer, Stage stage, const Tensor &input);
  /// `states` are inputs of the head. Returns them as the new head reads them.
  Tensor smooth(Decoder &model, const Tensor &states) const;

private:
  /// For each stage of each layer, by channel.
  std::vector<std::vector<float>> energies;
};

} // namespace graphkiln::language
