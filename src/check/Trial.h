#pragma once

// One comparison of a model with its reference, which tells a fault from rounding.

#include "check/SelfCheck.h"
#include "runtime/Affordable.h"

#include <atomic>

namespace graphkiln::check {

/// What LiteRT gets for a run that takes the evaluator no time.
constexpr Seconds leastTimeLimit{30};

struct TooMuchWork {};

class Trials {
public:
  Trials(Judges &judges, ModuleOp reference, bool staysAffordable);
  Trials(const Trials &) = delete;
  Trials &operator=(const Trials &) = delete;
  ~Trials();

  /// Gives inputs for the judges' function; other ones for each seed.
  using Inputs = function_ref<Tensors(uint64_t seed)>;
  /// Throws a `Check` error for a fault, and `TooMuchWork`.
  Outcome run(FuncOp function, FuncOp original, Inputs inputs);

private:
  struct Finding;
  struct Calls;
  struct Answer;

  Finding tryOnce(const Calls &calls);
  void judge(Runner &runner, const Answer &answer, const Calls &calls, Finding &finding);
  std::vector<double> roundingNoise(const Calls &calls, ArrayRef<Tensor> expected);
  void observe(Value value, const Tensor &tensor);
  [[noreturn]] void reportFault(const Calls &calls, const Finding &finding);

  Judges &judges;
  ModuleOp reference;
  std::unique_ptr<Runner> referenceRunner;
  bool staysAffordable;
  /// LiteRT's kernels round quantised numbers in several ways.
  bool isCoarse;
  double work = 0;
  bool hasEmptyWindows = false;
  /// Stops the evaluator as a judge, once the reference has failed.
  std::atomic<bool> isAbandoned = false;
};

/// A copy of a module in which every float input and result is off by a few rounding errors. How
/// far that moves an output shows how far two correct ways to compute it may lie apart.
class JitteredModule {
public:
  /// With `movesIntegers`, what kernels quantise is off by a step as well.
  JitteredModule(ModuleOp original, bool movesIntegers);
  JitteredModule(const JitteredModule &) = delete;
  JitteredModule &operator=(const JitteredModule &) = delete;
  ~JitteredModule();

  ModuleOp module() const { return *copy; }

private:
  OwnedModule copy;
};

} // namespace graphkiln::check
