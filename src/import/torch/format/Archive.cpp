#include "import/torch/format/Archive.h"

#include "data/Archive.h"
#include "data/Zip.h"

namespace graphkiln::torch {
namespace {

constexpr const char *howToExport =
    "torch.export.save(torch.export.export(model.eval(), example_inputs), 'model.pt2')";

StringRef belowRoot(StringRef path) { return path.split('/').second; }

[[noreturn]] void refuseCheckpoint() {
  unsupported("is a PyTorch checkpoint, which holds weights but no graph\nload it into its model, "
              "then run ",
              howToExport);
}

} // namespace

Format::Match recognizeArchive(StringRef content) {
  // The magic number of `torch.save` before it wrote zip files.
  if (content.starts_with("\x80") && content.substr(2).starts_with("\x8a\x0a\x6c\xfc\x9c\x46"))
    refuseCheckpoint();
  if (!content.starts_with("PK"))
    return Format::Match::No;
  std::vector<data::ZipMember> members;
  try {
    members = data::listZip({nullptr, content});
  } catch (const Error &) {
    return Format::Match::No;
  }
  auto has = [&](StringRef path) {
    return llvm::any_of(members, [&](const data::ZipMember &member) {
      return member.name == path || belowRoot(member.name) == path;
    });
  };
  if (has("archive_format"))
    return Format::Match::Certain;
  if (has("serialized_exported_program.json"))
    unsupported("is a .pt2 of PyTorch 2.7 or older, whose weights are pickled\nload and save it "
                "again with PyTorch 2.9 or later");
  if (has("data.pkl") && has("constants.pkl"))
    unsupported("is a TorchScript file\nexport the model that it was made from: ", howToExport);
  if (has("data.pkl"))
    refuseCheckpoint();
  return Format::Match::No;
}

Archive::Archive(const Bytes &file) {
  std::vector<data::ZipMember> listed = data::listZip(file);
  if (llvm::any_of(listed, [](const data::ZipMember &member) { return member.isDeflated; })) {
    for (const auto &[path, content] : data::unpackArchive(file))
      members[belowRoot(path).str()] = {content};
  } else {
    for (const data::ZipMember &member : listed)
      members[belowRoot(member.name).str()] = {member.stored, member.checksum.value_or(0)};
  }
  require(read("archive_format").str().trim() == "pt2", "it is no .pt2 archive");
  if (contains("byteorder") && read("byteorder").str() != "little")
    unsupported("it was saved on a big-endian machine");
}

std::vector<std::string> Archive::programs() const {
  std::vector<std::string> names;
  for (StringRef path : llvm::make_first_range(members))
    if (path.consume_front("models/") && path.consume_back(".json"))
      names.push_back(path.str());
  if (names.empty())
    unsupported("it holds no exported program, as a package of AOTInductor does not\nrun ",
                howToExport);
  return names;
}

Bytes Archive::read(const std::string &path) const {
  auto found = members.find(path);
  require(found != members.end(), "the archive lacks ", quote(path));
  const Member &member = found->second;
  if (member.checksum != 0) {
    require(data::zipChecksum(member.content.str()) == member.checksum, quote(path),
            " is damaged: its checksum is wrong");
    member.checksum = 0;
    member.content.evict();
  }
  return member.content;
}

} // namespace graphkiln::torch
