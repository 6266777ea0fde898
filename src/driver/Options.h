#pragma once

// What each command is asked to do. `flags/` makes these of the settings, and refuses flags that
// contradict each other or would have no effect.

#include "apps/Labelling.h"
#include "check/Bounds.h"
#include "check/Check.h"
#include "data/Calls.h"
#include "driver/Settings.h"
#include "import/SourceOptions.h"
#include "quantize/Quantization.h"
#include "quantize/Steps.h"
#include "runtime/micro/Micro.h"
#include "runtime/speed/Tune.h"

namespace graphkiln {

struct MicroOptions {
  runtime::ArenaOptions arena;
  /// Where the C sources go, and what their names start with.
  std::optional<std::string> sourceFolder;
  std::string sourceName;
  bool retypesInputs = false;
};

struct ConvertOptions {
  SourceOptions source;
  bool makesBundle = false;
  /// Where `save` will put the file, for a caller that does not keep its bytes beyond that.
  std::optional<std::string> destination;
  SmallVector<quantize::QuantizedInput> quantizedInputs;
  runtime::Target target;
  MicroOptions micro;
  quantize::Request quantization;
  apps::Options app;
  check::Options check;
  std::vector<std::string> reports;
  bool optimizes = true;
  runtime::Goal goal = runtime::Goal::Size;
  llvm::StringSet<> disabledPasses;
  /// 0 is one for each core.
  unsigned threads = 0;
  bool listsRewrites = false;
};

/// For `run` and `verify`.
struct RunOptions {
  SourceOptions source;
  data::CallOptions calls;
  std::optional<std::string> litert;
  Seconds timeLimit;
  unsigned threads = 0;
};

using FlagGroups = std::vector<const FlagGroup *>;

constexpr Flag threadsFlag{"threads", FlagKind::Number, "N",
                           "Threads to compute with. Default: one for each core", Flag::Idle};
unsigned threadsOf(const Settings &settings);

/// Every flag that `convert` takes, whoever calls it.
FlagGroups convertFlags();
ConvertOptions convertOptions(const Settings &settings);

const FlagGroup &sourceFlags();
SourceOptions sourceOptions(const Settings &settings);
const FlagGroup &bundleFlags();
bool makesBundle(const Settings &settings);

const FlagGroup &targetFlags();
runtime::Target targetOf(const Settings &settings);
MicroOptions microOptions(const Settings &settings);

const FlagGroup &imageFlags();
/// What makes a picture an input of the file, which differs from the source with
/// `normalize-inside`.
data::ImageOptions sampleImageOptions(const Settings &settings);
const FlagGroup &appFlags();
apps::Options appOptions(const Settings &settings);

const FlagGroup &quantizeFlags();
quantize::Request quantizeRequest(const Settings &settings, const runtime::Target &target);

const FlagGroup &checkFlags();
check::Options checkOptions(const Settings &settings);

const FlagGroup &reportFlags();

const FlagGroup &callFlags();
RunOptions runOptions(const Settings &settings, int64_t defaultSamples);

const FlagGroup &boundFlags();
check::Bounds boundsOf(const Settings &settings);

} // namespace graphkiln
