// Turns the command line into settings, and errors into exit codes.

#include "Command.h"
#include "Terminal.h"
#include "support/InputWatch.h"
#include "support/System.h"
#include "support/Version.h"

#include <CLI/CLI.hpp>

namespace graphkiln::cli {
namespace {

constexpr int failureExit = 1;
constexpr int usageExit = 2;

std::string spellingOf(StringRef name) {
  StringRef shortName = name == "output" ? "-o," : name == "jobs" ? "-j," : "";
  return text(shortName, "--", name);
}

void declare(CLI::App &app, const Command &command, Settings &settings) {
  auto storeAs = [&settings](const char *name) {
    return [&settings, name](const CLI::results_t &values) {
      for (const std::string &value : values)
        settings.add(name, value);
      return true;
    };
  };
  for (const Positional &positional : command.positionals)
    app.add_option(StringRef(positional.name).upper(), storeAs(positional.name), positional.help)
        ->required(positional.required);
  for (const FlagGroup *group : command.flags()) {
    for (const Flag &flag : group->flags) {
      std::string spelling = spellingOf(flag.name);
      CLI::Option *option =
          flag.kind == FlagKind::Switch
              ? app.add_flag_callback(
                    spelling, [&] { settings.add(flag.name, "true"); }, flag.help)
              : app.add_option(spelling, storeAs(flag.name), flag.help)->type_name(flag.valueName);
      option->group(group->title);
      if (flag.is(Flag::Repeatable))
        option->take_all();
    }
  }
}

/// Refuses the first word that looks like a flag or a command, and is none.
void refuseMisspelling(const CLI::App &app) {
  bool hasCommand = !app.get_subcommands().empty();
  const CLI::App &parser = hasCommand ? *app.get_subcommands().front() : app;
  std::vector<std::string> flags, commands;
  for (const CLI::Option *option : parser.get_options())
    for (const std::string &name : option->get_lnames())
      flags.push_back("--" + name);
  for (const Command *command : allCommands())
    if (!StringRef(command->help).empty())
      commands.emplace_back(command->name);
  for (StringRef word : parser.remaining()) {
    word = word.split('=').first;
    if (word.starts_with("-") && word != "--")
      usageError("there is no option ", quote(word), "; the nearest is ",
                 quote(nearestName(word, flags)));
    if (!hasCommand)
      usageError("there is no command ", quote(word), "; the nearest is ",
                 quote(nearestName(word, commands)));
  }
}

int run(int argc, char **argv) {
  CLI::App app("Compiles trained models to .tflite for LiteRT.", "graphkiln");
  app.set_version_flag("--version", text("graphkiln ", version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  Settings settings;
  for (const Command *command : allCommands()) {
    CLI::App *parser = app.add_subcommand(command->name, command->help);
    // A command without help is for the program's own use.
    parser->group(StringRef(command->help).empty() ? "" : "Commands");
    declare(*parser, *command, settings);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success &request) {
    return app.exit(request);
  } catch (const CLI::ParseError &error) {
    refuseMisspelling(app);
    std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    usageError(error.what(), "\nsee `graphkiln ", command, "--help`");
  }
  for (const Command *command : allCommands()) {
    if (!app.got_subcommand(command->name))
      continue;
    keepOutputsApart(*command, settings);
    int exitCode = 0;
    watchInputs([&] { exitCode = command->run(settings); });
    return exitCode;
  }
  usageError("a command is required\nsee `graphkiln --help`");
}

} // namespace
} // namespace graphkiln::cli

int main(int argc, char **argv) {
  using namespace graphkiln;
  cli::TerminalJob &job = cli::terminal();
  JobScope scope(job);
  exitOnCrashFromChangedInput();
  try {
    return cli::run(argc, argv);
  } catch (const Error &error) {
    job.printError(error.what());
    reraiseInterrupt();
    return error.kind() == ErrorKind::Usage ? cli::usageExit : cli::failureExit;
  } catch (const std::bad_alloc &) {
    job.printError("not enough memory");
  } catch (const std::exception &error) {
    job.printError(text("internal error: ", error.what()));
  }
  return cli::failureExit;
}
