// Random bytes rarely get past a length or a checksum. These changes do.

#include "Fuzz.h"
#include "import/tf/format/Checkpoint.h"
#include "import/tf/format/Crc32c.h"
#include "support/Protobuf.h"

#include "llvm/Support/LEB128.h"

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t room);

namespace graphkiln::fuzz {
namespace {

using Encoding = Field::Encoding;

template <typename List> auto &anyOf(List &list, Random &random) {
  return *std::next(std::begin(list), random() % std::size(list));
}

/// Mostly a near or a small number, or one at the edge of a type.
int64_t mutateNumber(int64_t number, Random &random) {
  static constexpr int64_t edges[] = {
      0,       1,       -1,        127,       128,       255,       4096,      65536,
      1 << 24, 1 << 30, INT32_MAX, INT32_MIN, 1LL << 32, 1LL << 62, INT64_MAX, INT64_MIN};
  switch (random() % 4) {
  case 0: return static_cast<int64_t>(static_cast<uint64_t>(number) + (random() % 2 ? 1 : -1));
  case 1: return anyOf(edges, random);
  case 2: return static_cast<int64_t>(random() % 160);
  default: return static_cast<int64_t>(random() % 12) - 3;
  }
}

std::string varint(uint64_t number) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  llvm::encodeULEB128(number, os);
  return bytes;
}

template <typename T> std::string littleEndian(T number) {
  return {reinterpret_cast<const char *>(&number), sizeof number};
}

/// A message, and all the messages that its fields appear to hold.
struct Tree {
  uint32_t number = 0;
  Encoding encoding = Encoding::Delimited;
  /// Unless there are fields.
  std::string payload;
  std::vector<Tree> fields;

  static Tree parse(StringRef message, int depth = 0) {
    constexpr int deepest = 40;
    constexpr uint32_t highestNumber = 40;
    Tree tree;
    forEachField(message, [&](const Field &field) {
      require(depth == 0 || (depth < deepest && field.number() <= highestNumber), "no message");
      Tree child = of(field, depth + 1);
      child.number = field.number();
      child.encoding = field.encoding();
      tree.fields.push_back(std::move(child));
    });
    return tree;
  }

  static Tree of(const Field &field, int depth) {
    if (field.encoding() == Encoding::Varint)
      return {.payload = varint(field.integer())};
    StringRef bytes = field.fixedWidthBytes(1);
    // Exceptions are slow under ASan, so names are not tried as messages.
    if (field.encoding() != Encoding::Delimited || llvm::all_of(bytes, llvm::isPrint))
      return {.payload = bytes.str()};
    try {
      return parse(bytes, depth);
    } catch (const Error &) {
      return {.payload = bytes.str()};
    }
  }

  std::string content() const {
    std::string wire = payload;
    for (const Tree &field : fields) {
      std::string inner = field.content();
      wire += varint((uint64_t{field.number} << 3U) | static_cast<unsigned>(field.encoding));
      wire += (field.encoding == Encoding::Delimited ? varint(inner.size()) : "") + inner;
    }
    return wire;
  }
};

struct Place {
  Tree *parent;
  size_t index;
  /// Places with the same field numbers above them hold the same kind of thing.
  llvm::hash_code kind;
  Tree &tree() const { return parent->fields[index]; }
};

void collectPlaces(Tree &tree, llvm::hash_code kind, std::vector<Place> &places) {
  for (auto [index, field] : llvm::enumerate(tree.fields)) {
    places.push_back({&tree, index, llvm::hash_combine(kind, field.number)});
    collectPlaces(field, places.back().kind, places);
  }
}

void mutateLeaf(Tree &leaf, Random &random) {
  if (StringRef rest = leaf.payload; leaf.encoding == Encoding::Varint)
    leaf.payload = varint(mutateNumber(static_cast<int64_t>(takeVarint(rest)), random));
  else if (leaf.encoding != Encoding::Delimited || (rest.size() % 4 == 0 && random() % 4 != 0))
    leaf.payload = mutateWords(rest, random);
  else if (rest.size() <= 8 && !rest.empty() && random() % 2 == 0)
    // It may be a packed list.
    leaf.payload.replace(random() % rest.size(), 1, varint(mutateNumber(1, random)));
  else
    leaf.payload = mutateBytes(rest, random);
}

/// One uncompressed block with its checksum. Returns its handle.
std::string appendBlock(std::string &file, const std::string &block) {
  std::string handle = varint(file.size()) + varint(block.size());
  file += block + '\0' + littleEndian(tf::masked(tf::crc32c(block + '\0')));
  return handle;
}

std::string blockOf(const std::map<std::string, std::string> &entries) {
  std::string block;
  for (const auto &[key, value] : entries)
    block += text(varint(0), varint(key.size()), varint(value.size()), key, value);
  return block + littleEndian<uint32_t>(0);
}

std::string tableAround(const std::string &block) {
  constexpr size_t handlesSize = 40;
  constexpr uint64_t magic = 0xdb4775248b80fb57;
  std::string file;
  std::string data = appendBlock(file, block);
  std::string handles = data + appendBlock(file, blockOf({{"~", data}}));
  handles.resize(handlesSize);
  return file + handles + littleEndian(magic);
}

/// Gives the entry of a tensor the checksum of the bytes that it now names.
std::string resealed(StringRef entry, StringRef data) {
  enum EntryField : uint8_t { Offset = 4, Size = 5, Checksum = 6 };
  std::map<uint32_t, int64_t> numbers;
  forEachField(entry, [&](const Field &field) {
    if (field.encoding() == Encoding::Varint)
      numbers[field.number()] = field.integer();
  });
  uint32_t checksum = tf::masked(tf::crc32c(data.substr(numbers[Offset], numbers[Size])));
  Tree tree = Tree::parse(entry);
  for (Tree &field : tree.fields)
    if (field.number == Checksum && field.encoding == Encoding::Fixed32)
      field.payload = littleEndian(checksum);
  return tree.content();
}

std::string withCompanions(StringRef input, const std::map<std::string, std::string> &files) {
  Tree tree = Tree::parse(input);
  llvm::erase_if(tree.fields, [](const Tree &field) { return field.number == CompanionFile; });
  for (const auto &[path, content] : files)
    tree.fields.push_back({.number = CompanionFile,
                           .fields = {{.number = CompanionPath, .payload = path},
                                      {.number = CompanionContent, .payload = content}}});
  return tree.content();
}

} // namespace

