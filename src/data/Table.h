#pragma once

#include "data/Arrays.h"
#include "data/DataFile.h"
#include "lite/Ops.h"

namespace graphkiln::data {

/// A CSV or TSV file as an array for each input of `function` that it has columns for, and `y` for
/// its labels. Errors name the file, and any row and value at fault.
NamedTensors readTable(const DataFile &file, FuncOp function);

} // namespace graphkiln::data
