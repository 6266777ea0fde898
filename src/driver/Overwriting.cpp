#include "driver/Overwriting.h"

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
  for (const std::string &output : outputs) {
    std::error_code error;
    auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(output, error), error);
    if (!error && !std::filesystem::is_other(real, error) && !seen.insert(real).second)
      usageError("two outputs are both ", quote(output));
  }
}

class FilesThatAreNoOutputs final : public ModelFiles {
public:
  FilesThatAreNoOutputs(std::shared_ptr<const ModelFiles> inner, std::vector<std::string> outputs)
      : inner(std::move(inner)), outputs(std::move(outputs)) {}

  std::string describe(StringRef path) const override { return inner->describe(path); }
  std::optional<std::string> pathOnDisk(StringRef path) const override {
    return inner->pathOnDisk(path);
  }

private:
  bool has(const std::string &path) const override { return inner->contains(path); }
  Bytes load(const std::string &path) const override {
    if (std::optional<std::string> onDisk = pathOnDisk(path))
      refuseIfOutput(*onDisk, outputs, "a part of the model");
    return inner->read(path);
  }

  std::shared_ptr<const ModelFiles> inner;
  std::vector<std::string> outputs;
};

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
  source.files = std::make_shared<FilesThatAreNoOutputs>(source.files, std::move(outputs));
  return source;
}

std::vector<const FlagGroup *> withOutputFlag(std::vector<const FlagGroup *> flags) {
  static const FlagGroup output{"Output", {{"output", FlagKind::OutputPath, "FILE", ""}}};
  flags.push_back(&output);
  return flags;
}

} // namespace graphkiln
