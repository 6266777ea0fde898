// The flags that choose a part of the source.

#include "driver/Options.h"

#include "support/Limits.h"

namespace graphkiln {
namespace {

std::optional<int64_t> parseSize(StringRef spelling) {
  int64_t size = 0;
  if (spelling.trim().getAsInteger(10, size) || size < -1 || !std::in_range<int32_t>(size))
    return std::nullopt;
  return size;
}

InputTensor parseInputTensor(StringRef value) {
  if (!value.contains('='))
    return {value.str(), std::nullopt};
  auto [name, sizes] = value.rsplit('=');
  SmallVector<StringRef> parts;
  if (!sizes.empty())
    sizes.split(parts, ',');
  Ints shape;
  for (StringRef part : parts) {
    std::optional<int64_t> size = parseSize(part);
    if (!size || std::ssize(parts) > limits::rank)
      usageError("--input-tensor takes NAME or NAME=1,224,224,3 (-1 for a dynamic size), not ",
                 quote(value));
    shape.push_back(*size);
  }
  return {name.str(), shape};
}

void refuseRepeats(StringRef flag, ArrayRef<std::string> names) {
  llvm::StringSet<> seen;
  for (const std::string &name : names)
    if (!seen.insert(name).second)
      usageError("--", flag, " names ", quote(name), " twice");
}

} // namespace

const FlagGroup &sourceFlags() {
  using enum FlagKind;
  static const FlagGroup group{
      "Source",
      {{"signature", Text, "NAME", "Signature to take; repeatable. Default: all", Flag::Repeatable},
       {"tags", Text, "A,B", "Tags of the MetaGraph. Default: serve, or the only one"},
       {"input-tensor", Text, "NAME[=SHAPE]",
        "Fix an input's shape (1,224,224,3; -1 stays dynamic), or cut the graph there; repeatable",
        Flag::Repeatable},
       {"output-tensor", Text, "NAME", "Tensor to compute; repeatable. Default: the model's own",
        Flag::Repeatable},
       {"tf-interface", Switch, "",
        "Name tensors (serving_default_x:0) and choose signatures as TensorFlow does"},
       {"dim", Text, "NAME=SIZE", "Fix a named dimension of an ONNX or JAX model; repeatable",
        Flag::Repeatable},
       {"channels-last", Switch, "", "Make the images of an ONNX or PyTorch model NHWC, not NCHW"},
       {"context", Number, "N", "Tokens that a language model's cache holds. Default: 1024"},
       {"prefill", Number, "N", "Tokens of a prefill signature; repeatable. Default: 128",
        Flag::Repeatable},
       {"unroll", Switch, "", "Unroll loops of known length"},
       {"allow-custom-ops", Switch, "", "Write unknown ops as custom ops"},
       {"allow-flex", Switch, "", "Write unsupported TensorFlow ops as Flex ops"},
       {"plugin", InputPath, "LIBRARY", "A shared library that defines custom ops; repeatable",
        Flag::Repeatable}}};
  return group;
}

SourceOptions sourceOptions(const Settings &settings) {
  SourceOptions options;
  options.signatures = settings.all("signature");
  refuseRepeats("signature", options.signatures);
  if (std::optional<std::string> tags = settings.string("tags")) {
    options.tags.emplace();
    for (StringRef tag : llvm::split(*tags, ','))
      if (!tag.trim().empty())
        options.tags->push_back(tag.trim().str());
  }
  for (const std::string &value : settings.all("input-tensor"))
    options.inputs.push_back(parseInputTensor(value));
  refuseRepeats("input-tensor",
                llvm::map_to_vector(options.inputs, [](const InputTensor &i) { return i.name; }));
  options.outputs = settings.all("output-tensor");
  refuseRepeats("output-tensor", options.outputs);
  for (StringRef value : settings.all("dim")) {
    auto [name, spelling] = value.rsplit('=');
    std::optional<int64_t> size = parseSize(spelling);
    if (!size || *size < 0)
      usageError("--dim takes NAME=SIZE, not ", quote(value));
    options.dims[name.str()] = *size;
  }
  options.context = settings.integer("context", 1, longestContext);
  for (const std::string &value : settings.all("prefill")) {
    Settings one;
    one.add("prefill", value);
    options.prefills.push_back(*one.integer("prefill", 1, longestContext));
  }
  options.plugins = settings.all("plugin");
  options.channelsLast = settings.isOn("channels-last");
  options.tfInterface = settings.isOn("tf-interface");
  // MediaPipe takes no loops.
  options.unroll = settings.isOn("unroll") || settings.has("labels");
  options.allowCustomOps = settings.isOn("allow-custom-ops");
  options.allowFlex = settings.isOn("allow-flex");
  options.keepsDetectionOp = settings.string("target") == "micro";
  return options;
}

const FlagGroup &bundleFlags() {
  static const FlagGroup group{"Language models",
                               {{"bundle", FlagKind::Switch, "",
                                 "Add the tokeniser and chat settings, for LiteRT-LM. Default: for "
                                 "an output in .litertlm"}}};
  return group;
}

bool makesBundle(const Settings &settings) {
  return settings.isOn("bundle") ||
         StringRef(settings.string("output").value_or("")).ends_with_insensitive(".litertlm");
}

} // namespace graphkiln
