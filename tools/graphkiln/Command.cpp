#include "Command.h"

#include "support/Printable.h"
#include "support/System.h"

namespace graphkiln::cli {
namespace {

Stream resultStream = Stream::Output;

std::vector<const Command *> &registry() {
  static std::vector<const Command *> commands;
  return commands;
}

} // namespace

Command::Command(const char *name, const char *help, std::vector<Positional> positionals,
                 Flags flags, Body run)
    : name(name), help(help), positionals(std::move(positionals)), flags(flags), run(run) {
  registry().push_back(this);
}

std::vector<const Command *> allCommands() {
  std::vector<const Command *> commands = registry();
  auto key = [](const Command *c) {
    return std::pair(StringRef(c->name) != "convert", StringRef(c->name));
  };
  llvm::sort(commands, [&](const Command *a, const Command *b) { return key(a) < key(b); });
  return commands;
}

std::string requiredSetting(const Settings &settings, StringRef name) {
  std::optional<std::string> value = settings.string(name);
  if (!value || value->empty())
    usageError("--", name, " is required");
  return *value;
}

void keepOutputsApart(const Command &command, const Settings &settings) {
  for (const FlagGroup *group : command.flags()) {
    for (const Flag &flag : group->flags) {
      if (flag.kind != FlagKind::OutputPath)
        continue;
      for (const std::string &path : settings.all(flag.name)) {
        if (StringRef(flag.name).starts_with("output") && leadsTo(path, Stream::Error))
          usageError("the output ", quote(path), " is also the standard error, ",
                     "whose messages would damage it");
        if (leadsTo(path, Stream::Output))
          resultStream = Stream::Error;
      }
    }
  }
}

void print(StringRef content) {
  std::error_code error = writeTo(resultStream, printable(content));
  if (error && error != std::errc::broken_pipe && resultStream == Stream::Output)
    throwError(ErrorKind::File, text("cannot write the standard output: ", error.message()));
}

void printToStandardError(StringRef content) { writeTo(Stream::Error, printable(content)); }

} // namespace graphkiln::cli
