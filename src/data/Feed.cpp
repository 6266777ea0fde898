#include "data/Feed.h"

#include "data/Numbers.h"
#include "lite/Functions.h"
#include "lite/Values.h"
#include "support/Job.h"

namespace graphkiln::data {
namespace {

bool sizesSuit(ArrayRef<int64_t> given, ArrayRef<int64_t> declared) {
  return llvm::equal(given, declared, [](int64_t a, int64_t b) { return b < 0 || a == b; });
}

} // namespace

std::optional<Feed::Cut> Feed::cutFor(ArrayRef<int64_t> given, const lite::Shape &declared,
                                      std::optional<int64_t> batchSize, bool isDataSet) {
  Ints sizes = declared.hasRank() ? declared.sizesOrDynamic()
                                  : Ints(given.size() - (isDataSet && !given.empty()), -1);
  bool hasRows = !given.empty() && (given[0] > 0 || isDataSet);
  if (hasRows && !sizes.empty() && sizesSuit(given.drop_front(), ArrayRef(sizes).drop_front())) {
    int64_t rows = sizes[0] >= 0 ? sizes[0] : batchSize.value_or(given[0]);
    if (rows > 0 && (isDataSet || sizes[0] < 0 || given[0] % rows == 0))
      return Cut{isDataSet ? given[0] / rows : ceilDiv(given[0], rows), rows};
  }
  if (sizesSuit(given, sizes))
    return Cut();
  if (hasRows && sizesSuit(given.drop_front(), sizes))
    return Cut{given[0], 1, -1};
  Ints batched{1};
  llvm::append_range(batched, given);
  return sizesSuit(batched, sizes) ? std::optional(Cut{1, 0, 1}) : std::nullopt;
}

std::string Feed::misfitOf(const Call &call, unsigned input) {
  FuncOp function = call.function;
  Value port = function.getArgument(input);
  return text("the input ", quote(lite::inputName(function, input)), " takes ", lite::dtypeOf(port),
              lite::shapeOf(port), ", and its array is ", call.inputs[input]->dtype(),
              call.inputs[input]->shape(),
              "\nsamples go along the first axis; --input-tensor gives an input another shape");
}

std::string Feed::whyUnsuited(const Call &call) {
  for (auto [i, array, type] :
       llvm::enumerate(call.inputs, FuncOp(call.function).getArgumentTypes()))
    if (!cutFor(array->shape(), lite::shapeOf(type), 1, true) ||
        (array->dtype() == DType::String) != (lite::dtypeOf(type) == DType::String))
      return misfitOf(call, i);
  return "";
}

Feed::Feed(const Call &call, std::optional<int64_t> batchSize, bool isDataSet)
    : call(call), isDataSet(isDataSet) {
  FuncOp function = call.function;
  bool suitWhole = true;
  for (auto [i, array] : llvm::enumerate(call.inputs)) {
    lite::Shape declared = lite::shapeOf(function.getArgument(i));
    std::optional<Cut> cut = cutFor(array->shape(), declared, batchSize, isDataSet);
    if (!cut)
      refuse(misfitOf(call, i));
    suitWhole &= !declared.hasRank() || sizesSuit(array->shape(), declared.sizesOrDynamic());
    columns.emplace_back(*array, *cut);
  }
  // Arrays that disagree on the number of samples may be the inputs of a single call.
  bool isOneCall = isDataSet && suitWhole && llvm::any_of(columns, [&](const Column &column) {
                     return column.cut.count != columns.front().cut.count;
                   });
  for (auto [i, column] : llvm::enumerate(columns)) {
    const Cut &cut = column.cut = isOneCall ? Cut() : column.cut;
    require(lead.count == 1 || cut.count == 1 || cut.count == lead.count, "the array for ",
            quote(lite::inputName(function, i)), " holds ", cut.count,
            " samples, and an earlier one ", lead.count);
    if (i == 0 || (lead.count == 1 && cut.count != 1))
      std::tie(lead, leadRows) = std::pair(cut, cut.rows > 0 ? column.array.shape()[0] : 0);
  }
}

void Feed::addLabels() {
  ArrayRef<int64_t> sizes = call.labels->shape();
  require(lead.rows == 0 || (!sizes.empty() && sizes[0] == leadRows), "'y' has the shape ", sizes,
          " for ", counted(leadRows, "row"), " of input");
  columns.emplace_back(*call.labels, Cut{lead.count, lead.rows});
}

Tensor Feed::Column::read(int64_t index) {
  // An array with one sample is shared by all.
  index = cut.count == 1 ? 0 : index;
  if (cut.rows > 0 && (!reader || index + 1 < next)) {
    reader.emplace(array);
    next = 0;
  }
  for (; next <= index; ++next)
    latest = reader ? reader->read(cut.rows) : array.load();
  Ints shape(cut.addedAxes > 0 ? 1 : 0, 1);
  llvm::append_range(shape, latest.shape().drop_front(cut.addedAxes < 0 ? 1 : 0));
  return latest.reshaped(shape);
}

Sample Feed::sample(int64_t index) {
  FuncOp function = call.function;
  Sample sample;
  for (auto [input, column] : llvm::zip(function.getArguments(), columns)) {
    Tensor given = column.read(index);
    try {
      sample.inputs.push_back(isDataSet && lite::isQuantized(input) && isFloat(given.dtype())
                                  ? given.convertedTo(DType::Float32)
                                  : storedValues(given, input.getType()));
    } catch (const Error &error) {
      throw error.within("input " + quote(lite::inputName(function, input.getArgNumber())));
    }
  }
  if (columns.size() > sample.inputs.size())
    sample.labels = classesIn(columns.back().read(index));
  return sample;
}

std::vector<Tensor> Feed::runAll(function_ref<std::vector<Tensor>(ArrayRef<Tensor>)> run) {
  std::vector<std::vector<Tensor>> outputs(call.recorded.size());
  for (int64_t i = 0; i < samples(); ++i) {
    reportProgress("running", i, samples());
    for (auto [all, one] : llvm::zip(outputs, run(sample(i).inputs)))
      all.push_back(one);
  }
  std::vector<Tensor> joined;
  for (auto [i, all] : llvm::enumerate(outputs))
    joined.push_back(join(all, outputKey(call, i)));
  return joined;
}

Tensor Feed::join(ArrayRef<Tensor> outputs, StringRef name) const {
  const Tensor &first = outputs.front();
  if (samples() == 1)
    return first;
  bool hasBatch = lead.addedAxes == 0 && first.rank() > 0 && first.dim(0) == lead.rows;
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

} // namespace graphkiln::data
