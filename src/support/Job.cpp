#include "support/Job.h"

#include "support/Error.h"
#include "support/Printable.h"

#include "llvm/ADT/STLExtras.h"

#include <exception>

namespace graphkiln {
namespace {
thread_local Job *jobOfThread = nullptr;
} // namespace

JobScope::JobScope(Job &job) : outer(jobOfThread) { jobOfThread = &job; }
JobScope::~JobScope() { jobOfThread = outer; }

Job &currentJob() {
  thread_local Job silent;
  return jobOfThread ? *jobOfThread : silent;
}

void warn(const std::string &message) {
  std::string shown = printable(message);
  Job &job = currentJob();
  std::scoped_lock lock(job.mutex);
  if (llvm::is_contained(job.warnings, shown))
    return;
  job.warnings.push_back(shown);
  job.onWarning(shown);
}

void reportProgress(StringRef activity, int64_t done, int64_t total) {
  throwIfCancelled();
  Job &job = currentJob();
  std::scoped_lock lock(job.mutex);
  job.onProgress(activity, done, total);
}

void throwIfCancelled() {
  if (currentJob().isCancelled())
    throwError(ErrorKind::Cancelled, "interrupted");
}

Phase::Phase(StringRef name) : exceptionsAtStart(std::uncaught_exceptions()) {
  throwIfCancelled();
  record.name = name.str();
  record.start = std::chrono::steady_clock::now();
}

Phase::~Phase() {
  record.end = std::chrono::steady_clock::now();
  record.failed = std::uncaught_exceptions() > exceptionsAtStart;
  Job &job = currentJob();
  std::scoped_lock lock(job.mutex);
  job.onPhase(record);
}

} // namespace graphkiln