std::map<std::string, std::string> companionsOf(StringRef input) {
  std::map<std::string, std::string> files;
  try {
    forEachBytesField(input, [&](int number, StringRef file) {
      if (number == CompanionFile)
        files[bytesField(file, CompanionPath).str()] = bytesField(file, CompanionContent);
    });
  } catch (const Error &) {
    // The input may be text, or damaged in a way that its reader should see.
    return {};
  }
  return files;
}

std::string mutateBytes(StringRef input, Random & /*random*/) {
  constexpr size_t growth = 32;
  std::string bytes = input.str() + std::string(growth, '\0');
  bytes.resize(LLVMFuzzerMutate(bytes.data(), input.size(), bytes.size()));
  return bytes;
}

std::string mutateWords(StringRef input, Random &random) {
  static constexpr float reals[] = {0,     -0.0F, 1,     -1,       0.5F,      1e-40F,
                                    1e-9F, 1e9F,  3e38F, INFINITY, -INFINITY, NAN};
  constexpr size_t word = sizeof(int32_t);
  std::string bytes = input.str();
  if (bytes.size() < word)
    return bytes;
  size_t position = random() % (bytes.size() / word) * word;
  int32_t old = 0;
  std::memcpy(&old, &bytes[position], word);
  int64_t number = mutateNumber(old, random);
  switch (random() % 8) {
  case 0: return bytes.replace(position, word, littleEndian(anyOf(reals, random)));
  case 1: return bytes.replace(position + random() % word, 1, 1, static_cast<char>(number));
  case 2:
    if (position + sizeof number <= bytes.size())
      return bytes.replace(position, sizeof number, littleEndian(number));
    [[fallthrough]];
  default: return bytes.replace(position, word, littleEndian(static_cast<int32_t>(number)));
  }
}

std::string mutateMessage(StringRef input, Random &random) {
  // A field of an earlier input gives an op's name, an attribute or a whole node to this one.
  static llvm::DenseMap<llvm::hash_code, Tree> donors;
  Tree root = Tree::parse(input);
  std::vector<Place> places;
  collectPlaces(root, {}, places);
  require(!places.empty(), "no message");
  Place place = anyOf(places, random);
  // Most fields are names, and a changed name is only refused.
  for (int tries = random() % 4; tries > 0 && place.tree().encoding != Encoding::Varint; --tries)
    place = anyOf(places, random);
  std::vector<Tree> &siblings = place.parent->fields;
  llvm::erase_if(places, [&](const Place &other) { return other.kind != place.kind; });
  Tree alike = anyOf(places, random).tree();
  Tree &donor = donors.try_emplace(place.kind, alike).first->second;
  switch (random() % 8) {
  case 0: siblings.erase(siblings.begin() + place.index); break;
  case 1: siblings.insert(siblings.begin() + place.index, alike); break;
  case 2: std::swap(place.tree(), donor); break;
  case 3: place.tree() = alike; break;
  default:
    if (place.tree().fields.empty())
      mutateLeaf(place.tree(), random);
    else
      std::swap(place.tree(), donor);
  }
  return root.content();
}

std::string mutateCheckpoint(StringRef input, Random &random) {
  std::map<std::string, std::string> files = companionsOf(input);
  std::string &index = files["variables/variables.index"];
  std::string &data = files["variables/variables.data-00000-of-00001"];
  std::map<std::string, std::string> entries;
  for (const auto &entry : tf::readSortedTable(index))
    entries[entry.first().str()] = entry.second;
  require(!entries.empty(), "no entries");
  switch (random() % 8) {
  case 0: index = mutateBytes(index, random); break;
  case 1: index = tableAround(mutateBytes(blockOf(entries), random)); break;
  case 2:
    data = mutateWords(data, random);
    for (auto &[key, entry] : entries)
      entry = resealed(entry, data);
    index = tableAround(blockOf(entries));
    break;
  default:
    std::string &entry = anyOf(entries, random).second;
    entry = resealed(mutateMessage(entry, random), data);
    index = tableAround(blockOf(entries));
  }
  return withCompanions(input, files);
}

} // namespace graphkiln::fuzz
