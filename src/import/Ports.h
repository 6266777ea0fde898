#pragma once

// Which signatures, inputs and outputs the user asked for. A front end describes its entry points
// with `inputs` and `outputs` whose ports have a `key` and a `shape`.

#include "import/SourceOptions.h"
#include "lite/Shape.h"
#include "support/Error.h"

namespace graphkiln::importer {

constexpr llvm::StringLiteral defaultSignature = "serving_default";

/// An input's shape with the open sizes that `wanted` fixes. A traced graph may have its static
/// sizes built into constants, so they cannot be changed.
lite::Shape fixedShape(StringRef input, const lite::Shape &declared, const lite::Shape &wanted);

/// The wanted ones, or all. Refuses one that is not offered.
std::vector<std::string> chooseSignatures(ArrayRef<std::string> offered,
                                          const SourceOptions &options);

template <typename Entry> struct PortChooser {
  using Port = decltype(Entry::inputs)::value_type;

  /// Fixes shapes, chooses outputs and cuts the graph, whose new inputs go last. An entry point
  /// that is left without outputs goes.
  void apply(const SourceOptions &options) {
    if (!options.outputs.empty())
      chooseOutputs(options.outputs);
    llvm::for_each(options.inputs, [&](const InputTensor &input) { chooseInput(input); });
  }

  std::vector<Entry> &entries;
  /// Whether the graph itself calls the port's tensor by this name.
  function_ref<bool(const Entry &entry, const Port &port, StringRef name)> hasTensorName;
  /// Nothing if the graph has no such tensor.
  function_ref<std::optional<Port>(Entry &entry, StringRef name)> cutAt;

private:
  Port *find(Entry &entry, std::vector<Port> &ports, StringRef name) {
    auto found = llvm::find_if(ports, [&](const Port &port) { return port.key == name; });
    if (found == ports.end())
      found = llvm::find_if(ports, [&](const Port &p) { return hasTensorName(entry, p, name); });
    return found == ports.end() ? nullptr : &*found;
  }

  Port inner(StringRef name, std::vector<Port> Entry::*side) {
    if (auto port = entries.size() == 1 ? cutAt(entries.front(), name) : std::nullopt)
      return *port;
    std::vector<std::string> keys;
    for (const Entry &entry : entries)
      for (const Port &port : entry.*side)
        keys.emplace_back(port.key);
    refuse("there is no ", side == &Entry::inputs ? "input " : "output ", quote(name),
           "\nthe model has ", quoteList(keys),
           entries.size() > 1 ? "\nto cut the graph at a tensor, choose one --signature" : "");
  }

  void chooseInput(const InputTensor &input) {
    lite::Shape wanted = input.shape ? lite::Shape::of(*input.shape) : lite::Shape::unranked();
    bool isOwn = false;
    for (Entry &entry : entries)
      if (Port *port = find(entry, entry.inputs, input.name)) {
        port->shape = fixedShape(input.name, port->shape, wanted);
        isOwn = true;
      }
    if (isOwn)
      return;
    Port &cut = entries.front().inputs.emplace_back(inner(input.name, &Entry::inputs));
    if (input.shape)
      cut.shape = wanted;
  }

  void chooseOutputs(ArrayRef<std::string> names) {
    std::vector<std::vector<Port>> chosen(entries.size());
    for (const std::string &name : names) {
      bool isOwn = false;
      for (auto [entry, outputs] : llvm::zip(entries, chosen))
        if (Port *port = find(entry, entry.outputs, name)) {
          outputs.push_back(*port);
          isOwn = true;
        }
      if (!isOwn)
        chosen.front().push_back(inner(name, &Entry::outputs));
    }
    for (auto [entry, outputs] : llvm::zip(entries, chosen))
      entry.outputs = outputs;
    std::erase_if(entries, [](const Entry &entry) { return entry.outputs.empty(); });
  }
};

} // namespace graphkiln::importer
