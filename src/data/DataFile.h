#pragma once

// The files of a data set, in a folder or an archive.

#include "support/Tensor.h"

#include <filesystem>

namespace graphkiln::data {

enum class DataKind : uint8_t { Arrays, Table, Picture, Sound, Archive, Other };
/// By the extension.
DataKind dataKindOf(const std::filesystem::path &path);

struct DataFile {
  /// For a member of an archive, as if the archive were a folder.
  std::filesystem::path path;
  std::optional<Bytes> member;
  std::optional<int64_t> label;

  Bytes read() const { return member ? *member : Bytes::mapFile(path); }
  std::string name() const { return quote(path.string()); }
};
using DataFiles = std::vector<DataFile>;

/// The samples under a path, in the order of their names. Tables count as arrays.
struct Listing {
  std::filesystem::path root;
  DataKind kind = DataKind::Arrays;
  DataFiles files;
  /// An array beside pictures or sounds, with a label for each.
  std::optional<DataFile> labels;
};

/// Refuses a folder or archive with no samples, or with several kinds. Warns of files that look
/// like samples and cannot be read.
Listing listData(const std::filesystem::path &root);

enum class Labels : uint8_t { Ignored, IfClear, Required };

/// Labels pictures or sounds by the array beside them, or else by their subfolders. `classes` is
/// how many the model tells apart, if its first output says so.
void labelFiles(Listing &listing, Labels labels, std::optional<int64_t> classes);

/// Whether an array or a column of this name holds labels.
bool namesLabels(StringRef name);
/// The class numbers that an array of labels holds. Rows of floats are one-hot.
Ints classesIn(const Tensor &labels);

} // namespace graphkiln::data
