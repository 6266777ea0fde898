#include "import/TensorPorts.h"

#include "decompose/ComputeType.h"
#include "decompose/nn/Window.h"
#include "lite/Functions.h"
#include "support/Job.h"

namespace graphkiln::importer {
namespace {

/// True for images and volumes under `--channels-last`. A tensor of rank 3 is as often a sequence
/// of vectors.
bool movesChannels(const lite::Shape &shape, const SourceOptions &options) {
  return options.channelsLast && shape.hasRank() && (shape.rank() == 4 || shape.rank() == 5);
}

} // namespace

DType portType(StringRef name, DType declared) {
  if (declared == DType::Int4 || declared == DType::UInt4)
    unsupported(quote(name), ": 4-bit integers are supported only as weights");
  if (declared == DType::Float16 || computeType(declared) == declared)
    return declared;
  warn(text(quote(name), " is ", declared, " in the model, and float32 in the result"));
  return DType::Float32;
}

Value addPort(Builder &b, FuncOp function, const InputPort &port, const SourceOptions &options) {
  b.setLocation(lite::namedLocation(b.context(), port.name));
  Type type = b.type(portType(port.name, port.type));
  if (!movesChannels(port.shape, options))
    return b.cast(lite::addInput(function, port.name, port.shape, type), computeType(port.type));
  lite::Dims dims = port.shape.dims();
  std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  Value argument = lite::addInput(function, port.name, dims, type);
  function.setArgAttr(function.getNumArguments() - 1, lite::channelsLastAttr,
                      mlir::UnitAttr::get(b.context()));
  return nn::toChannelsFirst(b, b.cast(argument, computeType(port.type)));
}

void returnPorts(Builder &b, FuncOp function, ArrayRef<OutputPort> ports, Values results,
                 const SourceOptions &options) {
  std::vector<std::string> names;
  SmallVector<unsigned> moved;
  for (auto [index, port, result] : llvm::enumerate(ports, results)) {
    if (!isa<mlir::TensorType>(result.getType()))
      unsupported("output ", quote(port.name), " is not a tensor");
    b.setLocation(lite::namedLocation(b.context(), port.name));
    if (movesChannels(lite::shapeOf(result), options)) {
      result = nn::toChannelsLast(b, result);
      moved.push_back(index);
    }
    if (port.isFloat16)
      result = b.cast(result, DType::Float16);
    names.push_back(port.name.str());
  }
  lite::setOutputs(function, results, names);
  for (unsigned index : moved)
    function.setResultAttr(index, lite::channelsLastAttr, mlir::UnitAttr::get(b.context()));
}

} // namespace graphkiln::importer
