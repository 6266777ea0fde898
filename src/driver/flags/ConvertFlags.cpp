#include "driver/Options.h"

#include "builder/Rewrite.h"
#include "lite/Pass.h"

namespace graphkiln {
namespace {

const FlagGroup inputFlags{
    "Inputs",
    {{"quantized-input", FlagKind::Text, "NAME=TYPE,SCALE,ZERO",
      "A float input takes integers q, which stand for SCALE * (q - ZERO); repeatable",
      Flag::Repeatable}}};

const FlagGroup compilerFlags{
    "Compiler",
    {{"no-optimize", FlagKind::Switch, "", "Write the graph as it was lowered"},
     {"optimize-for", FlagKind::Text, "size|speed",
      "speed lets the file grow, to run faster on the CPU. Default: size", Flag::AfterCalibration},
     {"disable-pass", FlagKind::Text, "NAME",
      "Switch off a pass or rewrite (see `graphkiln passes`); repeatable", Flag::Repeatable},
     threadsFlag,
     {"stats", FlagKind::Switch, "", "Also list the ops written and the rewrites fired",
      Flag::AfterCalibration}}};

quantize::QuantizedInput parseQuantizedInput(StringRef given) {
  auto [name, rest] = given.rsplit('=');
  SmallVector<StringRef> parts;
  rest.split(parts, ',');
  quantize::QuantizedInput input{name.str()};
  if (parts.size() != 3 || !llvm::is_contained({"int8", "uint8", "int16"}, parts[0]) ||
      parts[1].getAsDouble(input.scale) || parts[2].getAsInteger(10, input.zeroPoint))
    usageError("--quantized-input takes NAME=TYPE,SCALE,ZERO_POINT, such as image=uint8,0.5,128; ",
               "not ", quote(given));
  input.storage = *dtypeNamed(parts[0]);
  // The file holds a float, and the evaluator must use the same number.
  input.scale = static_cast<float>(input.scale);
  if (!std::isnormal(static_cast<float>(input.scale)) || input.scale < 0)
    usageError("the scale of ", quote(name), " must be above 0");
  bool isSymmetric = input.storage == DType::Int16;
  if (isSymmetric
          ? input.zeroPoint != 0
          : input.zeroPoint < lowestOf(input.storage) || input.zeroPoint > highestOf(input.storage))
    usageError(input.storage, " cannot have the zero point ", input.zeroPoint);
  return input;
}

llvm::StringSet<> disabledPasses(const Settings &settings) {
  std::vector<std::string> known;
  for (const Pass *pass : allPasses())
    known.push_back(pass->name.str());
  for (const Rewrite *rewrite : allRewrites())
    known.push_back(rewrite->name.str());
  for (const std::string &name : settings.all("disable-pass"))
    if (!llvm::is_contained(known, name))
      usageError("there is no pass ", quote(name), "; the nearest is ",
                 quote(nearestName(name, known)));
  return {llvm::from_range, settings.all("disable-pass")};
}

runtime::Goal goalOf(const Settings &settings) {
  auto goal = runtime::Goal(settings.choice("optimize-for", runtime::goalNames).value_or(0));
  if (goal == runtime::Goal::Speed && settings.isOn("no-optimize"))
    usageError("--optimize-for speed and --no-optimize contradict each other");
  return goal;
}

std::vector<std::string> reportPaths(const Settings &settings) {
  for (StringRef path : settings.all("report"))
    if (!path.ends_with_insensitive(".html") && !path.ends_with_insensitive(".json"))
      usageError("--report takes a name that ends in .html or .json, not ", quote(path));
  return settings.all("report");
}

} // namespace

const FlagGroup &reportFlags() {
  static const FlagGroup group{
      "Report",
      {{"report", FlagKind::OutputPath, "FILE.html|FILE.json",
        "Write a page about the graph, its size, work, error and memory; repeatable",
        Flag::Repeatable | Flag::AfterCalibration}}};
  return group;
}

unsigned threadsOf(const Settings &settings) {
  constexpr int64_t mostThreads = 1024;
  return settings.integer("threads", 1, mostThreads).value_or(0);
}

FlagGroups convertFlags() {
  return {&sourceFlags(), &inputFlags,   &targetFlags(), &quantizeFlags(), &imageFlags(),
          &appFlags(),    &checkFlags(), &reportFlags(), &compilerFlags,   &bundleFlags()};
}

ConvertOptions convertOptions(const Settings &settings) {
  runtime::Target target = targetOf(settings);
  return {.source = sourceOptions(settings),
          .makesBundle = makesBundle(settings),
          .quantizedInputs =
              llvm::map_to_vector(settings.all("quantized-input"), parseQuantizedInput),
          .target = target,
          .micro = microOptions(settings),
          .quantization = quantizeRequest(settings, target),
          .app = appOptions(settings),
          .check = checkOptions(settings),
          .reports = reportPaths(settings),
          .optimizes = !settings.isOn("no-optimize"),
          .goal = goalOf(settings),
          .disabledPasses = disabledPasses(settings),
          .threads = threadsOf(settings),
          .listsRewrites = settings.isOn("stats")};
}

} // namespace graphkiln
