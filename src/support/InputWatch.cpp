#include "support/InputWatch.h"

#include "support/Error.h"
#include "support/Job.h"
#include "support/System.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Process.h"

#include <csignal>
#include <filesystem>
#include <sys/mman.h>

namespace graphkiln {
namespace {

class Watch;

struct WatchRegistry {
  /// No mapping is read while this is held, so the handler of a fault can take it.
  std::mutex mutex;
  /// By their ends, each with its start.
  std::map<const char *, std::pair<const char *, WatchedInput *>> mappings;
  std::map<const Job *, Watch *> innermost;
  struct sigaction hostAction{};
  /// What the signals of a crash did before `exitOnCrashFromChangedInput`.
  std::map<int, struct sigaction> crashActions;
  size_t pageSize = llvm::sys::Process::getPageSizeEstimate();
};

/// Never destroyed, since a host may end while a job runs.
WatchRegistry &watchRegistry() {
  static auto *registry = new WatchRegistry;
  return *registry;
}

bool fillWithZeros(char *address) {
  WatchRegistry &registry = watchRegistry();
  std::scoped_lock lock(registry.mutex);
  char *page = address - reinterpret_cast<uintptr_t>(address) % registry.pageSize;
  auto found = registry.mappings.upper_bound(page);
  if (found == registry.mappings.end() || page < found->second.first)
    return false;
  found->second.second->isSpoilt = true;
  return mmap(page, found->first - page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
              0) != MAP_FAILED;
}

void onBusError(int number, siginfo_t *info, void *context) {
  bool isFault = info->si_code == BUS_ADRERR;
  if (isFault && fillWithZeros(static_cast<char *>(info->si_addr)))
    return;
  const struct sigaction &host = watchRegistry().hostAction;
  if (host.sa_handler == SIG_IGN && info->si_code <= 0)
    return;
  if (host.sa_handler == SIG_DFL || host.sa_handler == SIG_IGN) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  } else if ((host.sa_flags & SA_SIGINFO) != 0) {
    host.sa_sigaction(number, info, context);
  } else {
    host.sa_handler(number);
  }
}

bool handlesBusErrors() {
  struct sigaction current{};
  sigaction(SIGBUS, nullptr, &current);
  return current.sa_sigaction == onBusError;
}

constexpr StringRef changeMessage = " changed while it was being read\n";
constexpr StringRef changeAdvice = "try again when nothing is writing to it";

bool hasChanged(const WatchedInput &input) {
  return input.isSpoilt || FileStamp::of(input.absolutePath) != input.stamp;
}

class Watch {
public:
  explicit Watch(const WatchedInputs &earlier) : earlier(earlier) {
    WatchRegistry &registry = watchRegistry();
    std::scoped_lock lock(registry.mutex);
    if (registry.innermost.empty() && !handlesBusErrors()) {
      struct sigaction action{};
      action.sa_sigaction = onBusError;
      action.sa_flags = SA_SIGINFO | SA_ONSTACK;
      sigaction(SIGBUS, &action, &registry.hostAction);
    }
    outer = std::exchange(registry.innermost[&currentJob()], this);
  }
  Watch(const Watch &) = delete;
  Watch &operator=(const Watch &) = delete;

  ~Watch() {
    WatchRegistry &registry = watchRegistry();
    std::scoped_lock lock(registry.mutex);
    if (outer)
      registry.innermost[&currentJob()] = outer;
    else
      registry.innermost.erase(&currentJob());
    // The host may have installed another handler meanwhile.
    if (registry.innermost.empty() && handlesBusErrors())
      sigaction(SIGBUS, &registry.hostAction, nullptr);
  }

  /// Null outside `watchInputs`.
  static Watch *current() {
    WatchRegistry &registry = watchRegistry();
    std::scoped_lock lock(registry.mutex);
    auto found = registry.innermost.find(&currentJob());
    return found == registry.innermost.end() ? nullptr : found->second;
  }

