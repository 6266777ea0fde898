// The targets whose input is a language model: its folder, as companions alone, or a bundle.

#include "Fuzz.h"
#include "driver/Commands.h"
#include "support/Protobuf.h"

#include "llvm/Support/Endian.h"

namespace graphkiln::fuzz {
namespace {

void exerciseDecoder(const Source &source, size_t length) {
  constexpr const char *modes[] = {"", "bundle", "bundle quantize=dynamic", "quantize=int4",
                                   "bundle quantize=fp16"};
  if (length % 8 == 7)
    inspectModel(source, settingsOf(""));
  else
    convertAndSave(source,
                   settingsOf(text(modes[length % std::size(modes)], " context=8 prefill=3")));
}

void runFolder(const Bytes &input) {
  std::map<std::string, Bytes> files;
  for (const auto &[path, content] : companionsOf(input.str()))
    files[path] = Bytes::copyOf(content);
  exerciseDecoder(openSource(files), input.size());
}

/// Gives one member another value, so that the text mostly stays JSON.
std::string mutateJson(std::string json, Random &random) {
  static constexpr StringRef values[] = {
      "0",     "1",        "2",        "3",          "-1",
      "0.5",   "1e-40",    "1e30",     "1e400",      "4096",
      "null",  "true",     "[]",       "{}",         "\"\"",
      "[0,0]", "\"yarn\"", "\"phi3\"", "2147483648", "9223372036854775807"};
  size_t start = json.find_first_of(":[,", random() % (json.size() + 1));
  size_t end = start == std::string::npos ? start : json.find_first_of(",]}", start + 1);
  if (end == std::string::npos || random() % 8 == 0)
    return mutateBytes(json, random);
  return json.replace(start + 1, end - start - 1, values[random() % std::size(values)]);
}

std::string mutateSafetensors(const std::string &file, Random &random) {
  constexpr size_t lengthBytes = 8;
  uint64_t length = file.size() < lengthBytes ? 0 : llvm::support::endian::read64le(file.data());
  if (length == 0 || length > file.size() - lengthBytes || random() % 4 == 0)
    return mutateWords(file, random);
  std::string header = mutateJson(file.substr(lengthBytes, length), random),
              head(lengthBytes, '\0');
  llvm::support::endian::write64le(head.data(), header.size());
  return head + header + file.substr(lengthBytes + length);
}

std::string mutateFolder(StringRef input, Random &random) {
  std::map<std::string, std::string> files = companionsOf(input);
  require(!files.empty(), "no files");
  auto &[name, chosen] = *std::next(files.begin(), random() % 2 == 0 ? 0 : random() % files.size());
  chosen = name.ends_with(".safetensors") ? mutateSafetensors(chosen, random)
                                          : mutateJson(chosen, random);
  std::string all;
  for (const auto &[path, content] : files) {
    std::string file;
    appendFieldHeader(file, CompanionPath, path.size());
    appendFieldHeader(file += path, CompanionContent, content.size());
    appendFieldHeader(all, CompanionFile, file.size() + content.size());
    all += file + content;
  }
  return all;
}

/// Most of a bundle is padding, so half of the changes go to the starts of its first two blocks.
std::string mutateBundle(StringRef input, Random &random) {
  constexpr size_t block = 16 << 10, used = 512;
  if (input.size() < 2 * block || random() % 2 == 0)
    return mutateWords(input, random);
  size_t start = random() % 2 * block;
  std::string part = mutateWords(input.substr(start, used), random);
  return input.str().replace(start, part.size(), part);
}

const Target decoderFolder("decoder", runFolder, mutateFolder);
// Any change of a bundle keeps its length, so its content chooses the mode.
const Target bundleFile(
    "bundle",
    [](const Bytes &input) { exerciseDecoder(openSource(input), llvm::count(input.str(), '\0')); },
    mutateBundle);

} // namespace
} // namespace graphkiln::fuzz
