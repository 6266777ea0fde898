// The flags that say how a model is run and judged.

#include "driver/Options.h"

#include "support/System.h"

#include "llvm/Support/Path.h"

namespace graphkiln {
namespace {

constexpr Flag litertFlag{
    "litert", FlagKind::InputPath, "LIBRARY",
    "The libLiteRt.so that runs the file, or none. Default: $GRAPHKILN_LITERT",
    Flag::AfterCalibration};

std::optional<std::string> litertOf(const Settings &settings) {
  std::string path = settings.string("litert").value_or(environmentVariable("GRAPHKILN_LITERT"));
  // A manifest puts its folder before a path.
  if (path.empty() || llvm::sys::path::filename(path) == "none")
    return std::nullopt;
  return path;
}

} // namespace

const FlagGroup &checkFlags() {
  static const FlagGroup group{
      "Checking",
      {{"verify", FlagKind::Switch, "",
        "Compare the file with the source, however large. Default: up to 1 GB of weights",
        Flag::AfterCalibration},
       {"no-verify", FlagKind::Switch, "", "Never compare them", Flag::AfterCalibration},
       litertFlag}};
  return group;
}

check::Options checkOptions(const Settings &settings) {
  using enum check::Options::When;
  if (settings.isOn("verify") && settings.isOn("no-verify"))
    usageError("--verify and --no-verify contradict each other");
  return {settings.isOn("verify")      ? Always
          : settings.isOn("no-verify") ? Never
                                       : IfAffordable,
          litertOf(settings)};
}

const FlagGroup &callFlags() {
  using enum FlagKind;
  static const FlagGroup group{
      "Data",
      {{"data", InputPath, "FILE",
        "Named arrays in .npz or .npy files, or a folder; repeatable. Default: seeded inputs",
        Flag::Repeatable},
       {"batch-size", Number, "N",
        "Rows for each call where the first size is dynamic. Default: all"},
       {"samples", Number, "N", "How many seeded inputs to make without --data"},
       {"seed", Number, "N", "The seed of those inputs. Default: 0"},
       litertFlag,
       {"time-limit", Number, "SECONDS", "For one call on LiteRT. Default: 600"},
       threadsFlag}};
  return group;
}

RunOptions runOptions(const Settings &settings, int64_t defaultSamples) {
  constexpr int64_t mostSamples = 10'000;
  for (StringRef flag : {"samples", "seed"})
    if (settings.has(flag) && settings.has("data"))
      usageError("--", flag, " applies only without --data");
  return {sourceOptions(settings),
          {settings.all("data"), settings.integer("batch-size", 1, INT32_MAX),
           settings.integer("samples", 1, mostSamples).value_or(defaultSamples),
           static_cast<uint64_t>(settings.integer("seed", 0, INT32_MAX).value_or(0))},
          litertOf(settings),
          Seconds(settings.integer("time-limit", 1, INT32_MAX).value_or(600)),
          threadsOf(settings)};
}

const FlagGroup &boundFlags() {
  using enum FlagKind;
  static const FlagGroup group{
      "Bounds",
      {{"tolerance", Number, "SHARE",
        "The largest error, as a share of the output's largest magnitude. Default for a float "
        "file: 0.0003"},
       {"min-sqnr", Number, "DB", "Default for float16 weights: 30; for a quantised file: 10"},
       {"min-top1", Number, "PERCENT",
        "The least top-1 agreement. Default for integer outputs: 100, or 80 in a file that is "
        "not all float32"}}};
  return group;
}

check::Bounds boundsOf(const Settings &settings) {
  check::Bounds given{settings.number("tolerance"), settings.number("min-sqnr"),
                      settings.number("min-top1")};
  if (given.tolerance.value_or(0) < 0)
    usageError("--tolerance cannot be negative");
  if (given.minTop1.value_or(0) < 0 || given.minTop1.value_or(0) > 100)
    usageError("--min-top1 takes a number from 0 to 100");
  return given;
}

} // namespace graphkiln
