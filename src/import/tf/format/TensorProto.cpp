#include "import/tf/format/TensorProto.h"

#include "import/tf/format/Messages.h"
#include "import/tf/format/graph.pb.h"
#include "support/Limits.h"

#include "llvm/Support/LEB128.h"

namespace graphkiln::tf {
namespace {

/// A few bytes of a file can stand for a tensor of any size.
void requireAffordable(DType type, ArrayRef<int64_t> shape, int64_t listed) {
  int64_t implied = checkedMul(product(shape) - listed, static_cast<int64_t>(elementSize(type)));
  require(std::cmp_less_equal(implied, limits::foldedBytes), "a constant of shape ", shape,
          " repeats one value over more than ", formatBytes(limits::foldedBytes));
}

/// A short list repeats its last element, and an empty one means zeros. An element takes the low
/// bytes of each of `parts` entries.
template <typename Entry>
Tensor fromList(DType type, ArrayRef<int64_t> shape,
                const google::protobuf::RepeatedField<Entry> &list, int parts = 1) {
  int64_t listed = list.size() / parts;
  requireAffordable(type, shape, listed);
  Tensor result = Tensor::zeros(type, shape);
  size_t width = elementSize(type) / parts;
  char *out = result.bytes().mutableData();
  for (int64_t i = 0; listed > 0 && i < result.size(); ++i)
    for (int part = 0; part < parts; ++part, out += width)
      std::memcpy(out, list.data() + (std::min(i, listed - 1) * parts) + part, width);
  return result;
}

Tensor fromStringList(ArrayRef<int64_t> shape, const pb::TensorProto &proto) {
  requireAffordable(DType::String, shape, proto.string_val_size());
  std::vector<StringRef> strings(proto.string_val().begin(), proto.string_val().end());
  StringRef last = strings.empty() ? StringRef() : strings.back();
  int64_t repeats = product(shape) - proto.string_val_size();
  require(std::cmp_less_equal(checkedMul(repeats, std::ssize(last)), limits::foldedBytes),
          "a constant of shape ", shape, " repeats one string too often");
  strings.resize(product(shape), last);
  return Tensor::fromStrings(shape, strings);
}

/// All the lengths, then all the characters.
Tensor fromStringContent(ArrayRef<int64_t> shape, StringRef content) {
  std::vector<uint64_t> lengths;
  for (int64_t left = product(shape); left > 0; --left)
    lengths.push_back(takeVarint(content));
  return Tensor::fromStrings(
      shape, llvm::map_to_vector(lengths, [&](uint64_t n) { return takeBytes(content, n); }));
}

Tensor fromLists(DType type, ArrayRef<int64_t> shape, const pb::TensorProto &proto) {
  switch (type) {
  case DType::Float32: return fromList(type, shape, proto.float_val());
  case DType::Float64: return fromList(type, shape, proto.double_val());
  case DType::Float16:
  case DType::BFloat16: return fromList(type, shape, proto.half_val());
  case DType::Complex64: return fromList(type, shape, proto.scomplex_val(), 2);
  case DType::Complex128: return fromList(type, shape, proto.dcomplex_val(), 2);
  case DType::Int64: return fromList(type, shape, proto.int64_val());
  case DType::UInt32: return fromList(type, shape, proto.uint32_val());
  case DType::UInt64: return fromList(type, shape, proto.uint64_val());
  case DType::Bool: return fromList(type, shape, proto.bool_val());
  case DType::String: return fromStringList(shape, proto);
  default: return fromList(type, shape, proto.int_val());
  }
}

} // namespace

lite::Shape decodeShape(const pb::TensorShapeProto &proto) {
  if (proto.unknown_rank())
    return lite::Shape::unranked();
  require(proto.dim_size() <= limits::rank, "rank ", proto.dim_size(), " is over the limit of ",
          limits::rank);
  return lite::Shape::of(llvm::map_to_vector(proto.dim(), [](auto &dim) { return dim.size(); }));
}

void encodeShape(const lite::Shape &shape, pb::TensorShapeProto &proto) {
  proto.set_unknown_rank(!shape.hasRank());
  if (shape.hasRank())
    for (int64_t size : shape.sizesOrDynamic())
      proto.add_dim()->set_size(size);
}

Tensor tensorOver(DType type, ArrayRef<int64_t> shape, const Bytes &content) {
  if (type == DType::Resource || type == DType::Variant)
    unsupported("a constant of type ", type, " is not supported");
  if (type == DType::Bool)
    return Tensor(DType::UInt8, shape, content).convertedTo(DType::Bool);
  return {type, shape, content};
}

Tensor decodeTensor(const Bytes &wire) {
  StringRef content = bytesField(wire.str(), pb::TensorProto::kTensorContentFieldNumber);
  pb::TensorProto proto;
  if (content.empty()) {
    parseInto(proto, wire.str());
  } else {
    // Parse a copy in which the content is empty.
    StringRef before(wire.data(), content.data() - wire.data());
    std::string rest = before.drop_back(llvm::getULEB128Size(content.size())).str() + '\0';
    parseInto(proto, rest.append(content.end(), wire.str().end()));
  }
  DType type = storageOf(dataTypeNumbered(proto.dtype()));
  lite::Shape shape = decodeShape(proto.tensor_shape());
  require(shape.isStatic(), "a constant has the incomplete shape ", shape);
  if (type == DType::String && !content.empty())
    return fromStringContent(shape.sizes(), content);
  if (content.empty() && type != DType::Resource && type != DType::Variant)
    return fromLists(type, shape.sizes(), proto);
  return tensorOver(type, shape.sizes(), sliceOf(wire, content));
}

std::optional<RepeatedNumber> decodeRepeatedNumber(StringRef wire) {
  constexpr size_t longestWire = 256;
  constexpr int64_t mostWrittenOut = 1 << 18;
  if (wire.size() > longestWire)
    return std::nullopt;
  auto proto = parse<pb::TensorProto>(wire);
  DType type = storageOf(dataTypeNumbered(proto.dtype()));
  lite::Shape shape = decodeShape(proto.tensor_shape());
  int listed = proto.float_val_size() + proto.double_val_size() + proto.half_val_size() +
               proto.int_val_size() + proto.int64_val_size() + proto.bool_val_size();
  bool isCounted =
      isFloat(type) || type == DType::Int32 || type == DType::Int64 || type == DType::Bool;
  if (!isCounted || listed > 1 || !proto.tensor_content().empty() || !shape.isStatic() ||
      product(shape.sizes()) <= mostWrittenOut)
    return std::nullopt;
  return RepeatedNumber{fromLists(type, {}, proto), shape.sizes()};
}

std::string encodeTensor(const Tensor &tensor, DataType type) {
  pb::TensorProto proto;
  proto.set_dtype(static_cast<pb::DataType>(type));
  encodeShape(lite::Shape::of(tensor.shape()), *proto.mutable_tensor_shape());
  if (tensor.dtype() == DType::String)
    for (StringRef element : tensor.values<StringRef>())
      proto.add_string_val(element.str());
  else
    proto.set_tensor_content(tensor.bytes().str().str());
  tensor.bytes().evict();
  return proto.SerializeAsString();
}

} // namespace graphkiln::tf
