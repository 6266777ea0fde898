// The C API. No exception leaves it.

#include "driver/Benchmark.h"
#include "driver/Conversion.h"
#include "driver/Overwriting.h"
#include "graphkiln/graphkiln.h"
#include "import/Plugins.h"
#include "report/LongLists.h"
#include "support/InputWatch.h"
#include "support/Job.h"
#include "support/LargeBlocks.h"
#include "support/OutputFile.h"
#include "support/Printable.h"
#include "support/Version.h"

#include "llvm/ADT/ScopeExit.h"

#include <atomic>

using namespace graphkiln;

struct graphkiln_job final : Job {
  void onWarning(StringRef message) override {
    if (warningCallback)
      warningCallback(warningUser, message.str().c_str());
  }
  void onProgress(StringRef activity, int64_t done, int64_t total) override {
    if (progressCallback && progressCallback(progressUser, activity.str().c_str(), done, total))
      cancelled = true;
  }
  bool isCancelled() override { return cancelled; }

  std::variant<std::monostate, std::string, Bytes, std::map<std::string, Bytes>> model;
  Settings settings;
  graphkiln_warning_callback warningCallback = nullptr;
  void *warningUser = nullptr;
  graphkiln_progress_callback progressCallback = nullptr;
  void *progressUser = nullptr;
  std::atomic<bool> cancelled = false;

  std::string errorMessage;
  std::string report;
  /// Its pieces point into the module, so the whole conversion is kept.
  std::unique_ptr<Conversion> result;
  /// And some point into these.
  WatchedInputs inputs;
};

namespace {

graphkiln_status statusOf(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::Model: return GRAPHKILN_ERROR_MODEL;
  case ErrorKind::Unsupported: return GRAPHKILN_ERROR_UNSUPPORTED;
  case ErrorKind::Check: return GRAPHKILN_ERROR_CHECK;
  case ErrorKind::File: return GRAPHKILN_ERROR_FILE;
  case ErrorKind::Usage: return GRAPHKILN_ERROR_USAGE;
  case ErrorKind::Cancelled: return GRAPHKILN_ERROR_CANCELLED;
  }
  return GRAPHKILN_ERROR_INTERNAL;
}

graphkiln_status guarded(graphkiln_job *job, function_ref<void()> work) {
  if (!job)
    return GRAPHKILN_ERROR_USAGE;
  JobScope scope(*job);
  job->errorMessage.clear();
  try {
    work();
    return GRAPHKILN_OK;
  } catch (const Error &error) {
    job->errorMessage = error.what();
    return statusOf(error.kind());
  } catch (const std::bad_alloc &) {
    // Short enough to need no allocation.
    job->errorMessage = "out of memory";
    return GRAPHKILN_ERROR_MEMORY;
  } catch (const std::exception &error) {
    job->errorMessage = text("internal error: ", error.what());
    return GRAPHKILN_ERROR_INTERNAL;
  }
}

template <typename T> T *notNull(T *pointer, StringRef name) {
  if (!pointer)
    usageError("the argument `", name, "` is null");
  return pointer;
}

Bytes copyOfArgument(const void *data, size_t size) {
  return Bytes::copyOf({size == 0 ? "" : static_cast<const char *>(notNull(data, "data")), size});
}

Source sourceOf(const graphkiln_job &job) {
  return std::visit(
      []<typename Model>(const Model &model) -> Source {
        if constexpr (std::is_same_v<Model, std::monostate>)
          usageError("no model is set");
        else
          return openSource(model);
      },
      job.model);
}

void keepReport(graphkiln_job &job, llvm::json::Object report) {
  concludeInputs();
  job.report = printable(formatReport(std::move(report), 0));
}

graphkiln_status runCommand(graphkiln_job *job, std::vector<const FlagGroup *> flags,
                            function_ref<void(const Source &)> command) {
  return guarded(job, [&] {
    llvm::scope_exit rearm([job] {
      job->cancelled = false;
      releaseIdleBlocks();
    });
    job->report.clear();
    job->result.reset();
    job->warnings.clear();
    job->settings.check(flags);
    throwIfCancelled();
    job->inputs =
        watchInputs([&] { command(refuseOverwriting(sourceOf(*job), job->settings, flags)); });
  });
}

} // namespace

