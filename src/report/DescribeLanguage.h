#pragma once

#include "language/Quantizer.h"
#include "report/Describe.h"
#include "tflite/bundle/Bundle.h"

namespace graphkiln {

void describeDecoder(Account &account, const decoder::Architecture &model, int64_t context);
void describeQuantizedDecoder(Account &account, const language::Quantized &quantized,
                              const quantize::Options &options);
/// After the rest of the quantisation has been described.
void describeDivergence(Account &account, const language::Divergence &error, bool isOnOwnText);
/// Its sections and chat settings. `bytes` replaces the size of the model alone.
void describeBundle(Account &account, const tflite::Bundle &bundle, uint64_t bytes);

} // namespace graphkiln
