#include "data/Arrays.h"
#include "data/Metrics.h"
#include "lite/Functions.h"
#include "lite/Signatures.h"
#include "lite/Values.h"
#include "quantize/files/SampleFiles.h"

#include <deque>
#include <filesystem>

namespace graphkiln::quantize {
namespace {

/// Empty rows take no room in a file, so its size does not bound their number.
constexpr int64_t mostSamples = 10'000'000;

struct NamedArray {
  std::string name;
  data::StoredArray array;
};

std::vector<NamedArray> openGroup(const ArrayFiles &files) {
  std::vector<NamedArray> arrays;
  for (const std::string &file : files)
    for (data::StoredArray &array : data::openArrays(file))
      arrays.push_back(
          {array.name().empty() ? std::filesystem::path(file).stem().string() : array.name(),
           array});
  return arrays;
}

/// How one array is cut into samples.
struct Column {
  /// Among the arrays of its files.
  size_t array = 0;
  /// Rows of the array in each sample; 0 when the whole array is one sample.
  int64_t rows = 0;
  int64_t count = 1;
  Ints sampleShape;
};

bool fits(ArrayRef<int64_t> sizes, ArrayRef<int64_t> wanted) {
  return std::equal(sizes.begin(), sizes.end(), wanted.begin(), wanted.end(),
                    [](int64_t size, int64_t want) { return want < 0 || size == want; });
}

/// Samples are stacked on a new first axis or along the batch axis, or there is one without either.
std::optional<Column> cutIntoSamples(ArrayRef<int64_t> sizes, const lite::Shape &shape) {
  if (!sizes.empty() && (!shape.hasRank() || fits(sizes.drop_front(), shape.sizesOrDynamic())))
    return Column{0, 1, sizes.front(), Ints(sizes.drop_front())};
  Ints wanted = shape.hasRank() ? shape.sizesOrDynamic() : Ints();
  if (wanted.empty())
    return sizes.empty() ? std::optional(Column()) : std::nullopt;
  int64_t batch = std::max<int64_t>(wanted.front(), 1);
  Ints sampleShape(sizes);
  if (!sizes.empty() && fits(sizes.drop_front(), ArrayRef(wanted).drop_front())) {
    sampleShape.front() = batch;
    return Column{0, batch, sizes.front() / batch, sampleShape};
  }
  sampleShape.insert(sampleShape.begin(), 1);
  return fits(sampleShape, wanted) ? std::optional(Column{0, 0, 1, sampleShape}) : std::nullopt;
}

/// The samples of one group of files.
struct Part {
  ArrayFiles files;
  std::vector<Column> inputs;
  std::optional<Column> labels;
  int64_t first = 0;

  int64_t count() const { return inputs.front().count; }
  std::string name() const { return quote(files.front()); }
};

std::optional<size_t> findArray(ArrayRef<NamedArray> arrays, FuncOp function, StringRef name) {
  std::vector<std::string> keys;
  for (StringRef signature : lite::signaturesOf(function))
    keys.push_back(text(signature, "/", name));
  keys.push_back(name.str());
  for (const std::string &key : keys)
    for (auto [i, array] : llvm::enumerate(arrays))
      if (array.name == key)
        return i;
  return std::nullopt;
}

std::optional<size_t> findInput(ArrayRef<NamedArray> arrays, FuncOp function, unsigned input) {
  std::string name = lite::inputName(function, input);
  std::optional<size_t> found = findArray(arrays, function, name);
  if (!found && name.ends_with(":0"))
    found = findArray(arrays, function, StringRef(name).drop_back(2));
  if (found || function.getNumArguments() != 1)
    return found;
  // A name with a slash is meant for some signature, unless there is no other.
  bool isAlone = lite::entryFunctions(function->getParentOfType<ModuleOp>()).size() == 1;
  if (arrays.size() == 1 && (isAlone || !StringRef(arrays.front().name).contains('/')))
    return 0;
  return findArray(arrays, function, "x");
}

/// Nothing if the arrays do not suit the function; `complaint` then says why.
std::optional<Part> matchInputs(const ArrayFiles &files, ArrayRef<NamedArray> arrays,
                                FuncOp function, std::string &complaint) {
  Part part{files};
  for (mlir::BlockArgument input : function.getArguments()) {
    std::string name = quote(lite::inputName(function, input.getArgNumber()));
    std::optional<size_t> found = findInput(arrays, function, input.getArgNumber());
    if (!found) {
      auto names = llvm::map_to_vector(arrays, [](const NamedArray &array) { return array.name; });
      complaint =
          text(part.name(), " has no array for input ", name, "; it has ", quoteList(names));
      return std::nullopt;
    }
    const data::StoredArray &array = arrays[*found].array;
    std::optional<Column> column = cutIntoSamples(array.shape(), lite::shapeOf(input));
    if (!column || (array.dtype() == DType::String) != (lite::dtypeOf(input) == DType::String)) {
      complaint = text(part.name(), ": array ", quote(arrays[*found].name), " is ", array.dtype(),
                       array.shape(), ", but input ", name, " takes ", lite::dtypeOf(input),
                       lite::shapeOf(input), "\nstack the samples on axis 0");
      return std::nullopt;
    }
    column->array = *found;
    part.inputs.push_back(*column);
  }
  return part;
}

/// Arrays that disagree on the number of samples may still be the inputs of a single call.
void reconcileCounts(Part &part, ArrayRef<NamedArray> arrays, FuncOp function) {
  auto counts = llvm::map_to_vector(part.inputs, [](const Column &column) { return column.count; });
  if (llvm::all_equal(counts))
    return;
  for (auto [column, input] : llvm::zip(part.inputs, function.getArguments())) {
    ArrayRef<int64_t> sizes = arrays[column.array].array.shape();
    lite::Shape shape = lite::shapeOf(input);
    require(!shape.hasRank() || fits(sizes, shape.sizesOrDynamic()), part.name(),
            ": the inputs have different numbers of samples: ", counts);
    column = {column.array, 0, 1, Ints(sizes)};
  }
}

void matchLabels(Part &part, ArrayRef<NamedArray> arrays, FuncOp function, Labels labels) {
  std::optional<size_t> found = findArray(arrays, function, "y");
  if (llvm::any_of(part.inputs, [&](const Column &input) { return input.array == found; }))
    found.reset();
  require(found || labels != Labels::Required, part.name(), " has no labels\nput them in 'y'");
  if (!found || labels == Labels::Ignored ||
      (labels == Labels::IfIntegers && !isInteger(arrays[*found].array.dtype())))
    return;
  ArrayRef<int64_t> sizes = arrays[*found].array.shape();
  part.labels = Column{*found, 0, 1, Ints(sizes)};
  if (part.inputs.front().rows == 0)
    return;
  int64_t inputRows = arrays[part.inputs.front().array].array.shape().front();
  require(!sizes.empty() && sizes.front() == inputRows, part.name(), ": 'y' has the shape ", sizes,
          " for ", counted(inputRows, "row"), " of input");
  part.labels->rows = part.labels->sampleShape.front() = part.inputs.front().rows;
}

/// Reads the samples of a column in rising order.
class Cursor {
public:
  Cursor(data::StoredArray array, Column column)
      : array(std::move(array)), column(std::move(column)) {}

