#pragma once

#include "driver/Settings.h"

namespace graphkiln::cli {

/// An argument without a flag. Its value is in the settings under `name`.
struct Positional {
  const char *name;
  const char *help;
  bool required = true;
};

/// A subcommand. Define one at namespace scope, in a file of its own.
struct Command {
  using Flags = std::vector<const FlagGroup *> (*)();
  /// Returns the exit code, or throws `Error`.
  using Body = int (*)(const Settings &settings);
  Command(const char *name, const char *help, std::vector<Positional> positionals, Flags flags,
          Body run);

  const char *name;
  const char *help;
  std::vector<Positional> positionals;
  /// A flag named `output` is also `-o`, and one named `jobs` also `-j`.
  Flags flags;
  Body run;
};

std::vector<const Command *> allCommands();

/// The value of a flag without which the command cannot run.
std::string requiredSetting(const Settings &settings, StringRef name);
/// If the command is to write a file to the standard output, `print` gives way to it.
void keepOutputsApart(const Command &command, const Settings &settings);
/// Writes to standard output, with control characters escaped. A closed pipe is no error.
void print(StringRef content);
void printToStandardError(StringRef content);

} // namespace graphkiln::cli
