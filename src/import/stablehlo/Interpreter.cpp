#include "import/stablehlo/Interpreter.h"

#include "decompose/ComputeType.h"
#include "import/stablehlo/Lowering.h"
#include "support/InlinedSize.h"
#include "support/Job.h"
#include "support/Unsupported.h"

#include "llvm/Support/SaveAndRestore.h"

#include <set>

namespace graphkiln::stablehlo {
namespace {

StringRef stringOn(Operation *op, StringRef name) {
  auto value = op->getAttrOfType<mlir::StringAttr>(name);
  return value ? value.getValue() : "";
}

/// A custom call goes by its target, and so does a composite that has a lowering of its own.
StringRef loweredAs(Operation *op) {
  StringRef kind = kindOf(op);
  if (kind == "custom_call")
    return stringOn(op, "call_target_name");
  return kind == "composite" && Lowerings::find(stringOn(op, "name")) ? stringOn(op, "name") : kind;
}

void requireSmallEnough(const Program &program) {
  auto visit = [&](mlir::Block *function, function_ref<void(mlir::Block *)> callee) {
    int64_t count = 0;
    function->walk([&](Operation *op) {
      ++count;
      for (StringRef name : {stringOn(op, "callee"), stringOn(op, "decomposition")})
        if (!name.empty())
          callee(&program.function(name));
    });
    return count;
  };
  require(InlinedSizes<mlir::Block *>().of(&program.function("main"), visit) <= limits::nodes,
          "the program grows to over ", limits::nodes, " ops");
}

/// TensorFlow may know less of a shape than the program does.
Value withSizes(Builder &b, Value input, const lite::Shape &declared) {
  lite::Shape shape = merge(shapeOf(input), declared);
  if (shape == shapeOf(input))
    return input;
  return b.reshapeTo(input, b.vector(llvm::map_to_vector(llvm::seq(shape.rank()), [&](int64_t i) {
    return shape[i].isStatic() ? Operand(shape[i].size()) : Operand(b.dim(input, i));
  })));
}

void requireAsDeclared(const Array &array, Type type, bool hasShape) {
  lite::Shape shape = array.shape();
  if (hasShape)
    merge(shape, declaredShape(type));
  require(array.type() == narrowed(declaredType(type)), "a tensor of ", array.type(),
          " is declared as ", declaredType(type));
}

} // namespace

DType narrowed(DType type) {
  DType narrow = isComplex(type) ? DType::Complex64 : computeType(type);
  if (narrow != type && type != DType::Float16)
    warn(text(type, " is converted to ", narrow, ", as LiteRT has almost no kernels for it"));
  return narrow;
}

Interpreter::Interpreter(const importer::EmbeddedProgram &source)
    : options(source.options), float64(source.float64), program(source.content),
      platforms(source.platforms) {
  requireSmallEnough(program);
}

ArrayRef<mlir::BlockArgument> Interpreter::parameters() const {
  ArrayRef<mlir::BlockArgument> all = program.function("main").getArguments();
  return all.drop_front(platforms.size() > 1 && !all.empty() ? 1 : 0);
}

Arrays Interpreter::runMain(Builder &b, ArrayRef<Value> inputs) {
  Arrays arguments;
  if (mlir::Block &main = program.function("main"); parameters().size() < main.getNumArguments()) {
    const StringRef *cpu =
        llvm::find_if(platforms, [](auto p) { return p.equals_insensitive("cpu"); });
    arguments.push_back(b.intScalar(cpu == platforms.end() ? 0 : cpu - platforms.begin(),
                                    narrowed(declaredType(main.getArgument(0).getType()))));
  }
  require(inputs.size() == parameters().size(), "a program of ",
          counted(parameters().size(), "input"), " is given ", inputs.size());
  for (auto [input, parameter] : llvm::zip(inputs, parameters())) {
    requireAsDeclared(
        arguments.emplace_back(withSizes(b, input, declaredShape(parameter.getType()))),
        parameter.getType(), true);
  }
  Arrays results;
  try {
    results = call(b, "main", arguments);
  } catch (const Error &error) {
    throwError(error.kind(),
               text(error.what(), failedAssertion.empty() ? "" : "\n", failedAssertion));
  }
  require(failedAssertion.empty(), "the sizes of the inputs do not suit the program\n",
          failedAssertion);
  return results;
}

Arrays Interpreter::call(Builder &b, StringRef function, ArrayRef<Array> arguments) {
  Frame own{llvm::DenseMap<Value, Array>(), frame ? lite::sourceName(b.currentLocation()) : ""};
  llvm::SaveAndRestore current(frame, &own);
  return runBlock(b, program.function(function), arguments);
}

Arrays Interpreter::run(Builder &b, mlir::Block &body, ArrayRef<Array> arguments) {
  Arrays results = runBlock(b, body, arguments);
  // The op that is to blame has been recorded.
  if (!allLowered(results))
    unsupported("");
  return results;
}

Arrays Interpreter::runOnElements(Builder &b, mlir::Block &body, ArrayRef<Array> arguments) {
  llvm::SaveAndRestore mode(isOnElements, true);
  return run(b, body, arguments);
}

const Array *Interpreter::find(Value value) const {
  auto found = frame->arrays.find(value);
  return found == frame->arrays.end() ? nullptr : &found->second;
}

Arrays Interpreter::operandsOf(Operation *op) const {
  return llvm::map_to_vector<2>(op->getOperands(), [&](Value operand) {
    require(find(operand) != nullptr, "a function reads a value from outside");
    return *find(operand);
  });
}

Array Interpreter::constant(Builder &b, Operation *op) {
  require(op->getNumResults() == 1, "a constant has ", counted(op->getNumResults(), "result"));
  Tensor tensor = program.tensorIn(op->getAttr("value"));
  DType type = narrowed(tensor.dtype());
  hasFloat16Weights |= tensor.dtype() == DType::Float16 && tensor.rank() > 1;
  tensor = float64.narrow(tensor);
  Array array = b.constant(tensor.dtype() == type ? tensor : tensor.convertedTo(type));
  if (tensor.rank() == 0)
    for (int64_t size : declaredShape(op->getResult(0).getType()).sizes())
      array.axes.push_back(Array::Axis::repeated(size));
  return array;
}

// JAX calls an op `jit(f)/Net/Dense_0/add`, which becomes the layer `Net/Dense_0`. Within a
// function that several layers share, names start anew.
std::string Interpreter::nodeName(Operation *op) const {
  constexpr size_t longestName = 256;
  auto location = dyn_cast<mlir::NameLoc>(op->getLoc());
  StringRef whole = location ? location.getName().getValue().take_back(longestName) : "";
  SmallVector<StringRef> parts;
  whole.split(parts, '/');
  StringRef primitive = parts.pop_back_val();
  llvm::erase_if(parts, [](StringRef part) {
    return part.contains('(') || part.empty() || part.starts_with("branch_") ||
           llvm::is_contained({"cond", "while", "body", "closed_call"}, part);
  });
  if (!frame->path.empty() && frame->path != "main" && !whole.starts_with("jit("))
    parts.insert(parts.begin(), StringRef(frame->path).take_back(longestName));
  if (!parts.empty())
    return llvm::join(parts, "/");
  bool isWrapper = kindOf(op) == "call" && (primitive.empty() || primitive.contains("jit"));
  return isWrapper ? "main" : (primitive.empty() ? kindOf(op) : primitive).str();
}

Arrays Interpreter::runBlock(Builder &outer, mlir::Block &body, ArrayRef<Array> arguments) {
  llvm::SaveAndRestore nesting(depth, depth + 1);
  require(depth <= limits::nesting, "calls, loops and branches are nested over ", limits::nesting,
          " deep");
  require(arguments.size() == body.getNumArguments(), "a body of ",
          counted(body.getNumArguments(), "argument"), " is given ", arguments.size());
  for (auto [parameter, array] : llvm::zip(body.getArguments(), arguments))
    frame->arrays[parameter] = array;
  for (Operation &op : llvm::make_range(body.begin(), std::prev(body.end()))) {
    throwIfCancelled();
    require(++steps <= limits::nodes, "the program grows to over ", limits::nodes, " ops");
    std::string name = nodeName(&op);
    Builder b(outer.opBuilder(), lite::namedLocation(outer.context(), name));
    Arrays results(op.getNumResults());
    try {
      results = lowerOp(b, &op, operandsOf(&op));
    } catch (const Error &error) {
      if (error.kind() == ErrorKind::Model && !std::exchange(errorIsNamed, true))
        throw error.within(text("node ", quote(name), " (", quote(loweredAs(&op)), ")"));
      if (error.kind() != ErrorKind::Unsupported)
        throw;
      if (StringRef reason = error.what(); !reason.empty())
        refused[&op] = {loweredAs(&op).str(), name, reason.str()};
    }
    Values kept;
    for (auto [result, array] : llvm::zip(op.getResults(), results)) {
      frame->arrays[result] = array;
      kept.push_back(array.data);
    }
    b.dropUnusedConstants(kept);
  }
  return operandsOf(&body.back());
}

Arrays Interpreter::lowerOp(Builder &b, Operation *op, ArrayRef<Array> inputs) {
  StringRef kind = loweredAs(op);
  const LoweringEntry *entry = Lowerings::find(kind);
  if (!entry)
    refused[op] = {kind.str(), lite::sourceName(b.currentLocation()), ""};
  if (!entry || (kind != "call" && !allLowered(inputs)))
    return Arrays(op->getNumResults());
  if (isOnElements && entry->reach != LoweringEntry::Elementwise)
    unsupported("it is not elementwise, but part of a reduction or a comparison");
  Arrays results = entry->lower(Node(*this, b, op, kind, inputs), b);
  require(results.size() == op->getNumResults(), "it gives ", counted(results.size(), "result"),
          ", not ", op->getNumResults());
  // The ops of other dialects only pass values on, under types of their own.
  if (op->getName().getDialectNamespace() == "vhlo")
    for (auto [array, type] : llvm::zip(results, op->getResultTypes()))
      if (array)
        requireAsDeclared(array, type, !isOnElements);
  return results;
}

void Interpreter::refuseOps(bool inOneLine) const {
  UnsupportedOps ops;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> kinds;
  const Refusal *explained = nullptr;
  for (const Refusal &refusal : llvm::make_second_range(refused)) {
    ops.add(refusal.op, refusal.node, refusal.reason);
    kinds.insert(refusal.op);
    if (!explained || (explained->reason.empty() && !refusal.reason.empty()))
      explained = &refusal;
  }
  require(explained != nullptr, "an output is missing");
  if (!inOneLine)
    ops.throwIfAny();
  unsupported("unsupported ", quoteList(kinds.getArrayRef()), ", as in ", quote(explained->node),
              explained->reason.empty() ? "" : ": ", explained->reason);
}

} // namespace graphkiln::stablehlo
