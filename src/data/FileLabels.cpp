#include "data/Arrays.h"
#include "data/DataFile.h"
#include "data/Metrics.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

namespace graphkiln::data {
namespace {

void labelByArray(Listing &listing) {
  std::string name = listing.labels->name();
  std::vector<StoredArray> arrays = openArrays(listing.labels->read(), name);
  require(arrays.size() == 1 && arrays.front().dtype() != DType::String, name,
          " must be one array of class numbers");
  Ints labels = classesIn(arrays.front().load());
  require(labels.size() == listing.files.size(), name, " has ",
          counted(std::ssize(labels), "label"), " for ",
          counted(std::ssize(listing.files), "file"));
  // Whoever wrote the labels may have put 10.png before 2.png, or after it.
  for (auto [file, next] : llvm::zip(listing.files, llvm::drop_begin(listing.files)))
    require(StringRef(file.path.native()).compare_numeric(next.path.native()) < 0, name,
            " may follow either order of ", file.name(), " and ", next.name(),
            "\ngive the numbers in the names one length, with leading zeros");
  for (auto [file, label] : llvm::zip(listing.files, labels))
    file.label = label;
}

/// A subfolder is a class: the number that it is named, or else its place among the subfolders.
void labelByFolders(Listing &listing, Labels labels, std::optional<int64_t> classes) {
  auto classOf = [&](const DataFile &file) {
    std::filesystem::path inside = file.path.lexically_relative(listing.root);
    return inside.has_parent_path() ? inside.begin()->string() : std::string();
  };
  std::set<std::string> names;
  for (const DataFile &file : listing.files)
    names.insert(classOf(file));
  bool areNumbers = llvm::all_of(names, [](StringRef name) {
    return !name.empty() && name.size() < 10 && llvm::all_of(name, llvm::isDigit);
  });
  bool areAllClasses = !names.contains("") && std::ssize(names) == classes;
  if (labels == Labels::IfClear && !areNumbers && !areAllClasses)
    return;
  std::string root = quote(listing.root.string());
  require(!names.contains(""), root,
          " has files without a label\nput those of each class in a subfolder");
  require(areNumbers || areAllClasses || !classes, root, " has ",
          counted(std::ssize(names), "subfolder"), ", and the model ", classes.value_or(0),
          " classes\nname each subfolder by the number of its class");
  for (DataFile &file : listing.files)
    file.label = areNumbers ? std::stoll(classOf(file))
                            : std::distance(names.begin(), names.find(classOf(file)));
}

} // namespace

bool namesLabels(StringRef name) {
  return llvm::is_contained<std::initializer_list<StringRef>>(
      {"y", "label", "labels", "class", "target"}, name.lower());
}

Ints classesIn(const Tensor &labels) {
  return isFloat(labels.dtype()) && labels.rank() >= 2 && labels.dim(-1) >= 2
             ? Ints(ArrayRef<int64_t>(top1(labels)))
             : labels.convertedTo(DType::Int64).toInts();
}

void labelFiles(Listing &listing, Labels labels, std::optional<int64_t> classes) {
  if (labels != Labels::Ignored)
    listing.labels ? labelByArray(listing) : labelByFolders(listing, labels, classes);
}

} // namespace graphkiln::data
