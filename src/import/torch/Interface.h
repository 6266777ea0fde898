#pragma once

// The inputs and outputs of each signature: those of `forward`, or where the user cuts the graph.

#include "import/Ports.h"
#include "import/torch/format/Program.h"

namespace graphkiln::torch {

struct Signature {
  struct End {
    StringRef key;
    Argument value;
    lite::Shape shape;
    bool isCut = false;
  };

  std::string key;
  const Program *program;
  std::vector<End> inputs, outputs;
  /// Whether the user chose what to compute, so that an input that nothing reads goes.
  bool isPart = false;
};

/// The program of `torch.export.save` is the default signature.
std::string signatureKeyOf(StringRef program);
std::vector<Signature> signaturesOf(ArrayRef<Program> programs, const SourceOptions &options);

} // namespace graphkiln::torch
