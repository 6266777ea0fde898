#pragma once

#include "import/SourceOptions.h"
#include "lite/Ops.h"
#include "support/ModelFiles.h"

namespace graphkiln {

struct Source;

/// A line of a table of supported ops.
struct OpRow {
  StringRef op, note, file;
};

/// A format that can be read.
struct Format {
  enum class Match : uint8_t { No, Likely, Certain };
  /// The flags that only some formats can honour.
  enum Trait : uint8_t { HasTags = 1, NamesSizes = 2, ChannelsFirst = 4, HasContext = 8 };

  /// As the JSON spells it.
  StringRef name;
  /// As messages call it: `a SavedModel`.
  StringRef title;
  /// Separated by spaces: the extensions of its files, and names that make a folder a model.
  StringRef fileNames;
  /// Judges by the main file's content. It may refuse a relative of the format, with advice.
  Match (*recognize)(StringRef content);
  /// Gives the model in the `lite` dialect, not yet optimised.
  OwnedModule (*import)(MLIRContext &context, const Source &source, const SourceOptions &options);
  unsigned traits = 0;
  std::vector<OpRow> (*supportedOps)() = nullptr;
};

/// Define one at namespace scope for each format.
struct FrontEnd : Format {
  FrontEnd(const Format &format);
};

/// By name.
const std::map<StringRef, const FrontEnd *> &allFrontEnds();
/// `a GraphDef or a SavedModel`: those that have all of `traits`.
std::string titlesOfFrontEnds(unsigned traits = 0);

/// A model whose format has been recognised by its content.
struct Source {
  std::shared_ptr<const ModelFiles> files;
  /// The model's own file among `files`.
  std::string mainFile;
  const FrontEnd *format;
  /// The file or folder that was opened, which may be an archive. Empty for a model in memory.
  std::string path = {};

  Bytes content() const { return files->read(mainFile); }
  bool is(const FrontEnd &frontEnd) const { return format == &frontEnd; }
};

/// Refuses a flag that the format cannot honour.
void checkApplies(const SourceOptions &options, const Source &source);
OwnedModule importSource(MLIRContext &context, const Source &source, const SourceOptions &options);

} // namespace graphkiln
