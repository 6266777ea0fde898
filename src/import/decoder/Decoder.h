#pragma once

// A language model as data: what its configuration says, and its weights by their role.

#include "import/FrontEnd.h"
#include "import/decoder/Architecture.h"

#include <array>

namespace graphkiln::decoder {

/// The weights of a linear layer are `values * scales * columnScales`, of which the last two may be
/// absent. A checkpoint can thus be rescaled while it stays in its file.
struct Matrix {
  /// As in the checkpoint, without `.weight`.
  std::string name;
  /// `[outputs, inputs]`: floats of any width, or integers.
  Tensor values;
  /// `[outputs, blocks]`, and `[inputs]`.
  Tensor scales, columnScales;
  /// Integers of a row that share a scale; 0 for all of them.
  int64_t blockSize = 0;
  Tensor bias;

  int64_t outputs() const { return values.dim(0); }
  int64_t inputs() const { return values.dim(1); }
  bool isQuantized() const { return isInteger(values.dtype()); }
};

/// The gains of an RMS norm, or of a plain product; absent where the model has none.
struct Gains {
  std::string name;
  Tensor values;
};

enum Role : uint8_t { Query, Key, Val, Merge, GateIn, Up, Down, RoleCount };

struct Block {
  std::array<Matrix, RoleCount> matrices;
  Gains beforeAttention, ofQuery, ofKey, afterAttention, beforeFeedForward, afterFeedForward;

  Matrix &operator[](Role role) { return matrices[role]; }
  const Matrix &operator[](Role role) const { return matrices[role]; }
};

struct Decoder : Architecture {
  /// The `config.json` that it was read from, without spaces.
  std::string config;
  Matrix table;
  /// Multiplies the rows of the table.
  Gains ofTable;
  std::vector<Block> blocks;
  Gains beforeHead;
  /// Without values if the table serves.
  Matrix ownHead;

  Matrix &head() { return isTied ? table : ownHead; }
  const Matrix &head() const { return isTied ? table : ownHead; }
  /// Each once, in the order of their use.
  std::vector<Matrix *> matrices();
};

extern const FrontEnd frontEnd;

/// The weights stay in their files.
Decoder readFolder(const Source &source);

/// On the module, as metadata: `Decoder::config`.
constexpr llvm::StringLiteral configMetadata = "decoder_config";
/// The decoder that `buildGraph` made a module of. Nothing for any other module, nor for a
/// quantised one unless its weights may become floats again.
std::optional<Decoder> recoverDecoder(ModuleOp module, bool mayDequantize);

struct GraphOptions {
  /// Positions in a cache.
  int64_t context;
  /// A signature for each.
  Ints prefills;
  /// Attention branches on the position, to leave out the empty part of a cache.
  bool branches = true;
  /// Float16 matrices stay so in the file.
  bool keepsFloat16 = false;
};

/// Refuses the flags that choose ports, and a context that the model cannot have.
GraphOptions graphOptions(const Architecture &model, const SourceOptions &options);

/// The signatures `prefill_N` and `decode`, in their final form: no rewrite need follow. Float
/// matrices must be without scales.
OwnedModule buildGraph(MLIRContext &context, Decoder model, const GraphOptions &options);

} // namespace graphkiln::decoder
