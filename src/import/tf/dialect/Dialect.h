#pragma once

// A module holds a public function for each signature, perhaps an initialiser, and a private copy
// of a library function for each node that refers to it. A function returns its results, then the
// control edges of the nodes that must run anyway.

#include "import/tf/format/DataType.h"
#include "lite/Functions.h"

#include "import/tf/Dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "import/tf/Types.h.inc"
#define GET_ATTRDEF_CLASSES
#include "import/tf/Attrs.h.inc"
#define GET_OP_CLASSES
#include "import/tf/Ops.h.inc"

namespace graphkiln::tf {

/// On the module: the version of the graph's format, which decides what some ops mean.
constexpr llvm::StringLiteral producerAttr = "tf.producer";
/// On the function that runs once, before any signature.
constexpr llvm::StringLiteral initializerAttr = "tf.initializer";
/// On an argument or a result: its `#tf.type` and its `#tf.shape`, where they are known.
constexpr llvm::StringLiteral typeAttrName = "tf.type";
constexpr llvm::StringLiteral shapeAttrName = "tf.shape";
/// On an argument that the user did not ask for, and which goes if nothing reads it.
constexpr llvm::StringLiteral impliedAttr = "tf.implied";
/// On a NextIteration and on its Merge: a shared number, which stands for the edge between them.
constexpr llvm::StringLiteral backEdgeAttr = "tf.back_edge";
/// On a node of a library function: the `port:index` by which others read each output.
constexpr llvm::StringLiteral portsAttr = "tf.ports";

ShapeAttr shapeAttrFor(MLIRContext *context, const lite::Shape &shape);
/// Unranked for a null attribute.
lite::Shape shapeIn(ShapeAttr attribute);

/// A serialised AttrValue as an attribute. A function becomes a reference to its name in the
/// library.
mlir::Attribute decodeAttribute(MLIRContext *context, StringRef wire);
std::string encodeAttribute(mlir::Attribute attribute);

} // namespace graphkiln::tf
