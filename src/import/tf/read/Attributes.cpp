#include "import/tf/dialect/Dialect.h"

#include "import/tf/format/Messages.h"
#include "import/tf/format/TensorProto.h"
#include "import/tf/format/graph.pb.h"

namespace graphkiln::tf {
namespace {

using mlir::Attribute;

Attribute typeNumbered(mlir::Builder &builder, int number) {
  return builder.getAttr<DataTypeAttr>(dataTypeNumbered(number));
}

Attribute functionNamed(mlir::Builder &builder, const pb::NameAttrList &function) {
  require(!function.name().empty(), "an attribute names no function");
  return mlir::FlatSymbolRefAttr::get(builder.getContext(), function.name());
}

Attribute decodeList(mlir::Builder &builder, const pb::AttrValue::ListValue &list) {
  SmallVector<Attribute> items;
  for (const std::string &item : list.s())
    items.push_back(builder.getStringAttr(item));
  for (int64_t item : list.i())
    items.push_back(builder.getI64IntegerAttr(item));
  for (float item : list.f())
    items.push_back(builder.getF32FloatAttr(item));
  for (bool item : list.b())
    items.push_back(builder.getBoolAttr(item));
  for (int item : list.type())
    items.push_back(typeNumbered(builder, item));
  for (const pb::TensorShapeProto &item : list.shape())
    items.push_back(shapeAttrFor(builder.getContext(), decodeShape(item)));
  for (const pb::NameAttrList &item : list.func())
    items.push_back(functionNamed(builder, item));
  return builder.getArrayAttr(items);
}

pb::AttrValue encodeSingle(Attribute attribute) {
  pb::AttrValue value;
  if (auto string = dyn_cast<mlir::StringAttr>(attribute))
    value.set_s(string.str());
  else if (auto flag = dyn_cast<mlir::BoolAttr>(attribute))
    value.set_b(flag.getValue());
  else if (auto integer = dyn_cast<mlir::IntegerAttr>(attribute))
    value.set_i(integer.getInt());
  else if (auto real = dyn_cast<mlir::FloatAttr>(attribute))
    value.set_f(static_cast<float>(real.getValueAsDouble()));
  else if (auto type = dyn_cast<DataTypeAttr>(attribute))
    value.set_type(static_cast<pb::DataType>(type.getValue()));
  else if (auto shape = dyn_cast<ShapeAttr>(attribute))
    encodeShape(shapeIn(shape), *value.mutable_shape());
  else if (auto function = dyn_cast<mlir::FlatSymbolRefAttr>(attribute))
    value.mutable_func()->set_name(function.getValue().str());
  return value;
}

void appendTo(pb::AttrValue::ListValue &list, const pb::AttrValue &item) {
  switch (item.value_case()) {
  case pb::AttrValue::kS: list.add_s(item.s()); break;
  case pb::AttrValue::kI: list.add_i(item.i()); break;
  case pb::AttrValue::kF: list.add_f(item.f()); break;
  case pb::AttrValue::kB: list.add_b(item.b()); break;
  case pb::AttrValue::kType: list.add_type(item.type()); break;
  case pb::AttrValue::kShape: *list.add_shape() = item.shape(); break;
  default: *list.add_func() = item.func(); break;
  }
}

} // namespace

Attribute decodeAttribute(MLIRContext *context, StringRef wire) {
  mlir::Builder builder(context);
  auto value = parse<pb::AttrValue>(wire);
  switch (value.value_case()) {
  case pb::AttrValue::kS: return builder.getStringAttr(value.s());
  case pb::AttrValue::kI: return builder.getI64IntegerAttr(value.i());
  case pb::AttrValue::kF: return builder.getF32FloatAttr(value.f());
  case pb::AttrValue::kB: return builder.getBoolAttr(value.b());
  case pb::AttrValue::kType: return typeNumbered(builder, value.type());
  case pb::AttrValue::kShape: return shapeAttrFor(context, decodeShape(value.shape()));
  case pb::AttrValue::kFunc: return functionNamed(builder, value.func());
  default: break;
  }
  // Early versions write an empty list as no value at all.
  if (wire.empty() || (value.has_list() && value.list().tensor().empty()))
    return decodeList(builder, value.list());
  return builder.getAttr<SerializedAttr>(builder.getStringAttr(wire));
}

std::string encodeAttribute(Attribute attribute) {
  if (auto serialized = dyn_cast<SerializedAttr>(attribute))
    return serialized.getWire().str();
  auto items = dyn_cast<mlir::ArrayAttr>(attribute);
  if (!items)
    return encodeSingle(attribute).SerializeAsString();
  pb::AttrValue value;
  pb::AttrValue::ListValue *list = value.mutable_list();
  for (Attribute item : items)
    appendTo(*list, encodeSingle(item));
  return value.SerializeAsString();
}

} // namespace graphkiln::tf
