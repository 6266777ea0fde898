#include "data/Arrays.h"

namespace graphkiln::data {
namespace {

template <typename Body> auto naming(StringRef label, Body body) {
  try {
    return body();
  } catch (const Error &error) {
    throw error.within(label);
  }
}

} // namespace

StoredArray::StoredArray(ZipMember source, std::string description)
    : member(std::move(source)), label(std::move(description)) {
  ZipStream stream(member);
  layout = naming(label, [&] { return readNpyHeader(stream); });
}

Tensor StoredArray::load() const {
  if (held)
    return held;
  return naming(label, [&] {
    ZipStream stream(member);
    readNpyHeader(stream);
    return readNpyElements(stream, layout, layout.shape);
  });
}

RowReader::RowReader(const StoredArray &array) : array(array), stream(array.member) {
  require(!array.shape().empty(), array.label, " is a scalar, so it has no samples");
  if (array.held || array.layout.isColumnMajor)
    whole = array.load();
  else
    readNpyHeader(stream);
}

Tensor RowReader::read(int64_t count) {
  Ints shape(array.shape());
  shape.front() = std::min(count, rowsLeft());
  int64_t firstRow = std::exchange(nextRow, nextRow + shape.front());
  if (!whole)
    return naming(array.label, [&] { return readNpyElements(stream, array.layout, shape); });
  uint64_t rowBytes = product(array.shape().drop_front()) * elementSize(whole.dtype());
  return {whole.dtype(), shape, whole.bytes().slice(firstRow * rowBytes, shape.front() * rowBytes)};
}

std::vector<StoredArray> openArrays(const std::string &path) {
  return openArrays(Bytes::mapFile(path), quote(path));
}

std::vector<StoredArray> openArrays(const Bytes &content, StringRef label) {
  if (content.str().starts_with(npyMagic))
    return {StoredArray({.stored = content, .size = content.size()}, label.str())};
  require(content.str().starts_with("PK"), label, " is neither an .npy nor an .npz file");
  std::vector<StoredArray> arrays;
  for (ZipMember &member : naming(label, [&] { return listZip(content); })) {
    if (StringRef(member.name).ends_with(npySuffix))
      member.name.resize(member.name.size() - npySuffix.size());
    arrays.emplace_back(member, text("array ", quote(member.name), " in ", label));
  }
  return arrays;
}

NamedTensors loadArrays(const std::string &path) {
  NamedTensors arrays;
  for (const StoredArray &array : openArrays(path))
    arrays.push_back({array.name(), array.load()});
  return arrays;
}

} // namespace graphkiln::data
