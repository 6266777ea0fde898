#include "data/Table.h"

#include "data/Calls.h"
#include "lite/Functions.h"
#include "lite/Values.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/StringSaver.h"

#include <charconv>
#include <csv.h>
#include <set>

namespace graphkiln::data {
namespace {

/// Spreadsheets write semicolons where the comma is the decimal mark.
char separatorOf(StringRef content) {
  StringRef line = content.ltrim().take_until([](char c) { return c == '\n' || c == '\r'; });
  return line.contains('\t') ? '\t' : line.contains(';') ? ';' : ',';
}

template <typename T> std::optional<T> parsed(StringRef cell) {
  cell.consume_front("+");
  T value{};
  auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
  return error == std::errc() && end == cell.end() ? std::optional(value) : std::nullopt;
}

std::optional<double> numberIn(StringRef cell) {
  bool isTrue = cell.equals_insensitive("true");
  return isTrue || cell.equals_insensitive("false") ? isTrue : parsed<double>(cell);
}

/// The cells of the rows that are not blank, and the header apart.
class Cells {
public:
  explicit Cells(StringRef content) {
    content.consume_front("\xef\xbb\xbf");
    require(llvm::json::isUTF8(content) && !content.contains('\0'), "it is not UTF-8 text");
    csv_parser parser{};
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    llvm::scope_exit release([&] { csv_free(&parser); });
    csv_set_delim(&parser, separatorOf(content));
    csv_set_space_func(&parser, [](unsigned char c) -> int { return c == ' '; });
    bool isWhole =
        csv_parse(&parser, content.data(), content.size(), addCell, endRow, this) == content.size();
    require(isWhole && csv_fini(&parser, addCell, endRow, this) == 0, "line ", line,
            " has a stray quote");
    require(!starts.empty(), "it is empty");
    starts.push_back(cells.size());
    for (size_t row = 1; row < lines.size(); ++row)
      require(starts[row + 1] - starts[row] == columns(), "line ", lines[row], " has ",
              counted(starts[row + 1] - starts[row], "value"), ", and line ", lines[0], " has ",
              columns());
  }

  size_t columns() const { return starts[1]; }
  int64_t rows() const { return std::ssize(lines) - hasHeader; }
  StringRef at(int64_t row, size_t column) const { return cells[starts[row + hasHeader] + column]; }
  StringRef title(size_t column) const { return hasHeader ? cells[column] : ""; }
  std::string place(int64_t row, size_t column) const {
    return text("line ", lines[row + hasHeader], ", column ",
                title(column).empty() ? text(column + 1) : quote(title(column)));
  }

  bool hasHeader = false;

private:
  static void addCell(void *data, size_t size, void *self) {
    auto &table = *static_cast<Cells *>(self);
    table.cells.push_back(
        llvm::StringSaver(table.storage).save(StringRef(static_cast<char *>(data), size)));
  }

  static void endRow(int ending, void *self) {
    auto &table = *static_cast<Cells *>(self);
    if (llvm::all_of(ArrayRef(table.cells).drop_front(table.rowStart),
                     std::mem_fn(&StringRef::empty))) {
      table.cells.resize(table.rowStart);
    } else {
      table.starts.push_back(std::exchange(table.rowStart, table.cells.size()));
      table.lines.push_back(table.line);
    }
    table.line += ending != '\n' || table.lastEnding != '\r';
    table.lastEnding = ending;
  }

