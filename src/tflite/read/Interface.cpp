#include "tflite/read/Interface.h"

#include "support/Job.h"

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
    entries.front().signature = "serving_default";
  for (Interface &entry : entries) {
    completeKeys(entry.inputs, file.subgraph(entry.subgraph), "input_");
    completeKeys(entry.outputs, file.subgraph(entry.subgraph), "output_");
    dropConstantInputs(file, entry);
  }
  return entries;
}

std::vector<Interface> chooseSignatures(ArrayRef<Interface> entries, ArrayRef<std::string> wanted) {
  std::vector<std::string> known;
  for (const Interface &entry : entries)
    if (!entry.signature.empty())
      known.push_back(entry.signature);
  std::vector<Interface> chosen;
  for (const std::string &name : wanted) {
    require(llvm::is_contained(known, name), "there is no signature ", quote(name),
            "\nthe model has ", quoteList(known));
    chosen.push_back(*llvm::find_if(entries, [&](const auto &e) { return e.signature == name; }));
  }
  return chosen;
}

/// By key, or else by the tensor's name.
Port *findPort(std::vector<Port> &ports, const schema::Subgraph &subgraph, StringRef name) {
  auto found = llvm::find_if(ports, [&](const Port &port) { return port.key == name; });
  if (found == ports.end())
    found = llvm::find_if(ports, [&](const Port &port) {
      return textOf(tensorIn(subgraph, port.tensor).name()) == name;
    });
  return found == ports.end() ? nullptr : &*found;
}

Port cutAt(const ModelFile &file, MutableArrayRef<Interface> entries, const std::string &name) {
  require(entries.size() == 1, quote(name), " is not an input of the model's signatures",
          "\nto cut the graph at a tensor, choose one signature with --signature");
  entries.front().isCut = true;
  std::vector<std::string> names;
  for (const schema::Tensor *tensor : itemsOf(file.subgraph(entries.front().subgraph).tensors()))
    names.push_back(textOf(tensor->name()).str());
  int64_t count = llvm::count(names, name);
  require(count > 0, "there is no tensor ", quote(name), "\nthe model has ", quoteList(names));
  require(count == 1, count, " tensors are named ", quote(name));
  return {llvm::find(names, name) - names.begin(), name};
}

void applyInput(const ModelFile &file, std::vector<Interface> &entries, const InputTensor &input) {
  SmallVector<Port *> ports;
  for (Interface &entry : entries)
    if (Port *port = findPort(entry.inputs, file.subgraph(entry.subgraph), input.name))
      ports.push_back(port);
  if (ports.empty())
    ports.push_back(&entries.front().inputs.emplace_back(cutAt(file, entries, input.name)));
  if (input.shape)
    for (Port *port : ports)
      port->shape = lite::Shape::of(*input.shape);
}

void applyOutputs(const ModelFile &file, std::vector<Interface> &entries,
                  ArrayRef<std::string> names) {
  require(entries.size() == 1, "--output-tensor needs one signature; choose it with --signature");
  Interface &entry = entries.front();
  std::vector<Port> outputs;
  for (const std::string &name : names) {
    const Port *own = findPort(entry.outputs, file.subgraph(entry.subgraph), name);
    outputs.push_back(own ? *own : cutAt(file, entries, name));
  }
  entry.isCut |= !llvm::equal(outputs, entry.outputs,
                              [](const Port &a, const Port &b) { return a.tensor == b.tensor; });
  entry.outputs = std::move(outputs);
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
    interface.inputs.push_back({tensor});
  for (int32_t tensor : itemsOf(file.subgraph(index).outputs()))
    interface.outputs.push_back({tensor});
  return interface;
}

std::vector<Interface> chooseEntryPoints(const ModelFile &file, const SourceOptions &options) {
  std::vector<Interface> entries = allEntryPoints(file);
  if (!options.signatures.empty())
    entries = chooseSignatures(entries, options.signatures);
  for (const InputTensor &input : options.inputs)
    applyInput(file, entries, input);
  if (!options.outputs.empty())
    applyOutputs(file, entries, options.outputs);
  if (entries.front().isCut)
    dropUnreadInputs(file, entries.front());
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
