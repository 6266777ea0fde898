#include "import/FrontEnd.h"

#include "import/Plugins.h"
#include "support/Job.h"

namespace graphkiln {
namespace {

std::map<StringRef, const FrontEnd *> &frontEnds() {
  static std::map<StringRef, const FrontEnd *> all;
  return all;
}

} // namespace

FrontEnd::FrontEnd(const Format &format) : Format(format) { frontEnds().emplace(name, this); }

const std::map<StringRef, const FrontEnd *> &allFrontEnds() { return frontEnds(); }

std::string titlesOfFrontEnds(unsigned traits) {
  SmallVector<StringRef> titles;
  for (const auto &[name, frontEnd] : frontEnds())
    if ((frontEnd->traits & traits) == traits)
      titles.push_back(frontEnd->title);
  StringRef last = titles.pop_back_val();
  return text(llvm::join(titles, ", "), titles.empty() ? "" : " or ", last);
}

void checkApplies(const SourceOptions &options, const Source &source) {
  auto only = [&](bool isGiven, StringRef flag, Format::Trait trait) {
    if (isGiven && !(source.format->traits & trait))
      usageError("--", flag, " applies only to ", titlesOfFrontEnds(trait));
  };
  only(options.tags.has_value(), "tags", Format::HasTags);
  only(!options.dims.empty(), "dim", Format::NamesSizes);
  only(options.channelsLast, "channels-last", Format::ChannelsFirst);
  only(options.context.has_value(), "context", Format::HasContext);
  only(!options.prefills.empty(), "prefill", Format::HasContext);
}

OwnedModule importSource(MLIRContext &context, const Source &source, const SourceOptions &options) {
  Phase phase("import");
  checkApplies(options, source);
  llvm::for_each(options.plugins, loadPlugin);
  return source.format->import(context, source, options);
}

} // namespace graphkiln
