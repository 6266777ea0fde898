#pragma once

#include "decompose/Float64.h"
#include "import/torch/format/Program.h"
#include "support/Unsupported.h"

namespace graphkiln::torch {

/// Thrown on reading what an unsupported node gives. Its cause is on record.
struct DependsOnRefusal {};

/// What all the graphs of an archive share during one attempt to lower it.
struct Session {
  Session(const Archive &archive, const SourceOptions &options)
      : archive(archive), options(options) {}

  /// In its compute type.
  Value load(Builder &b, const Weight &weight);
  /// It is reported only if an output or a variable needs the node.
  void recordRefusal(const NodeDef &def, StringRef why);

  const Archive &archive;
  const SourceOptions &options;
  Float64Values float64;

  UnsupportedOps unsupportedOps;
  /// What the user might try, from the first refusal that has something to say.
  std::string advice;
  /// A body is lowered several times, but each of its nodes is counted once.
  llvm::DenseSet<const NodeDef *> refusedNodes;
  int64_t loweredNodes = 0;
  int64_t depth = 0;
  bool hasFloat16Weights = false;
  /// In such a model a cast to a 16-bit float only returns to the type that it computes in.
  bool computesIn16Bits = false;
};

} // namespace graphkiln::torch
