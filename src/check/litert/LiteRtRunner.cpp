#include "check/Runner.h"
#include "check/litert/Interpreter.h"
#include "check/litert/Process.h"
#include "lite/Functions.h"
#include "lite/Queries.h"

namespace graphkiln::check {
namespace {

class LiteRtRunner final : public Runner {
public:
  LiteRtRunner(const File &file, std::string library, Kernels kernels, unsigned threads)
      : file(file), library(std::move(library)), kernels(kernels), threads(threads),
        isStateful(eval::hasState(*file.module)),
        hasLoops(lite::anyOp(*file.module, llvm::IsaPred<lite::WhileOp>)) {}

  StringRef name() const override {
    constexpr std::array<StringRef, 3> names{"LiteRT with XNNPACK", "LiteRT without XNNPACK",
                                             "LiteRT with its reference kernels"};
    return names.at(static_cast<size_t>(kernels));
  }
  bool isLiteRt() const override { return true; }

  void start(ArrayRef<Invocation> invocations) override {
    // The evaluator cannot follow a state that it has not seen from the start.
    watched = hasLoops && !(isStateful && child) ? invocations.vec() : std::vector<Invocation>();
    if (!child)
      child.emplace(name(),
                    [&](MessageReader &request, Message &answer) { serve(request, answer); });
    Message request;
    for (const auto &[function, inputs] : invocations) {
      request.add(lite::signatureOf(function));
      request.add(inputs);
    }
    isBusy = true;
    child->send(request);
  }

  std::vector<Tensors> finish(Seconds timeLimit) override {
    MessageReader answer;
    try {
      auto start = Clock::now();
      if (!watched.empty() && !child->answersWithin(std::min(timeLimit, Seconds(0.5))))
        refuseEndlessLoop(start, timeLimit);
      answer = child->receive(timeLimit, Clock::now() - start);
    } catch (const Error &) {
      child.reset();
      throw;
    }
    isBusy = false;
    std::vector<Tensors> outputs;
    while (!answer.isAtEnd())
      outputs.push_back(answer.tensors());
    return outputs;
  }

  void reset() override {
    if (std::exchange(isBusy, false) || isStateful)
      child.reset();
  }

private:
  using Clock = std::chrono::steady_clock;

  /// LiteRT counts no steps. The evaluator does, so it runs alongside until either has an answer.
  void refuseEndlessLoop(Clock::time_point start, Seconds timeLimit) const {
    struct Overtaken {};
    int64_t values = 0;
    eval::Evaluator evaluator(*file.module);
    evaluator.setObserver([&](Value, const Tensor &) {
      if (++values % 64 == 0 && (child->answersWithin({}) || Clock::now() - start > timeLimit))
        throw Overtaken();
    });
    try {
      for (const auto &[function, inputs] : watched)
        evaluator.run(function, inputs);
    } catch (const Overtaken &) {
      return;
    } catch (const Error &error) {
      if (error.kind() != ErrorKind::Unsupported)
        throw;
    }
  }

  /// The request is read before the file is loaded, so that the parent does not wait for that.
  void serve(MessageReader &request, Message &answer) {
    if (!interpreter)
      interpreter.emplace(library, file.content, kernels, threads);
    if (request.isAtEnd())
      for (FuncOp function : lite::entryFunctions(*file.module))
        if (llvm::all_of(function.getArguments(),
                         [](Value input) { return lite::shapeOf(input).isStatic(); }))
          interpreter->prepare(lite::signatureOf(function));
    while (!request.isAtEnd()) {
      StringRef signature = request.piece().str();
      answer.add(interpreter->run(signature, request.tensors()));
    }
  }

  const File &file;
  std::string library;
  Kernels kernels;
  unsigned threads;
  bool isStateful, hasLoops;
  /// What was started, if it may never end.
  std::vector<Invocation> watched;
  bool isBusy = false;
  std::optional<LiteRtProcess> child;
  /// Only in the child.
  std::optional<Interpreter> interpreter;
};

} // namespace

std::string whyLiteRtCannotJudge(ModuleOp module) {
  constexpr std::array<StringRef, 3> stockCustomOps{"TFLite_Detection_PostProcess",
                                                    "AudioSpectrogram", "Mfcc"};
  for (FuncOp function : module.getOps<FuncOp>()) {
    for (lite::CustomOp op : function.getOps<lite::CustomOp>())
      if (!llvm::is_contained(stockCustomOps, op.getCode()))
        return text("LiteRT has no kernel for ", quote(op.getCode()));
    if (!function.getOps<lite::VariableOp>().empty())
      return "LiteRT's library loads no fused layer with state";
  }
  return "";
}

std::unique_ptr<Runner> liteRtRunner(const File &file, std::string library, Kernels kernels,
                                     unsigned threads) {
  return std::make_unique<LiteRtRunner>(file, std::move(library), kernels, threads);
}

} // namespace graphkiln::check
