// The targets whose input goes with a model, which is always model.pbtxt.

#include "Fuzz.h"
#include "batch/Worker.h"
#include "driver/Commands.h"

namespace graphkiln::fuzz {
namespace {

Bytes fixedModel() { return Bytes::mapFile(FUZZ_FOLDER "/model.pbtxt"); }

std::string stored(StringRef name, const Bytes &content) {
  writeFile(scratchPath(name), content.str());
  return scratchPath(name);
}

void runArrays(const Bytes &input) {
  std::string path = stored("arrays.npz", input);
  data::saveNpz(scratchPath("copy.npz"), data::loadArrays(path));
  Source source = openSource(fixedModel());
  if (input.size() % 2 == 0)
    convertAndSave(source,
                   settingsOf(text("quantize=int8 calibration=", path, " evaluation=", path)));
  else
    data::saveNpz(scratchPath("out.npz"),
                  runModel(source, settingsOf(text("data=", path))).outputs);
}

void runTable(const Bytes &input) {
  std::string path = stored("table.csv", input);
  convertAndSave(openSource(fixedModel()),
                 settingsOf(text("quantize=int8 calibration=", path, " evaluation=", path)));
}

void runLabels(const Bytes &input) {
  convertAndSave(openSource(fixedModel()), settingsOf(text("labels=", stored("labels", input))));
}

void runStatistics(const Bytes &input) {
  std::string path = stored("statistics.json", input);
  StringRef mode = input.size() % 2 == 0 ? "int8" : "int16";
  // Given twice, they are merged.
  convertAndSave(openSource(fixedModel()),
                 settingsOf(text("quantize=", mode, " statistics=", path, " statistics=", path,
                                 " save-statistics=", scratchPath("merged.json"))));
}

/// A manifest can name any file of the machine.
bool staysInScratch(const batch::Task &task) {
  std::vector<std::string> paths{task.source, task.output};
  for (const FlagGroup *group : convertFlags())
    for (const Flag &flag : group->flags)
      if (flag.kind == FlagKind::InputPath || flag.kind == FlagKind::OutputPath)
        llvm::append_range(paths, task.settings.all(flag.name));
  return llvm::all_of(paths, [](StringRef path) {
    return path.starts_with(scratchPath("")) && !path.contains("..");
  });
}

void runManifest(const Bytes &input) {
  stored("model.pbtxt", fixedModel());
  data::saveNpz(scratchPath("samples.npz"),
                {{"x", Tensor::fromDoubles(DType::Float32, {2, 4, 4, 1}, 0.5)}});
  for (const batch::Task &task : batch::readManifest(stored("kiln.toml", input)))
    if (staysInScratch(task))
      batch::runTask(task, nullptr);
}

const Target arrays("numpy", runArrays, mutateBytes);
const Target table("table", runTable, mutateBytes);
const Target labels("labels", runLabels, mutateBytes);
const Target statistics("statistics", runStatistics, mutateBytes);
const Target manifest("manifest", runManifest, mutateBytes);

} // namespace
} // namespace graphkiln::fuzz
