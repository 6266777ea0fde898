#include "import/Ports.h"

namespace graphkiln::importer {

lite::Shape fixedShape(StringRef input, const lite::Shape &declared, const lite::Shape &wanted) {
  if (!declared.hasRank() || !wanted.hasRank())
    return wanted.hasRank() ? wanted : declared;
  require(llvm::equal(declared.dims(), wanted.dims(), std::not_fn(lite::differ)), "input ",
          quote(input), " has shape ", declared, ", which clashes with ", wanted,
          "\nonly open sizes can be fixed, in the model's own layout; export it again for others");
  return lite::merge(declared, wanted);
}

std::vector<std::string> chooseSignatures(ArrayRef<std::string> offered,
                                          const SourceOptions &options) {
  for (const std::string &name : options.signatures)
    require(llvm::is_contained(offered, name), "there is no signature ", quote(name),
            "\nthe model has ", quoteList(offered));
  return options.signatures.empty() ? offered.vec() : options.signatures;
}

} // namespace graphkiln::importer
