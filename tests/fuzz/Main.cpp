// graphkiln-fuzz --target=NAME [libFuzzer's flags] FOLDERS or FILES

#include "Fuzz.h"
#include "support/Job.h"
#include "tflite/Reader.h"

#include "llvm/Support/xxhash.h"

#include <unistd.h>

namespace graphkiln::fuzz {
namespace {

namespace fs = std::filesystem;

std::map<std::string, const Target *> &targets() {
  static std::map<std::string, const Target *> all;
  return all;
}

const Target *chosen = nullptr;

const fs::path &scratchFolder() {
  static const fs::path folder = fs::temp_directory_path() / text("graphkiln-fuzz-", getpid());
  return folder;
}

[[noreturn]] void reportFinding(StringRef what, StringRef message) {
  llvm::errs() << "finding: " << what << ": " << message << '\n';
  std::abort();
}

/// A few slow inputs and their offspring would take most of the time.
bool isUnusuallySlow(std::chrono::duration<double> taken) {
  static double usualSeconds = 0.02;
  constexpr double slow = 4;
  constexpr double memory = 100;
  usualSeconds += (std::min(taken.count(), slow * usualSeconds) - usualSeconds) / memory;
  // On a slow machine, a target with few seeds would otherwise lose them all.
  static int alwaysKept = 32;
  alwaysKept -= alwaysKept > 0;
  return alwaysKept == 0 && taken.count() > std::max(slow * usualSeconds, 0.04);
}

void judge(const Error &error) {
  constexpr size_t longestMessage = 4000;
  StringRef message = error.what();
  if (message.size() > longestMessage)
    reportFinding("a long error", message.take_front(longestMessage));
  if (message.contains("a fault of graphkiln's"))
    reportFinding("a wrong result", message);
}

} // namespace

Target::Target(StringRef name, Run run, Mutate mutate) : run(run), mutate(mutate) {
  targets()[name.str()] = this;
}

std::string scratchPath(StringRef name) { return scratchFolder() / name.str(); }

Settings settingsOf(StringRef words) {
  Settings settings;
  for (StringRef word : llvm::split(words, ' '))
    if (auto [name, value] = word.split('='); !name.empty())
      settings.add(name, value.empty() ? "true" : value.str());
  settings.add("threads", "1");
  return settings;
}

Conversion convertAndSave(const Source &source, const Settings &settings) {
  Conversion conversion = convert(source, convertOptions(settings));
  save(conversion, scratchPath("result.tflite"));
  try {
    importSource(*conversion.context, openSource(scratchPath("result.tflite")), {});
  } catch (const Error &error) {
    reportFinding("the result cannot be read", error.what());
  }
  return conversion;
}

// These names are libFuzzer's.
extern "C" int LLVMFuzzerInitialize(const int *argc, char *const *const *argv) {
  for (StringRef argument : ArrayRef(*argv, *argc))
    if (argument.consume_front("--target=") && targets().contains(argument.str()))
      chosen = targets()[argument.str()];
  if (!chosen) {
    llvm::errs() << "give --target= one of: " << llvm::join(llvm::make_first_range(targets()), " ")
                 << '\n';
    std::exit(2);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  Job job;
  job.threads = 1;
  JobScope scope(job);
  fs::create_directories(scratchFolder());
  auto start = std::chrono::steady_clock::now();
  constexpr int keep = 0, discard = -1;
  int verdict = keep;
  try {
    chosen->run(Bytes::copyOf({data, size}));
  } catch (const Error &error) {
    judge(error);
    // What comes of a refused input is nearly always refused too, so few are bred from.
    verdict = llvm::xxh3_64bits(StringRef(data, size)) % 8 == 0 ? keep : discard;
  }
  fs::remove_all(scratchFolder());
  return isUnusuallySlow(std::chrono::steady_clock::now() - start) ? discard : verdict;
}

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t room, unsigned seed) {
  Random random(seed);
  std::string changed;
  try {
    changed = (random() % 16 == 0 ? mutateBytes : chosen->mutate)({data, size}, random);
  } catch (const Error &) {
    changed = mutateBytes({data, size}, random);
  }
  return changed.copy(data, room);
}

} // namespace graphkiln::fuzz
