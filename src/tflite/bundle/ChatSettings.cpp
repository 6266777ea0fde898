// The section is a Protobuf message.

#include "support/Protobuf.h"
#include "tflite/bundle/Bundle.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/LEB128.h"

namespace graphkiln::tflite {
namespace {

enum ChatField : uint8_t {
  StartToken = 1,
  StopTokens = 2,
  SamplerParameters = 4,
  MostTokens = 5,
  ModelType = 6,
  PromptTemplate = 7,
};

std::string nestedField(int number, StringRef payload) {
  std::string wire;
  appendFieldHeader(wire, number, payload.size());
  return wire + payload.str();
}

std::string integerField(unsigned number, uint64_t value) {
  std::string wire(1, static_cast<char>(number << 3U));
  llvm::raw_string_ostream os(wire);
  llvm::encodeULEB128(value, os);
  return wire;
}

std::string floatField(unsigned number, float value) {
  std::string wire(5, static_cast<char>(number << 3U | 5U));
  llvm::support::endian::write32le(&wire[1], std::bit_cast<uint32_t>(value));
  return wire;
}

std::string tokenField(ChatField number, int64_t id) {
  return nestedField(number, nestedField(1, integerField(1, id)));
}

std::optional<int64_t> tokenIn(const graphkiln::Field &field) {
  Ints ids;
  forEachField(bytesField(field.bytes(), 1),
               [&](const graphkiln::Field &id) { id.appendIntegers(ids); });
  return ids.size() == 1 ? std::optional(ids.front()) : std::nullopt;
}

} // namespace

Section ChatSettings::section() const {
  constexpr int topPSampler = 2, genericModel = 1;
  std::string wire = startToken ? tokenField(StartToken, *startToken) : "";
  for (int64_t id : stopTokens)
    wire += tokenField(StopTokens, id);
  if (sampler)
    wire += nestedField(SamplerParameters,
                        integerField(1, topPSampler) + integerField(2, sampler->topK) +
                            floatField(3, sampler->topP) + floatField(4, sampler->temperature));
  wire += integerField(MostTokens, mostTokens);
  wire += nestedField(ModelType, nestedField(genericModel, ""));
  wire += nestedField(PromptTemplate, promptTemplate);
  return {Section::Chat, {{Bytes::copyOf(wire)}}};
}

ChatSettings ChatSettings::of(const Section &section) {
  ChatSettings settings;
  forEachField(section.content.joined().str(), [&](const graphkiln::Field &field) {
    if (field.number() == StartToken)
      settings.startToken = tokenIn(field);
    else if (field.number() == MostTokens)
      settings.mostTokens = field.integer();
    else if (field.number() == PromptTemplate)
      settings.promptTemplate = field.bytes();
    else if (auto id = field.number() == StopTokens ? tokenIn(field) : std::nullopt)
      settings.stopTokens.push_back(*id);
  });
  return settings;
}

void ChatSettings::setMostTokens(Section &section, int64_t count) {
  // Of a field that is given twice, the later counts.
  if (of(section).mostTokens != count)
    section.content.pieces.push_back(Bytes::copyOf(integerField(MostTokens, count)));
}

} // namespace graphkiln::tflite
