#include "data/SampleFiles.h"

#include "data/Calls.h"
#include "lite/Functions.h"

#include "llvm/ADT/StringExtras.h"

#include <filesystem>
#include <set>

namespace graphkiln::data {
namespace {

namespace fs = std::filesystem;

/// The data files under a path, in the order of their names.
struct Listing {
  std::vector<fs::path> arrays, images;
};

void classify(const fs::path &file, Listing &listing) {
  std::string extension = StringRef(file.extension().string()).lower();
  if (extension == ".npy" || extension == ".npz")
    listing.arrays.push_back(file);
  else if (extension == ".jpg" || extension == ".jpeg" || extension == ".png")
    listing.images.push_back(file);
}

Listing listFiles(const fs::path &root) {
  Listing listing;
  std::error_code error;
  if (!fs::is_directory(root, error)) {
    classify(root, listing);
    return listing.images.empty() ? Listing{{root}, {}} : listing;
  }
  for (fs::recursive_directory_iterator entry(root, error), end; !error && entry != end;
       entry.increment(error)) {
    std::string name = entry->path().filename().string();
    std::error_code unknownKind;
    if (name.starts_with('.') || name == "__MACOSX")
      entry.disable_recursion_pending();
    else if (!entry->is_directory(unknownKind))
      classify(entry->path(), listing);
  }
  if (error)
    throwError(ErrorKind::File, text("cannot list ", quote(root.string()), ": ", error.message()));
  require(!listing.arrays.empty() || !listing.images.empty(), quote(root.string()),
          " holds no .npy, .npz, JPEG or PNG files");
  require(listing.arrays.empty() || listing.images.empty(), quote(root.string()),
          " holds both arrays and images\nput them in separate folders");
  llvm::sort(listing.arrays);
  llvm::sort(listing.images);
  return listing;
}

/// A subfolder is a class: the number that it is named, or else its place among the subfolders.
std::vector<ImageFile> labelImages(const fs::path &root, ArrayRef<fs::path> images, Labels labels) {
  auto classOf = [&](const fs::path &image) {
    fs::path inside = image.lexically_relative(root);
    return inside.has_parent_path() ? inside.begin()->string() : std::string();
  };
  std::set<std::string> classes;
  for (const fs::path &image : images)
    classes.insert(classOf(image));
  bool areNumbers = llvm::all_of(classes, [](StringRef name) {
    return !name.empty() && name.size() < 10 && llvm::all_of(name, llvm::isDigit);
  });
  require(labels != Labels::Required || !classes.contains(""), quote(root.string()),
          " has images without a label\nput the images of each class in a subfolder");
  bool isLabelled = labels == Labels::Required || (labels == Labels::IfIntegers && areNumbers);
  std::vector<ImageFile> files;
  for (const fs::path &image : images) {
    std::string name = classOf(image);
    files.push_back({image.string()});
    if (isLabelled)
      files.back().label =
          areNumbers ? std::stoll(name) : std::distance(classes.begin(), classes.find(name));
  }
  return files;
}

/// `x.npy` beside `y.npy`, or a file named after each input, is one set rather than several.
std::vector<ArrayFiles> groupArrays(ArrayRef<fs::path> files, FuncOp function) {
  std::vector<ArrayFiles> groups;
  std::map<fs::path, size_t> groupOfFolder;
  Ports inputs = Ports::inputsOf(function);
  for (const fs::path &file : files) {
    size_t group = groups.size();
    std::string stem = file.stem();
    if (file.extension() == ".npy" && (stem == "x" || stem == "y" || inputs.findForArray(stem)))
      group = groupOfFolder.try_emplace(file.parent_path(), group).first->second;
    groups.resize(std::max(groups.size(), group + 1));
    groups[group].push_back(file.string());
  }
  return groups;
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
  Listing listing = listFiles(path);
  if (!listing.images.empty())
    return openImageSamples(function, labelImages(path, listing.images, labels), images, complaint);
  std::vector<ArrayFiles> groups = groupArrays(listing.arrays, function);
  if (isArrayFile(path) && path.extension() == ".npy") {
    std::set<fs::path> distinct(paths.begin(), paths.end());
    groups = groupArrays(llvm::to_vector(distinct), function);
    llvm::erase_if(groups, [&](const ArrayFiles &group) { return group.front() != path; });
  }
  return openArraySamples(function, groups, labels, complaint);
}

} // namespace

bool isArrayFile(const std::string &path) {
  Listing listing;
  classify(path, listing);
  std::error_code absent;
  return listing.images.empty() && !fs::is_directory(path, absent);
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