  std::shared_ptr<WatchedInput> note(const std::string &path, const FileStamp &stamp) {
    std::scoped_lock lock(mutex);
    if (!inputs.contains(path))
      inputs[path] =
          std::make_shared<WatchedInput>(quote(path), std::filesystem::absolute(path), stamp);
    if (inputs[path]->stamp != stamp)
      inputs[path]->isSpoilt = true;
    isConcluded = false;
    return inputs[path];
  }

  void check() {
    std::scoped_lock lock(mutex);
    for (const auto &input : llvm::make_second_range(inputs))
      if (hasChanged(*input))
        failFor(*input);
    // These are not opened again, so they may well be removed or replaced.
    for (const auto &input : llvm::make_second_range(earlier)) {
      std::optional<FileStamp> now = FileStamp::of(input->absolutePath);
      bool isRewritten = now && now->inode == input->stamp.inode && now != input->stamp;
      if (input->mappings > 0 && (input->isSpoilt || isRewritten))
        failFor(*input);
    }
    isConcluded = true;
  }

  WatchedInputs inputs;
  bool isConcluded = false;

private:
  [[noreturn]] static void failFor(const WatchedInput &input) {
    throwError(ErrorKind::File, text(input.quotedName, changeMessage, changeAdvice));
  }

  const WatchedInputs &earlier;
  Watch *outer;
  std::mutex mutex;
};

/// Takes no lock and allocates nothing: the crash may have come in the middle of either.
void onCrash(int number) {
  WatchRegistry &registry = watchRegistry();
  for (const Watch *watch : llvm::make_second_range(registry.innermost)) {
    for (const auto &input : llvm::make_second_range(watch->inputs)) {
      if (!hasChanged(*input))
        continue;
      for (StringRef piece : std::initializer_list<StringRef>{
               "error: ", input->quotedName, changeMessage, "  ", changeAdvice, "\n"})
        writeTo(Stream::Error, piece);
      std::_Exit(1);
    }
  }
  sigaction(number, &registry.crashActions[number], nullptr);
  // A fault comes again by itself, with its address.
  if (number == SIGABRT || registry.crashActions[number].sa_handler == SIG_DFL)
    std::raise(number);
}

} // namespace

void exitOnCrashFromChangedInput() {
  struct sigaction action{};
  action.sa_handler = onCrash;
  action.sa_flags = SA_ONSTACK;
  for (int number : {SIGSEGV, SIGABRT, SIGFPE, SIGILL})
    sigaction(number, &action, &watchRegistry().crashActions[number]);
}

bool exitsOnCrashFromChangedInput() { return !watchRegistry().crashActions.empty(); }

WatchedInputs watchInputs(function_ref<void()> work, const WatchedInputs &earlier) {
  Watch watch(earlier);
  try {
    work();
  } catch (const std::exception &) {
    if (!currentJob().isCancelled())
      watch.check();
    throw;
  }
  concludeInputs();
  return std::move(watch.inputs);
}

void requireInputsUnchanged() {
  if (Watch *watch = Watch::current())
    watch->check();
}

void concludeInputs() {
  if (Watch *watch = Watch::current(); watch && !watch->isConcluded)
    watch->check();
}

std::shared_ptr<const void> watchMapping(const std::string &path, const FileStamp &stamp,
                                         StringRef range) {
  Watch *watch = Watch::current();
  if (!watch)
    return nullptr;
  std::shared_ptr<WatchedInput> input = watch->note(path, stamp);
  if (range.empty())
    return nullptr;
  WatchRegistry &registry = watchRegistry();
  ++input->mappings;
  std::shared_ptr<const void> registration(range.end(), [input, &registry](const char *end) {
    std::scoped_lock lock(registry.mutex);
    registry.mappings.erase(end);
    --input->mappings;
  });
  std::scoped_lock lock(registry.mutex);
  registry.mappings[range.end()] = {range.begin(), input.get()};
  return registration;
}

} // namespace graphkiln
