#include "tflite/write/BufferPool.h"

namespace graphkiln::tflite {
namespace {

constexpr uint64_t dataAlignment = 16;
constexpr uint64_t lengthBytes = sizeof(flatbuffers::uoffset_t);

size_t hashOf(const Bytes &content) {
  constexpr size_t cheapToRead = 16 << 10;
  size_t hash =
      content.size() <= cheapToRead ? llvm::hash_value(content.str()) : sampledHash(content.str());
  content.evict();
  return hash;
}

bool areEqual(const Bytes &a, const Bytes &b) {
  bool equal = a.size() == b.size() && (a.data() == b.data() || a.str() == b.str());
  a.evict();
  b.evict();
  return equal;
}

/// The padding that aligns the data after `position`, ending in the length of a vector.
Bytes prefixFor(uint64_t position, uint32_t length) {
  std::string prefix(llvm::alignTo(position + lengthBytes, dataAlignment) - position, '\0');
  llvm::support::endian::write32le(&prefix[prefix.size() - lengthBytes], length);
  return Bytes::copyOf(prefix);
}

} // namespace

uint32_t BufferPool::add(const Bytes &content) {
  size_t hash = hashOf(content);
  for (const auto &[unused, index] : llvm::make_range(indexByHash.equal_range(hash)))
    if (areEqual(contents[index], content))
      return index;
  contents.push_back(content);
  return indexByHash.emplace(hash, contents.size() - 1)->second;
}

bool BufferPool::settleLayout(const FlatBufferBuilder &builder) {
  constexpr uint64_t mostOverhead = 128;
  constexpr uint64_t restOfModel = 1 << 20;
  uint64_t fileSize = builder.GetSize() + restOfModel;
  for (const Bytes &content : contents)
    fileSize += content.size() + mostOverhead;
  usesFileOffsets = fileSize >= FLATBUFFERS_MAX_BUFFER_SIZE;
  return usesFileOffsets;
}

Offset<flatbuffers::Vector<Offset<schema::Buffer>>>
BufferPool::writeTables(FlatBufferBuilder &builder) const {
  auto placeholder = builder.CreateVector(std::vector<uint8_t>());
  std::vector tables{schema::CreateBuffer(builder)};
  for (const Bytes &content : llvm::drop_begin(contents))
    tables.push_back(usesFileOffsets ? schema::CreateBuffer(builder, 0, 1, content.size())
                                     : schema::CreateBuffer(builder, placeholder));
  return builder.CreateVector(tables);
}

FileImage BufferPool::layOutAfter(FlatBufferBuilder &finished) const {
  Bytes header = Bytes::copyOf(
      {reinterpret_cast<const char *>(finished.GetBufferPointer()), finished.GetSize()});
  const auto *buffers = schema::GetModel(header.data())->buffers();
  auto positionOf = [&](size_t index, flatbuffers::voffset_t field) {
    const auto *table = reinterpret_cast<const flatbuffers::Table *>(buffers->Get(index));
    return table->GetAddressOf(field) - header.str().bytes_begin();
  };

  FileImage image{{header}};
  uint64_t position = header.size();
  for (size_t i = 1; i < contents.size(); ++i) {
    image.pieces.push_back(prefixFor(position, usesFileOffsets ? 0 : contents[i].size()));
    position += image.pieces.back().size();
    if (usesFileOffsets) {
      int64_t field = positionOf(i, schema::Buffer::VT_OFFSET);
      llvm::support::endian::write64le(header.mutableData() + field, position);
    } else {
      int64_t field = positionOf(i, schema::Buffer::VT_DATA);
      llvm::support::endian::write32le(header.mutableData() + field,
                                       position - lengthBytes - field);
    }
    image.pieces.push_back(contents[i]);
    position += contents[i].size();
  }
  // A verifier that measures the flatbuffer wants it to end on a whole word.
  image.pieces.push_back(Bytes::copyOf(std::string(-position % lengthBytes, '\0')));
  return image;
}

} // namespace graphkiln::tflite
