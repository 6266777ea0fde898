#pragma once

#include "decompose/Float64.h"
#include "import/SourceOptions.h"

namespace graphkiln::importer {

/// A program that a node of another format holds.
struct EmbeddedProgram {
  Bytes content;
  /// Those that it was exported for, in order.
  ArrayRef<StringRef> platforms;
  const SourceOptions &options;
  Float64Values &float64;
};

/// Lets a front end lower such programs for the others. Define one at namespace scope.
class EmbeddedFormat {
public:
  struct Functions {
    /// Floats of 16 and 64 bits come and go as float32. A refusal takes one line.
    Values (*lower)(const EmbeddedProgram &program, Builder &b, ArrayRef<Value> inputs);
    /// For each output, the input that it merely is, or -1.
    SmallVector<int64_t> (*inputsPassedOn)(const Bytes &content, size_t platformCount);
  };

  EmbeddedFormat(StringRef name, Functions functions) { all()[name] = functions; }
  static const Functions &named(StringRef name) { return all().at(name); }

private:
  static std::map<StringRef, Functions> &all() {
    static std::map<StringRef, Functions> formats;
    return formats;
  }
};

} // namespace graphkiln::importer
