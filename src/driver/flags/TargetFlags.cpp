#include "driver/Options.h"

namespace graphkiln {

const FlagGroup &targetFlags() {
  using enum FlagKind;
  static const FlagGroup group{
      "Target",
      {{"target", Text, "cpu|gpu|micro", "What the model is fitted to. Default: cpu"},
       {"runtime", Text, "VERSION", "The oldest release that must load the file, such as 2.14"},
       {"max-arena", Text, "BYTES", "For micro: fail if the tensors need more, such as 64k",
        Flag::AfterCalibration},
       {"no-memory-plan", Switch, "", "For micro: leave the planning to the interpreter or to Vela",
        Flag::AfterCalibration},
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
    for (StringRef flag : {"max-arena", "emit-c", "no-memory-plan"})
      if (flag == "no-memory-plan" ? settings.isOn(flag) : settings.has(flag))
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
  return {{settings.byteCount("max-arena"), !settings.isOn("no-memory-plan")},
          settings.string("emit-c"),
          name};
}

} // namespace graphkiln
