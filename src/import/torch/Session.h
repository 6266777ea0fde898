#pragma once

#include "decompose/Float64.h"
#include "import/Ledger.h"
#include "import/torch/format/Program.h"

namespace graphkiln::torch {

/// Thrown on reading what an unsupported node gives. Its cause is on record.
struct DependsOnRefusal {};

/// What all the graphs of an archive share during one attempt to lower it.
struct Session : importer::Ledger {
  Session(const Archive &archive, const SourceOptions &options)
      : archive(archive), options(options) {}

  /// In its compute type.
  Value load(Builder &b, const Weight &weight);
  /// It is reported only if an output or a variable needs the node.
  void refuseNode(const NodeDef &def, StringRef why);

  const Archive &archive;
  const SourceOptions &options;
  Float64Values float64;
  /// In such a model a cast to a 16-bit float only returns to the type that it computes in.
  bool computesIn16Bits = false;
};

} // namespace graphkiln::torch
