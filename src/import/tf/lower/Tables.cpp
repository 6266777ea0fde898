// Tables whose contents are known during conversion. A lookup finds the row of each key, and
// gathers the values: so any types work, although LiteRT's own table only maps strings to int64.

#include "decompose/array/Sorting.h"
#include "import/tf/format/Vocabulary.h"
#include "import/tf/lower/Interpreter.h"
#include "import/tf/lower/Variables.h"

namespace graphkiln::tf {
namespace {

/// A table of small integer keys is indexed directly, if that needs at most this many rows a key.
constexpr int64_t mostRowsPerKey = 8;

Resource &tableOf(const Step &step) {
  require(isTable(step.resource(0).node), "input 0 is not a table");
  return step.resource(0);
}

Value runtimeTable(Builder &b, const Resource &table) {
  return b.op<lite::HashtableOp>({}, {{"table_id", table.id.value_or(0)},
                                      {"key_dtype", DType::String},
                                      {"value_dtype", DType::Int64}});
}

/// The last row of each key, in the order of the keys.
template <typename Key> std::vector<std::pair<Key, int64_t>> rowsByKey(ArrayRef<Key> keys) {
  std::vector<std::pair<Key, int64_t>> rows;
  rows.reserve(keys.size());
  for (int64_t row = std::ssize(keys) - 1; row >= 0; --row)
    rows.emplace_back(keys[row], row);
  llvm::stable_sort(rows, llvm::less_first());
  rows.erase(std::ranges::unique(rows, {}, &std::pair<Key, int64_t>::first).begin(), rows.end());
  return rows;
}

/// Whether the runtime's table can hold the values themselves rather than their rows.
bool holdsValues(const Resource &table) {
  const Tensor &values = table.contents.back();
  return values.dtype() == DType::Int64 && values.rank() == 1;
}

Value rowsOfIntegers(Builder &b, const Tensor &keys, Value wanted) {
  auto rows = rowsByKey<int64_t>(keys.toInts());
  int64_t missing = keys.size();
  int64_t lowest = rows.begin()->first;
  int64_t highest = rows.rbegin()->first;
  int64_t limit = mostRowsPerKey * (missing + 1);
  if (lowest > -limit && highest < limit) {
    // One entry beyond each end catches all other keys.
    Ints direct(highest - lowest + 3, missing);
    for (auto [key, row] : rows)
      direct[key - lowest + 1] = row;
    Value clamped = b.minimum(b.maximum(wanted, lowest - 1), highest + 1);
    return b.gather(b.ints(direct), b.sub(b.cast(clamped, DType::Int32), lowest - 1));
  }
  Ints sortedKeys(llvm::make_first_range(rows));
  Value sorted = b.constant(Tensor::fromInts(keys.dtype(), std::ssize(sortedKeys), sortedKeys));
  Value below = array::searchSorted(b, b.expandDims(sorted, 0), b.expandDims(wanted, 0), false);
  Value place = b.minimum(array::flatten(b, below), sortedKeys.size() - 1);
  return b.select(b.equal(b.gather(sorted, place), wanted),
                  b.gather(b.ints(Ints(llvm::make_second_range(rows))), place), missing);
}

/// `rows` is a vector, and holds the number of values where the key is missing.
Value valuesAt(Builder &b, const Tensor &values, Value rows, Value fallback) {
  if (values.dtype() != DType::String) {
    Value extra = b.broadcastTo(fallback, b.ints(values.shape().drop_front()));
    return b.gather(b.concat({b.constant(values), b.expandDims(extra, 0)}, 0), rows);
  }
  std::optional<Tensor> extra = computeConstant(fallback);
  if (!extra || extra->size() != 1 || values.rank() != 1)
    unsupported("a table of strings needs one constant as its default");
  std::vector<StringRef> strings = values.values<StringRef>().vec();
  strings.push_back(extra->values<StringRef>().front());
  return b.gather(b.constant(Tensor::fromStrings(std::ssize(strings), strings)), rows);
}

Items tableFind(const Step &step) {
  Builder &b = step.b;
  Resource &table = tableOf(step);
  const Tensor &keys = contentsOf(table).front();
  const Tensor &values = contentsOf(table).back();
  Value wanted = step.tensor(1);
  Value fallback = step.tensor(2);
  require(lite::dtypeOf(wanted) == keys.dtype() && lite::dtypeOf(fallback) == values.dtype(),
          "the table maps ", keys.dtype(), " to ", values.dtype());
  if (lite::rankOf(fallback) >= values.rank() && lite::shapeOf(fallback).elementCount() != 1)
    unsupported("a default for each key is not supported");
  if (values.rank() == 1)
    fallback = b.reshape(fallback, {});

  Value rows;
  if (keys.size() == 0) {
    rows = b.fill(b.vector({array::countOf(b, wanted)}), b.intScalar(0));
  } else if (keys.dtype() == DType::String) {
    step.interpreter.runtimeIdOf(table);
    Value otherwise = holdsValues(table) ? fallback : b.intScalar(keys.size(), DType::Int64);
    Value found = b.op<lite::HashtableFindOp>({runtimeTable(b, table), wanted, otherwise});
    if (holdsValues(table))
      return {found};
    rows = array::flatten(b, found);
  } else if (keys.dtype() == DType::Int32 || keys.dtype() == DType::Int64) {
    rows = rowsOfIntegers(b, keys, array::flatten(b, wanted));
  } else {
    unsupported("keys of ", keys.dtype(), " are not supported");
  }
  return {b.reshapeTo(valuesAt(b, values, rows, fallback),
                      b.vector({b.shape(wanted), b.ints(values.shape().drop_front())}))};
}

Items tableSize(const Step &step) {
  const Tensor &keys = contentsOf(tableOf(step)).front();
  size_t count = keys.dtype() == DType::String ? rowsByKey(keys.values<StringRef>()).size()
                                               : rowsByKey<int64_t>(keys.toInts()).size();
  return {step.b.intScalar(static_cast<int64_t>(count), DType::Int64)};
}

/// A HashTable is filled only once, so a signature may do it too.
Items storeEntries(const Step &step, ArrayRef<Value> entries) {
  Resource &table = tableOf(step);
  bool isMutable = !kindOf(table.node).starts_with("HashTable");
  if (isMutable && !step.interpreter.isInitializing())
    unsupported("a table cannot be changed at run time");
  lite::Shape keys = lite::shapeOf(entries.front());
  require(keys.rank() == 1 && !lite::differ(keys[0], lite::shapeOf(entries.back())[0]),
          "the keys do not match the values");
  if (isMutable || table.contents.empty())
    setContents(step.interpreter, step.b, table, entries);
  return {};
}

Items tableImport(const Step &step) { return storeEntries(step, {step.tensor(1), step.tensor(2)}); }

Items tableFromFile(const Step &step) {
  std::optional<Tensor> name = computeConstant(step.tensor(1));
  if (!name || name->dtype() != DType::String || name->size() != 1)
    unsupported("the name of the file must be a constant");
  // A GraphDef has the path of the machine that wrote it.
  StringRef path = name->values<StringRef>().front();
  if (!step.interpreter.files.contains(path) && !path.starts_with("assets/"))
    path = path.substr(path.find_last_of("/\\") + 1);
  Bytes content = step.interpreter.files.read(path);
  Vocabulary vocabulary(content.str(), step.intAttr("vocab_size", -1),
                        step.stringAttr("delimiter", "\t"), step.intAttr("offset", 0));
  auto column = [&](StringRef indexAttr, StringRef typeAttr) {
    auto type = settingOf<DataTypeAttr>(tableOf(step).node, typeAttr);
    require(static_cast<bool>(type), "the table has no type");
    DType stored = narrowed(storageOf(type.getValue()));
    return step.b.constant(vocabulary.column(step.intAttr(indexAttr), stored));
  };
  return storeEntries(step,
                      {column("key_index", "key_dtype"), column("value_index", "value_dtype")});
}

Items tableHandle(const Step &step) {
  step.ignoreAttrs({"container", "shared_name", "use_node_name_sharing", "value_shape"});
  return {Handle{&step.interpreter.resourceFor(step.node)}};
}

const Handlers tableHandlers{
    {"HashTable HashTableV2", tableHandle},
    {"MutableHashTable MutableHashTableV2 MutableHashTableOfTensors MutableHashTableOfTensorsV2",
     tableHandle, HandlerEntry::Pure, "only read, with the entries that were saved"},
    {"LookupTableFind LookupTableFindV2", tableFind, HandlerEntry::Pure,
     "string, int32 or int64 keys"},
    {"LookupTableSize LookupTableSizeV2", tableSize},
    {"LookupTableImport LookupTableImportV2 InitializeTable InitializeTableV2", tableImport,
     HandlerEntry::Writes, "constant entries"},
    {"InitializeTableFromTextFile InitializeTableFromTextFileV2", tableFromFile,
     HandlerEntry::Writes, "the file is read during conversion"},
};

} // namespace

void fillTable(Builder &b, const Resource &table) {
  auto rows = rowsByKey(table.contents.front().values<StringRef>());
  std::vector<StringRef> keys;
  Ints entries;
  for (auto [key, row] : rows) {
    keys.push_back(key);
    entries.push_back(holdsValues(table) ? table.contents.back().values<int64_t>()[row] : row);
  }
  b.ops<lite::HashtableImportOp>(
      {runtimeTable(b, table), b.constant(Tensor::fromStrings(std::ssize(keys), keys)),
       b.constant(Tensor::fromInts(DType::Int64, std::ssize(keys), entries))});
}

} // namespace graphkiln::tf
