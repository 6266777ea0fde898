#include "support/Parallel.h"

#include "support/Job.h"

#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/Threading.h"

#include <atomic>
#include <thread>

namespace graphkiln {
namespace {
thread_local bool insideParallelFor = false;
} // namespace

unsigned availableThreads() {
  if (insideParallelFor)
    return 1;
  static const unsigned cores = llvm::hardware_concurrency().compute_thread_count();
  unsigned requested = currentJob().threads;
  return requested != 0 ? requested : cores;
}

void parallelFor(int64_t count, function_ref<void(int64_t, unsigned)> body) {
  auto workers = static_cast<unsigned>(std::clamp<int64_t>(count, 1, availableThreads()));
  if (workers == 1) {
    for (int64_t index = 0; index < count; ++index)
      body(index, 0);
    return;
  }

  Job &job = currentJob();
  std::atomic<int64_t> next = 0;
  std::mutex failureMutex;
  std::exception_ptr failure;
  int64_t failedIndex = count;
  auto work = [&](unsigned worker) {
    JobScope scope(job);
    llvm::SaveAndRestore nested(insideParallelFor, true);
    for (int64_t index = next++; index < count; index = next++) {
      try {
        body(index, worker);
      } catch (...) {
        next = count;
        std::scoped_lock lock(failureMutex);
        if (index < failedIndex) {
          failedIndex = index;
          failure = std::current_exception();
        }
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(workers - 1);
    for (unsigned worker = 1; worker < workers; ++worker)
      threads.emplace_back(work, worker);
    work(0);
  }
  if (failure)
    std::rethrow_exception(failure);
}

} // namespace graphkiln
