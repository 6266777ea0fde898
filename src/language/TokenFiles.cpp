#include "data/Arrays.h"
#include "language/Samples.h"

#include <filesystem>

namespace graphkiln::language {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> tokenFilesIn(const std::string &path) {
  std::error_code error;
  if (!fs::is_directory(path, error))
    return {path};
  std::vector<std::string> files;
  for (fs::directory_iterator next(path, error), end; !error && next != end; next.increment(error))
    if (fs::path file = next->path(); !file.filename().string().starts_with('.') &&
                                      (file.extension() == ".npy" || file.extension() == ".npz"))
      files.push_back(file);
  llvm::sort(files);
  return files;
}

/// The last axis runs along a text. A negative id, or a 0 in `attention_mask`, is padding.
void appendTexts(const std::string &path, int64_t vocabulary, int64_t longest, Texts &texts) {
  data::NamedTensors arrays = data::loadArrays(path);
  auto named = [&](StringRef name) {
    auto found = llvm::find_if(arrays, [&](const data::NamedTensor &a) { return a.name == name; });
    return found == arrays.end() ? Tensor() : found->tensor;
  };
  Tensor mask = named("attention_mask");
  for (StringRef usual : {"input_ids", "tokens"})
    if (Tensor ids = named(usual))
      arrays = {{usual.str(), ids}};
  for (const auto &[name, tensor] : arrays) {
    require(isInteger(tensor.dtype()) && tensor.rank() > 0, "it holds ", tensor.dtype(),
            tensor.shape(), ", and a language model takes token ids");
    require(!mask || (arrays.size() == 1 && mask.shape() == tensor.shape()),
            "'attention_mask' needs 'input_ids' of its shape");
    Ints ids = tensor.toInts(), kept = mask ? mask.toInts() : Ints(ids.size(), 1);
    for (auto [i, id, isKept] : llvm::enumerate(ids, kept)) {
      if (i % tensor.dim(-1) == 0 || std::ssize(texts.back()) == longest)
        texts.emplace_back();
      if (id < 0 || isKept == 0)
        continue;
      require(id < vocabulary, "the token ", id, " is beyond the model's vocabulary of ",
              vocabulary);
      texts.back().push_back(static_cast<int32_t>(id));
    }
  }
}

} // namespace

Texts readTexts(ArrayRef<std::string> paths, int64_t vocabulary, int64_t longest,
                int64_t mostTokens) {
  Texts all;
  for (const std::string &path : paths) {
    for (const std::string &file : tokenFilesIn(path)) {
      if (StringRef(file).ends_with_insensitive(".txt"))
        refuse(quote(file), " is text, and the program has no tokeniser\n",
               "give token ids in a .npy file, or the text to the Python package");
      data::openArrays(file);
      try {
        appendTexts(file, vocabulary, longest, all);
      } catch (const Error &error) {
        throw error.within(quote(file));
      }
    }
  }
  llvm::erase_if(all, [](const Text &text) { return text.size() < 2; });
  require(paths.empty() || !all.empty(), quoteList(paths), " holds no text of two tokens or more");
  int64_t total = tokensIn(all);
  Texts chosen;
  for (int64_t passed = 0, taken = 0; Text &text : all) {
    bool isDue = taken * total <= passed * mostTokens;
    passed += std::ssize(text);
    if (isDue)
      taken += std::ssize(chosen.emplace_back(std::move(text)));
  }
  return chosen;
}

} // namespace graphkiln::language
