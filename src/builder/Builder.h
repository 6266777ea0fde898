#pragma once

#include "lite/Values.h"

#include <variant>

namespace graphkiln {

/// An option of an op, by the name in its record.
struct Option {
  template <typename Enum>
    requires std::is_enum_v<Enum> || std::integral<Enum>
  Option(StringRef name, Enum number) : name(name), value(static_cast<int64_t>(number)) {}
  Option(StringRef name, double real) : name(name), value(real) {}
  Option(StringRef name, mlir::Attribute attribute) : name(name), value(attribute) {}

  StringRef name;
  std::variant<int64_t, double, mlir::Attribute> value;
};

/// A value, or a number that becomes a scalar constant of whichever type its use needs.
struct Operand {
  template <std::convertible_to<Value> V> Operand(V value) : value(value) {}
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Operand(Number number) : number(static_cast<double>(number)) {}

  Value value;
  double number = 0;
};

/// Makes `lite` ops, for the front ends and for rewrites alike. Each op is checked and typed by
/// its shape rule, and folded if its result is known. Misuse throws `Error`.
class Builder {
public:
  /// New ops go to the insertion point of `inserter`.
  Builder(mlir::OpBuilder &inserter, Location location);

  MLIRContext *context() const { return location.getContext(); }
  ModuleOp module() const;
  mlir::OpBuilder &opBuilder() const { return inserter; }
  Location currentLocation() const { return location; }
  void setLocation(Location next) { location = next; }
  Type type(DType dtype) const { return lite::elementTypeFor(context(), dtype); }

  // Any op. A null operand is an absent one, and optional ones at the end may be left out.

  template <typename Op> Value op(ArrayRef<Value> operands, ArrayRef<Option> options = {}) {
    return create(Op::info(), operands, options).front();
  }
  /// With the element type of the result given: for casts, and for quantised results.
  template <typename Op>
  Value typedOp(Type elementType, ArrayRef<Value> operands, ArrayRef<Option> options = {}) {
    return create(Op::info(), operands, options, elementType).front();
  }
  /// With no result, or several. `count` is for ops whose record leaves their number open.
  template <typename Op>
  Values ops(ArrayRef<Value> operands, ArrayRef<Option> options = {}, int64_t count = -1) {
    return create(Op::info(), operands, options, {}, count);
  }
  /// `resultTypes`, if given, holds an element type for each result, or a tensor type whose shape
  /// adds to what the rule infers.
  Values create(const lite::OpInfo &info, ArrayRef<Value> operands, ArrayRef<Option> options = {},
                ArrayRef<Type> resultTypes = {}, int64_t count = -1);
  /// The builtin `original` with other operands, and with `changes` to its options. Results keep
  /// their element types unless `resultTypes` is given.
  Values recreate(Operation *original, ArrayRef<Value> operands, ArrayRef<Option> changes = {},
                  ArrayRef<Type> resultTypes = {});
  /// Whether a plugin defines this custom op.
  static bool knowsCustomOp(StringRef code);
  /// `options` is usually a FlexBuffer. For an op that a plugin defines, `resultTypes` is ignored.
  Values custom(StringRef code, StringRef options, ArrayRef<Value> operands,
                ArrayRef<Type> resultTypes);

  // Constants.

  /// `elementType` is for quantised constants.
  Value constant(Tensor tensor, Type elementType = {});
  Value scalar(double number, DType dtype);
  Value scalarLike(Value like, double number) { return scalar(number, lite::dtypeOf(like)); }
  Value intScalar(int64_t number, DType dtype = DType::Int32);
  /// An int32 vector. Refuses a number that does not fit.
  Value ints(ArrayRef<int64_t> numbers);
  Value none();
  /// Zeroed state for a fused recurrent op.
  Value variable(const lite::Shape &shape, Type elementType);

  // Arithmetic, which broadcasts.