extern "C" {

const char *graphkiln_version(void) { return version(); }

graphkiln_job *graphkiln_job_create(void) { return new (std::nothrow) graphkiln_job; }

void graphkiln_job_destroy(graphkiln_job *job) {
  delete job;
  releaseIdleBlocks();
}

graphkiln_status graphkiln_set_model_path(graphkiln_job *job, const char *path) {
  return guarded(job, [&] { job->model = std::string(notNull(path, "path")); });
}

graphkiln_status graphkiln_set_model_bytes(graphkiln_job *job, const void *data, size_t size) {
  return guarded(job, [&] { job->model = copyOfArgument(data, size); });
}

graphkiln_status graphkiln_add_model_file(graphkiln_job *job, const char *path, const void *data,
                                          size_t size) {
  using Files = std::map<std::string, Bytes>;
  return guarded(job, [&] {
    std::string name = notNull(path, "path");
    Bytes content = copyOfArgument(data, size);
    if (!std::holds_alternative<Files>(job->model))
      job->model = Files();
    std::get<Files>(job->model)[name] = std::move(content);
  });
}

graphkiln_status graphkiln_add_option(graphkiln_job *job, const char *name, const char *value) {
  return guarded(job, [&] { job->settings.add(notNull(name, "name"), value ? value : "true"); });
}

void graphkiln_on_warning(graphkiln_job *job, graphkiln_warning_callback callback, void *user) {
  if (job)
    std::tie(job->warningCallback, job->warningUser) = std::pair(callback, user);
}

void graphkiln_on_progress(graphkiln_job *job, graphkiln_progress_callback callback, void *user) {
  if (job)
    std::tie(job->progressCallback, job->progressUser) = std::pair(callback, user);
}

void graphkiln_cancel(graphkiln_job *job) {
  if (job)
    job->cancelled = true;
}

graphkiln_status graphkiln_convert(graphkiln_job *job) {
  return runCommand(job, withOutputFlag(convertFlags()), [&](const Source &source) {
    auto conversion = std::make_unique<Conversion>(convert(source, convertOptions(job->settings)));
    save(*conversion, job->settings.string("output"));
    keepReport(*job, std::move(conversion->report));
    job->result = std::move(conversion);
  });
}

graphkiln_status graphkiln_inspect(graphkiln_job *job) {
  return runCommand(job, inspectFlags(), [&](const Source &source) {
    Inspection inspection = inspectModel(source, job->settings);
    writeSideFiles(inspection.sideFiles);
    keepReport(*job, std::move(inspection.report));
  });
}

graphkiln_status graphkiln_benchmark(graphkiln_job *job) {
  return runCommand(job, benchmarkFlags(), [&](const Source &source) {
    Inspection result = benchmarkModel(source, job->settings);
    writeSideFiles(result.sideFiles);
    keepReport(*job, std::move(result.report));
  });
}

graphkiln_status graphkiln_verify(graphkiln_job *job) {
  return runCommand(job, verifyFlags(), [&](const Source &source) {
    Verdict result = verifyModel(source, job->settings);
    keepReport(*job, std::move(result.report));
    if (!result.mismatch.empty())
      throwError(ErrorKind::Check, result.mismatch);
  });
}

graphkiln_status graphkiln_run(graphkiln_job *job) {
  return runCommand(job, withOutputFlag(runFlags()), [&](const Source &source) {
    RunResult result = runModel(source, job->settings);
    if (std::optional<std::string> output = job->settings.string("output"))
      data::saveNpz(*output, result.outputs);
    keepReport(*job, std::move(result.report));
  });
}

const char *graphkiln_error_message(const graphkiln_job *job) {
  return job ? job->errorMessage.c_str() : "the job is null";
}

const char *graphkiln_report(const graphkiln_job *job) { return job ? job->report.c_str() : ""; }

uint64_t graphkiln_result_size(const graphkiln_job *job) {
  return job && job->result ? job->result->image.size() : 0;
}

graphkiln_status graphkiln_copy_result(graphkiln_job *job, void *buffer, size_t capacity) {
  return guarded(job, [&] {
    if (!job->result)
      usageError("nothing has been converted");
    if (capacity < job->result->image.size())
      usageError("the result needs ", job->result->image.size(), " bytes, not ", capacity);
    char *next = static_cast<char *>(notNull(buffer, "buffer"));
    auto copy = [&] {
      for (const Bytes &piece : job->result->image.pieces)
        next = llvm::copy(piece.str(), next);
    };
    watchInputs(copy, job->inputs);
  });
}

graphkiln_status graphkiln_register_op(graphkiln_job *job, const graphkiln_op_builder *op) {
  return guarded(job, [&] { registerCustomOp(*notNull(op, "op")); });
}

} // extern "C"
