#pragma once

#include "support/Bytes.h"

namespace graphkiln::eval {

/// Hands out memory that earlier tensors have let go of, which spares the page faults of fresh
/// memory and keeps the cache warm. A buffer may outlive its pool, and be let go on any thread.
class BufferPool {
public:
  BufferPool();
  Bytes take(size_t size);

private:
  struct Shelf;
  std::shared_ptr<Shelf> shelf;
};

} // namespace graphkiln::eval