  template <typename Op> Value binary(Operand lhs, Operand rhs) {
    return create(Op::info(), alike({lhs, rhs})).front();
  }
  Value add(Operand lhs, Operand rhs) { return binary<lite::AddOp>(lhs, rhs); }
  Value sub(Operand lhs, Operand rhs) { return binary<lite::SubOp>(lhs, rhs); }
  Value mul(Operand lhs, Operand rhs) { return binary<lite::MulOp>(lhs, rhs); }
  Value div(Operand lhs, Operand rhs) { return binary<lite::DivOp>(lhs, rhs); }
  Value floorDiv(Operand lhs, Operand rhs) { return binary<lite::FloorDivOp>(lhs, rhs); }
  Value floorMod(Operand lhs, Operand rhs) { return binary<lite::FloorModOp>(lhs, rhs); }
  Value maximum(Operand lhs, Operand rhs) { return binary<lite::MaximumOp>(lhs, rhs); }
  Value minimum(Operand lhs, Operand rhs) { return binary<lite::MinimumOp>(lhs, rhs); }
  Value equal(Operand lhs, Operand rhs) { return binary<lite::EqualOp>(lhs, rhs); }
  Value notEqual(Operand lhs, Operand rhs) { return binary<lite::NotEqualOp>(lhs, rhs); }
  Value less(Operand lhs, Operand rhs) { return binary<lite::LessOp>(lhs, rhs); }
  Value lessEqual(Operand lhs, Operand rhs) { return binary<lite::LessEqualOp>(lhs, rhs); }
  Value greater(Operand lhs, Operand rhs) { return binary<lite::GreaterOp>(lhs, rhs); }
  Value greaterEqual(Operand lhs, Operand rhs) { return binary<lite::GreaterEqualOp>(lhs, rhs); }
  Value logicalAnd(Operand lhs, Operand rhs) { return binary<lite::LogicalAndOp>(lhs, rhs); }
  Value logicalOr(Operand lhs, Operand rhs) { return binary<lite::LogicalOrOp>(lhs, rhs); }
  Value logicalNot(Value input) { return op<lite::LogicalNotOp>(input); }
  Value select(Value condition, Operand onTrue, Operand onFalse);
  Value cast(Value input, DType dtype);
  /// No axes leave the input as it is.
  template <typename Op> Value reduce(Value input, ArrayRef<int64_t> axes, bool keepDims = false) {
    return axes.empty() ? input : op<Op>({input, ints(axes)}, {{"keep_dims", keepDims}});
  }

  // Shapes. Sizes are int32, and constant wherever they are static. Axes may be negative.

  Value shape(Value input) { return op<lite::ShapeOp>(input); }
  /// A scalar.
  Value dim(Value input, int64_t axis);
  /// A scalar for each axis.
  Values dims(Value input);
  /// A vector made of numbers, scalars and vectors.
  Value vector(ArrayRef<Operand> parts);

  // Data movement. An op that would change nothing is not made.

  /// One size may be -1.
  Value reshape(Value input, ArrayRef<int64_t> sizes) { return reshapeTo(input, ints(sizes)); }
  Value reshapeTo(Value input, Value shape);
  Value expandDims(Value input, int64_t axis);
  Value squeeze(Value input, ArrayRef<int64_t> axes);
  Value transpose(Value input, ArrayRef<int64_t> permutation);
  Value moveAxis(Value input, int64_t from, int64_t to);
  Value concat(ArrayRef<Value> inputs, int64_t axis);
  Value pack(ArrayRef<Value> inputs, int64_t axis);
  /// The axis must be static.
  Values unpack(Value input, int64_t axis);
  Values split(Value input, int64_t axis, int64_t count);
  /// `size` elements from `begin` along one axis; a size of -1 takes the rest.
  Value slice(Value input, int64_t axis, Operand begin, Operand size);
  Value gather(Value input, Value indices, int64_t axis = 0, int64_t batchDims = 0);
  /// An amount before and one after, for each axis in turn.
  Value pad(Value input, ArrayRef<Operand> amounts, Operand value = 0);
  Value broadcastTo(Value input, Value shape);
  Value fill(Value shape, Value scalar) { return op<lite::FillOp>({shape, scalar}); }
  /// The int32 numbers from 0 up to `count`.
  Value range(Operand count);

  // Control flow. A body may use any value from outside. It is built anew, with a builder of its
  // own, until the shapes of the loop's values are stable, so it must have no other effect.

  using Condition = function_ref<Value(Builder &b, ArrayRef<Value> values)>;
  using Body = function_ref<Values(Builder &b, ArrayRef<Value> values)>;
  using Branch = function_ref<Values(Builder &b)>;
  Values whileLoop(ArrayRef<Value> initial, Condition condition, Body body);
  /// A constant condition builds only its branch, in place.
  Values ifElse(Value condition, Branch thenBranch, Branch elseBranch);

  // Memory. Folding leaves its operands behind, and a weight is freed only with its op.

  /// Erases the unused constants that this builder made since the last call, except `keep`.
  void dropUnusedConstants(ArrayRef<Value> keep);
  /// Erases the constant behind `value` if nothing uses it. The caller must not use it again.
  void dropIfUnusedConstant(Value value);

private:
  /// Turns the numbers among `operands` into constants of the values' type, or of `fallback`.
  Values alike(ArrayRef<Operand> operands, DType fallback = DType::Float32);
  Value asValue(Operand operand, DType dtype);
  Values finish(Operation *detached, ArrayRef<Type> declared);

  mlir::OpBuilder &inserter;
  Location location;
  SmallVector<Operation *> recentConstants;
};

/// Computes a value that depends on constants alone, even one that was left unfolded for its size.
std::optional<Tensor> computeConstant(Value value);
/// The same, but it refuses a value that cannot be computed, which it calls `what`.
Tensor requiredConstant(Value value, StringRef what);

/// The results of `op` if they are known and worth storing as constants, else nothing.
SmallVector<Tensor, 1> foldResults(Operation *op);

} // namespace graphkiln
