#include "tflite/Writer.h"

namespace graphkiln::tflite {
namespace {

/// Mapped weights are given back as they are written, so few of them are in memory at a time.
void writePieces(ArrayRef<Bytes> pieces, OutputFile &file) {
  constexpr size_t chunkBytes = 4 << 20;
  for (const Bytes &piece : pieces) {
    for (size_t start = 0; start < piece.size(); start += chunkBytes) {
      Bytes chunk = piece.slice(start, std::min(chunkBytes, piece.size() - start));
      file.write(chunk.str());
      chunk.evict();
    }
  }
}

} // namespace

uint64_t FileImage::size() const {
  return llvm::sum_of(llvm::map_range(pieces, std::mem_fn(&Bytes::size)), uint64_t{0});
}

void FileImage::stage(const std::string &path) {
  if (!OutputFile::wouldBeStaged(path))
    return;
  staged = std::make_shared<OutputFile>(path);
  writePieces(pieces, *staged);
  pieces = {staged->readBack()};
}

void FileImage::save(const std::string &path) const {
  if (staged)
    return staged->commit();
  OutputFile file(path);
  writePieces(pieces, file);
  file.commit();
}

Bytes FileImage::joined() const {
  if (staged)
    return pieces.front();
  Bytes whole = Bytes::allocate(size());
  char *next = whole.mutableData();
  for (const Bytes &piece : pieces) {
    next = llvm::copy(piece.str(), next);
    piece.evict();
  }
  return whole;
}

} // namespace graphkiln::tflite
