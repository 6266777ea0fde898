#pragma once

#include "tflite/Format.h"

namespace graphkiln::tflite {

/// A .tflite file whose flatbuffer has been verified. Every index into it is checked.
class ModelFile {
public:
  explicit ModelFile(Bytes content);

  const Bytes &content() const { return bytes; }
  const schema::Model &model() const { return *schema::GetModel(bytes.data()); }
  int64_t subgraphCount() const { return static_cast<int64_t>(sizeOf(model().subgraphs())); }
  const schema::Subgraph &subgraph(int64_t index) const;
  const schema::Kernel &kernelOf(const schema::Operator &op) const;
  Bytes buffer(int64_t index) const;
  StringRef customOptionsOf(const schema::Operator &op) const;
  /// The position after the flatbuffer and all that it points to.
  uint64_t endOfModel() const;
  /// For tables that the schema does not describe.
  flatbuffers::Verifier verifier() const;

  /// Whether its converter could mark dynamic sizes, so that a plain size is a claim, not a guess.
  bool marksDynamicSizes() const { return hasDynamicShapes || hasRanks; }
  /// Whether its converter could tell a scalar from an unknown rank.
  bool marksRanks() const { return hasRanks; }

  /// Counts numbers that are copied out of the file. Tables may share their vectors, so a small
  /// file could otherwise ask for unbounded work.
  void countCopied(size_t numbers);

private:
  Bytes bytes;
  uint64_t flatbufferSize = 0;
  uint64_t copiedNumbers = 0;
  bool hasDynamicShapes = false;
  bool hasRanks = false;
};

/// `firstOffset` counts bytes in the table's list of fields.
bool hasFieldsFrom(const flatbuffers::Table &table, size_t firstOffset);
const schema::Tensor &tensorIn(const schema::Subgraph &subgraph, int64_t index);
/// Old files have only the one-byte field, and new ones fill both.
inline int opcodeOf(const schema::Kernel &kernel) {
  return std::max(int{kernel.short_opcode()}, kernel.opcode());
}

/// An op's options as attributes. A subgraph is left as its index, and several as an array of
/// indices. Refuses a field that the layout lacks, since its meaning would be lost.
mlir::NamedAttrList readOptions(MLIRContext *context, ModelFile &file, const schema::Operator &op,
                                const OptionLayout &layout);

/// Puts the metadata and the appended archive on the module. An entry that would no longer be true
/// of the rewritten file is left out.
void readMetadata(ModelFile &file, ModuleOp module, bool keepsInterface);

/// Leaves a warning for the writer to give. It is of no concern to someone who only runs the model.
void noteLoss(ModuleOp module, StringRef message);

} // namespace graphkiln::tflite
