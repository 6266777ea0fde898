
#include "import/tf/format/Messages.h"
#include "import/tf/format/graph.pb.h"
#include "import/tf/read/OpOutputs.h"

namespace graphkiln::tf {
namespace {

/// Whether no result depends on the elements of an argument.
bool ignoresArguments(const RawFunction &function) {
  llvm::SetVector<StringRef> reached;
  for (StringRef result : function.returned)
    reached.insert(TensorName(result).node);
  for (size_t next = 0; next < reached.size(); ++next) {
    std::optional<size_t> index = function.nodes.indexOf(reached[next]);
    if (!index)
      return false;
    const RawNode &node = function.nodes.all()[*index];
    if (llvm::is_contained({"Shape", "Size", "ZerosLike", "OnesLike"}, node.op))
      continue;
    for (StringRef input : node.inputs)
      if (TensorName name(input); !name.isControl)
        reached.insert(name.node);
  }
  return !function.arguments.empty() && !function.results.empty();
}

} // namespace

std::optional<ImplementedOp> opBehindStub(MLIRContext *context, const RawFunction &function) {
  if (function.implements.empty())
    return std::nullopt;
  StringRef named = bytesField(function.implements, pb::AttrValue::kFuncFieldNumber);
  ImplementedOp op{named.empty() ? bytesField(function.implements, pb::AttrValue::kSFieldNumber)
                                 : bytesField(named, pb::NameAttrList::kNameFieldNumber),
                   {}};
  forEachBytesField(named, [&](int number, StringRef entry) {
    if (number != pb::NameAttrList::kAttrFieldNumber)
      return;
    if (StringRef key = bytesField(entry, pb::AttrEntry::kKeyFieldNumber); !key.empty())
      op.settings.set(
          key, decodeAttribute(context, bytesField(entry, pb::AttrEntry::kValueFieldNumber)));
  });
  bool isFusable = op.settings.erase("tfl_fusable_op") == mlir::BoolAttr::get(context, true);
  if (!isFusable && op.kind != detectionPostProcess && !ignoresArguments(function))
    return std::nullopt;
  if (op.kind.empty() || isTensorFlowOp(op.kind))
    unsupported("its function is a stub for ", quote(op.kind));
  return op;
}

} // namespace graphkiln::tf
