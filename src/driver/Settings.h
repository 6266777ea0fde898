#pragma once

#include "support/Error.h"

#include <map>
#include <optional>
#include <vector>

namespace graphkiln {

enum class FlagKind : uint8_t { Switch, Text, Number, InputPath, OutputPath };

/// A setting, as the command line, the manifest, the C API and Python all spell it.
struct Flag {
  enum Trait : uint8_t {
    Repeatable = 1,
    /// Conversions that differ only in such flags have the same calibration statistics.
    AfterCalibration = 2,
    /// Nor does it change anything that is written.
    Idle = 4 | AfterCalibration,
  };
  constexpr bool is(Trait trait) const { return (traits & trait) == trait; }

  /// The long name, without dashes in front.
  const char *name;
  FlagKind kind;
  /// Stands for the value in the help, such as `FILE` or `cpu|gpu|micro`.
  const char *valueName;
  const char *help;
  int traits = 0;
};

/// Flags that the help lists under one heading.
struct FlagGroup {
  const char *title;
  std::vector<Flag> flags;
};

/// Values by flag name, still as text. A value of the wrong form is a usage error.
class Settings {
public:
  /// A switch has the value `true` or `false`.
  void add(StringRef name, std::string value);
  /// Refuses an unknown name, suggesting the nearest, and a repeated flag that may not repeat.
  void check(ArrayRef<const FlagGroup *> groups) const;

  bool has(StringRef name) const { return !all(name).empty(); }
  ArrayRef<std::string> all(StringRef name) const;
  std::optional<std::string> string(StringRef name) const;
  bool isOn(StringRef name) const;
  std::optional<int64_t> integer(StringRef name, int64_t least, int64_t most) const;
  /// Finite.
  std::optional<double> number(StringRef name) const;
  /// Takes a suffix such as `k`, `MB` or `GiB`; `k` and `KiB` are 1024, `kB` is 1000.
  std::optional<uint64_t> byteCount(StringRef name) const;
  /// The position of the value among `choices`.
  std::optional<size_t> choice(StringRef name, ArrayRef<StringRef> choices) const;

  const std::map<std::string, std::vector<std::string>, std::less<>> &entries() const {
    return values;
  }

private:
  std::map<std::string, std::vector<std::string>, std::less<>> values;
};

/// The candidate that is fewest edits from `name`.
std::string nearestName(StringRef name, ArrayRef<std::string> candidates);

} // namespace graphkiln
