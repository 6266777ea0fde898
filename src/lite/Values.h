#pragma once

// Questions about the values of the dialect, and the types that answer them.

#include "lite/Ops.h"

namespace graphkiln::lite {

Type elementTypeFor(MLIRContext *context, DType type);
/// Keeps the symbols of dynamic sizes in the type's encoding.
Type tensorType(const Shape &shape, Type elementType);
/// Gives each anonymous size a symbol of its own.
Shape withNamedDims(MLIRContext *context, const Shape &shape);

/// An optional operand that is left out.
inline bool isAbsent(Value value) { return !value || isa<mlir::NoneType>(value.getType()); }

Shape shapeOf(Type type);
inline Shape shapeOf(Value value) { return shapeOf(value.getType()); }
/// Refuses an unknown rank.
inline int64_t rankOf(Value value) { return shapeOf(value).rank(); }

Type elementTypeOf(Type type);
inline Type elementTypeOf(Value value) { return elementTypeOf(value.getType()); }
/// How the elements of a tensor type or an element type are stored.
DType dtypeOf(Type type);
inline DType dtypeOf(Value value) { return dtypeOf(value.getType()); }
bool isQuantized(Type type);
inline bool isQuantized(Value value) { return isQuantized(value.getType()); }

/// Null unless a `lite.const` gives the value.
const Tensor *constantOf(Value value);
/// The elements of an unquantised integer constant.
std::optional<Ints> constantInts(Value value);
/// The one number that fills an unquantised constant.
std::optional<double> splatOf(Value value);

/// The elements of a short integer scalar or vector as far as shape arithmetic tells them; the rest
/// are anonymous. Empty-handed only when the value is of another kind or its length is unknown.
std::optional<Dims> symbolicInts(Value value);

/// An integer, enum or bool option of any op that has it.
int64_t intOption(Operation *op, StringRef name);

/// The source node that a value or op came from; the last one, if several were fused.
std::string sourceName(Location location);
/// Every source node behind a location, in order.
std::vector<std::string> sourceNames(Location location);
Location namedLocation(MLIRContext *context, StringRef name);

} // namespace graphkiln::lite
