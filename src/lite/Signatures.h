#pragma once

// Several signatures may call one entry function.

#include "lite/Functions.h"

namespace graphkiln::lite {

/// Every key that calls the function, `signatureOf` first. Empty if it has none.
SmallVector<StringRef, 1> signaturesOf(FuncOp function);
/// Makes a further key call a function that has one.
void addSignature(FuncOp function, StringRef key);

} // namespace graphkiln::lite
