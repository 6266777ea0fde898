#include "import/tf/format/Checkpoint.h"

#include "import/tf/format/Crc32c.h"
#include "import/tf/format/Messages.h"
#include "import/tf/format/TensorProto.h"
#include "import/tf/format/saved_model.pb.h"
#include "support/Parallel.h"

#include "llvm/Support/Format.h"

namespace graphkiln::tf {
namespace {

/// A block of a tensor.
struct Box {
  Ints start, size;
};

/// Appends a number in the encoding of slice keys, which sorts like the numbers: the first byte
/// tells the sign and the length.
void appendOrdered(std::string &key, int64_t number) {
  auto magnitude = static_cast<uint64_t>(number < 0 ? ~number : number);
  unsigned length = (static_cast<unsigned>(std::bit_width(magnitude)) / 7) + 1;
  llvm::APInt bits(8 * length, number, /*isSigned=*/true, /*implicitTrunc=*/true);
  bits ^= llvm::APInt::getHighBitsSet(8 * length, length);
  for (unsigned byte = length; byte-- > 0;)
    key += static_cast<char>(bits.extractBitsAsZExtValue(8, 8 * byte));
}

std::string keyOfSlice(StringRef name, const pb::TensorSliceProto &slice) {
  std::string key = '\0' + name.str() + '\0' + '\1' + '\1' + static_cast<char>(slice.extent_size());
  for (const auto &extent : slice.extent()) {
    appendOrdered(key, extent.start());
    appendOrdered(key, extent.has_length() ? extent.length() : -1);
  }
  return key;
}

pb::TensorSliceProto parseSlice(StringRef spelling) {
  pb::TensorSliceProto slice;
  for (StringRef range : llvm::split(spelling.rsplit(' ').second, ':')) {
    auto *extent = slice.add_extent();
    if (range == "-")
      continue;
    auto [first, second] = range.split(',');
    int64_t start = 0;
    int64_t length = 0;
    require(!first.getAsInteger(10, start) && !second.getAsInteger(10, length), "the slice ",
            quote(spelling), " is malformed");
    extent->set_start(start);
    extent->set_length(length);
  }
  return slice;
}

Box boxOf(const pb::TensorSliceProto &slice, ArrayRef<int64_t> shape) {
  require(slice.extent_size() == std::ssize(shape), "a slice has the wrong rank");
  Box box;
  for (auto [extent, size] : llvm::zip(slice.extent(), shape)) {
    int64_t length = extent.has_length() ? extent.length() : size;
    require(extent.start() >= 0 && length >= 0 && extent.start() <= size - length,
            "a slice lies outside its tensor");
    box.start.push_back(extent.start());
    box.size.push_back(length);
  }
  return box;
}

Box overlapOf(const Box &a, const Box &b) {
  Box both;
  for (size_t axis = 0; axis < a.start.size(); ++axis) {
    int64_t start = std::max(a.start[axis], b.start[axis]);
    int64_t end = std::min(a.start[axis] + a.size[axis], b.start[axis] + b.size[axis]);
    both.start.push_back(start);
    both.size.push_back(std::max<int64_t>(end - start, 0));
  }
  return both;
}

/// Copies what two blocks have in common, row by row.
void copyOverlap(const Tensor &source, const Box &from, const Tensor &target, const Box &to) {
  Box both = overlapOf(from, to);
  size_t width = elementSize(source.dtype());
  int64_t row = both.size.empty() ? 1 : both.size.back();
  for (int64_t first = 0, count = product(both.size); first < count; first += row) {
    auto offsetIn = [&](const Box &box) {
      int64_t offset = 0;
      int64_t stride = 1;
      int64_t rest = first;
      for (size_t axis = both.size.size(); axis-- > 0; rest /= both.size[axis]) {
        offset += (both.start[axis] + (rest % both.size[axis]) - box.start[axis]) * stride;
        stride *= box.size[axis];
      }
      return offset * width;
    };
    std::memcpy(target.bytes().mutableData() + offsetIn(to), source.bytes().data() + offsetIn(from),
                row * width);
  }
}

/// The lengths, their checksum, then the characters. Checksums take each length as 32 bits.
Tensor decodeStrings(ArrayRef<int64_t> shape, StringRef rest, uint32_t &checksum) {
  std::vector<uint32_t> lengths;
  for (int64_t left = product(shape); left > 0; --left)
    lengths.push_back(static_cast<uint32_t>(takeVarint(rest)));
  checksum = crc32c(rest, crc32c({reinterpret_cast<const char *>(lengths.data()),
                                  lengths.size() * sizeof(uint32_t)}));
  takeBytes(rest, sizeof checksum);
  return Tensor::fromStrings(
      shape, llvm::map_to_vector(lengths, [&](uint32_t n) { return takeBytes(rest, n); }));
}

/// A large tensor is given back piece by piece, to leave room for its transformed copy.
uint32_t checksumOf(const Bytes &content) {
  constexpr size_t slabBytes = 64 << 20;
  uint32_t checksum = 0;
  for (size_t start = 0; start < content.size(); start += slabBytes) {
    checksum = crc32c(content.str().substr(start, slabBytes), checksum);
    if (content.size() > slabBytes)
      content.evict();
  }
  return checksum;
}

class Reader {
public:
  Reader(const ModelFiles &files, StringRef prefix) : files(files), prefix(prefix) {
    std::string path = text(prefix, ".index");
    Bytes index = files.read(path);
    try {
      entries = readSortedTable(index.str());
      header = parse<pb::BundleHeaderProto>(entries.lookup(""));
      require(header.endianness() == 0, "big-endian checkpoints are not supported");
    } catch (const Error &error) {
      throw error.within(text("checkpoint ", quote(files.describe(path))));
    }
  }

