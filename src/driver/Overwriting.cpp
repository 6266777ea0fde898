#include "driver/Overwriting.h"

#include "support/System.h"

namespace graphkiln {
namespace {

void refuseIfOutput(const std::string &input, ArrayRef<std::string> outputs, StringRef role) {
  std::error_code ignored;
  for (const std::string &output : outputs)
    if (std::filesystem::is_regular_file(output, ignored) &&
        std::filesystem::equivalent(input, output, ignored))
      usageError("the output ", quote(output), " is ", role, "; choose another name");
}

void refuseSharedOutputs(ArrayRef<std::string> outputs) {
  std::set<std::filesystem::path> seen;
  for (auto [index, output] : llvm::enumerate(outputs)) {
    std::error_code error;
    auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(output, error), error);
    if ((!error && !std::filesystem::is_other(real, error) && !seen.insert(real).second) ||
        llvm::any_of(outputs.take_front(index), std::bind_front(isSameFile, output)))
      usageError("two outputs are both ", quote(output));
  }
}

} // namespace

Source refuseOverwriting(Source source, const Settings &settings,
                         ArrayRef<const FlagGroup *> flags) {
  std::vector<std::string> outputs;
  for (const FlagGroup *group : flags)
    for (const Flag &flag : group->flags)
      if (flag.kind == FlagKind::OutputPath)
        llvm::append_range(outputs, settings.all(flag.name));
  refuseSharedOutputs(outputs);
  refuseIfOutput(source.path, outputs, "the model itself");
  for (const FlagGroup *group : flags)
    for (const Flag &flag : group->flags)
      if (flag.kind == FlagKind::InputPath)
        for (const std::string &input : settings.all(flag.name))
          refuseIfOutput(input, outputs, text("also given as --", flag.name));
  source.files =
      watchedFiles(source.files, [files = source.files, outputs](const std::string &path) {
        if (std::optional<std::string> onDisk = files->pathOnDisk(path))
          refuseIfOutput(*onDisk, outputs, "a part of the model");
      });
  return source;
}

std::vector<const FlagGroup *> withOutputFlag(std::vector<const FlagGroup *> flags) {
  static const FlagGroup output{"Output", {{"output", FlagKind::OutputPath, "FILE", ""}}};
  flags.push_back(&output);
  return flags;
}

} // namespace graphkiln
