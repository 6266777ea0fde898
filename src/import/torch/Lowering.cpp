#include "import/torch/Lowering.h"

#include "decompose/ComputeType.h"
#include "decompose/nn/LinearScale.h"
#include "import/torch/Scope.h"

namespace graphkiln::torch {

using lite::dtypeOf;

Call callOf(const NodeDef &def) {
  StringRef full = def.target;
  bool isAten = full.consume_front("aten.");
  // Python's own functions have no overload.
  StringRef op = isAten || full.count('.') > 1 ? full.rsplit('.').first : full;
  StringRef overload = full.substr(op.size());
  auto find = [&](StringRef name) {
    const LoweringEntry *own = Lowerings::find(text(name, overload));
    return own ? own : Lowerings::find(name);
  };
  const Argument *first = def.arguments.empty() ? nullptr : &def.arguments.front();
  Call call{find(op), op, Sharing::Never, def.find("out")};
  if (overload.empty())
    return call;
  if (op.starts_with("__i") && op.ends_with("__")) {
    call.entry = find(text("__", op.substr(3)));
    call.destination = first;
  } else if (!op.ends_with("__") && call.op.consume_back("_")) {
    call.entry = find(call.op);
    // `squeeze_` and its like change only how the tensor is seen.
    if (!call.entry || call.entry->sharing == Sharing::Never)
      call.destination = first;
  } else if (!call.entry && op.consume_back("_copy")) {
    return {find(op), op, Sharing::Never, call.destination};
  }
  if (call.entry && !call.destination)
    call.sharing = call.entry->sharing;
  return call;
}

Node::Node(const NodeDef &def, const Graph &graph, Session &session, Builder &b, Values operands)
    : def(def), session(session), graph(graph), b(b), operands(std::move(operands)),
      isWide(llvm::any_of(this->operands, [](Value v) { return dtypeOf(v) == DType::Float64; })) {}

StringRef Node::op() const { return callOf(def).op; }

Node Node::appliedTo(Value first) const {
  Node other = *this;
  other.operands.front() = first;
  return other;
}

const Argument &Node::at(size_t index) const {
  if (index >= def.arguments.size())
    unsupported("it has only ", counted(def.arguments.size(), "argument"));
  ignoreAttrs({def.arguments[index].key});
  return def.arguments[index];
}

const Argument &Node::argument(StringRef key) const {
  if (!has(key))
    unsupported("it is supported only with the argument ", quote(key));
  return static_cast<const Argument &>(read(key));
}

Value Node::raw(size_t index) const {
  require(at(index).kind == Argument::Named, "argument ", index, " is not a tensor");
  return operands[at(index).place];
}

Value Node::valueOf(const Argument &given) const {
  if (given.kind == Argument::Named)
    return nn::storedIntegers(b, operands[given.place]);
  return valueOf(given,
                 isComplex(given.numberType) ? DType::Complex64 : computeType(given.numberType));
}

Value Node::valueOf(const Argument &given, DType type) const {
  if (given.kind == Argument::Named)
    return b.cast(valueOf(given), type);
  if (given.kind != Argument::Number)
    unsupported("argument ", quote(given.key), " is supported only as a tensor or a number");
  if (isComplex(type))
    return b.constant(Tensor::from<std::complex<float>>({}, std::complex<float>(given.number)));
  if (isComplex(given.numberType))
    unsupported("complex numbers are not supported here");
  Tensor exact = given.ints.empty() ? Tensor::fromDoubles(DType::Float64, {}, given.number.real())
                                    : Tensor::fromInts(DType::Int64, {}, given.ints);
  bool standsForFloat64 = type == DType::Float32 && !def.outputs.empty() &&
                          !def.outputs[0].empty() && !result().isNumber &&
                          result().type() == DType::Float64;
  return b.constant(standsForFloat64 ? session.float64.narrow(exact.convertedTo(DType::Float64))
                                     : exact.convertedTo(type));
}

Values Node::tensors(const Argument &list) const {
  if (!list.isList)
    return {valueOf(list)};
  return llvm::map_to_vector<4>(list.items, [&](const Argument &item) {
    return item.kind == Argument::None ? Value() : valueOf(item);
  });
}

Value Node::sizeOf(const Argument &given) const {
  Value value = valueOf(given);
  require(isInteger(dtypeOf(value)) || dtypeOf(value) == DType::Bool, "a size is no integer");
  for (int64_t size : lite::constantInts(value).value_or(Ints()))
    within32Bits(size, "a size");
  return b.reshape(b.cast(value, DType::Int32), {});
}

Value Node::size(StringRef key, std::optional<int64_t> fallback) const {
  return fallback && !has(key) ? b.intScalar(*fallback) : sizeOf(argument(key));
}

Values Node::sizes(StringRef key) const {
  const Argument &list = argument(key);
  if (!list.isList)
    return {sizeOf(list)};
  return llvm::map_to_vector<4>(list.items, [&](const Argument &item) { return sizeOf(item); });
}

double Node::numberOf(const Argument &given, StringRef key) const {
  if (given.kind == Argument::Number && !isComplex(given.numberType))
    return given.number.real();
  Tensor known = requiredConstant(valueOf(given), text("argument ", quote(key)));
  if (known.size() != 1)
    unsupported("argument ", quote(key), " is supported only as one number");
  return known.toDoubles().front();
}

double Node::number(StringRef key, std::optional<double> fallback) const {
  return fallback && !has(key) ? *fallback : numberOf(argument(key), key);
}

int64_t Node::integer(StringRef key, std::optional<int64_t> fallback) const {
  Ints numbers = integers(key, fallback ? std::optional(Ints{*fallback}) : std::nullopt);
  if (numbers.size() != 1)
    unsupported("argument ", quote(key), " is supported only as one number");
  return numbers.front();
}

Ints Node::integers(StringRef key, std::optional<Ints> fallback) const {
  if (fallback && (!has(key) || (argument(key).isList && argument(key).items.empty())))
    return *fallback;
  const Argument &list = argument(key);
  Ints numbers;
  for (const Argument &item : list.isList ? ArrayRef(list.items) : ArrayRef(list)) {
    double number = numberOf(item, key);
    require(std::abs(number) <= INT32_MAX, "argument ", quote(key), " is out of range");
    numbers.push_back(static_cast<int64_t>(number));
  }
  return numbers;
}

Ints Node::perAxis(StringRef key, int64_t count, std::optional<Ints> fallback) const {
  Ints numbers = integers(key, std::move(fallback));
  if (numbers.size() == 1)
    numbers.assign(count, numbers.front());
  require(std::ssize(numbers) == count, key, ' ', numbers, " must have ", count, " entries");
  return numbers;
}

int64_t Node::axis(Value of, StringRef key, std::optional<int64_t> fallback) const {
  return normalizeAxis(integer(key, fallback), std::max<int64_t>(lite::rankOf(of), 1));
}

const Declaration &Node::declared(const Argument &given) const {
  return graph.declarationOf(given.name);
}

const Declaration &Node::result(size_t index) const {
  require(index < def.outputs.size(), "it has no result ", index);
  return graph.declarationOf(def.outputs[index]);
}

bool Node::needsResult(size_t index) const {
  return index < def.outputs.size() && !def.outputs[index].empty() &&
         (!needed || needed->contains(def.outputs[index]));
}

DType Node::type(size_t index, bool keepsBool) const {
  DType own = result(index).type();
  if (own == DType::Bool && !keepsBool)
    return DType::Int32;
  auto isSize = [&](const Argument &given) {
    return given.kind == Argument::Named
               ? declared(given).isNumber && dtypeOf(operands[given.place]) != DType::Int64
               : std::abs(given.number) < 0x1p30;
  };
  // Sizes stay int32, in which shape arithmetic can follow them.
  if (own == DType::Int64 && result(index).isNumber && llvm::all_of(def.arguments, isSize))
    return DType::Int32;
  return isWide && own == DType::Float64 ? own : computeType(own);
}

Values Node::call(Builder &inner, size_t index, ArrayRef<Value> arguments) const {
  require(at(index).graph != nullptr, "argument ", index, " is not a graph");
  return lowerPure(inner, session, *at(index).graph, arguments);
}

void Node::refuseUnread() const {
  // The declared results tell the first, and the others change no number.
  ignoreAttrs({"dtype", "out", "layout", "device", "pin_memory", "memory_format", "non_blocking",
               "copy", "cudnn_enable", "cudnn_enabled", "sparse", "sparse_grad",
               "scale_grad_by_freq", "implicit", "half_to_float", "check_errors"});
  for (const Argument &given : def.arguments)
    if (!given.key.empty())
      refuseUnreadAttrs(given.key);
}

} // namespace graphkiln::torch
