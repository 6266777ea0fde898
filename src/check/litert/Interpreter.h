#pragma once

#include "check/Timing.h"
#include "check/litert/Library.h"
#include "tflite/Reader.h"

namespace graphkiln::check {

/// LiteRT in this process. Nothing is freed, so only a child process makes one, and only one.
class Interpreter {
public:
  Interpreter(const std::string &library, const Bytes &content, Kernels kernels, unsigned threads,
              bool profiles = false);
  Interpreter(const Interpreter &) = delete;
  Interpreter &operator=(const Interpreter &) = delete;

  /// Has the kernels check their operands, at the sizes that the inputs have now.
  void prepare(StringRef signature);
  void setInputs(StringRef signature, ArrayRef<Tensor> inputs);
  void invoke(StringRef signature);
  /// Invokes it, in an interpreter that profiles.
  std::vector<KernelRun> profile(StringRef signature);
  Tensors run(StringRef signature, ArrayRef<Tensor> inputs);

private:
  struct Entry : tflite::EntryPoint {
    litert::Context *context = nullptr;
    /// Among LiteRT's signatures.
    std::optional<size_t> index;
    size_t inputCount = 0, outputCount = 0;
  };

  void addDelegate();
  void findSignatures();
  void reclaimPorts();
  Entry &entryOf(StringRef signature);
  void resize(const Entry &entry, ArrayRef<Tensor> inputs);
  void unmask();

  litert::Library api;
  std::vector<Entry> entries;
  litert::Handle environment = nullptr, model = nullptr, compiled = nullptr, idleBuffer = nullptr;
  /// Ports that pass for constants, with what they were before.
  std::vector<std::pair<litert::Slot *, litert::Slot>> masked;
};

} // namespace graphkiln::check
