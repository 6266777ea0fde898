#include "decompose/nn/Elementary.h"
#include "import/tf/Lowering.h"

namespace graphkiln::tf {
namespace {

/// Each keeps a last axis of length 1. The hue is in turns.
struct Color {
  Value hue;
  Value chroma;
  Value value;
};

Color fromRgb(Builder &b, Value image) {
  Values rgb = b.split(image, -1, 3);
  Value value = b.reduce<lite::ReduceMaxOp>(image, {-1}, true);
  Value chroma = b.sub(value, b.reduce<lite::ReduceMinOp>(image, {-1}, true));
  auto sector = [&](int first) {
    return b.add(b.div(b.sub(rgb[(first + 1) % 3], rgb[(first + 2) % 3]), chroma), 2 * first);
  };
  Value notRed = b.select(b.equal(rgb[1], value), sector(1), sector(2));
  Value sixths = b.select(b.equal(rgb[0], value), sector(0), notRed);
  return {b.select(b.greater(chroma, 0), b.floorMod(b.div(sixths, 6), 1), 0), chroma, value};
}

// Each channel falls short of the value by a trapezoid of the hue.
Value toRgb(Builder &b, const Color &color) {
  auto perChannel = [&](ArrayRef<int64_t> numbers) {
    return b.constant(Tensor::fromInts(DType::Float32, {3}, numbers));
  };
  Value distance = nn::absolute(b, b.sub(b.mul(color.hue, 6), perChannel({3, 2, 4})));
  Value shortfall = b.add(b.mul(distance, perChannel({-1, 1, 1})), perChannel({2, -1, -1}));
  return b.sub(color.value, b.mul(color.chroma, b.minimum(b.maximum(shortfall, 0), 1)));
}

Value saturationOf(Builder &b, const Color &color) {
  return b.select(b.greater(color.value, 0), b.div(color.chroma, color.value), 0);
}

Values rgbToHsv(const Node &node, Builder &b) {
  Color color = fromRgb(b, node.input(0));
  return {b.concat({color.hue, saturationOf(b, color), color.value}, -1)};
}

Values hsvToRgb(const Node &node, Builder &b) {
  Values hsv = b.split(node.input(0), -1, 3);
  return {toRgb(b, {hsv[0], b.mul(hsv[1], hsv[2]), hsv[2]})};
}

Values adjustHue(const Node &node, Builder &b) {
  Color color = fromRgb(b, node.input(0));
  color.hue = b.floorMod(b.add(color.hue, node.input(1)), 1);
  return {toRgb(b, color)};
}

Values adjustSaturation(const Node &node, Builder &b) {
  Color color = fromRgb(b, node.input(0));
  Value saturation = b.mul(saturationOf(b, color), node.input(1));
  color.chroma = b.mul(b.minimum(b.maximum(saturation, 0), 1), color.value);
  return {toRgb(b, color)};
}

Values adjustContrast(const Node &node, Builder &b) {
  Value mean = b.reduce<lite::MeanOp>(node.input(0), {-3, -2}, true);
  return {b.add(b.mul(b.sub(node.input(0), mean), node.input(1)), mean)};
}

const Lowerings colorsLowerings{
    {"RGBToHSV", rgbToHsv},
    {"HSVToRGB", hsvToRgb},
    {"AdjustHue", adjustHue},
    {"AdjustSaturation", adjustSaturation},
    {"AdjustContrastv2", adjustContrast},
};

} // namespace
} // namespace graphkiln::tf
