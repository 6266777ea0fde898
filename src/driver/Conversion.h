#pragma once

#include "driver/Source.h"
#include "support/OutputFile.h"
#include "tflite/Writer.h"

#include "llvm/Support/JSON.h"

namespace graphkiln {

/// Calibration statistics that several conversions have in common. The first one fills them in.
struct SharedStatistics {
  std::optional<Bytes> content;
};

/// A conversion on its way through the stages, and then its result.
struct Conversion {
  Source source;
  Settings settings;
  /// Null, or valid while the stages run.
  SharedStatistics *sharedStatistics;
  std::unique_ptr<MLIRContext> context;
  OwnedModule module;
  /// Set before `Stage::afterSerializing`.
  tflite::FileImage image;

  /// What `--json` prints and the APIs return. Its keys are public.
  llvm::json::Object report;
  /// Lines for a person, as a label and a text.
  std::vector<std::pair<std::string, std::string>> summary;
  /// Written only when the whole conversion has succeeded.
  SideFiles sideFiles;
};

/// An optional part of the pipeline, with flags of its own. It is made before the model is read,
/// and checks its settings then. `convert` calls the hooks in the order that they have here.
class Stage {
public:
  virtual ~Stage() = default;
  virtual void afterImport(Conversion & /*conversion*/) {}
  /// The module is optimised and legal, and not yet quantised.
  virtual void beforeQuantizing(Conversion & /*conversion*/) {}
  virtual void quantize(Conversion & /*conversion*/) {}
  /// The last chance to change the module.
  virtual void beforeSerializing(Conversion & /*conversion*/) {}
  virtual void afterSerializing(Conversion & /*conversion*/) {}
};

/// Define one at namespace scope. For each hook, stages take turns by their `position`.
struct StageDefinition {
  enum class Position : uint8_t { Inputs, Target, Quantize, Check, Report };
  using Factory = std::unique_ptr<Stage> (*)(const Settings &settings);
  StageDefinition(Position position, FlagGroup flags, Factory make);

  Position position;
  FlagGroup flags;
  Factory make;
};

/// Every flag that `convert` takes, whoever calls it.
std::vector<const FlagGroup *> convertFlags();

/// Converts in memory, within the current job. Writes no file.
Conversion convert(Source source, Settings settings, SharedStatistics *statistics = nullptr);

/// Writes the side files, and the model if it has a path.
void save(const Conversion &conversion, const std::optional<std::string> &path);

} // namespace graphkiln
