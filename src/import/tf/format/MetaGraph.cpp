#include "import/tf/format/MetaGraph.h"

#include "import/tf/format/Messages.h"
#include "import/tf/format/TensorProto.h"
#include "import/tf/format/saved_model.pb.h"

namespace graphkiln::tf {
namespace {

using Def = pb::MetaGraphDef;
using Tags = std::set<std::string>;

Tags tagsOf(StringRef metaGraph) {
  Tags tags;
  forEachBytesField(bytesField(metaGraph, Def::kMetaInfoDefFieldNumber),
                    [&](int number, StringRef tag) {
                      if (number == Def::MetaInfoDef::kTagsFieldNumber)
                        tags.insert(tag.str());
                    });
  return tags;
}

StringRef chooseByTags(StringRef savedModel, const std::optional<std::vector<std::string>> &tags) {
  std::vector<StringRef> graphs;
  forEachBytesField(savedModel, [&](int number, StringRef graph) {
    if (number == pb::SavedModel::kMetaGraphsFieldNumber)
      graphs.push_back(graph);
  });
  require(!graphs.empty(), "the SavedModel holds no graph");
  if (!tags && graphs.size() == 1)
    return graphs.front();
  Tags wanted = tags ? Tags(tags->begin(), tags->end()) : Tags{"serve"};
  std::vector<std::string> offered;
  for (StringRef graph : graphs) {
    if (tagsOf(graph) == wanted)
      return graph;
    offered.push_back(llvm::join(tagsOf(graph), ","));
  }
  refuse("no graph has the tags ", quote(llvm::join(wanted, ",")), "\nchoose with --tags from ",
         quoteList(offered));
}

std::vector<Port>
portsOf(const google::protobuf::RepeatedPtrField<pb::SignatureDef::Entry> &entries) {
  std::vector<Port> ports;
  for (const auto &entry : entries) {
    const pb::TensorInfo &info = entry.value();
    ports.push_back({entry.key(), info.name(), dataTypeNumbered(info.dtype())});
    if (info.has_tensor_shape())
      ports.back().shape = decodeShape(info.tensor_shape());
  }
  llvm::stable_sort(ports, [](const Port &a, const Port &b) {
    return StringRef(a.key).compare_numeric(b.key) < 0;
  });
  llvm::StringSet<> keys;
  for (const Port &port : ports)
    require(keys.insert(port.key).second, "a signature has the key ", quote(port.key), " twice");
  return ports;
}

void addAsset(MetaGraph &graph, StringRef wire) {
  auto asset = parse<pb::AssetFileDef>(wire);
  graph.assets[asset.tensor_info().name()] = "assets/" + asset.filename();
}

/// Older models keep in collections what newer ones have fields for.
void readCollections(MetaGraph &graph, const llvm::StringMap<StringRef> &collections) {
  auto collection = [&](StringRef name) {
    return parse<pb::CollectionDef>(collections.lookup(name));
  };
  for (StringRef name : {"saved_model_main_op", "legacy_init_op"})
    if (pb::CollectionDef nodes = collection(name);
        graph.initNode.empty() && nodes.node_list().value_size() > 0)
      graph.initNode = nodes.node_list().value(0);
  pb::CollectionDef assets = collection("saved_model_assets");
  for (const pb::CollectionDef::Any &asset : assets.any_list().value())
    addAsset(graph, asset.value());
}

void addSignature(MetaGraph &graph, StringRef wire) {
  auto entry = parse<Def::SignatureEntry>(wire);
  require(!entry.key().empty(), "a signature has no name");
  Signature signature{portsOf(entry.value().inputs()), portsOf(entry.value().outputs())};
  if (entry.key() == "__saved_model_init_op" && !signature.outputs.empty())
    graph.initNode = signature.outputs.front().tensor;
  else if (!StringRef(entry.key()).starts_with("__saved_model_"))
    graph.signatures[entry.key()] = std::move(signature);
}

} // namespace

MetaGraph readMetaGraph(const Bytes &savedModel,
                        const std::optional<std::vector<std::string>> &tags) {
  pb::SavedModel scratch;
  Bytes content = asBinary(savedModel, scratch);
  MetaGraph graph;
  llvm::StringMap<StringRef> collections;
  forEachBytesField(chooseByTags(content.str(), tags), [&](int number, StringRef field) {
    switch (number) {
    case Def::kMetaInfoDefFieldNumber:
      graph.opList =
          sliceOf(content, bytesField(field, Def::MetaInfoDef::kStrippedOpListFieldNumber));
      break;
    case Def::kGraphDefFieldNumber: graph.graph = sliceOf(content, field); break;
    case Def::kSaverDefFieldNumber:
      graph.restoreNode = parse<pb::SaverDef>(field).restore_op_name();
      break;
    case Def::kCollectionDefFieldNumber:
      collections[bytesField(field, Def::CollectionEntry::kKeyFieldNumber)] =
          bytesField(field, Def::CollectionEntry::kValueFieldNumber);
      break;
    case Def::kSignatureDefFieldNumber: addSignature(graph, field); break;
    case Def::kAssetFileDefFieldNumber: addAsset(graph, field); break;
    case Def::kObjectGraphDefFieldNumber: graph.hasObjects = true; break;
    default: break;
    }
  });
  readCollections(graph, collections);
  return graph;
}

} // namespace graphkiln::tf
