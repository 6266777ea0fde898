#include "data/Feed.h"
#include "data/SampleFiles.h"
#include "lite/Functions.h"

namespace graphkiln::data {
namespace {

/// Empty rows take no room in a file, so its size does not bound their number.
constexpr int64_t mostSamples = 10'000'000;

class ArraySamples : public Samples {
public:
  ArraySamples(FuncOp function, ImageOptions images, Labels labels)
      : function(function), images(std::move(images)), labels(labels) {}

  /// Returns why the files do not suit the function, if they do not.
  std::string add(const DataFiles &files) {
    groups.push_back(files);
    open(groups.size() - 1);
    std::string name = files.front().name();
    for (const Call &call : calls)
      if (std::string why = call.lack.empty() ? Feed::whyUnsuited(call) : call.lack; !why.empty())
        return text(name, ": ", why);
    for (auto [i, call] : llvm::enumerate(calls)) {
      require(call.labels || labels != Labels::Required, name, " has no labels\nput them in 'y'");
      try {
        startFeed(call);
      } catch (const Error &error) {
        throw error.within(name);
      }
      // Any fault of the image options shows before the first sample is loaded.
      for (unsigned input : llvm::seq(function.getNumArguments()))
        holdsPixels(call, input);
      require(feed->samples() > 0, name, " holds no samples");
      require(feed->samples() <= mostSamples - count, name, " holds too many samples");
      parts.push_back({groups.size() - 1, i, count, i == 0 ? count : parts.back().firstOfGroup});
      count += feed->samples();
    }
    return calls.empty() ? text(name, " records no call of ", quote(lite::signatureOf(function)))
                         : "";
  }

  int64_t size() const override { return count; }

  Sample load(int64_t index) override {
    const Part &part = partOf(index);
    try {
      if (part.group != openGroup)
        open(part.group);
      require(part.call < calls.size() && calls[part.call].lack.empty(),
              "the file changed while it was being read");
      if (fedCall != &calls[part.call])
        startFeed(calls[part.call]);
      Sample sample = feed->sample(index - part.first);
      for (auto [i, input] : llvm::enumerate(sample.inputs))
        if (holdsPixels(*fedCall, i))
          input = normalizedPixels(input, function.getArgument(i), images);
      return sample;
    } catch (const Error &error) {
      throw error.within(describe(index));
    }
  }

  std::string describe(int64_t index) const override {
    const Part &part = partOf(index);
    return text("sample ", index - part.firstOfGroup, " of ", groups[part.group].front().name());
  }

private:
  /// The samples of one call.
  struct Part {
    size_t group, call;
    int64_t first, firstOfGroup;
  };

  const Part &partOf(int64_t index) const {
    return *std::prev(
        llvm::partition_point(parts, [&](const Part &part) { return part.first <= index; }));
  }

  /// Only one group is open at a time, so that a folder may hold any number of files.
  void open(size_t group) {
    fedCall = nullptr;
    feed.reset();
    calls = callsOf(function, groups[group]);
    openGroup = group;
  }

  bool holdsPixels(const Call &call, unsigned input) {
    if (call.inputs[input]->dtype() != DType::UInt8)
      return false;
    if (!isImage.contains(input))
      isImage[input] = takesPixels(function, input, images);
    return isImage[input];
  }

  void startFeed(const Call &call) {
    feed.emplace(call);
    fedCall = &call;
    if (call.labels && (labels == Labels::Required ||
                        (labels == Labels::IfClear && isInteger(call.labels->dtype()))))
      feed->addLabels();
  }

  FuncOp function;
  ImageOptions images;
  /// By the position of an input that has been given bytes.
  std::map<unsigned, bool> isImage;
  Labels labels;
  std::vector<DataFiles> groups;
  std::vector<Part> parts;
  int64_t count = 0;
  size_t openGroup = 0;
  std::vector<Call> calls;
  const Call *fedCall = nullptr;
  std::optional<Feed> feed;
};

} // namespace

std::unique_ptr<Samples> openArraySamples(FuncOp function, ArrayRef<DataFiles> groups,
                                          const ImageOptions &images, Labels labels,
                                          std::string &complaint) {
  // With several signatures, a file that does not suit one may be meant for another.
  bool maySkip = lite::entryFunctions(function->getParentOfType<ModuleOp>()).size() > 1;
  auto samples = std::make_unique<ArraySamples>(function, images, labels);
  for (const DataFiles &files : groups) {
    if (std::string why = samples->add(files); !why.empty()) {
      require(maySkip, why);
      complaint = why;
    }
  }
  return samples->size() == 0 ? nullptr : std::move(samples);
}

} // namespace graphkiln::data
