#pragma once

#include "decompose/array/Axes.h"
#include "import/Node.h"
#include "import/Registry.h"
#include "import/stablehlo/Interpreter.h"
#include "import/stablehlo/Sizes.h"
#include "support/Limits.h"

namespace graphkiln::stablehlo {

using lite::constantOf;
using lite::dtypeOf;
using lite::rankOf;
using lite::shapeOf;
using lite::splatOf;

/// An op as its lowering sees it. Floats arrive as float32, and complex numbers as complex64. The
/// settings of a custom call or a composite count as attributes.
class Node final : public importer::Node {
public:
  Node(Interpreter &interpreter, Builder &b, Operation *source, StringRef kind,
       ArrayRef<Array> arrays)
      : interpreter(interpreter), source(source), arrays(arrays), b(b), kind(kind),
        sizeVectors(b, interpreter.ranges) {}

  StringRef op() const override { return kind; }
  size_t inputCount() const override { return arrays.size(); }
  Value input(size_t index) const override { return array(index).dense(b); }
  const Array &array(size_t index) const;
  /// The elements of an input that holds `count` sizes, as int32 scalars.
  Values sizesInput(size_t index, int64_t count) const;
  /// Refuses one of another length.
  Ints intsAttrOf(StringRef name, int64_t length) const;
  Ints axesAttr(StringRef name, int64_t rank) const {
    return checkedAxes(intsAttr(name, Ints()), rank);
  }
  int64_t axisIn(StringRef name, int64_t rank) const { return checkedAxes(intAttr(name), rank)[0]; }

  /// These three are of the first result, as the program declares it.
  DType exactType() const { return declaredType(resultType()); }
  DType type() const { return narrowed(exactType()); }
  lite::Shape shape() const { return declaredShape(resultType()); }
  /// The sizes of the result: from the input `index` if there is one, else as declared.
  Values resultSizes(size_t index) const;

  Interpreter &interpreter;
  Operation *source;
  ArrayRef<Array> arrays;

private:
  Type resultType() const;
  const importer::Attribute *lookUp(StringRef name) const override;

  Builder &b;
  StringRef kind;
  mutable SizeVectors sizeVectors;
  mutable llvm::StringMap<importer::Attribute> attributes;
};

struct LoweringEntry {
  /// An elementwise lowering also works on whole arrays where the program has scalars.
  enum Reach : uint8_t { Whole, Elementwise };

  const char *ops;
  Arrays (*lower)(const Node &node, Builder &b);
  Reach reach = Whole;
  const char *note = "";
};

using Lowerings = importer::Registry<LoweringEntry>;

} // namespace graphkiln::stablehlo
