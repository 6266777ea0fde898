#include "apps/Description.h"

#include "apps/AppMetadata_generated.h"
#include "support/Bytes.h"

#include "llvm/ADT/STLExtras.h"

namespace graphkiln::apps {
namespace {

using Holds = PortDescription::Holds;

template <typename Table> Table &append(std::vector<std::unique_ptr<Table>> &tables) {
  return *tables.emplace_back(std::make_unique<Table>());
}

schema::ContentT contentOf(const PortDescription &port) {
  schema::ContentT content;
  if (port.holds == Holds::Features) {
    content.meaning.Set(schema::FeaturesT());
  } else if (port.holds == Holds::Boxes) {
    // Where the left, top, right and bottom edges lie.
    using Order = std::vector<uint32_t>;
    content.meaning.Set(schema::BoxesT{
        .order = port.boxes.startsWithX ? Order{0, 1, 2, 3} : Order{1, 0, 3, 2},
        .form = schema::BoxForm::Edges,
        .unit = port.boxes.isInPixels ? schema::BoxUnit::Pixels : schema::BoxUnit::Shares});
  } else {
    content.meaning.Set(schema::ImageT{
        .colours = port.holds == Holds::Colours ? schema::Colours::Rgb : schema::Colours::Grey});
  }
  if (port.isOfDetections || port.holds == Holds::Masks)
    content.axes = std::make_unique<schema::AxesT>(
        schema::AxesT{.first = port.isOfDetections ? 2 : 1, .last = 2});
  return content;
}

void fill(schema::PortT &stored, const PortDescription &port) {
  stored.name = port.name;
  stored.content = std::make_unique<schema::ContentT>(contentOf(port));
  stored.extremes = std::make_unique<schema::ExtremesT>();
  if (!port.mean.empty()) {
    append(stored.steps)
        .processing.Set(schema::NormalizationT{.mean = port.mean, .deviation = port.deviation});
    for (auto [mean, deviation] : llvm::zip_equal(port.mean, port.deviation)) {
      auto [lowest, highest] = std::minmax({-mean / deviation, (255 - mean) / deviation});
      stored.extremes->lowest.push_back(lowest);
      stored.extremes->highest.push_back(highest);
    }
  }
  if (!port.labelFile.empty())
    append(stored.files) = {.name = port.labelFile,
                            .use = port.holdsClasses ? schema::FileUse::ValueLabels
                                                     : schema::FileUse::AxisLabels};
}

template <typename T> std::vector<T> copyOf(const flatbuffers::Vector<T> *list) {
  return list ? std::vector<T>(list->begin(), list->end()) : std::vector<T>();
}

template <typename T> using Tables = flatbuffers::Vector<flatbuffers::Offset<T>>;
template <typename T> std::vector<const T *> tablesOf(const Tables<T> *list) {
  return list ? std::vector<const T *>(list->begin(), list->end()) : std::vector<const T *>();
}

PortDescription descriptionOf(const schema::Port *stored) {
  PortDescription port{flatbuffers::GetString(stored->name())};
  if (const auto *boxes = stored->content() ? stored->content()->meaning_as_Boxes() : nullptr;
      boxes && boxes->form() == schema::BoxForm::Edges) {
    std::vector<uint32_t> order = copyOf(boxes->order());
    port.holds = Holds::Boxes;
    port.boxes = {order.empty() || order.front() == 0, boxes->unit() == schema::BoxUnit::Pixels};
  }
  for (const schema::Step *step : tablesOf(stored->steps()))
    if (const schema::Normalization *normalization = step->processing_as_Normalization()) {
      port.mean = copyOf(normalization->mean());
      port.deviation = copyOf(normalization->deviation());
    }
  // Further ones are translations.
  for (const schema::File *file : tablesOf(stored->files()))
    if (port.labelFile.empty() &&
        (file->use() == schema::FileUse::AxisLabels || file->use() == schema::FileUse::ValueLabels))
      port.labelFile = flatbuffers::GetString(file->name());
  return port;
}

} // namespace

std::string encode(const Description &description) {
  schema::ModelT model;
  model.name = description.name;
  model.oldest_reader = "1.0.0";
  schema::GraphT &graph = append(model.graphs);
  for (const PortDescription &input : description.inputs)
    fill(append(graph.inputs), input);
  std::vector<std::string> detections;
  for (const PortDescription &output : description.outputs) {
    fill(append(graph.outputs), output);
    if (output.isOfDetections)
      detections.push_back(output.name);
  }
  if (!detections.empty()) {
    append(graph.output_groups) = {.name = "detection_result", .ports = detections};
    model.oldest_reader = "1.2.0";
  }
  flatbuffers::FlatBufferBuilder builder;
  schema::FinishModelBuffer(builder, schema::Model::Pack(builder, &model));
  return {reinterpret_cast<const char *>(builder.GetBufferPointer()), builder.GetSize()};
}

std::optional<Description> decode(StringRef content) {
  // Tables can share their strings, each of which is copied.
  constexpr size_t mostTables = 256, mostBytes = 1 << 20;
  Bytes aligned = Bytes::copyOf(content);
  flatbuffers::Verifier verifier(aligned.str().bytes_begin(), std::min(aligned.size(), mostBytes),
                                 /*max_depth=*/16, mostTables);
  if (!schema::VerifyModelBuffer(verifier))
    return std::nullopt;
  const schema::Model *model = schema::GetModel(aligned.data());
  Description description{flatbuffers::GetString(model->name())};
  if (std::vector<const schema::Graph *> graphs = tablesOf(model->graphs()); !graphs.empty()) {
    for (const schema::Port *input : tablesOf(graphs.front()->inputs()))
      description.inputs.push_back(descriptionOf(input));
    for (const schema::Port *output : tablesOf(graphs.front()->outputs()))
      description.outputs.push_back(descriptionOf(output));
  }
  return description;
}

} // namespace graphkiln::apps
