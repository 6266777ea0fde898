#pragma once

// What a command tells of its work, step by step.

#include "check/Check.h"
#include "check/Verifier.h"
#include "quantize/Quantization.h"
#include "report/Describe.h"
#include "runtime/Partitions.h"
#include "runtime/micro/Micro.h"
#include "support/OutputFile.h"
#include "tflite/Reader.h"

namespace graphkiln {

/// The signatures, the size and the ops.
void describeFile(Account &account, ModuleOp module, StringRef sourceFormat, uint64_t bytes);
/// The ops written, and the rewrites of the current job.
void describeStats(Account &account);
void describeQuantization(Account &account, ModuleOp module, const quantize::Request &request,
                          const quantize::Quantization &quantization);
/// An op is named by its subgraph and its position there.
void describePartitions(Account &account, ModuleOp module, const runtime::Partitions &partitions);
void describeMemory(Account &account, const runtime::Arena &arena, uint64_t flashBytes);
void describeCheck(Account &account, const check::Verdict &verdict);
/// The warnings of the current job, but for the first `skipped`.
void describeWarnings(Account &account, size_t skipped);

/// What `inspect` tells of a file: its signatures, size, work, ops and attachments.
Account describeContents(ModuleOp module, StringRef format, uint64_t bytes,
                         const tflite::Attachments &attachments, bool listsLayers);

/// Returns the first bound that was missed, as the message of an error; empty if none was.
std::string describeFindings(Account &account, const check::Findings &findings,
                             const check::Judges &judges, bool isAgainstSource);

/// A page for each path that ends in .html, and JSON for any other. `printed` is what a command
/// prints as JSON; the layers, their partitions and the memory plan are added to it.
SideFiles renderReports(ArrayRef<std::string> paths, ModuleOp module, runtime::Device device,
                        const llvm::json::Object &printed);

} // namespace graphkiln
