#include "eval/kernels/RealValues.h"

#include <queue>

namespace graphkiln::eval {
namespace {

using namespace lite;

struct Box {
  /// From two opposite corners, in either order.
  explicit Box(ArrayRef<float> corners) {
    std::tie(top, bottom) = std::minmax(corners[0], corners[2]);
    std::tie(left, right) = std::minmax(corners[1], corners[3]);
  }
  float area() const { return (bottom - top) * (right - left); }

  float top, left, bottom, right;
};

float intersectionOverUnion(const Box &a, const Box &b) {
  if (a.area() <= 0 || b.area() <= 0)
    return 0;
  float shared = std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.0F) *
                 std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.0F);
  return shared / (a.area() + b.area() - shared);
}

struct Candidate {
  bool operator<(const Candidate &other) const { return score < other.score; }

  float score;
  int32_t index;
  /// How many of the chosen boxes it has been compared with.
  size_t compared = 0;
};

float scalarInput(const KernelCall &call, unsigned operand) {
  require(call.inputs[operand].size() == 1, "operand ", operand, " must be a single number");
  return floatInput(call, operand).values<float>()[0];
}

std::vector<Candidate> chooseBoxes(const KernelCall &call) {
  Tensor corners = floatInput(call, 0), scores = floatInput(call, 1);
  auto boxOf = [&](const Candidate &box) {
    return Box(corners.values<float>().slice(size_t{4} * box.index, 4));
  };
  float mostOverlap = scalarInput(call, 3), leastScore = scalarInput(call, 4);
  float sigma = call.has(5) ? scalarInput(call, 5) : 0;
  std::priority_queue<Candidate> queue;
  for (auto [i, score] : llvm::enumerate(scores.values<float>()))
    if (score > leastScore)
      queue.push({score, static_cast<int32_t>(i)});

  std::vector<Candidate> chosen;
  for (int64_t most = call.integer(2); std::ssize(chosen) < most && !queue.empty();) {
    Candidate next = queue.top();
    queue.pop();
    float before = next.score;
    for (size_t i = chosen.size(); i > next.compared && next.score > leastScore; --i) {
      float overlap = intersectionOverUnion(boxOf(next), boxOf(chosen[i - 1]));
      if (overlap >= mostOverlap)
        next.score = leastScore;
      else if (sigma > 0)
        next.score *= std::exp(-0.5F / sigma * overlap * overlap);
    }
    next.compared = chosen.size();
    if (next.score == before)
      chosen.push_back(next);
    else if (next.score > leastScore)
      queue.push(next);
  }
  return chosen;
}

void nonMaxSuppression(const KernelCall &call) {
  std::vector<Candidate> chosen = chooseBoxes(call);
  Tensor indices = Tensor::zeros(DType::Int32, call.integer(2));
  Tensor scores = Tensor::zeros(DType::Float32, call.integer(2));
  for (auto [i, box] : llvm::enumerate(chosen)) {
    indices.mutableValues<int32_t>()[i] = box.index;
    scores.mutableValues<float>()[i] = box.score;
  }
  call.outputs.front() = indices;
  if (isa<NonMaxSuppressionV5Op>(call.op))
    call.outputs[1] = scores;
  call.outputs.back() = Tensor::fromInts(DType::Int32, {}, std::ssize(chosen));
}

const Kernels suppressionKernels = {
    kernelFor<NonMaxSuppressionV4Op>(nonMaxSuppression),
    kernelFor<NonMaxSuppressionV5Op>(nonMaxSuppression),
};

} // namespace
} // namespace graphkiln::eval
