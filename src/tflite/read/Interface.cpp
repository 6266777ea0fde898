#include "tflite/read/Interface.h"

#include "support/Job.h"
#include "tflite/read/Tensors.h"

namespace graphkiln::tflite {
namespace {

using PortTables = flatbuffers::Vector<Offset<schema::Port>>;

/// Gives the ports their keys. A key for which the subgraph has no port adds one.
void applyKeys(std::vector<Port> &ports, const PortTables *keys) {
  std::multimap<int64_t, size_t> keyless;
  for (auto [position, port] : llvm::enumerate(ports))
    keyless.emplace(port.tensor, position);
  for (const schema::Port *key : itemsOf(keys)) {
    auto found = keyless.lower_bound(key->tensor());
    if (found == keyless.end() || found->first != key->tensor()) {
      ports.push_back({key->tensor(), textOf(key->key()).str()});
    } else {
      ports[found->second].key = textOf(key->key());
      keyless.erase(found);
    }
  }
}

/// Ports without a key take their tensor's name, or their position if that is empty or taken.
void completeKeys(std::vector<Port> &ports, const schema::Subgraph &subgraph, StringRef stem) {
  llvm::StringSet<> taken;
  for (const Port &port : ports)
    require(port.key.empty() || taken.insert(port.key).second, "a signature has the key ",
            quote(port.key), " twice");
  for (auto [position, port] : llvm::enumerate(ports)) {
    if (!port.key.empty())
      continue;
    port.key = textOf(tensorIn(subgraph, port.tensor).name());
    for (size_t serial = position; port.key.empty() || !taken.insert(port.key).second; ++serial)
      port.key = text(stem, serial);
  }
}

/// The runtime lists such a tensor as an input, but lets nobody write to it.
void dropConstantInputs(const ModelFile &file, Interface &entry) {
  std::erase_if(entry.inputs, [&](const Port &input) {
    const schema::Tensor &tensor = tensorIn(file.subgraph(entry.subgraph), input.tensor);
    bool isConstant = file.buffer(tensor.buffer()).size() > 0;
    if (isConstant)
      warn(text("the input ", quote(input.key), " is a constant, so it is an input no longer"));
    return isConstant;
  });
}

std::vector<Interface> allEntryPoints(const ModelFile &file) {
  std::vector<Interface> entries;
  for (const schema::Signature *signature : itemsOf(file.model().signatures())) {
    Interface &entry = entries.emplace_back(wholeSubgraph(file, signature->subgraph()));
    entry.signature = textOf(signature->key());
    applyKeys(entry.inputs, signature->inputs());
    applyKeys(entry.outputs, signature->outputs());
  }
  llvm::stable_sort(entries, [](const auto &a, const auto &b) { return a.subgraph < b.subgraph; });
  if (entries.empty() || entries.front().subgraph != 0)
    entries.insert(entries.begin(), wholeSubgraph(file, 0));
  if (entries.size() == 1 && entries.front().signature.empty())
    entries.front().signature = importer::defaultSignature;
  for (Interface &entry : entries) {
    completeKeys(entry.inputs, file.subgraph(entry.subgraph), "input_");
    completeKeys(entry.outputs, file.subgraph(entry.subgraph), "output_");
    dropConstantInputs(file, entry);
    for (Port &input : entry.inputs)
      input.shape = declaredShapeOf(file, tensorIn(file.subgraph(entry.subgraph), input.tensor));
  }
  return entries;
}

std::vector<Interface> chosenEntries(ArrayRef<Interface> entries, const SourceOptions &options) {
  std::vector<std::string> known;
  for (const Interface &entry : entries)
    if (!entry.signature.empty())
      known.push_back(entry.signature);
  std::vector<Interface> chosen;
  for (const std::string &name : importer::chooseSignatures(known, options))
    chosen.push_back(*std::ranges::find(entries, name, &Interface::signature));
  return chosen;
}

std::optional<Port> innerTensor(const ModelFile &file, Interface &entry, StringRef name) {
  std::optional<Port> port;
  for (auto [index, tensor] : llvm::enumerate(itemsOf(file.subgraph(entry.subgraph).tensors()))) {
    if (textOf(tensor->name()) != name)
      continue;
    require(!port, "several tensors are named ", quote(name));
    port = {static_cast<int64_t>(index), name.str(), declaredShapeOf(file, *tensor)};
  }
  entry.isCut = true;
  return port;
}

/// Drops the model's own inputs that a cut has left without a reader.
void dropUnreadInputs(const ModelFile &file, Interface &entry) {
  std::set<int64_t> read;
  for (const schema::Operator *op : operatorsOf(file, entry))
    for (int32_t tensor : itemsOf(op->inputs()))
      read.insert(tensor);
  for (const Port &output : entry.outputs)
    read.insert(output.tensor);
  std::erase_if(entry.inputs, [&](const Port &input) { return !read.contains(input.tensor); });
}

} // namespace

Interface wholeSubgraph(const ModelFile &file, int64_t index) {
  Interface interface{index};
  for (int32_t tensor : itemsOf(file.subgraph(index).inputs()))
    interface.inputs.push_back(
        {tensor, "", declaredShapeOf(file, tensorIn(file.subgraph(index), tensor))});
  for (int32_t tensor : itemsOf(file.subgraph(index).outputs()))
    interface.outputs.push_back({tensor});
  return interface;
}

std::vector<Interface> chooseEntryPoints(const ModelFile &file, const SourceOptions &options) {
  std::vector<Interface> entries = allEntryPoints(file);
  if (!options.signatures.empty())
    entries = chosenEntries(entries, options);
  std::vector<Interface> whole = entries;
  auto hasTensorName = [&](const Interface &entry, const Port &port, StringRef name) {
    return textOf(tensorIn(file.subgraph(entry.subgraph), port.tensor).name()) == name;
  };
  auto cutAt = [&](Interface &entry, StringRef name) { return innerTensor(file, entry, name); };
  importer::PortChooser<Interface>{entries, hasTensorName, cutAt}.apply(options);
  for (Interface &entry : entries) {
    entry.isCut |= !options.outputs.empty() && llvm::none_of(whole, [&](const Interface &own) {
      return own.subgraph == entry.subgraph && own.outputs == entry.outputs;
    });
    if (entry.isCut)
      dropUnreadInputs(file, entry);
  }
  return entries;
}

std::vector<const schema::Operator *> operatorsOf(const ModelFile &file,
                                                  const Interface &interface) {
  auto all = itemsOf(file.subgraph(interface.subgraph).operators());
  std::vector<const schema::Operator *> operators(all.begin(), all.end());
  if (!interface.isCut)
    return operators;
  std::set<int64_t> given;
  for (const Port &input : interface.inputs)
    given.insert(input.tensor);
  std::set<int64_t> needed;
  for (const Port &output : interface.outputs)
    needed.insert(output.tensor);
  auto isNeeded = [&](int32_t tensor) {
    return needed.contains(tensor) && !given.contains(tensor);
  };
  for (const schema::Operator *&op : llvm::reverse(operators)) {
    // An operator without results is there for its effect on state.
    if (sizeOf(op->outputs()) == 0 || llvm::any_of(itemsOf(op->outputs()), isNeeded))
      needed.insert(itemsOf(op->inputs()).begin(), itemsOf(op->inputs()).end());
    else
      op = nullptr;
  }
  std::erase(operators, nullptr);
  return operators;
}

} // namespace graphkiln::tflite
