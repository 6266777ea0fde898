#include "eval/Evaluator.h"

#include "eval/Runtime.h"
#include "lite/Queries.h"

namespace graphkiln::eval {

Evaluator::Evaluator(ModuleOp module) : runtime(std::make_unique<Runtime>(module)) {}
Evaluator::Evaluator(Evaluator &&other) noexcept = default;
Evaluator &Evaluator::operator=(Evaluator &&other) noexcept = default;
Evaluator::~Evaluator() = default;

std::vector<Tensor> Evaluator::run(FuncOp function, ArrayRef<Tensor> inputs) {
  return runtime->call(function, inputs);
}

void Evaluator::reset() { runtime->reset(); }

void Evaluator::setObserver(Observer observer) { runtime->observer = std::move(observer); }

std::vector<std::string> opsWithoutKernel(Operation *root) {
  std::set<std::string> names;
  root->walk([&](Operation *op) {
    bool needsKernel =
        !isa<ModuleOp, FuncOp, mlir::func::ReturnOp, lite::ConstOp, lite::NoneOp, lite::VariableOp>(
            op);
    if (needsKernel && !hasKernel(op))
      names.insert(lite::displayName(op));
  });
  return {names.begin(), names.end()};
}

void requireKernels(ModuleOp module, StringRef remedy) {
  if (std::vector<std::string> missing = opsWithoutKernel(module); !missing.empty())
    unsupported("graphkiln cannot evaluate ", quoteList(missing), '\n', remedy);
}

bool hasState(ModuleOp module) {
  return lite::anyOp(module,
                     llvm::IsaPred<lite::VarHandleOp, lite::VariableOp, lite::RandomUniformOp,
                                   lite::RandomStandardNormalOp, lite::MultinomialOp>);
}

} // namespace graphkiln::eval
