#include "import/onnx/OldOpsets.h"

#include "decompose/array/Axes.h"

namespace graphkiln::onnx {
namespace {

class OldNode {
public:
  explicit OldNode(NodeDef &node) : node(node) {}

  bool is(StringRef ops) const { return llvm::is_contained(llvm::split(ops, ' '), node.op); }
  Attribute *find(StringRef name) {
    auto found = std::ranges::find(node.attributes, name, &Attribute::name);
    return found == node.attributes.end() ? nullptr : &*found;
  }
  /// Removes an attribute. One that is left out has no values.
  Attribute take(StringRef name) {
    Attribute taken = find(name) ? *find(name) : Attribute();
    std::erase_if(node.attributes, [&](const Attribute &own) { return own.name == name; });
    return taken;
  }
  Attribute &add(StringRef name) {
    node.attributes.emplace_back().name = name;
    return node.attributes.back();
  }

private:
  NodeDef &node;
};

/// The second operand's axes lie against those of the first from `axis` on.
Value alignedAt(Builder &b, Value first, Value second, int64_t axis) {
  int64_t rank = lite::rankOf(first);
  int64_t after = rank - normalizeAxis(axis, rank) - lite::rankOf(second);
  require(after >= 0, "shape ", lite::shapeOf(second), " does not fit ", lite::shapeOf(first),
          " at axis ", axis);
  return array::withUnitAxes(b, second, 0, after);
}

int64_t typeNumberNamed(StringRef name) {
  constexpr StringRef names = "UNDEFINED FLOAT UINT8 INT8 UINT16 INT16 INT32 INT64 STRING BOOL "
                              "FLOAT16 DOUBLE UINT32 UINT64";
  for (auto [number, known] : llvm::enumerate(llvm::to_vector(llvm::split(names, ' '))))
    if (known == name)
      return static_cast<int64_t>(number);
  refuse("type ", quote(name), " is unknown");
}

void upgradeAttributes(OldNode old) {
  // These told how to train, what memory to reuse, and what the outputs already tell.
  for (StringRef name : {"consumed_inputs", "is_test", "output_sequence", "broadcast"})
    old.take(name);
  if (Attribute *type = old.find("to"); type && type->strings.size() == 1)
    type->ints = {typeNumberNamed(type->strings.pop_back_val())};
  if (Attribute *pads = old.find("paddings"))
    pads->name = "pads";
  if (old.is("Concat") && !old.find("axis"))
    old.add("axis").ints = {1};
  if (Attribute *power = old.find("p"); power && power->floats.size() == 1) {
    float number = power->floats.pop_back_val();
    if (number != std::trunc(number) || std::abs(number) > INT16_MAX)
      unsupported("p must be a whole number");
    power->ints = {static_cast<int64_t>(number)};
  }
  if (old.is("Upsample") && old.find("height_scale")) {
    SmallVector<float, 2> scales{1, 1};
    scales.append(old.take("height_scale").floats);
    scales.append(old.take("width_scale").floats);
    old.add("scales").floats = scales;
  }
}

} // namespace

void upgradeNode(Builder &b, NodeDef &node, Values &inputs, int64_t opset) {
  OldNode old(node);
  upgradeAttributes(old);
  if (llvm::is_contained(inputs, Value()))
    return;
  if (old.is("Add Sub Mul Div Pow And Or Xor Equal Greater Less") && inputs.size() == 2) {
    if (Attribute axis = old.take("axis"); !axis.ints.empty() && lite::rankOf(inputs[1]) > 0)
      inputs[1] = alignedAt(b, inputs[0], inputs[1], axis.ints.front());
  } else if (old.is("PRelu") && inputs.size() == 2) {
    if (lite::rankOf(inputs[1]) == 1 && lite::rankOf(inputs[0]) > 2)
      inputs[1] = alignedAt(b, inputs[0], inputs[1], 1);
  } else if (old.is("Reshape") && inputs.size() == 1) {
    require(old.find("shape") != nullptr, "attribute 'shape' is missing");
    inputs.push_back(b.ints(old.take("shape").ints));
  } else if (old.is("Tile") && opset < 6 && inputs.size() == 3) {
    int64_t rank = lite::rankOf(inputs[0]);
    auto number = [&](Value x) { return b.cast(b.reshape(x, {}), DType::Int32); };
    Value isChosen = b.equal(b.range(rank), b.floorMod(number(inputs[2]), rank));
    inputs = {inputs[0], b.select(isChosen, number(inputs[1]), 1)};
  }
}

} // namespace graphkiln::onnx
