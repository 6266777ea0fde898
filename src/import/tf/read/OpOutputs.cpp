#include "import/tf/read/OpOutputs.h"

#include "import/tf/format/Messages.h"
#include "import/tf/format/graph.pb.h"
#include "support/Limits.h"

namespace graphkiln::tf {
namespace {

struct KnownOps {
  const char *ports;
  const char *ops;
};

constexpr KnownOps knownOps[] = {
#include "import/tf/read/OpOutputs.inc"
};

const llvm::DenseMap<StringRef, StringRef> &portsByOp() {
  static const auto table = [] {
    llvm::DenseMap<StringRef, StringRef> rows;
    for (const KnownOps &row : knownOps)
      for (StringRef op : llvm::split(row.ops, ' '))
        rows[op] = row.ports;
    return rows;
  }();
  return table;
}

std::vector<OutputPort> builtInPorts(StringRef op) {
  SmallVector<StringRef> spellings;
  portsByOp().lookup(op).split(spellings, ' ', -1, /*KeepEmpty=*/false);
  std::vector<OutputPort> ports;
  for (StringRef port : spellings) {
    auto [single, countAttr] = port.split('*');
    auto [name, typing] = single.split(':');
    auto [typeAttr, type] = typing.split('=');
    ports.push_back({name.str(), typeAttr.str(), dataTypeSpelled(type).value_or(DataType::Invalid),
                     countAttr.str()});
  }
  return ports;
}

std::vector<OutputPort> definedPorts(const pb::OpDef &definition) {
  std::vector<OutputPort> ports;
  for (const pb::OpDef::ArgDef &output : definition.output_arg()) {
    ports.push_back({output.name(), output.type_attr() + output.type_list_attr(),
                     dataTypeNumbered(output.type()), output.number_attr()});
    for (const pb::OpDef::AttrDef &attr : definition.attr())
      if (attr.name() == output.type_attr())
        ports.back().type = dataTypeNumbered(attr.default_value().type());
  }
  return ports;
}

DataType typeIn(mlir::Attribute attribute, DataType fallback) {
  auto type = llvm::dyn_cast_or_null<DataTypeAttr>(attribute);
  return type ? type.getValue() : fallback;
}

void appendTypes(SmallVector<DataType> &types, const OutputPort &port,
                 mlir::DictionaryAttr settings) {
  if (auto list = settings.getAs<mlir::ArrayAttr>(port.typeAttr)) {
    for (mlir::Attribute item : list)
      types.push_back(typeIn(item, DataType::Invalid));
    return;
  }
  // A list whose attribute is left out is empty.
  bool isList = !port.countAttr.empty() ||
                (port.type == DataType::Invalid && !settings.contains(port.typeAttr));
  auto given = settings.getAs<mlir::IntegerAttr>(port.countAttr);
  int64_t count = isList ? (given ? given.getInt() : 0) : 1;
  require(count >= 0 && count <= limits::results, "a node cannot have ", count,
          " outputs; the limit is ", limits::results);
  types.append(count, typeIn(settings.get(port.typeAttr), port.type));
}

} // namespace

bool isTensorFlowOp(StringRef op) { return portsByOp().contains(op); }

OpOutputs::OpOutputs(Bytes list) : opList(std::move(list)) {
  forEachBytesField(opList.str(), [&](int, StringRef definition) {
    definitions[bytesField(definition, pb::OpDef::kNameFieldNumber)] = definition;
  });
}

ArrayRef<OutputPort> OpOutputs::portsOf(StringRef op) {
  auto [entry, isNew] = ports.try_emplace(op);
  if (isNew)
    entry->second = definitions.contains(op) ? definedPorts(parse<pb::OpDef>(definitions[op]))
                                             : builtInPorts(op);
  return entry->second;
}

size_t OpOutputs::positionOf(const TensorName &name, StringRef op, mlir::DictionaryAttr settings) {
  if (name.port.empty() || portsOf(op).size() <= 1)
    return name.index;
  SmallVector<DataType> before;
  for (const OutputPort &port : portsOf(op)) {
    if (port.name == name.port)
      return before.size() + name.index;
    appendTypes(before, port, settings);
  }
  refuse("node ", quote(name.node), " has no output ", quote(name.port));
}

SmallVector<DataType> OpOutputs::typesOf(StringRef op, mlir::DictionaryAttr settings) {
  SmallVector<DataType> types;
  for (const OutputPort &port : portsOf(op))
    appendTypes(types, port, settings);
  if (isTensorFlowOp(op) || definitions.contains(op))
    return types;
  for (StringRef usual : {"_output_types", "Tout", "out_type", "dtype", "T"}) {
    if (settings.contains(usual)) {
      appendTypes(types, {"", usual.str()}, settings);
      return types;
    }
  }
  return {DataType::Invalid};
}

} // namespace graphkiln::tf
