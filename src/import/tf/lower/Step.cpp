#include "import/tf/lower/Step.h"

#include "import/tf/lower/Interpreter.h"

namespace graphkiln::tf {
namespace {

template <typename Attr> Attr expect(mlir::Attribute value, StringRef name) {
  auto typed = dyn_cast<Attr>(value);
  if (!typed)
    refuse("attribute '", name, "' is of the wrong kind");
  return typed;
}

bool onlyNamesTypes(mlir::Attribute value) {
  auto list = dyn_cast<mlir::ArrayAttr>(value);
  return list ? llvm::all_of(list, llvm::IsaPred<DataTypeAttr>) : isa<DataTypeAttr>(value);
}

} // namespace

Value Node::input(size_t index) const {
  require(index < inputs().size(), "input ", index, " is missing");
  return inputs()[index];
}

Tensor Node::constantInput(size_t index) const {
  return requiredConstant(input(index), text("input ", index));
}

Ints Node::intsInput(size_t index) const {
  Ints values = constantInput(index).toInts();
  for (int64_t value : values)
    within32Bits(value, "input ", index);
  return values;
}

int64_t Node::intAttr(StringRef name, std::optional<int64_t> fallback) const {
  return within32Bits(wideIntAttr(name, fallback), "attribute ", quote(name));
}

int64_t Node::intInput(size_t index) const {
  Ints values = intsInput(index);
  require(values.size() == 1, "input ", index, " must be a single number");
  return values.front();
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

template <typename Attr> Attr Step::read(StringRef name, bool isOptional) const {
  ignoreAttrs(name);
  mlir::Attribute value = settingOf(node, name);
  require(value || isOptional, "attribute '", name, "' is missing");
  return value ? expect<Attr>(value, name) : Attr();
}

int64_t Step::wideIntAttr(StringRef name, std::optional<int64_t> fallback) const {
  auto value = read<mlir::IntegerAttr>(name, fallback.has_value());
  return value ? value.getInt() : fallback.value_or(0);
}

float Step::floatAttr(StringRef name, std::optional<float> fallback) const {
  auto value = read<mlir::FloatAttr>(name, fallback.has_value());
  return value ? static_cast<float>(value.getValueAsDouble()) : fallback.value_or(0);
}

bool Step::boolAttr(StringRef name, std::optional<bool> fallback) const {
  auto value = read<mlir::BoolAttr>(name, fallback.has_value());
  return value ? value.getValue() : fallback.value_or(false);
}

StringRef Step::stringAttr(StringRef name, std::optional<StringRef> fallback) const {
  auto value = read<mlir::StringAttr>(name, fallback.has_value());
  return value ? value.getValue() : fallback.value_or("");
}

Ints Step::intsAttr(StringRef name, std::optional<Ints> fallback) const {
  auto list = read<mlir::ArrayAttr>(name, fallback.has_value());
  if (!list)
    return fallback.value_or(Ints());
  Ints values;
  for (mlir::Attribute item : list)
    values.push_back(
        within32Bits(expect<mlir::IntegerAttr>(item, name).getInt(), "attribute ", quote(name)));
  return values;
}

std::vector<float> Step::floatsAttr(StringRef name) const {
  std::vector<float> values;
  if (auto list = read<mlir::ArrayAttr>(name, /*isOptional=*/true))
    for (mlir::Attribute item : list)
      values.push_back(static_cast<float>(expect<mlir::FloatAttr>(item, name).getValueAsDouble()));
  return values;
}

SmallVector<StringRef> Step::stringsAttr(StringRef name) const {
  SmallVector<StringRef> values;
  for (mlir::Attribute item : read<mlir::ArrayAttr>(name, /*isOptional=*/false))
    values.push_back(expect<mlir::StringAttr>(item, name).getValue());
  return values;
}

DType Step::typeAttr(StringRef name, std::optional<DType> fallback) const {
  return fallback && !hasAttr(name) ? *fallback : narrowed(exactTypeAttr(name));
}

DType Step::exactTypeAttr(StringRef name) const {
  return storageOf(read<DataTypeAttr>(name, /*isOptional=*/false).getValue());
}

lite::Shape Step::shapeAttr(StringRef name) const {
  return shapeIn(read<ShapeAttr>(name, /*isOptional=*/true));
}

void Step::ignoreAttrs(ArrayRef<StringRef> names) const {
  // The node's own spelling outlives the caller's.
  for (StringRef name : names)
    if (auto setting = NodeOp(node).getSettings().getNamed(name))
      readAttrs.push_back(setting->getName());
}

void Step::refuseUnreadAttrs() const {
  for (mlir::NamedAttribute setting : NodeOp(node).getSettings()) {
    StringRef name = setting.getName();
    if (!llvm::is_contained(readAttrs, name) && !onlyNamesTypes(setting.getValue()) &&
        name != "N" && !name.starts_with("_"))
      unsupported("attribute ", quote(name), " is not supported");
  }
}

} // namespace graphkiln::tf
