// The targets whose input is a model.

#include "Fuzz.h"
#include "Programs.h"
#include "data/Arrays.h"
#include "data/SeededInputs.h"
#include "driver/Commands.h"
#include "lite/Functions.h"

namespace graphkiln::fuzz {
namespace {

/// Only a model that was cheap to check is run on samples.
void calibrate(const Source &source) {
  Conversion conversion = convertAndSave(source, settingsOf(""));
  if (conversion.report.getObject("check")->getBoolean("done") != true)
    return;
  FuncOp function = lite::entryFunctions(*conversion.module).front();
  data::NamedTensors samples;
  for (auto [index, input] : llvm::enumerate(data::seededInputs(function, 0, 2)))
    samples.push_back({lite::inputName(function, index), input});
  std::string path = scratchPath("samples.npz");
  data::saveNpz(path, samples);
  convertAndSave(source, settingsOf(text("quantize=int8 calibration=", path)));
}

/// The length of an input chooses what is done with it, so that any model is an input as it is.
void exercise(const Source &source, size_t length) {
  switch (length % 16) {
  case 0: inspectModel(source, settingsOf(text("report=", scratchPath("report.html")))); break;
  case 1: calibrate(source); break;
  case 2: convertAndSave(source, settingsOf("quantize=dynamic")); break;
  case 3: convertAndSave(source, settingsOf("quantize=int4")); break;
  case 4: convertAndSave(source, settingsOf("quantize=fp16 target=gpu")); break;
  case 5: convertAndSave(source, settingsOf(text("target=micro emit-c=", scratchPath("c")))); break;
  case 6: convertAndSave(source, settingsOf("no-optimize allow-custom-ops")); break;
  case 7: convertAndSave(source, settingsOf("unroll runtime=2.14")); break;
  default: convertAndSave(source, settingsOf(""));
  }
}

void runModel(StringRef format, const Bytes &input) {
  std::map<std::string, Bytes> files;
  for (const auto &[path, content] : companionsOf(input.str()))
    files[path] = Bytes::copyOf(content);
  files["model"] = input;
  exercise({filesInMemory("", std::move(files)), "model", allFrontEnds().at(format)}, input.size());
}

void runFile(const Bytes &input) { exercise(openSource(input), input.size()); }

const Target
    graphDef("graph-def", [](const Bytes &input) { runModel("graph_def", input); }, mutateMessage);
const Target savedModel(
    "saved-model", [](const Bytes &input) { runModel("saved_model", input); }, mutateMessage);
const Target checkpoint(
    "checkpoint", [](const Bytes &input) { runModel("saved_model", input); }, mutateCheckpoint);
const Target onnxModel("onnx", [](const Bytes &input) { runModel("onnx", input); }, mutateMessage);
// Bytecode is made of single bytes, and the flatbuffer around it must keep its length.
const Target jaxExport("jax", runFile, [](StringRef input, Random &random) {
  std::string bytes = input.str();
  if (bytes.empty() || random() % 8 == 0)
    return mutateWords(input, random);
  char &byte = bytes[random() % bytes.size()];
  byte = static_cast<char>(random() % 4 == 0 ? random() : byte + 2 * (random() % 9) - 8);
  return bytes;
});
const Target pt2Model("pt2", [](const Bytes &input) { runModel("pt2", input); }, mutateProgram);
const Target tfliteModel("tflite", runFile, mutateWords);
const Target archive("archive", runFile, mutateBytes);

} // namespace
} // namespace graphkiln::fuzz
