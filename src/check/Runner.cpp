#include "check/Runner.h"

#include "support/Parallel.h"
#include "tflite/Reader.h"

namespace graphkiln::check {
namespace {

class EvaluatorRunner final : public Runner {
public:
  explicit EvaluatorRunner(ModuleOp module) : evaluator(module) {}

  StringRef name() const override { return "the evaluator"; }
  void start(ArrayRef<Invocation> invocations) override { waiting = invocations; }
  std::vector<Tensors> finish(Seconds) override {
    std::vector<Tensors> outputs;
    for (const auto &[function, inputs] : std::exchange(waiting, {}))
      outputs.push_back(evaluator.run(function, inputs));
    return outputs;
  }
  void reset() override { evaluator.reset(); }
  void setObserver(const eval::Evaluator::Observer &observer) override {
    evaluator.setObserver(observer);
  }

private:
  eval::Evaluator evaluator;
  std::vector<Invocation> waiting;
};

} // namespace

File readBack(MLIRContext &context, Bytes content) {
  try {
    return {
        content,
        tflite::frontEnd.import(
            context, {filesInMemory("", {{"model", content}}), "model", &tflite::frontEnd}, {})};
  } catch (const Error &error) {
    if (error.kind() == ErrorKind::Cancelled)
      throw;
    throwError(ErrorKind::Check, text("graphkiln cannot read the file that it made: ", error.what(),
                                      "\nthis is a fault of graphkiln's"));
  }
}

std::unique_ptr<Runner> evaluatorRunner(ModuleOp module) {
  return std::make_unique<EvaluatorRunner>(module);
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
      runners.push_back(liteRtRunner(file, *library, kind,
                                     std::max<unsigned>(availableThreads() / kernels.size(), 1)));
    description = text(runners.front()->name(), runners.size() > 1 ? " and without" : "");
  }
}

} // namespace graphkiln::check