  llvm::BumpPtrAllocator storage;
  std::vector<StringRef> cells;
  std::vector<size_t> starts, lines;
  size_t rowStart = 0, line = 1;
  int lastEnding = 0;
};

using Columns = SmallVector<size_t>;

/// The first row is a header if it names something, has text above numbers, or counts the columns
/// as pandas does.
bool startsWithHeader(const Cells &table, const Ports &inputs) {
  auto all = llvm::seq(table.columns());
  bool skipsIndex = table.at(0, 0).empty();
  return (table.columns() > 2 &&
          llvm::all_of(all,
                       [&](size_t column) {
                         return table.at(0, column) ==
                                (column == 0 && skipsIndex ? "" : text(column - skipsIndex));
                       })) ||
         llvm::any_of(all, [&](size_t column) {
           StringRef cell = table.at(0, column);
           return !cell.empty() && !numberIn(cell) &&
                  (inputs.findForArray(cell) || namesLabels(cell) ||
                   (table.rows() > 1 && numberIn(table.at(1, column))));
         });
}

/// `[rows, columns]`. An empty cell is a NaN, as a missing value is in pandas.
Tensor gatherCells(const Cells &table, const Columns &columns, DType dtype) {
  Ints shape{table.rows(), std::ssize(columns)};
  std::vector<StringRef> strings;
  std::vector<int64_t> integers;
  std::vector<double> reals;
  for (int64_t row = 0; row < table.rows(); ++row) {
    for (size_t column : columns) {
      StringRef cell = table.at(row, column);
      if (dtype == DType::String) {
        strings.push_back(cell);
        continue;
      }
      std::optional<double> number = cell.empty() && isFloat(dtype) ? NAN : numberIn(cell);
      if (!number)
        refuse(table.place(row, column), ": ", quote(cell), " is no number",
               cell.contains(',') ? "\nwrite numbers with a decimal point, and ungrouped" : "");
      reals.push_back(*number);
      if (std::optional<int64_t> exact = isFloat(dtype) ? std::nullopt : parsed<int64_t>(cell))
        integers.push_back(*exact);
    }
  }
  if (dtype == DType::String)
    return Tensor::fromStrings(shape, strings);
  return integers.size() == reals.size() ? Tensor::fromInts(DType::Int64, shape, integers)
                                         : Tensor::fromDoubles(DType::Float64, shape, reals);
}

/// Words count by their place in sorted order, as scikit-learn numbers them.
Tensor labelsIn(const Cells &table, size_t column) {
  if (numberIn(table.at(0, column)))
    return gatherCells(table, {column}, DType::Int64).reshaped({table.rows()});
  std::set<StringRef> words;
  for (int64_t row = 0; row < table.rows(); ++row)
    words.insert(table.at(row, column));
  auto sorted = llvm::to_vector(words);
  Ints labels;
  for (int64_t row = 0; row < table.rows(); ++row)
    labels.push_back(llvm::lower_bound(sorted, table.at(row, column)) - sorted.begin());
  return Tensor::fromInts(DType::Int64, {table.rows()}, labels);
}

/// How `columns` values a row fill an input: the shape of one sample, and the rows that it takes.
struct Window {
  Ints shape;
  int64_t rows;
};

std::optional<Window> windowFor(Value input, int64_t columns, int64_t rows) {
  lite::Shape declared = lite::shapeOf(input);
  Ints sizes = declared.hasRank() ? declared.sizesOrDynamic() : Ints{-1, columns};
  // A vector is one sample, unless it is a batch of single values.
  if (sizes.size() > 1 || (sizes.size() == 1 && columns == 1))
    sizes.erase(sizes.begin());
  int64_t filled = 1;
  for (int64_t &size : llvm::reverse(sizes)) {
    if (size < 0)
      size = filled < columns ? columns / filled : rows / std::max<int64_t>(filled / columns, 1);
    if (filled < columns && filled * size > columns)
      return std::nullopt;
    filled *= size;
  }
  if (filled == 0 || filled % columns != 0)
    return std::nullopt;
  return Window{sizes, filled / columns};
}

class TableReader {
public:
  TableReader(const DataFile &file, FuncOp function)
      : table(file.read().str()), function(function) {}

  NamedTensors read() {
    Ports inputs = Ports::inputsOf(function);
    table.hasHeader = startsWithHeader(table, inputs);
    require(table.rows() > 0, "it has only a header");
    Columns others;
    std::optional<size_t> labels;
    for (size_t column = 0; column < table.columns(); ++column) {
      StringRef title = table.title(column);
      if (std::optional<unsigned> input = title.empty() ? std::nullopt : inputs.findForArray(title);
          input && function.getNumArguments() > 1)
        add(*input, {column});
      else if (!input && namesLabels(title) && !labels && (title != "y" || !isAxis(column)))
        labels = column;
      // pandas writes its index under an empty title.
      else if (!table.hasHeader || !title.empty())
        others.push_back(column);
    }
    if (function.getNumArguments() == 1)
      add(0, features(others));
    if (labels && rowsPerSample == 1)
      arrays.push_back({"y", labelsIn(table, *labels)});
    return arrays;
  }

private:
  /// Beside `x` and `z`, `y` is a sensor's.
  bool isAxis(size_t column) const {
    return column > 0 && column + 1 < table.columns() && table.title(column - 1) == "x" &&
           table.title(column + 1) == "z";
  }

  /// Leaves out names, dates and timestamps, if the model takes just the rest.
  Columns features(const Columns &all) const {
    Value input = function->getRegion(0).getArgument(0);
    Columns numeric = llvm::filter_to_vector(all, [&](size_t column) {
      StringRef first = table.at(0, column);
      return (first.empty() || numberIn(first) || first.contains(',')) &&
             !table.title(column).starts_with_insensitive("timestamp");
    });
    return lite::dtypeOf(input) == DType::String || numeric.empty() ||
                   windowFor(input, std::ssize(all), table.rows())
               ? all
               : numeric;
  }

  void add(unsigned position, const Columns &columns) {
    Value input = function.getArgument(position);
    std::string name = lite::inputName(function, position);
    std::optional<Window> window =
        columns.empty() ? std::nullopt : windowFor(input, std::ssize(columns), table.rows());
    require(window.has_value(), "it has ", counted(std::ssize(columns), "column"),
            " of values, and the input ", quote(name), " takes ", lite::shapeOf(input),
            "\nremove the others; in a header, 'label' marks the labels");
    require(window->rows <= table.rows(), "it has ", counted(table.rows(), "row"),
            ", and one sample of ", quote(name), " takes ", window->rows);
    rowsPerSample = std::max(rowsPerSample, window->rows);
    Tensor values = gatherCells(table, columns,
                                lite::isQuantized(input) ? DType::Float32 : lite::dtypeOf(input));
    Ints shape{table.rows() / window->rows};
    llvm::append_range(shape, window->shape);
    arrays.push_back(
        {name, Tensor(values.dtype(), shape,
                      values.bytes().slice(0, product(shape) * elementSize(values.dtype())))});
  }

  Cells table;
  FuncOp function;
  NamedTensors arrays;
  int64_t rowsPerSample = 1;
};

} // namespace

NamedTensors readTable(const DataFile &file, FuncOp function) {
  try {
    return TableReader(file, function).read();
  } catch (const Error &error) {
    throw error.within(file.name());
  }
}

} // namespace graphkiln::data
