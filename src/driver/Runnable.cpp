#include "driver/Runnable.h"

#include "lite/Functions.h"
#include "support/Job.h"
#include "tflite/Reader.h"

namespace graphkiln {

Runnable::Runnable(const Source &source, const RunOptions &options,
                   ArrayRef<check::Kernels> kernels) {
  currentJob().threads = options.threads;
  file.module = importSource(*context, source, options.source);
  lite::removeDeadCode(*file.module);
  if (source.is(tflite::frontEnd) && options.source.inputs.empty() &&
      options.source.outputs.empty()) {
    file.content = source.content();
    judges.emplace(file, options.litert, kernels);
  } else {
    judges.emplace(*file.module);
  }
  if (!judges->areLiteRt())
    eval::requireKernels(*file.module);
}

} // namespace graphkiln
