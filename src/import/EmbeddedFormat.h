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
  /// Floats of 16 and 64 bits come and go as float32. A refusal takes one line.
  using Lower = Values (*)(const EmbeddedProgram &program, Builder &b, ArrayRef<Value> inputs);

  EmbeddedFormat(StringRef name, Lower lower) { all()[name] = lower; }
  static Lower named(StringRef name) { return all().at(name); }

private:
  static std::map<StringRef, Lower> &all() {
    static std::map<StringRef, Lower> formats;
    return formats;
  }
};

} // namespace graphkiln::importer
