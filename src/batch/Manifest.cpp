#include "batch/Manifest.h"

#include "batch/Toml.h"
#include "driver/Conversion.h"
#include "support/InputWatch.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Format.h"

namespace graphkiln::batch {
namespace {

namespace fs = std::filesystem;

constexpr int64_t formatVersion = 1;
constexpr size_t largestManifest = 16 << 20;
/// Each dot in a key nests a table, and the parser recurses through them.
constexpr size_t mostDotsInLine = 1000;

/// Windows editors save UTF-16 as "Unicode".
std::string asUtf8(StringRef content) {
  ArrayRef<char> bytes(content.data(), content.size());
  std::string converted;
  if (llvm::hasUTF16ByteOrderMark(bytes) && bytes.size() % 2 == 0 &&
      llvm::convertUTF16ToUTF8String(bytes, converted))
    return converted;
  return content.str();
}

class ManifestReader {
public:
  explicit ManifestReader(std::string path)
      : path(std::move(path)), folder(fs::absolute(this->path).parent_path()) {
    for (const FlagGroup *group : convertFlags())
      for (const Flag &flag : group->flags)
        flags[flag.name] = flag;
    flags["source"] = {"source", FlagKind::InputPath};
    flags["output"] = {"output", FlagKind::OutputPath};
  }

  std::vector<Task> read() {
    toml::table root = parse();
    checkVersion(root);
    checkKeys(root, {"version", "defaults", "model"});
    Values defaults;
    if (const toml::node *table = root.get("defaults"))
      apply(*table, defaults);
    const toml::array *models = root["model"].as_array();
    if (!models || models->empty())
      refuse(path, ": there is no [[model]]");

    std::vector<Task> tasks;
    for (const toml::node &model : *models) {
      Values values = defaults;
      apply(model, values);
      tasks.push_back(makeTask(model, values));
    }
    refuseChains(tasks, *models);
    return tasks;
  }

private:
  using Values = std::map<std::string, std::vector<std::string>>;

  template <typename... Pieces>
  [[noreturn]] void fail(const toml::source_region &where, const Pieces &...pieces) const {
    refuse(path, ':', where.begin.line, ": ", pieces...);
  }

  toml::table parse() const {
    std::string content;
    // The manifest may be edited while its models are built.
    watchInputs([&] {
      Bytes bytes = Bytes::mapFile(path);
      require(bytes.size() <= largestManifest, quote(path), " is too large for a manifest");
      content = asUtf8(bytes.str());
    });
    int64_t number = 0;
    for (StringRef line : llvm::split(content, '\n'))
      require(line.count('.') <= mostDotsInLine, path, ':', ++number, ": the line has more than ",
              mostDotsInLine, " dots; split it");
    try {
      return toml::parse(content);
    } catch (const toml::parse_error &error) {
      StringRef description = error.description();
      fail(error.source(), description,
           description.contains_insensitive("escape")  ? backslashHint
           : description.contains_insensitive("utf-8") ? "\nsave the file as UTF-8"
                                                       : "");
    }
  }

  void checkVersion(const toml::table &root) const {
    const toml::node *version = root.get("version");
    if (version && version->value_exact<int64_t>() != formatVersion)
      fail(version->source(), "this graphkiln reads manifests of version ", formatVersion);
  }

  void checkKeys(const toml::table &table, ArrayRef<std::string> known) const {
    for (const auto &[key, value] : table)
      if (!llvm::is_contained(known, key.str()))
        fail(key.source(), "unknown key ", quote(key.str()), "; the nearest is ",
             quote(nearestName(key.str(), known)));
  }

  void apply(const toml::node &node, Values &values) const {
    const toml::table *table = node.as_table();
    if (!table)
      fail(node.source(), "expected a table, as in [defaults] or [[model]]");
    checkKeys(*table, llvm::to_vector(llvm::make_first_range(flags)));
    for (const auto &[key, value] : *table)
      values[std::string(key.str())] = valuesOf(flags.at(std::string(key.str())), value);
  }

