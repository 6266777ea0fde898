// `graphkiln tflite_convert`: the flags of TensorFlow's command of that name, as those of
// `convert`.

#include "Convert.h"
#include "support/Job.h"

#include "llvm/Support/Format.h"

namespace graphkiln::cli {
namespace {

std::vector<const FlagGroup *> tfliteConvertFlags() {
  using enum FlagKind;
  static const FlagGroup files{
      "Files",
      {{"output_file", OutputPath, "FILE", "The file to write (required)"},
       {"saved_model_dir", InputPath, "FOLDER", "A SavedModel"},
       {"graph_def_file", InputPath, "FILE", "A frozen GraphDef"},
       {"keras_model_file", InputPath, "FILE", "Needs the Python package, and Keras"}}};
  static const FlagGroup source{
      "Source",
      {{"saved_model_tag_set", Text, "A,B", "Default: serve"},
       {"saved_model_signature_key", Text, "A,B", "Default: all"},
       {"input_arrays", Text, "A,B", "Input tensors"},
       {"input_shapes", Text, "1,2:3,4", "Their shapes"},
       {"output_arrays", Text, "A,B", "Output tensors"},
       {"allow_custom_ops", Switch, "", "Write unknown ops as custom ops"},
       {"target_ops", Text, "A,B",
        "TFLITE_BUILTINS; SELECT_TF_OPS to allow Flex ops; TFLITE_BUILTINS_INT8 to allow no float "
        "op"},
       {"output_format", Text, "TFLITE", "No other format is written"}}};
  static const FlagGroup quantization{
      "Quantisation",
      {{"post_training_quantize", Switch, "", "Store weights in 8 bits"},
       {"quantize_weights", Switch, "", "The same"},
       {"quantize_to_float16", Switch, "", "With either: in float16 instead"},
       {"inference_type", Text, "FLOAT|INT8|UINT8", "Of a quantisation-aware model's interface"},
       {"inference_input_type", Text, "FLOAT|INT8|UINT8", "Default: as --inference_type"},
       {"mean_values", Text, "M,M", "An integer input q stands for (q - M) / S"},
       {"std_dev_values", Text, "S,S", "See --mean_values"},
       {"default_ranges_min", Number, "X", "Refused: made-up ranges give wrong results"},
       {"default_ranges_max", Number, "X", "Refused"}}};
  static const FlagGroup idle{"Accepted, with no effect on the result",
                              {{"enable_v1_converter", Switch, "", ""},
                               {"experimental_new_converter", Switch, "", ""},
                               {"experimental_new_quantizer", Switch, "", ""},
                               {"experimental_select_user_tf_ops", Text, "A,B", ""},
                               {"custom_opdefs", Text, "TEXT", ""},
                               {"drop_control_dependency", Switch, "", ""},
                               {"reorder_across_fake_quant", Switch, "", ""},
                               {"change_concat_input_ranges", Text, "TRUE|FALSE", ""},
                               {"conversion_summary_dir", Text, "FOLDER", ""},
                               {"dump_graphviz_dir", Text, "FOLDER", ""},
                               {"dump_graphviz_video", Switch, "", ""}}};
  return {&files, &source, &quantization, &idle};
}

std::vector<std::string> itemsOf(const Settings &given, StringRef flag, char separator = ',') {
  std::vector<std::string> items;
  if (std::optional<std::string> list = given.string(flag))
    for (StringRef item : llvm::split(*list, separator))
      items.push_back(item.trim().str());
  return items;
}

void translateFiles(const Settings &given, Settings &result) {
  for (const char *flag : {"saved_model_dir", "graph_def_file", "keras_model_file"})
    for (const std::string &path : given.all(flag))
      result.add("model", path);
  if (result.all("model").size() != 1)
    usageError("give one of --saved_model_dir, --graph_def_file and --keras_model_file");
  result.add("output", requiredSetting(given, "output_file"));
  if (StringRef(given.string("output_format").value_or("TFLITE")).upper() != "TFLITE")
    usageError(
        "--output_format must be TFLITE; to see the graph, use `graphkiln convert --report`");
}

void translateSource(const Settings &given, Settings &result) {
  result.add("tf-interface", "true");
  if (std::optional<std::string> tags = given.string("saved_model_tag_set"))
    result.add("tags", *tags);
  for (const std::string &key : itemsOf(given, "saved_model_signature_key"))
    result.add("signature", key);
  std::vector<std::string> inputs = itemsOf(given, "input_arrays");
  std::vector<std::string> shapes = itemsOf(given, "input_shapes", ':');
  if (!shapes.empty() && shapes.size() != inputs.size())
    usageError("--input_shapes needs a shape for each of --input_arrays");
  for (auto [i, name] : llvm::enumerate(inputs))
    result.add("input-tensor", shapes.empty() || shapes[i].empty() ? name : name + '=' + shapes[i]);
  for (const std::string &name : itemsOf(given, "output_arrays"))
    result.add("output-tensor", name);
  if (given.isOn("allow_custom_ops"))
    result.add("allow-custom-ops", "true");
  for (const std::string &set : itemsOf(given, "target_ops")) {
    if (set == "SELECT_TF_OPS")
      result.add("allow-flex", "true");
    else if (set != "TFLITE_BUILTINS" && set != "TFLITE_BUILTINS_INT8")
      usageError("--target_ops takes TFLITE_BUILTINS, TFLITE_BUILTINS_INT8 and SELECT_TF_OPS, ",
                 "not ", quote(set));
  }
}

std::optional<std::string> integerTypeOf(const Settings &given, StringRef flag) {
  std::string name = StringRef(given.string(flag).value_or("float")).lower();
  if (name == "float" || name == "float32")
    return std::nullopt;
  if (name != "int8" && name != "uint8" && name != "quantized_uint8")
    usageError("--", flag, " takes FLOAT, INT8 or UINT8, not ", quote(*given.string(flag)));
  return name == "int8" ? "int8" : "uint8";
}

void translateInputScales(const Settings &given, StringRef type, Settings &result) {
  std::vector<std::string> inputs = itemsOf(given, "input_arrays");
  std::vector<std::string> means = itemsOf(given, "mean_values");
  std::vector<std::string> deviations = itemsOf(given, "std_dev_values");
  if (inputs.empty() || means.size() != inputs.size() || deviations.size() != inputs.size())
    usageError(
        "integer inputs need --input_arrays, with --mean_values and --std_dev_values for each");
  for (auto [name, meanText, deviationText] : llvm::zip(inputs, means, deviations)) {
    double mean = 0;
    double deviation = 0;
    if (StringRef(meanText).getAsDouble(mean) || StringRef(deviationText).getAsDouble(deviation))
      usageError("--mean_values and --std_dev_values take numbers");
    double zeroPoint = std::floor(mean + 0.5);
    if (zeroPoint != mean)
      warn(text("the mean of ", quote(name), " is rounded to a zero point of ", zeroPoint));
    result.add("quantized-input",
               text(name, '=', type, llvm::format(",%.17g,%.0f", 1 / deviation, zeroPoint)));
  }
}

void translateQuantization(const Settings &given, Settings &result) {
  if (given.has("default_ranges_min") || given.has("default_ranges_max"))
    usageError("made-up ranges give wrong results, so --default_ranges_min and _max are refused\n",
               "use `graphkiln convert --quantize int8 --calibration DATA`");
  bool shrinksWeights = given.isOn("post_training_quantize") || given.isOn("quantize_weights");
  if (given.isOn("quantize_to_float16") && !shrinksWeights)
    usageError("--quantize_to_float16 needs --post_training_quantize");
  std::optional<std::string> outputType = integerTypeOf(given, "inference_type");
  std::vector<std::string> opSets = itemsOf(given, "target_ops");
  if (!opSets.empty() && llvm::all_equal(opSets) && opSets.front() == "TFLITE_BUILTINS_INT8") {
    if (shrinksWeights && !outputType)
      usageError("TFLITE_BUILTINS_INT8 needs integer activations, and so calibration data\n",
                 "use `graphkiln convert --quantize int8 --integer-only --calibration DATA`");
    result.add("integer-only", "true");
  }
  if (outputType)
    result.add("output-type", *outputType);
  else if (shrinksWeights)
    result.add("quantize", given.isOn("quantize_to_float16") ? "fp16" : "dynamic");
  if (std::optional<std::string> inputType = integerTypeOf(
          given, given.has("inference_input_type") ? "inference_input_type" : "inference_type"))
    translateInputScales(given, *inputType, result);
}

int runTfliteConvert(const Settings &given) {
  Settings settings;
  translateFiles(given, settings);
  translateSource(given, settings);
  translateQuantization(given, settings);
  return runConvert(settings);
}

const Command tfliteConvertCommand("tflite_convert",
                                   "Convert, with the flags of TensorFlow's tflite_convert", {},
                                   tfliteConvertFlags, runTfliteConvert);

} // namespace
} // namespace graphkiln::cli
