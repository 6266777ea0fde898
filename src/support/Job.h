#pragma once

#include "support/Limits.h"
#include "support/Text.h"

#include "llvm/ADT/StringSet.h"

#include <chrono>
#include <mutex>
#include <vector>

namespace graphkiln {

namespace eval {
struct CustomOpDefinition;
} // namespace eval

struct PhaseRecord {
  std::string name;
  std::chrono::steady_clock::time_point start, end;
  bool failed = false;
};

/// One piece of work, seen from whoever asked for it. Code deep in a conversion reaches its job
/// through the free functions below, so that several can run in one process.
class Job {
public:
  Job() = default;
  Job(const Job &) = delete;
  Job &operator=(const Job &) = delete;
  virtual ~Job() = default;

  // These may be called from any thread of the job, one call at a time.
  virtual void onWarning(StringRef /*message*/) {}
  virtual void onProgress(StringRef /*activity*/, int64_t /*done*/, int64_t /*total*/) {}
  virtual void onPhase(const PhaseRecord & /*phase*/) {}
  /// Polled often, from any thread.
  virtual bool isCancelled() { return false; }

  /// Threads to compute with; 0 means one for each core.
  unsigned threads = 0;
  /// No more is allocated for one tensor. Work that is optional may lower it for a while.
  uint64_t largestTensor = limits::tensorBytes;
  /// Passes and rewrites that are switched off.
  llvm::StringSet<> disabledPasses;
  /// What plugins have defined, by op name.
  llvm::StringMap<std::shared_ptr<const eval::CustomOpDefinition>> customOps;
  /// How often each rewrite fired.
  llvm::StringMap<int64_t> rewritesFired;
  /// Each distinct warning, in order.
  std::vector<std::string> warnings;
  std::mutex mutex;
};

/// Makes `job` the current job of this thread while it lives.
class JobScope {
public:
  explicit JobScope(Job &job);
  JobScope(const JobScope &) = delete;
  JobScope &operator=(const JobScope &) = delete;
  ~JobScope();

private:
  Job *outer;
};

/// Outside any scope, a job that ignores everything.
Job &currentJob();

/// A repeated warning is given once.
void warn(const std::string &message);
/// Also throws if the job was cancelled.
void reportProgress(StringRef activity, int64_t done, int64_t total);
void throwIfCancelled();

/// Times a named part of the current job.
class Phase {
public:
  explicit Phase(StringRef name);
  Phase(const Phase &) = delete;
  Phase &operator=(const Phase &) = delete;
  ~Phase();

private:
  PhaseRecord record;
  int exceptionsAtStart;
};

} // namespace graphkiln