  /// `false` takes back a default.
  std::vector<std::string> valuesOf(const Flag &flag, const toml::node &node) const {
    if (node.value_exact<bool>() == false)
      return {};
    const toml::array *list = node.as_array();
    if (!list)
      return {scalar(flag, node)};
    std::vector<std::string> values;
    for (const toml::node &element : *list)
      values.push_back(scalar(flag, element));
    if (flag.is(Flag::Repeatable))
      return values;
    if (!StringRef(flag.valueName).contains(','))
      fail(node.source(), quote(flag.name), " takes one value, not a list");
    return {llvm::join(values, ",")};
  }

  std::string scalar(const Flag &flag, const toml::node &node) const {
    if (flag.kind == FlagKind::Switch) {
      if (!node.is_boolean())
        fail(node.source(), quote(flag.name), " takes true or false");
      return "true";
    }
    bool isPath = flag.kind == FlagKind::InputPath || flag.kind == FlagKind::OutputPath;
    if (std::optional<std::string> value = node.value_exact<std::string>())
      return isPath ? checkedPath(node, *value) : *value;
    if (isPath || !node.is_number())
      fail(node.source(), quote(flag.name),
           isPath ? " takes a path in quotes" : " takes a string or a number");
    // 2.20 and 2.2 are one number, but two releases.
    if (node.is_floating_point() && StringRef(flag.valueName) == "VERSION")
      fail(node.source(), quote(flag.name), " takes a version in quotes");
    return node.is_integer() ? text(node.value_or(int64_t{0}))
                             : text(llvm::format("%.17g", node.value_or(0.0)));
  }

  std::string checkedPath(const toml::node &node, std::string value) const {
    if (value.empty())
      fail(node.source(), "a path is empty");
    if (llvm::any_of(value, [](unsigned char c) { return c < ' '; }))
      fail(node.source(), "the path ", quote(value), " holds a control character", backslashHint);
    std::ranges::replace(value, '\\', '/');
    return value;
  }

  Task makeTask(const toml::node &model, Values values) {
    for (const char *key : {"source", "output"})
      if (values[key].empty())
        fail(model.source(), "this model has no ", quote(key));
    Task task{values["output"].front()};
    for (auto &[name, given] : values) {
      FlagKind kind = flags.at(name).kind;
      for (std::string &value : given) {
        if (kind == FlagKind::InputPath || kind == FlagKind::OutputPath)
          value = folder / value;
        if (kind == FlagKind::OutputPath && !written.insert(resolved(value)).second)
          fail(model.source(), "an earlier model also writes ",
               quote(fs::path(value).lexically_relative(folder).string()));
        if (name != "source" && name != "output")
          task.settings.add(name, value);
      }
    }
    task.source = values["source"].front();
    task.output = values["output"].front();
    // The cache knows the flags of a task, and not the name of its output.
    Settings named;
    named.add("output", task.output);
    if (makesBundle(named) && !task.settings.has("bundle"))
      task.settings.add("bundle", "true");
    return task;
  }

  /// Models are built in any order, so none may read what one writes.
  void refuseChains(ArrayRef<Task> tasks, const toml::array &models) const {
    for (auto [i, task] : llvm::enumerate(tasks)) {
      std::vector<std::string> inputs{task.source, path};
      for (const auto &[name, given] : task.settings.entries())
        if (flags.at(name).kind == FlagKind::InputPath)
          llvm::append_range(inputs, given);
      for (const std::string &input : inputs)
        if (written.contains(resolved(input)))
          fail(models[i].source(), quote(input), " is both read and written by this manifest");
    }
  }

  static fs::path resolved(const std::string &file) {
    std::error_code error;
    fs::path real = fs::weakly_canonical(file, error);
    return error ? fs::path(file) : real;
  }

  static constexpr const char *backslashHint =
      "\nwrite paths with /, or put them in 'single quotes'";

  std::string path;
  fs::path folder;
  std::map<std::string, Flag> flags;
  std::set<fs::path> written;
};

} // namespace

std::vector<Task> readManifest(const std::string &path) { return ManifestReader(path).read(); }

} // namespace graphkiln::batch
