#pragma once

// What each of Micro's reference kernels keeps in the arena for as long as the model is loaded.

#include "lite/Ops.h"

namespace graphkiln::runtime {

/// The bytes of a pointer.
enum class Word : uint8_t { Bits32 = 4, Bits64 = 8 };

/// The size of a record on either kind of device.
struct RecordSize {
  RecordSize(int64_t both = 0) : narrow(both), wide(both) {}
  RecordSize(int64_t narrow, int64_t wide) : narrow(narrow), wide(wide) {}
  int64_t on(Word word) const { return word == Word::Bits32 ? narrow : wide; }

  int64_t narrow, wide;
};

struct KernelRecords {
  /// The op's options, as the interpreter parses them.
  int64_t options = 0, optionsAlignment = 1;
  /// What the kernel takes when it is made, and then when it is prepared.
  int64_t made = 0, prepared = 0;
  /// The tensors for which it borrows a full record while it is prepared, once for each time.
  Values examined;
};

KernelRecords kernelRecordsOf(Operation *op, Word word);

} // namespace graphkiln::runtime
