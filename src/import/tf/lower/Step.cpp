#include "import/tf/lower/Step.h"

#include "import/tf/lower/Interpreter.h"

namespace graphkiln::tf {
namespace {

/// A type becomes its number in a .tflite file, and a shape its sizes.
void addTo(importer::Attribute &result, mlir::Attribute value) {
  if (auto string = dyn_cast<mlir::StringAttr>(value)) {
    result.strings.push_back(string.getValue());
  } else if (auto integer = dyn_cast<mlir::IntegerAttr>(value)) {
    result.isBool = isa<mlir::BoolAttr>(value);
    result.ints.push_back(result.isBool ? !integer.getValue().isZero() : integer.getInt());
  } else if (auto real = dyn_cast<mlir::FloatAttr>(value)) {
    result.floats.push_back(static_cast<float>(real.getValueAsDouble()));
  } else if (auto type = dyn_cast<DataTypeAttr>(value)) {
    result.ints.push_back(static_cast<int64_t>(narrowed(storageOf(type.getValue()))));
  } else if (auto shape = dyn_cast<ShapeAttr>(value)) {
    importer::Attribute &sizes = result.isList ? result.lists.emplace_back() : result;
    sizes.isList = static_cast<bool>(shape.getSizes());
    if (sizes.isList)
      sizes.ints.assign(shape.getSizes().asArrayRef());
  } else if (auto list = dyn_cast<mlir::ArrayAttr>(value)) {
    result.isList = true;
    for (mlir::Attribute item : list)
      addTo(result, item);
  } else {
    result.isOpaque = true;
  }
}

bool onlyNamesTypes(mlir::Attribute value) {
  auto list = dyn_cast<mlir::ArrayAttr>(value);
  return list ? llvm::all_of(list, llvm::IsaPred<DataTypeAttr>) : isa<DataTypeAttr>(value);
}

} // namespace

Value Step::input(size_t index) const {
  require(index < items.size(), "input ", index, " is missing");
  return inputs()[index];
}

const Item &Step::item(size_t index) const {
  require(index < items.size(), "input ", index, " is missing");
  return items[index];
}

Value Step::tensor(size_t index) const { return interpreter.tensorOf(b, item(index)); }

const List &Step::list(size_t index) const {
  const auto *list = std::get_if<List>(&item(index));
  if (!list)
    unsupported("input ", index, " is not a list that was made in this graph");
  return *list;
}

Resource &Step::resource(size_t index) const {
  const auto *handle = std::get_if<Handle>(&item(index));
  if (!handle || !handle->resource)
    unsupported("input ", index, " is not a variable or a table of this graph");
  return *handle->resource;
}

Value Step::integer(size_t index) const {
  return b.reshape(b.cast(tensor(index), DType::Int32), {});
}

ArrayRef<Value> Step::inputs() const {
  while (tensors.size() < items.size())
    tensors.push_back(tensor(tensors.size()));
  return tensors;
}

StringRef Step::producerOf(size_t index) const {
  Operation *producer = skipIdentities(dataInput(node, index)).getDefiningOp();
  return producer ? kindOf(producer) : "";
}

Float64Values &Step::float64() const { return interpreter.float64; }
bool Step::unrollsLoops() const { return interpreter.options.unroll; }

const importer::Attribute *Step::lookUp(StringRef name) const {
  mlir::Attribute value = settingOf(node, name);
  if (!value)
    return nullptr;
  auto [entry, isNew] = attributes.try_emplace(name);
  if (isNew)
    addTo(entry->second, value);
  return &entry->second;
}

DType Step::typeAttr(StringRef name, std::optional<DType> fallback) const {
  return fallback && !settingOf(node, name) ? *fallback : narrowed(exactTypeAttr(name));
}

DType Step::exactTypeAttr(StringRef name) const {
  auto type = settingOf<DataTypeAttr>(node, name);
  require(type != nullptr, "attribute ", quote(name), " is not a type");
  return storageOf(type.getValue());
}

lite::Shape Step::shapeAttr(StringRef name) const {
  ignoreAttrs(name);
  return shapeIn(settingOf<ShapeAttr>(node, name));
}

void Step::refuseUnread() const {
  for (mlir::NamedAttribute setting : NodeOp(node).getSettings())
    if (!onlyNamesTypes(setting.getValue()) && setting.getName() != "N")
      refuseUnreadAttrs(setting.getName().getValue());
}

} // namespace graphkiln::tf
