#pragma once

#include "lite/Ops.h"

#include <functional>

namespace graphkiln::eval {

class Runtime;

/// Runs the functions of a module as LiteRT would. State lasts from one `run` to the next. The
/// module must not change meanwhile; several evaluators may share it across threads.
class Evaluator {
public:
  explicit Evaluator(ModuleOp module);
  Evaluator(Evaluator &&other) noexcept;
  Evaluator &operator=(Evaluator &&other) noexcept;
  ~Evaluator();

  /// Quantised inputs and outputs are their stored integers.
  std::vector<Tensor> run(FuncOp function, ArrayRef<Tensor> inputs);
  /// Puts variables, tables and recurrent state back to how they are after loading.
  void reset();

  /// Called with each argument and each computed result, in subgraphs too.
  using Observer = std::function<void(Value value, const Tensor &tensor)>;
  void setObserver(Observer observer);

private:
  std::unique_ptr<Runtime> runtime;
};

/// Display names of the ops under `root` that have no kernel, each once.
std::vector<std::string> opsWithoutKernel(Operation *root);
/// Refuses a model that has any, naming them.
void requireKernels(ModuleOp module,
                    StringRef remedy = "a library given with --plugin can supply a custom op");

/// Whether a call can change what later calls give.
bool hasState(ModuleOp module);

} // namespace graphkiln::eval
