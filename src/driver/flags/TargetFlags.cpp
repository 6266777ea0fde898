#include "driver/Options.h"

namespace graphkiln {

const FlagGroup &targetFlags() {
  using enum FlagKind;
  static const FlagGroup group{
      "Target",
      {{"target", Text, "cpu|gpu|micro", "What the model is fitted to. Default: cpu"},
       {"runtime", Text, "VERSION", "The oldest release that must load the file, such as 2.14"},
       {"max-arena", Text, "BYTES", "For micro: fit the whole arena into this, such as 64k",
        Flag::AfterCalibration},
       {"memory-plan", Switch, "", "For micro: embed a plan for a smaller arena. Not for Vela",
        Flag::AfterCalibration},
       {"no-memory-plan", Switch, "", "For micro: embed no plan, even to meet --max-arena",
        Flag::AfterCalibration},
       {"retype-inputs", Switch, "", "For micro: let int64 inputs be int32, and float16 float32"},
       {"emit-c", OutputPath, "DIR", "For micro: also write the model and its op resolver as C",
        Flag::AfterCalibration},
       {"c-name", Text, "NAME", "Starts the names of those files and symbols. Default: model",
        Flag::AfterCalibration}}};
  return group;
}

runtime::Target targetOf(const Settings &settings) {
  runtime::Target target;
  target.device =
      static_cast<runtime::Device>(settings.choice("target", runtime::deviceNames).value_or(0));
  if (std::optional<std::string> spelling = settings.string("runtime")) {
    target.runtime = lite::Release::parse(*spelling);
    if (target.runtime < lite::Release())
      usageError("--runtime takes a release of TensorFlow Lite from 1.5 on, such as 2.14, not ",
                 quote(*spelling));
  }
  if (target.device != runtime::Device::Micro)
    for (StringRef flag : {"max-arena", "emit-c", "memory-plan", "no-memory-plan", "retype-inputs"})
      if (flag == "max-arena" || flag == "emit-c" ? settings.has(flag) : settings.isOn(flag))
        usageError("--", flag, " needs --target micro");
  return target;
}

MicroOptions microOptions(const Settings &settings) {
  if (settings.has("c-name") && !settings.has("emit-c"))
    usageError("--c-name needs --emit-c");
  std::string name = settings.string("c-name").value_or("model");
  auto isWordCharacter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  if (name.empty() || !llvm::isAlpha(name.front()) || !llvm::all_of(name, isWordCharacter))
    usageError("--c-name takes a letter and then letters, digits or _, not ", quote(name));
  bool wantsPlan = settings.isOn("memory-plan"), refusesPlan = settings.isOn("no-memory-plan");
  if (wantsPlan && refusesPlan)
    usageError("--memory-plan and --no-memory-plan exclude each other");
  using enum runtime::PlanUse;
  return {{settings.byteCount("max-arena"), wantsPlan     ? Always
                                            : refusesPlan ? Never
                                                          : IfNeeded},
          settings.string("emit-c"),
          name,
          settings.isOn("retype-inputs")};
}

} // namespace graphkiln
