#include "check/Runner.h"
#include "check/litert/Interpreter.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "tflite/Encoding.h"

#include "llvm/Support/Endian.h"

namespace graphkiln::check {
namespace {

/// What passes between the two processes: numbers, texts and tensors.
struct Message {
  void add(int64_t number) { bytes.append(reinterpret_cast<const char *>(&number), sizeof number); }
  void add(StringRef piece) {
    add(std::ssize(piece));
    bytes += piece;
  }
  void add(const Tensors &tensors) {
    add(std::ssize(tensors));
    for (const Tensor &tensor : tensors) {
      add(static_cast<int64_t>(tensor.dtype()));
      add(tensor.rank());
      for (int64_t size : tensor.shape())
        add(size);
      add(tflite::encode(tensor).str());
    }
  }

  std::string bytes;
};

struct MessageReader {
  Bytes take(uint64_t size) { return bytes.slice(std::exchange(position, position + size), size); }
  int64_t number() { return llvm::support::endian::read64le(take(sizeof(int64_t)).data()); }
  Bytes piece() { return take(number()); }
  Tensors tensors() {
    Tensors result(number());
    for (Tensor &tensor : result) {
      auto type = static_cast<DType>(number());
      Ints shape(number());
      for (int64_t &size : shape)
        size = number();
      tensor = tflite::decode(type, shape, piece());
    }
    return result;
  }
  bool isAtEnd() const { return position == bytes.size(); }

  Bytes bytes;
  uint64_t position = 0;
};

/// An answer starts with this, or else with the kind of an error.
constexpr int64_t succeeded = -1;

class LiteRtRunner final : public Runner {
public:
  LiteRtRunner(const File &file, std::string library, Kernels kernels, unsigned threads)
      : file(file), library(std::move(library)), kernels(kernels), threads(threads),
        isStateful(eval::hasState(*file.module)) {}

  StringRef name() const override {
    constexpr std::array<StringRef, 3> names{"LiteRT with XNNPACK", "LiteRT without XNNPACK",
                                             "LiteRT with its reference kernels"};
    return names.at(static_cast<size_t>(kernels));
  }
  bool isLiteRt() const override { return true; }

  void start(ArrayRef<Invocation> invocations) override {
    if (!child)
      child.emplace([&](const Channel &channel) { serve(channel); });
    Message request;
    for (const auto &[function, inputs] : invocations) {
      request.add(lite::signatureOf(function));
      request.add(inputs);
    }
    isBusy = true;
    child->channel().send(request.bytes);
  }

  std::vector<Tensors> finish(Seconds timeLimit) override {
    std::optional<Bytes> content = child->channel().receive(timeLimit);
    if (!content && child->channel().isOpen())
      fail(text("gives no answer in ", std::lround(timeLimit.count()), " s"));
    if (!content)
      fail(child->finish());
    MessageReader answer{*content};
    if (int64_t kind = answer.number(); kind == static_cast<int64_t>(ErrorKind::Check))
      fail(answer.piece().str());
    else if (kind != succeeded)
      throwError(static_cast<ErrorKind>(kind), answer.piece().str().str());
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
  /// The request is read before the file is loaded, so that the parent does not wait for that.
  void serve(const Channel &channel) const {
    std::optional<Interpreter> interpreter;
    while (std::optional<Bytes> content = channel.receive()) {
      Message answer;
      try {
        if (!interpreter)
          interpreter.emplace(library, file.content, kernels, threads);
        answer.add(succeeded);
        if (content->size() == 0)
          for (FuncOp function : lite::entryFunctions(*file.module))
            if (llvm::all_of(function.getArguments(),
                             [](Value input) { return lite::shapeOf(input).isStatic(); }))
              interpreter->prepare(lite::signatureOf(function));
        for (MessageReader request{*content}; !request.isAtEnd();) {
          StringRef signature = request.piece().str();
          answer.add(interpreter->run(signature, request.tensors()));
        }
      } catch (const Error &error) {
        answer = {};
        answer.add(static_cast<int64_t>(error.kind()));
        answer.add(error.what());
      }
      channel.send(answer.bytes);
    }
  }

  /// The first error that LiteRT prints is the cause, and the next names the op.
  [[noreturn]] void fail(StringRef what) {
    constexpr int mostLines = 2;
    std::string message = text(name(), ' ', what);
    std::string output = child->output();
    int lines = 0;
    for (StringRef line : llvm::split(output, '\n'))
      if (line.consume_front("ERROR: ") && !line.starts_with('[') && ++lines <= mostLines)
        message += text("\nit says ", quote(line));
    child.reset();
    throwError(ErrorKind::Check, message);
  }

  const File &file;
  std::string library;
  Kernels kernels;
  unsigned threads;
  bool isStateful;
  bool isBusy = false;
  std::optional<ChildProcess> child;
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
