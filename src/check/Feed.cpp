#include "check/Feed.h"

#include "eval/kernels/RealValues.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "support/Job.h"

namespace graphkiln::check {
namespace {

bool sizesSuit(ArrayRef<int64_t> given, ArrayRef<int64_t> declared) {
  return llvm::equal(given, declared, [](int64_t a, int64_t b) { return b < 0 || a == b; });
}

} // namespace

std::optional<Feed::Cut> Feed::cutFor(ArrayRef<int64_t> given, const lite::Shape &declared,
                                      std::optional<int64_t> batchSize) {
  Ints sizes = declared.hasRank() ? declared.sizesOrDynamic() : Ints(given.size(), -1);
  if (!given.empty() && !sizes.empty() &&
      sizesSuit(given.drop_front(), ArrayRef(sizes).drop_front())) {
    int64_t rows = sizes[0] >= 0 ? sizes[0] : batchSize.value_or(given[0]);
    if (rows > 0 && given[0] > rows && (sizes[0] < 0 || given[0] % rows == 0))
      return Cut{ceilDiv(given[0], rows), rows, Ints(given)};
  }
  if (sizesSuit(given, sizes))
    return Cut{1, 0, Ints(given)};
  if (!given.empty() && given[0] > 0 && sizesSuit(given.drop_front(), sizes))
    return Cut{given[0], 0, Ints(given.drop_front())};
  Ints batched{1};
  llvm::append_range(batched, given);
  return sizesSuit(batched, sizes) ? std::optional(Cut{1, 0, batched}) : std::nullopt;
}

Feed::Feed(const Call &call, std::optional<int64_t> batchSize) : call(call) {
  FuncOp function = call.function;
  for (auto [i, array] : llvm::enumerate(call.inputs)) {
    lite::Shape declared = lite::shapeOf(function.getArgument(i));
    std::string name = quote(lite::inputName(function, i));
    std::optional<Cut> cut = cutFor(array.shape(), declared, batchSize);
    if (!cut)
      refuse("the input ", name, " has the shape ", declared, ", and its array ", array.shape(),
             "\nsamples go along the first axis; --input-tensor gives an input another shape");
    require(count == 1 || cut->count == 1 || cut->count == count, "the array for ", name, " holds ",
            cut->count, " samples, and an earlier one ", count);
    if (cut->count > count)
      std::tie(count, rows) = std::pair(cut->count, cut->rows);
    cuts.push_back(std::move(*cut));
  }
}

std::vector<Tensor> Feed::sample(int64_t index) const {
  FuncOp function = call.function;
  std::vector<Tensor> inputs;
  for (auto [input, array, cut] : llvm::zip(function.getArguments(), call.inputs, cuts)) {
    Ints shape = cut.shape;
    Bytes bytes = array.bytes();
    if (cut.count > 1) {
      int64_t first = index * std::max<int64_t>(cut.rows, 1);
      if (cut.rows > 0)
        shape[0] = std::min(cut.rows, array.dim(0) - first);
      bytes = bytes.slice(first * (array.byteSize() / array.dim(0)),
                          product(shape) * elementSize(array.dtype()));
    }
    try {
      inputs.push_back(storedAs({array.dtype(), shape, bytes}, input.getType()));
    } catch (const Error &error) {
      throw error.within("input " + quote(lite::inputName(function, input.getArgNumber())));
    }
  }
  return inputs;
}

std::vector<Tensor> Feed::runAll(function_ref<std::vector<Tensor>(ArrayRef<Tensor>)> run) const {
  std::vector<std::vector<Tensor>> outputs(call.recorded.size());
  for (int64_t i = 0; i < count; ++i) {
    reportProgress("running", i, count);
    for (auto [all, one] : llvm::zip(outputs, run(sample(i))))
      all.push_back(one);
  }
  std::vector<Tensor> joined;
  for (auto [i, all] : llvm::enumerate(outputs))
    joined.push_back(join(all, outputKey(call, i)));
  return joined;
}

Tensor Feed::join(ArrayRef<Tensor> outputs, StringRef name) const {
  const Tensor &first = outputs.front();
  if (count == 1)
    return first;
  bool hasBatch = rows > 0 && first.rank() > 0 && first.dim(0) == rows;
  ArrayRef<int64_t> rowShape = first.shape().drop_front(hasBatch ? 1 : 0);
  Ints shape{0};
  llvm::append_range(shape, rowShape);
  std::vector<Bytes> strings;
  for (const Tensor &output : outputs) {
    require(output.rank() == first.rank() && output.shape().take_back(rowShape.size()) == rowShape,
            "the output ", quote(name), " has the shape ", first.shape(), " for one sample and ",
            output.shape(), " for another\nmake each sample a call: in:NAME, in1:NAME and so on");
    shape[0] += hasBatch ? output.dim(0) : 1;
    if (output.dtype() == DType::String)
      strings.push_back(output.bytes());
  }
  Bytes joined = Tensor::allocate(first.dtype(), shape).bytes();
  char *end = joined.mutableData();
  for (const Tensor &output : outputs)
    end = llvm::copy(output.bytes().str(), end);
  return {first.dtype(), shape, joined.keepingAlive(strings)};
}

Tensor storedAs(const Tensor &array, Type type) {
  DType wanted = lite::dtypeOf(type);
  DType given = array.dtype();
  if (given == wanted)
    return array;
  auto isNumber = [](DType t) { return isFloat(t) || isInteger(t) || t == DType::Bool; };
  if (isComplex(given) && isComplex(wanted)) {
    auto partOf = [](DType t) { return t == DType::Complex64 ? DType::Float32 : DType::Float64; };
    Tensor parts(partOf(given), {array.size(), 2}, array.bytes());
    return {wanted, array.shape(), parts.convertedTo(partOf(wanted)).bytes()};
  }
  require(isNumber(given) && isNumber(wanted), "it takes ", wanted, ", not ", given);
  if (lite::isQuantized(type) && isFloat(given))
    return eval::quantize(array.convertedTo(DType::Float32), type);
  Tensor converted = array.convertedTo(wanted);
  require(isFloat(wanted) || converted.toDoubles() == array.toDoubles(), "it takes ", wanted,
          ", which cannot hold the values of its ", given, " array");
  return converted;
}

Tensor realNumbers(const Tensor &stored, Type type) {
  return lite::isQuantized(type) ? eval::dequantize(stored, type) : stored;
}

Tensor retyped(const Tensor &stored, Type from, Type to) {
  return lite::elementTypeOf(from) == lite::elementTypeOf(to)
             ? stored
             : storedAs(realNumbers(stored, from), to);
}

} // namespace graphkiln::check
