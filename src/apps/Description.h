#pragma once

// What `TFLITE_METADATA` tells an app about a model's first subgraph.

#include "support/Text.h"

#include <optional>
#include <vector>

namespace graphkiln::apps {

constexpr llvm::StringLiteral metadataName = "TFLITE_METADATA";

/// As `--boxes` spells them.
constexpr std::array<StringRef, 4> boxFormatNames{"yxyx", "xyxy", "yxyx-pixels", "xyxy-pixels"};
struct BoxFormat {
  bool startsWithX = false, isInPixels = false;

  StringRef name() const { return boxFormatNames.at((startsWithX ? 1 : 0) + (isInPixels ? 2 : 0)); }
};

struct PortDescription {
  enum class Holds : uint8_t { Features, Colours, Grey, Masks, Boxes };

  std::string name;
  Holds holds = Holds::Features;
  BoxFormat boxes;
  /// Whether each place along the last axis is one detection's, or with `Boxes` one edge's.
  bool isOfDetections = false;
  /// An input is `(pixel - mean) / deviation`.
  std::vector<float> mean, deviation;
  /// The appended file that names its classes, if any.
  std::string labelFile;
  /// Whether its values are classes. Otherwise the places along an axis are.
  bool holdsClasses = false;
};

struct Description {
  /// The task, such as `ImageClassifier`.
  std::string name;
  std::vector<PortDescription> inputs, outputs;
};

std::string encode(const Description &description);
/// Nothing if it is damaged.
std::optional<Description> decode(StringRef content);

} // namespace graphkiln::apps
