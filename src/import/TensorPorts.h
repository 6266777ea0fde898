#pragma once

// The arguments and results of an entry function, for formats that put channels first and compute
// every float in float32.

#include "builder/Builder.h"
#include "import/SourceOptions.h"

namespace graphkiln::importer {

struct InputPort {
  StringRef name;
  /// As the model has it.
  DType type;
  lite::Shape shape;
};

struct OutputPort {
  StringRef name;
  bool isFloat16 = false;
};

/// The type that the file has for an input or an output. Warns if that is another.
DType portType(StringRef name, DType declared);

/// Adds an argument, and gives it in its compute type and the model's own layout.
Value addPort(Builder &b, FuncOp function, const InputPort &port, const SourceOptions &options);
/// Ends the function.
void returnPorts(Builder &b, FuncOp function, ArrayRef<OutputPort> ports, Values results,
                 const SourceOptions &options);

} // namespace graphkiln::importer
