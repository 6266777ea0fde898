#include "import/tf/format/Vocabulary.h"

#include "llvm/ADT/Sequence.h"

namespace graphkiln::tf {

Vocabulary::Vocabulary(StringRef content, int64_t size, StringRef delimiter, int64_t firstNumber)
    : delimiter(delimiter), firstNumber(firstNumber) {
  require(delimiter.size() == 1, "the delimiter must be one character");
  while (!content.empty() && std::ssize(lines) != size) {
    auto [line, rest] = content.split('\n');
    content = rest;
    std::erase(lines.emplace_back(line), '\r');
    require(!lines.back().empty(), "line ", lines.size(), " of the vocabulary is empty");
  }
  require(std::ssize(lines) >= size, "the vocabulary has ", counted(lines.size(), "line"), ", not ",
          size);
}

std::string Vocabulary::field(size_t line, int64_t index) const {
  constexpr int64_t lineNumber = -1;
  constexpr int64_t wholeLine = -2;
  if (index == lineNumber)
    return text(checkedAdd(firstNumber, static_cast<int64_t>(line)));
  if (index == wholeLine)
    return lines[line];
  SmallVector<StringRef> fields;
  StringRef(lines[line]).split(fields, delimiter);
  require(index >= 0 && index < std::ssize(fields), "line ", line + 1,
          " of the vocabulary has no column ", index);
  return fields[index].str();
}

Tensor Vocabulary::column(int64_t index, DType type) const {
  auto fields =
      llvm::map_to_vector(llvm::seq(lines.size()), [&](size_t line) { return field(line, index); });
  int64_t count = std::ssize(fields);
  if (type == DType::String)
    return Tensor::fromStrings(count, SmallVector<StringRef>(fields.begin(), fields.end()));
  Ints integers(count);
  std::vector<double> reals(count);
  for (auto [spelling, integer, real] : llvm::zip(fields, integers, reals)) {
    StringRef number = StringRef(spelling).trim();
    if (isFloat(type) ? number.getAsDouble(real) : number.getAsInteger(10, integer))
      refuse(quote(spelling), " in the vocabulary is not a number of type ", type);
  }
  return isFloat(type) ? Tensor::fromDoubles(type, count, reals)
                       : Tensor::fromInts(type, count, integers);
}

} // namespace graphkiln::tf
