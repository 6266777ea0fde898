#include "tflite/Reader.h"

#include "tflite/read/Interface.h"

namespace graphkiln::tflite {

std::vector<EntryPoint> entryPointsOf(const Bytes &content) {
  ModelFile file(content);
  std::vector<EntryPoint> points;
  for (const Interface &entry : chooseEntryPoints(file, {})) {
    EntryPoint &point = points.emplace_back(entry.signature, entry.subgraph);
    for (const Port &input : entry.inputs)
      point.inputs.push_back(input.tensor);
    for (const Port &output : entry.outputs) {
      point.outputs.push_back(output.tensor);
      point.outputTypes.push_back(
          static_cast<DType>(tensorIn(file.subgraph(entry.subgraph), output.tensor).dtype()));
    }
  }
  return points;
}

} // namespace graphkiln::tflite
