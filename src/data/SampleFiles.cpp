#include "data/SampleFiles.h"

#include "data/Calls.h"
#include "lite/Functions.h"
#include "lite/Values.h"

#include <filesystem>
#include <set>

namespace graphkiln::data {
namespace {

namespace fs = std::filesystem;

/// `x.npy` beside `y.npy`, or a file named after each input, is one set rather than several.
std::vector<DataFiles> groupArrays(ArrayRef<DataFile> files, FuncOp function) {
  std::vector<DataFiles> groups;
  std::map<fs::path, size_t> groupOfFolder;
  Ports inputs = Ports::inputsOf(function);
  for (const DataFile &file : files) {
    size_t group = groups.size();
    std::string stem = file.path.stem();
    if (file.path.extension() == ".npy" &&
        (stem == "x" || stem == "images" || namesLabels(stem) || inputs.findForArray(stem)))
      group = groupOfFolder.try_emplace(file.path.parent_path(), group).first->second;
    groups.resize(std::max(groups.size(), group + 1));
    groups[group].push_back(file);
  }
  return groups;
}

/// The length of the rows of the first output, where that can be a score for each class.
std::optional<int64_t> classCountOf(FuncOp function) {
  if (function.getNumResults() == 0)
    return std::nullopt;
  lite::Shape shape = lite::shapeOf(function.getResultTypes().front());
  int64_t count = shape.hasRank() && shape.rank() > 0 ? shape.sizesOrDynamic().back() : 0;
  return count > 1 ? std::optional(count) : std::nullopt;
}

/// For an entry function that takes nothing, such as one that resets the state.
class OneEmptyCall : public Samples {
public:
  int64_t size() const override { return 1; }
  Sample load(int64_t) override { return {}; }
  bool loadsInParallel() const override { return true; }
  std::string describe(int64_t) const override { return "the call without inputs"; }
};

fs::path subfolderFor(const fs::path &root, FuncOp function) {
  for (StringRef signature : lite::signaturesOf(function)) {
    std::error_code absent;
    bool isPlainName =
        !signature.empty() && !signature.starts_with('.') && !signature.contains('/');
    if (isPlainName && fs::is_directory(root / signature.str(), absent))
      return root / signature.str();
  }
  return {};
}

/// Null, without a complaint, for a file that is read along with another of `paths`.
std::unique_ptr<Samples> openSamples(FuncOp function, const fs::path &path,
                                     ArrayRef<std::string> paths, const ImageOptions &images,
                                     Labels labels, std::string &complaint) {
  Listing listing = listData(path);
  if (listing.kind != DataKind::Arrays) {
    labelFiles(listing, labels, classCountOf(function));
    return listing.kind == DataKind::Picture
               ? openImageSamples(function, std::move(listing.files), images, complaint)
               : openSoundSamples(function, std::move(listing.files), complaint);
  }
  std::vector<DataFiles> groups = groupArrays(listing.files, function);
  if (isArrayFile(path) && path.extension() == ".npy") {
    DataFiles distinct;
    for (const fs::path &each : std::set<fs::path>(paths.begin(), paths.end()))
      distinct.push_back({each});
    groups = groupArrays(distinct, function);
    llvm::erase_if(groups, [&](const DataFiles &group) { return group.front().path != path; });
  }
  return openArraySamples(function, groups, images, labels, complaint);
}

} // namespace

bool isArrayFile(const std::string &path) {
  using enum DataKind;
  std::error_code absent;
  return llvm::is_contained({Arrays, Table, Other}, dataKindOf(path)) &&
         !fs::is_directory(path, absent);
}

SampleFiles::SampleFiles(ModuleOp module, ArrayRef<std::string> paths, const ImageOptions &images,
                         Labels labels)
    : interface(lite::makeModule(module.getContext())) {
  SmallVector<FuncOp> entries = lite::entryFunctions(module);
  for (FuncOp &entry : entries) {
    entry = entry.cloneWithoutRegions();
    entry.addEntryBlock();
    interface->push_back(entry);
  }
  sets.resize(entries.size());
  std::vector<std::string> complaints(entries.size(), "there is no subfolder of that name");
  for (const std::string &path : paths) {
    bool hasSubfolders =
        llvm::any_of(entries, [&](FuncOp entry) { return !subfolderFor(path, entry).empty(); });
    std::string firstComplaint;
    bool isUsed = false;
    for (auto [entry, ofEntry, complaint] : llvm::zip(entries, sets, complaints)) {
      fs::path own = hasSubfolders ? subfolderFor(path, entry) : fs::path(path);
      if (own.empty() || entry.getNumArguments() == 0)
        continue;
      std::string why;
      std::unique_ptr<Samples> samples = openSamples(entry, own, paths, images, labels, why);
      isUsed |= samples || why.empty();
      if (samples)
        ofEntry.push_back(std::move(samples));
      else if (!why.empty())
        complaint = why;
      firstComplaint = firstComplaint.empty() ? why : firstComplaint;
    }
    require(isUsed || firstComplaint.empty(), firstComplaint);
  }
  if (paths.empty())
    return;
  for (auto [entry, ofEntry, complaint] : llvm::zip(entries, sets, complaints)) {
    if (entry.getNumArguments() == 0)
      ofEntry.push_back(std::make_unique<OneEmptyCall>());
    require(!ofEntry.empty(), "signature ", quote(lite::signatureOf(entry)),
            " has no samples: ", complaint, "\ngive it some, or leave it out with --signature");
  }
}

Examples SampleFiles::examples() const {
  std::vector<std::pair<size_t, Example>> turns;
  for (auto [entry, ofEntry] : llvm::enumerate(sets)) {
    size_t turn = 0;
    for (const std::unique_ptr<Samples> &samples : ofEntry)
      for (int64_t index = 0; index < samples->size(); ++index)
        turns.emplace_back(turn++, Example{static_cast<unsigned>(entry), samples.get(), index});
  }
  llvm::stable_sort(turns, llvm::less_first());
  auto examples = llvm::make_second_range(turns);
  return {examples.begin(), examples.end()};
}

} // namespace graphkiln::data
