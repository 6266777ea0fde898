#pragma once

#include "driver/Conversion.h"

namespace graphkiln::fuzz {

using Random = std::mt19937_64;

/// One reader, fuzzed through to the written file. Define each at namespace scope.
struct Target {
  /// May throw an `Error`. Anything else that it throws is a finding.
  using Run = void (*)(const Bytes &input);
  using Mutate = std::string (*)(StringRef input, Random &random);
  Target(StringRef name, Run run, Mutate mutate);

  Run run;
  Mutate mutate;
};

/// An input of several files is its main file, followed by one such Protobuf field for each other
/// file. The readers skip a field that they do not know.
enum CompanionField : uint16_t { CompanionFile = 1000, CompanionPath = 1, CompanionContent = 2 };
std::map<std::string, std::string> companionsOf(StringRef input);

/// libFuzzer's own changes.
std::string mutateBytes(StringRef input, Random &random);
/// Changes one number of a flatbuffer in place.
std::string mutateWords(StringRef input, Random &random);
/// Changes, repeats or drops one field at any depth, and keeps the lengths around it right.
std::string mutateMessage(StringRef input, Random &random);
/// Changes the checkpoint among the companions, and mostly keeps its checksums right.
std::string mutateCheckpoint(StringRef input, Random &random);

/// A file in a folder that is emptied after each run.
std::string scratchPath(StringRef name);
/// From words such as `quantize=int8 unroll`.
Settings settingsOf(StringRef words);
/// Converts, writes the file, and reads it again.
Conversion convertAndSave(const Source &source, const Settings &settings);

} // namespace graphkiln::fuzz
