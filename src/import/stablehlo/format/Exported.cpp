#include "import/stablehlo/format/Exported.h"

#include "import/stablehlo/Exported_generated.h"
#include "import/stablehlo/format/Bounds.h"
#include "support/Limits.h"

#include "llvm/Support/Endian.h"

namespace graphkiln::stablehlo {
namespace {

/// In the order of the format's numbers.
constexpr std::array exportedTypes{
    DType::Bool,    DType::Int8,    DType::Int16,     DType::Int32,      DType::Int64,
    DType::UInt8,   DType::UInt16,  DType::UInt32,    DType::UInt64,     DType::Float16,
    DType::Float32, DType::Float64, DType::Complex64, DType::Complex128, DType::BFloat16};

template <typename T> auto itemsIn(const flatbuffers::Vector<T> *items) {
  return llvm::map_range(llvm::seq(items ? items->size() : 0U),
                         [items](unsigned index) { return items->Get(index); });
}

StringRef textIn(const flatbuffers::String *string) { return {string->c_str(), string->size()}; }

/// Null unless the flatbuffer is whole.
const fb::Exported *verifiedRoot(StringRef content) {
  if (content.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    return nullptr;
  flatbuffers::Verifier verifier(content.bytes_begin(), content.size(), limits::nesting,
                                 limits::nodes);
  return fb::VerifyExportedBuffer(verifier) ? fb::GetExported(content.data()) : nullptr;
}

StringRef programIn(const fb::Exported &root) {
  return {reinterpret_cast<const char *>(root.program()->data()), root.program()->size()};
}

/// Names each leaf by the keys and positions that lead to it.
void appendPaths(std::vector<std::string> &paths, const fb::Tree &tree, const std::string &path) {
  constexpr size_t longestPath = 1024;
  require(path.size() <= longestPath && std::ssize(paths) < limits::results,
          "the inputs or outputs are over the limit in number, or in the length of a name");
  if (tree.kind() == fb::TreeKind::Leaf)
    paths.push_back(path);
  for (auto [index, child] : llvm::enumerate(itemsIn(tree.children()))) {
    bool hasKey = tree.keys() && index < tree.keys()->size();
    appendPaths(paths, *child,
                text(path, path.empty() ? "" : "_",
                     hasKey ? textIn(tree.keys()->Get(index)).str() : text(index)));
  }
}

std::vector<std::string> inputPaths(const fb::Exported &root) {
  std::vector<std::string> paths;
  require(root.inputs() && root.inputs()->children(), "the inputs are not described");
  for (const fb::Tree *group : *root.inputs()->children())
    appendPaths(paths, *group, group->kind() == fb::TreeKind::Dict ? "" : "args");
  return paths;
}

std::vector<std::string> outputPaths(const fb::Exported &root) {
  std::vector<std::string> paths;
  require(root.outputs() != nullptr, "the outputs are not described");
  appendPaths(paths, *root.outputs(), "");
  if (root.outputs()->kind() != fb::TreeKind::Dict)
    for (auto [index, path] : llvm::enumerate(paths))
      path = text("output_", index);
  return paths;
}

SmallVector<const fb::ArrayType *> inputTypes(const fb::Exported &root) {
  if (!root.input_type_numbers())
    return llvm::to_vector(itemsIn(root.input_types()));
  return llvm::map_to_vector(itemsIn(root.input_type_numbers()), [&](unsigned number) {
    require(root.distinct_types() && number < root.distinct_types()->size(),
            "an input's type is missing");
    return root.distinct_types()->Get(number);
  });
}

} // namespace

// The format has no mark. Its root table lies right behind its own list of at least 14 fields.
bool startsLikeExported(StringRef content) {
  using namespace llvm::support::endian;
  constexpr uint32_t nearest = 36;
  constexpr uint32_t farthest = 128;
  if (content.size() < farthest + 4)
    return false;
  uint32_t table = read32le(content.data());
  if (table < nearest || table > farthest)
    return false;
  uint32_t fields = read32le(content.data() + table);
  return fields >= nearest - 4 && fields <= table - 4 &&
         read16le(content.data() + table - fields) == fields && content.substr(4, 4) != "TFL3";
}

bool isExported(StringRef content) {
  const fb::Exported *root = content.substr(4, 4) == "TFL3" ? nullptr : verifiedRoot(content);
  return root && programIn(*root).starts_with(bytecodeMark);
}

Exported readExported(const Bytes &content) {
  const fb::Exported *root = verifiedRoot(content.str());
  require(root != nullptr, "the JAX export is damaged or cut short");
  StringRef program = programIn(*root);
  Exported exported{content.slice(program.data() - content.data(), program.size()),
                    llvm::map_to_vector(itemsIn(root->platforms()), textIn),
                    {},
                    outputPaths(*root)};
  std::vector<std::string> paths = inputPaths(*root);
  SmallVector<const fb::ArrayType *> types = inputTypes(*root);
  require(paths.size() == types.size(), counted(paths.size(), "input"), " have ",
          counted(types.size(), "type"));
  for (auto [path, type] : llvm::zip(paths, types)) {
    Exported::Input &input = exported.inputs.emplace_back(path);
    require(!type->sizes() || type->sizes()->size() <= limits::rank,
            "an input's rank is over the limit of ", limits::rank);
    input.sizes = llvm::map_to_vector(itemsIn(type->sizes()), textIn);
    if (auto number = static_cast<size_t>(type->element()); number < exportedTypes.size())
      input.type = exportedTypes[number];
  }
  for (auto [position, index] : llvm::enumerate(itemsIn(root->kept_inputs()))) {
    require(index < paths.size() && !exported.inputs[index].position, "an input is missing");
    exported.inputs[index].position = position;
  }
  return exported;
}

} // namespace graphkiln::stablehlo
