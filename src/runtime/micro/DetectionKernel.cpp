// What `TFLite_Detection_PostProcess` computes, so that samples can run through a detector that
// keeps that op.

#include "eval/CustomKernels.h"
#include "eval/Kernel.h"
#include "lite/Queries.h"
#include "runtime/micro/CustomOps.h"

namespace graphkiln::runtime {
namespace {

/// Top, left, bottom and right.
using Corners = std::array<float, 4>;

struct Detection {
  float score;
  int64_t box, label;
};

std::vector<Corners> decodedCorners(const eval::KernelCall &call) {
  auto scale = [&](const char *name) { return customReal(call.op, name); };
  std::array scales{scale("y_scale"), scale("x_scale"), scale("h_scale"), scale("w_scale")};
  std::vector<Corners> boxes(call.inputs[0].dim(1));
  for (auto [index, box] : llvm::enumerate(boxes)) {
    ArrayRef<float> offsets =
        call.inputs[0].values<float>().drop_front(index * call.inputs[0].dim(2));
    ArrayRef<float> anchor = call.inputs[2].values<float>().drop_front(index * 4);
    for (int axis : {0, 1}) {
      float centre = offsets[axis] / scales[axis] * anchor[axis + 2] + anchor[axis];
      float half = std::exp(offsets[axis + 2] / scales[axis + 2]) * anchor[axis + 2] / 2;
      box[axis] = centre - half;
      box[axis + 2] = centre + half;
    }
  }
  return boxes;
}

float overlapShare(const Corners &a, const Corners &b) {
  auto area = [](const Corners &box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  auto shared = [&](int axis) {
    return std::max(std::min(a[axis + 2], b[axis + 2]) - std::max(a[axis], b[axis]), 0.0F);
  };
  float both = shared(0) * shared(1);
  return area(a) > 0 && area(b) > 0 ? both / (area(a) + area(b) - both) : 0;
}

void sortByScore(std::vector<Detection> &found) {
  std::ranges::stable_sort(found, std::greater(), &Detection::score);
}

std::vector<Detection> suppressed(Operation *op, ArrayRef<Corners> boxes,
                                  std::vector<Detection> found, int64_t most) {
  float least = customReal(op, "nms_score_threshold"),
        overlap = customReal(op, "nms_iou_threshold");
  std::erase_if(found, [&](const Detection &own) { return !(own.score >= least); });
  sortByScore(found);
  std::vector<Detection> kept;
  for (const Detection &own : found)
    if (std::ssize(kept) < most && llvm::none_of(kept, [&](const Detection &other) {
          return overlapShare(boxes[own.box], boxes[other.box]) > overlap;
        }))
      kept.push_back(own);
  return kept;
}

std::vector<Detection> detections(const eval::KernelCall &call, ArrayRef<Corners> boxes) {
  int64_t classes = customCount(call.op, "num_classes");
  int64_t most = customCount(call.op, "max_detections");
  auto candidate = [&](int64_t box, int64_t label) {
    int64_t position = (box + 1) * call.inputs[1].dim(2) - classes + label;
    return Detection{call.inputs[1].values<float>()[position], box, label};
  };
  auto candidatesOf = [&](int64_t label) {
    std::vector<Detection> all;
    for (int64_t box : llvm::seq(std::ssize(boxes)))
      all.push_back(candidate(box, label));
    return all;
  };
  if (customCount(call.op, "use_regular_nms") == 0) {
    std::vector<Detection> best = candidatesOf(0);
    for (Detection &own : best)
      for (int64_t label : llvm::seq(classes))
        own = std::ranges::max(own, candidate(own.box, label), {}, &Detection::score);
    return suppressed(call.op, boxes, best, most);
  }
  int64_t perClass = customCount(call.op, "detections_per_class");
  std::vector<Detection> all;
  for (int64_t label : llvm::seq(classes))
    llvm::append_range(
        all, suppressed(call.op, boxes, candidatesOf(label), perClass > 0 ? perClass : 100));
  sortByScore(all);
  all.resize(std::min(std::ssize(all), most));
  return all;
}

void runDetection(const eval::KernelCall &call) {
  requireDetectionShapes(call.op);
  std::vector<Corners> boxes = decodedCorners(call);
  std::vector<Detection> found = detections(call, boxes);
  auto output = [&](unsigned index) {
    call.outputs[index] =
        Tensor::zeros(DType::Float32, lite::shapeOf(call.op->getResult(index)).sizes());
    return call.outputs[index].mutableValues<float>();
  };
  std::array outputs{output(0), output(1), output(2), output(3)};
  for (auto [index, own] : llvm::enumerate(found)) {
    llvm::copy(boxes[own.box], outputs[0].begin() + 4 * index);
    outputs[1][index] = static_cast<float>(own.label);
    outputs[2][index] = own.score;
  }
  outputs[3].front() = static_cast<float>(found.size());
}

} // namespace

void requireDetectionShapes(Operation *op) {
  auto isFixed = [](Value v) { return lite::isFloat32(v) && lite::shapeOf(v).isStatic(); };
  if (op->getNumOperands() != 3 || op->getNumResults() != 4 ||
      !llvm::all_of(op->getOperands(), isFixed) || !llvm::all_of(op->getResults(), isFixed))
    unsupported(quote(detectionCode), " on Micro takes three float32 tensors of fixed shapes");
  auto sizesOf = [&](unsigned operand) { return lite::shapeOf(op->getOperand(operand)).sizes(); };
  Ints boxes = sizesOf(0), scores = sizesOf(1);
  int64_t classes = customCount(op, "num_classes");
  require(boxes.size() == 3 && scores.size() == 3 && boxes[0] == 1 && boxes[2] >= 4 &&
              scores[0] == 1 && scores[1] == boxes[1] && sizesOf(2) == Ints{boxes[1], 4} &&
              classes > 0 && (scores[2] == classes || scores[2] == classes + 1),
          quote(detectionCode), " has boxes ", boxes, ", scores ", scores, " and anchors ",
          sizesOf(2), ", with num_classes ", classes);
  if (customCount(op, "max_classes_per_detection") > 1)
    unsupported(quote(detectionCode),
                " on Micro writes beyond its outputs with several classes for each detection");
}

void defineDetectionKernel(ModuleOp module) {
  if (!eval::customOpFor(detectionCode) &&
      lite::anyOp(module, [](Operation *op) { return isCustom(op, detectionCode); }))
    eval::defineCustomOp(detectionCode,
                         {runDetection, [](MLIRContext *context, StringRef, ValueRange) {
                            Type reals = lite::elementTypeFor(context, DType::Float32);
                            return SmallVector<Type>(
                                4, lite::tensorType(lite::Shape::unranked(), reals));
                          }});
}

} // namespace graphkiln::runtime