  Tensor read(int64_t index) {
    if (column.rows == 0)
      return array.load().reshaped(column.sampleShape);
    if (!reader || index < next) {
      reader.emplace(array);
      next = 0;
    }
    for (; next < index; ++next)
      reader->read(column.rows);
    ++next;
    return reader->read(column.rows).reshaped(column.sampleShape);
  }

private:
  data::StoredArray array;
  Column column;
  std::optional<data::RowReader> reader;
  int64_t next = 0;
};

class ArraySamples : public Samples {
public:
  ArraySamples(FuncOp function, std::vector<Part> parts)
      : inputTypes(function.getArgumentTypes()), parts(std::move(parts)) {}

  int64_t size() const override { return parts.back().first + parts.back().count(); }

  Sample load(int64_t index) override {
    const Part &part = partOf(index);
    if (&part != openPart)
      open(part);
    Sample sample;
    for (auto [cursor, type] : llvm::zip(cursors, inputTypes))
      sample.inputs.push_back(asInput(cursor.read(index - part.first), type, index));
    if (part.labels)
      sample.labels = asLabels(cursors.back().read(index - part.first));
    return sample;
  }

  std::string describe(int64_t index) const override {
    const Part &part = partOf(index);
    return text("sample ", index - part.first, " of ", part.name());
  }

private:
  const Part &partOf(int64_t index) const {
    return *std::prev(
        llvm::partition_point(parts, [&](const Part &part) { return part.first <= index; }));
  }

  /// Only one part is open at a time, so that a folder may hold any number of files.
  void open(const Part &part) {
    std::vector<NamedArray> arrays = openGroup(part.files);
    cursors.clear();
    SmallVector<Column> columns(part.inputs.begin(), part.inputs.end());
    if (part.labels)
      columns.push_back(*part.labels);
    for (const Column &column : columns) {
      require(column.array < arrays.size(), part.name(), " changed while it was being read");
      cursors.emplace_back(arrays[column.array].array, column);
    }
    openPart = &part;
  }

  Tensor asInput(const Tensor &given, Type type, int64_t index) const {
    bool isReal = lite::isQuantized(type) && isFloat(given.dtype());
    DType wanted = isReal ? DType::Float32 : lite::dtypeOf(type);
    if (given.dtype() == wanted)
      return given;
    Tensor converted = given.convertedTo(wanted);
    require(isFloat(wanted) || isComplex(wanted) || converted.toDoubles() == given.toDoubles(),
            describe(index), " holds numbers that an input of ", wanted, " cannot take");
    return converted;
  }

  /// Rows of floats are one-hot.
  static Ints asLabels(const Tensor &given) {
    if (!isFloat(given.dtype()) || given.rank() < 2 || given.dim(-1) < 2)
      return given.convertedTo(DType::Int64).toInts();
    return Ints(ArrayRef<int64_t>(data::top1(given)));
  }

  SmallVector<Type> inputTypes;
  std::vector<Part> parts;
  const Part *openPart = nullptr;
  /// For each input, and then for the labels.
  std::deque<Cursor> cursors;
};

} // namespace

std::unique_ptr<Samples> openArraySamples(FuncOp function, ArrayRef<ArrayFiles> groups,
                                          Labels labels, std::string &complaint) {
  // With several signatures, a file that does not suit one may be meant for another.
  bool maySkip = lite::entryFunctions(function->getParentOfType<ModuleOp>()).size() > 1;
  std::vector<Part> parts;
  for (const ArrayFiles &files : groups) {
    std::vector<NamedArray> arrays = openGroup(files);
    std::optional<Part> part = matchInputs(files, arrays, function, complaint);
    require(part || maySkip, complaint);
    if (!part)
      continue;
    reconcileCounts(*part, arrays, function);
    require(part->count() > 0, part->name(), " holds no samples");
    matchLabels(*part, arrays, function, labels);
    part->first = parts.empty() ? 0 : parts.back().first + parts.back().count();
    require(part->count() <= mostSamples - part->first, part->name(), " holds too many samples");
    parts.push_back(std::move(*part));
  }
  return parts.empty() ? nullptr : std::make_unique<ArraySamples>(function, std::move(parts));
}

} // namespace graphkiln::quantize
