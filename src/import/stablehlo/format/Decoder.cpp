#include "import/stablehlo/format/Decoder.h"

#include "support/Limits.h"

namespace graphkiln::stablehlo {
namespace {

using mlir::Attribute;

constexpr std::pair<uint64_t, DType> elementCodes[] = {
    {0, DType::Bool},    {2, DType::BFloat16}, {3, DType::Float16}, {4, DType::Float32},
    {5, DType::Float64}, {9, DType::Int64},    {11, DType::Int8},   {12, DType::Int16},
    {13, DType::Int32},  {14, DType::Int64},   {16, DType::UInt8},  {17, DType::UInt16},
    {18, DType::UInt32}, {19, DType::UInt64}};

StringRef nameOfOtherType(uint64_t code) {
  switch (code) {
  case 10:
  case 15:
  case 31:
  case 32: return "an integer of under 8 bits";
  case 6:
  case 7:
  case 27 ... 29:
  case 35 ... 40: return "a float of under 16 bits";
  case 22: return "a token";
  case 23: return "a tuple";
  case 24:
  case 30: return "a quantized type";
  default: return "an unknown type";
  }
}

} // namespace

/// Reads on after a failure, with empty values, so that only the end needs a test.
struct Decoder::Fields {
  template <typename T> T next(LogicalResult (Reader::*method)(T &)) {
    T value{};
    ok = ok && --readsLeft >= 0 && mlir::succeeded((reader.*method)(value));
    return value;
  }
  uint64_t number() { return next<uint64_t>(&Reader::readVarInt); }
  Type type() { return next<Type>(&Reader::readType); }
  template <typename T = Attribute> T attribute() {
    auto value = llvm::dyn_cast_if_present<T>(next<Attribute>(&Reader::readAttribute));
    ok = ok && value;
    return value;
  }
  template <typename Read> auto list(Read read) {
    SmallVector<decltype(read())> items;
    for (uint64_t left = number(); ok && left > 0; --left)
      items.push_back(read());
    return items;
  }

  Attribute string() {
    return mlir::StringAttr::get(reader.getContext(), next<StringRef>(&Reader::readString));
  }
  Attribute dictionary() {
    auto pairs = list([&] {
      auto key = attribute<mlir::StringAttr>();
      return std::pair(key, attribute());
    });
    SmallVector<mlir::NamedAttribute> entries;
    for (auto [key, value] : ok ? pairs : decltype(pairs)())
      entries.emplace_back(key, value);
    return mlir::DictionaryAttr::get(reader.getContext(), entries);
  }

  /// Skips what was not needed. After giving up, `fallback` ends the reader's questions.
  template <typename T> LogicalResult finish(T &result, T value, T fallback) {
    if (!ok && readsLeft >= 0)
      return mlir::failure();
    result = ok ? value : fallback;
    for (bool ignored = false; mlir::succeeded(reader.readBool(ignored));) {
    }
    return mlir::success();
  }

  Reader &reader;
  int64_t &readsLeft;
  bool ok = true;
};

Decoder::Decoder(MLIRContext *context, Bytes content)
    : builder(context), content(std::move(content)),
      readsLeft(std::min<int64_t>(16 * std::ssize(this->content), 32 * limits::nodes)) {}

Attribute Decoder::vhloAttribute(Fields &in) {
  switch (in.number()) {
  case 1: {
    auto items = in.list([&] { return in.attribute(); });
    return in.ok ? builder.getArrayAttr(items) : nullptr;
  }
  case 2 ... 5:
  case 7:
  case 11 ... 13:
  case 16: return builder.getI64IntegerAttr(static_cast<int64_t>(in.number()));
  case 6: return in.dictionary();
  case 8: {
    auto type = llvm::dyn_cast_if_present<mlir::FloatType>(in.type());
    if (!type)
      break;
    auto real = in.reader.readAPFloatWithKnownSemantics(type.getFloatSemantics());
    in.ok = mlir::succeeded(real);
    return in.ok ? builder.getFloatAttr(type, *real) : nullptr;
  }
  case 9: {
    auto type = llvm::dyn_cast_if_present<mlir::IntegerType>(in.type());
    if (!type)
      break;
    auto bits = in.reader.readAPIntWithKnownWidth(type.getWidth());
    in.ok = mlir::succeeded(bits);
    if (!in.ok)
      break;
    return builder.getI64IntegerAttr(type.isUnsigned() ? static_cast<int64_t>(bits->getZExtValue())
                                                       : bits->getSExtValue());
  }
  case 14: return in.string();
  case 15: {
    Type type = in.type();
    auto blob = in.next<ArrayRef<char>>(&Reader::readBlob);
    if (!in.ok)
      break;
    blobs.emplace_back(blob.data(), blob.size());
    return mlir::OpaqueAttr::get(builder.getStringAttr("vhlo"), text(blobs.size() - 1), type);
  }
  default: break;
  }
  return builder.getUnitAttr();
}

// Of a location only the name is kept, which has the path of the layer.
Attribute Decoder::builtinAttribute(Fields &in) {
  switch (in.number()) {
  case 1: return in.dictionary();
  case 2: return in.string();
  case 14: {
    auto name = in.attribute<mlir::StringAttr>();
    auto inner = in.attribute<mlir::LocationAttr>();
    if (!in.ok)
      return {};
    return name.getValue().ends_with(":") ? inner : mlir::NameLoc::get(name);
  }
  case 10 ... 13:
  case 15:
  case 22: return mlir::UnknownLoc::get(builder.getContext());
  default: return builder.getUnitAttr();
  }
}

Type Decoder::opaqueType(StringRef name) {
  return mlir::OpaqueType::get(builder.getStringAttr("vhlo"), name);
}

Type Decoder::vhloType(Fields &in) {
  uint64_t code = in.number();
  for (auto [known, type] : elementCodes)
    if (code == known)
      return lite::elementTypeFor(builder.getContext(), type);
  if (code == 1) {
    Type part = in.type();
    return part && (part.isF32() || part.isF64()) ? mlir::ComplexType::get(part)
                                                  : opaqueType(nameOfOtherType(code));
  }
  if (code != 20)
    return opaqueType(nameOfOtherType(code));
  auto sizes = in.list([&] { return in.next<int64_t>(&Reader::readSignedVarInt); });
  Type element = in.type();
  in.ok = in.ok && !isa<mlir::TensorType>(element) && llvm::all_of(sizes, [](int64_t size) {
            return size >= 0 || size == mlir::ShapedType::kDynamic;
          });
  return in.ok ? mlir::RankedTensorType::get(sizes, element) : nullptr;
}

LogicalResult Decoder::read(Reader &reader, StringRef dialect, Attribute &result) {
  Fields in{reader, readsLeft};
  Attribute unit = builder.getUnitAttr();
  Attribute value = dialect == "vhlo"      ? vhloAttribute(in)
                    : dialect == "builtin" ? builtinAttribute(in)
                                           : unit;
  return in.finish(result, value, unit);
}

LogicalResult Decoder::read(Reader &reader, StringRef dialect, Type &result) {
  Fields in{reader, readsLeft};
  Type unknown = opaqueType(nameOfOtherType(UINT64_MAX));
  return in.finish(result, dialect == "vhlo" ? vhloType(in) : unknown, unknown);
}

Bytes Decoder::bytesOf(mlir::OpaqueAttr tensor) const {
  size_t index = 0;
  require(!tensor.getAttrData().getAsInteger(10, index) && index < blobs.size(),
          "an attribute is no tensor");
  return content.slice(blobs[index].data() - content.data(), blobs[index].size());
}

} // namespace graphkiln::stablehlo