  Tensor read(const CheckpointKey &key) {
    pb::BundleEntryProto entry = entryOf(key.name);
    if (key.slice.empty() && entry.slices().empty())
      return readStored(entry);
    Ints shape = decodeShape(entry.shape()).sizes();
    Box whole{Ints(shape.size(), 0), shape};
    Box wanted = key.slice.empty() ? whole : boxOf(parseSlice(key.slice), shape);
    std::vector<std::pair<Tensor, Box>> parts;
    if (entry.slices().empty())
      parts.emplace_back(readStored(entry), whole);
    for (const pb::TensorSliceProto &slice : entry.slices())
      if (Box box = boxOf(slice, shape); product(overlapOf(box, wanted).size) > 0)
        parts.emplace_back(readStored(entryOf(keyOfSlice(key.name, slice))), box);
    return assemble(storageOf(dataTypeNumbered(entry.dtype())), parts, wanted);
  }

private:
  static Tensor assemble(DType type, ArrayRef<std::pair<Tensor, Box>> parts, const Box &wanted) {
    int64_t covered = 0;
    for (const auto &[part, box] : parts) {
      require(part.dtype() == type && part.shape() == ArrayRef(box.size), "a slice is damaged");
      if (box.start == wanted.start && box.size == wanted.size)
        return part;
      covered += product(overlapOf(box, wanted).size);
    }
    require(covered == product(wanted.size), "its slices do not cover it");
    if (type == DType::String)
      unsupported("strings cannot be joined from slices");
    Tensor result = Tensor::zeros(type, wanted.size);
    for (const auto &[part, box] : parts) {
      copyOverlap(part, box, result, wanted);
      part.bytes().evict();
    }
    return result;
  }

  pb::BundleEntryProto entryOf(StringRef key) const {
    auto found = entries.find(key);
    require(found != entries.end(), "the checkpoint does not have it");
    return parse<pb::BundleEntryProto>(found->second);
  }

  Bytes shard(const std::string &path) {
    std::scoped_lock lock(mutex);
    auto found = shards.find(path);
    return found != shards.end() ? found->second : shards[path] = files.read(path);
  }

  Tensor readStored(const pb::BundleEntryProto &entry) {
    std::string path =
        text(prefix, llvm::format(".data-%05d-of-%05d", entry.shard_id(), header.num_shards()));
    Bytes file = shard(path);
    int64_t end = checkedAdd(entry.offset(), entry.size());
    require(std::cmp_less_equal(end, file.size()),
            "the checkpoint is truncated: ", quote(files.describe(path)), " has ", file.size(),
            " bytes, and needs at least ", end);
    Bytes content = file.slice(entry.offset(), entry.size());
    DType type = storageOf(dataTypeNumbered(entry.dtype()));
    Ints shape = decodeShape(entry.shape()).sizes();
    uint32_t checksum = type == DType::String ? 0 : checksumOf(content);
    Tensor tensor = type == DType::String ? decodeStrings(shape, content.str(), checksum)
                                          : tensorOver(type, shape, content);
    require(masked(checksum) == entry.crc32c(), "the checkpoint is damaged: its data in ",
            quote(files.describe(path)), " fails the checksum");
    if (!tensor.bytes().isMapped())
      content.evict();
    return tensor;
  }

  const ModelFiles &files;
  StringRef prefix;
  llvm::StringMap<std::string> entries;
  pb::BundleHeaderProto header;
  std::mutex mutex;
  std::map<std::string, Bytes> shards;
};

} // namespace

std::vector<Tensor> readCheckpoint(const ModelFiles &files, StringRef prefix,
                                   ArrayRef<CheckpointKey> keys) {
  if (keys.empty())
    return {};
  Reader reader(files, prefix);
  std::vector<Tensor> tensors(keys.size());
  parallelFor(std::ssize(keys), [&](int64_t index, unsigned) {
    try {
      tensors[index] = reader.read(keys[index]);
    } catch (const Error &error) {
      StringRef name = keys[index].name;
      name.consume_back("/.ATTRIBUTES/VARIABLE_VALUE");
      throw error.within(text("variable ", quote(name)));
    }
  });
  return tensors;
}

} // namespace graphkiln::tf
