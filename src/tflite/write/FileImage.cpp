#include "support/OutputFile.h"
#include "tflite/Writer.h"

namespace graphkiln::tflite {

uint64_t FileImage::size() const {
  uint64_t total = 0;
  for (const Bytes &piece : pieces)
    total += piece.size();
  return total;
}

void FileImage::save(const std::string &path) const {
  // Mapped weights are given back as they are written, so few of them are in memory at a time.
  constexpr size_t chunkBytes = 4 << 20;
  OutputFile file(path);
  for (const Bytes &piece : pieces) {
    for (size_t start = 0; start < piece.size(); start += chunkBytes) {
      Bytes chunk = piece.slice(start, std::min(chunkBytes, piece.size() - start));
      file.write(chunk.str());
      chunk.evict();
    }
  }
  file.commit();
}

Bytes FileImage::joined() const {
  Bytes whole = Bytes::allocate(size());
  char *next = whole.mutableData();
  for (const Bytes &piece : pieces) {
    next = llvm::copy(piece.str(), next);
    piece.evict();
  }
  return whole;
}

} // namespace graphkiln::tflite
