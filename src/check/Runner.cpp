#include "check/Runner.h"

#include "check/litert/LiteRtRunner.h"
#include "tflite/Reader.h"

namespace graphkiln::check {
namespace {

class EvaluatorRunner final : public Runner {
public:
  EvaluatorRunner(ModuleOp module, eval::Evaluator::Observer observer) : evaluator(module) {
    evaluator.setObserver(std::move(observer));
  }

  StringRef name() const override { return "the evaluator"; }
  void start(ArrayRef<Invocation> invocations) override { waiting = invocations; }
  std::vector<Tensors> finish(Seconds) override {
    std::vector<Tensors> outputs;
    for (const auto &[function, inputs] : std::exchange(waiting, {}))
      outputs.push_back(evaluator.run(function, inputs));
    return outputs;
  }
  void reset() override { evaluator.reset(); }

private:
  eval::Evaluator evaluator;
  std::vector<Invocation> waiting;
};

} // namespace

File readBack(MLIRContext &context, Bytes content) {
  try {
    return {content,
            tflite::importModel(context, *filesInMemory("", {{"model", content}}), "model", {})};
  } catch (const Error &error) {
    if (error.kind() == ErrorKind::Cancelled)
      throw;
    throwError(ErrorKind::Check, text("graphkiln cannot read the file that it made: ", error.what(),
                                      "\nthis is a fault of graphkiln's"));
  }
}

std::unique_ptr<Runner> evaluatorRunner(ModuleOp module, eval::Evaluator::Observer observer) {
  return std::make_unique<EvaluatorRunner>(module, std::move(observer));
}

Judges::Judges(ModuleOp module) : module(module), description("graphkiln's evaluator") {
  runners.push_back(evaluatorRunner(module));
}

Judges::Judges(const File &file, const std::optional<std::string> &library,
               ArrayRef<Kernels> kernels)
    : Judges(*file.module) {
  if (!library) {
    description += "; for LiteRT itself, pip install ai-edge-litert and give --litert its "
                   "libLiteRt.so";
  } else if (std::string why = whyLiteRtCannotJudge(module); !why.empty()) {
    description += ", as " + why;
  } else {
    runners.clear();
    for (Kernels kind : kernels)
      runners.push_back(liteRtRunner(file, *library, kind));
    description = text(runners.front()->name(), runners.size() > 1 ? " and without" : "");
  }
}

} // namespace graphkiln::check
