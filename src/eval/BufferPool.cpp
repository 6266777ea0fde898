#include "eval/BufferPool.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <mutex>

namespace graphkiln::eval {
namespace {
/// Below this, the system's allocator reuses memory well enough.
constexpr size_t smallestPooled = size_t{16} << 10U;
constexpr size_t mostIdleBuffers = 48;
/// A tensor may be kept for long, so it must not hold on to a buffer many times its size.
constexpr size_t mostSlack = 2;

/// Lets a tensor that grows from step to step of a loop find buffers that still fit.
size_t withHeadroom(size_t size) { return llvm::alignTo(size, std::bit_floor(size) / 4); }
} // namespace

struct BufferPool::Shelf {
  Bytes take(size_t size) {
    std::scoped_lock lock(mutex);
    auto fits = [&](const Bytes &buffer) {
      return buffer.size() >= size && buffer.size() / mostSlack <= size;
    };
    auto *found = llvm::find_if(idle, fits);
    if (found == idle.end())
      return Bytes::allocate(withHeadroom(size));
    Bytes buffer = std::move(*found);
    idle.erase(found);
    return buffer;
  }

  void putBack(Bytes buffer) {
    std::scoped_lock lock(mutex);
    if (idle.size() == mostIdleBuffers)
      idle.pop_back();
    idle.insert(idle.begin(), std::move(buffer));
  }

  std::mutex mutex;
  /// The most recently used comes first.
  SmallVector<Bytes, mostIdleBuffers> idle;
};

BufferPool::BufferPool() : shelf(std::make_shared<Shelf>()) {}

Bytes BufferPool::take(size_t size) {
  // ASan sees an overrun only of a buffer that fits exactly.
  if (size < smallestPooled || __has_feature(address_sanitizer))
    return Bytes::allocate(size);
  Bytes buffer = shelf->take(size);
  auto giveBack = [buffer, home = std::weak_ptr(shelf)](const void *) {
    if (std::shared_ptr<Shelf> alive = home.lock())
      alive->putBack(buffer);
  };
  return {std::shared_ptr<const void>(buffer.data(), giveBack), buffer.str().take_front(size)};
}

} // namespace graphkiln::eval
