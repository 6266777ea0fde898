#include "Command.h"

#include <cerrno>
#include <unistd.h>

namespace graphkiln::cli {
namespace {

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

void print(StringRef content) {
  while (!content.empty()) {
    ssize_t written = write(STDOUT_FILENO, content.data(), content.size());
    if (written < 0 && errno == EPIPE)
      return;
    if (written < 0 && errno != EINTR)
      throwError(ErrorKind::File, text("cannot write the standard output: ", std::strerror(errno)));
    content = content.drop_front(std::max<ssize_t>(written, 0));
  }
}

} // namespace graphkiln::cli
