#include "import/tf/lowerings/nn/Layout.h"

namespace graphkiln::tf {

bool hasChannelsFirst(const Node &node) {
  StringRef format = node.stringAttr("data_format", "NHWC");
  if (llvm::is_contained({"NHWC", "NDHWC", "CHANNELS_LAST"}, format))
    return false;
  if (!llvm::is_contained({"NCHW", "NCDHW", "CHANNELS_FIRST"}, format))
    unsupported("the data format ", quote(format));
  return true;
}

Ints axesBesideChannels(const Node &node, Value like) {
  Ints axes = sequence(0, lite::rankOf(like));
  llvm::erase(axes, hasChannelsFirst(node) ? 1 : lite::rankOf(like) - 1);
  return axes;
}

Value alongChannels(const Node &node, Builder &b, Value vector, Value like) {
  if (!hasChannelsFirst(node))
    return vector;
  return array::withUnitAxes(b, vector, 0, std::max<int64_t>(lite::rankOf(like) - 2, 0));
}

Layout::Layout(const Node &node, int64_t spatialRank)
    : node(node), spatialRank(spatialRank), channelsFirst(hasChannelsFirst(node)) {
  require(spatialRank >= 0, "there must be axes for the batch and the channels");
}

Value Layout::enter(Builder &b, Value input) const {
  return channelsFirst ? nn::toChannelsLast(b, input) : input;
}

Value Layout::leave(Builder &b, Value result) const {
  return channelsFirst ? nn::toChannelsFirst(b, result) : result;
}

Ints Layout::spatial(ArrayRef<int64_t> list, int64_t neutral, int64_t perAxis) const {
  require(std::ssize(list) == (spatialRank + 2) * perAxis, "the list ", list, " does not fit ",
          spatialRank + 2, " axes");
  ArrayRef<int64_t> own = list.slice(firstSpatialAxis() * perAxis, spatialRank * perAxis);
  if (llvm::count(list, neutral) - llvm::count(own, neutral) != 2 * perAxis)
    unsupported("the window ", list, " reaches across the batch or the channels");
  return Ints(own);
}

nn::Window Layout::window(ArrayRef<int64_t> strides, StringRef dilationsAttr) const {
  nn::Window result;
  if (!strides.empty())
    result.strides = spatial(strides);
  Ints dilations = dilationsAttr.empty() ? Ints() : node.intsAttr(dilationsAttr, Ints());
  if (!dilations.empty())
    result.dilations = spatial(dilations);
  StringRef padding = node.stringAttr("padding");
  Ints pads = node.intsAttr("explicit_paddings", Ints());
  if (padding == "SAME")
    result.padding = nn::Padding::Same;
  else if (padding == "EXPLICIT")
    result.pads = spatial(pads, 0, 2);
  else
    require(padding == "VALID", "the padding ", quote(padding), " is unknown");
  return result;
}

} // namespace graphkiln::tf
