#pragma once

#include "tflite/Format.h"
#include "tflite/Writer.h"

#include <unordered_map>

namespace graphkiln::tflite {

/// The constant data of a file. It never enters the flatbuffer builder: the buffers are written
/// with placeholders, which are then pointed at the data that follows the finished flatbuffer.
class BufferPool {
public:
  /// The index of a buffer with these bytes, which equal ones share.
  uint32_t add(const Bytes &content);

  /// Decides whether the file is too large for one flatbuffer, once little is left to write.
  bool settleLayout(const FlatBufferBuilder &builder);
  /// Call this once all else but the root table is written.
  Offset<flatbuffers::Vector<Offset<schema::Buffer>>> writeTables(FlatBufferBuilder &builder) const;
  FileImage layOutAfter(FlatBufferBuilder &finished) const;

private:
  /// Buffer 0 stays empty.
  std::vector<Bytes> contents{Bytes()};
  std::unordered_multimap<size_t, uint32_t> indexByHash;
  /// Whether the file passes the 2 GB that a flatbuffer can span.
  bool usesFileOffsets = false;
};

} // namespace graphkiln::tflite
