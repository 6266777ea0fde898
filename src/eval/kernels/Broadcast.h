#pragma once

#include "eval/kernels/Vectorize.h"
#include "eval/kernels/View.h"

namespace graphkiln::eval {

/// `output = combine(lhs, rhs)`, with broadcasting. Only float32 gets loops that vectorise, as each
/// adds to the build time.
template <typename In, typename Out, typename Combine>
void combineElements(const Tensor &lhs, const Tensor &rhs, const Tensor &output, Combine combine) {
  const In *lhsData = lhs.values<In>().data();
  const In *rhsData = rhs.values<In>().data();
  Out *outData = output.mutableValues<Out>().data();
  auto combineRow = [&](const Row &row) {
    const In *a = lhsData + row.start[0];
    const In *b = rhsData + row.start[1];
    Out *__restrict out = outData + row.start[2];
    int64_t count = row.count, aStep = row.step[0], bStep = row.step[1];
    if constexpr (std::same_as<In, float> && std::same_as<Out, float>) {
      if (aStep == bStep)
        for (int64_t i = 0; i < count; ++i)
          out[i] = combine(a[i], b[i]);
      else if (bStep == 0)
        for (int64_t i = 0; i < count; ++i)
          out[i] = combine(a[i], *b);
      else
        for (int64_t i = 0; i < count; ++i)
          out[i] = combine(*a, b[i]);
    } else {
#pragma clang loop vectorize(disable) unroll(disable)
      for (int64_t i = 0; i < count; ++i)
        out[i] = static_cast<Out>(combine(a[i * aStep], b[i * bStep]));
    }
  };
  ArrayRef<int64_t> shape = output.shape();
  forEachRow({View(lhs).broadcast(shape), View(rhs).broadcast(shape), output}, Order::Any,
             combineRow);
}

/// `output = map(input)`, for tensors of one size.
template <typename In, typename Out, bool IsHot = false, typename Map>
void mapElements(const Tensor &input, const Tensor &output, Map map) {
  require(input.size() == output.size(), "the operand and the result differ in size");
  const In *in = input.values<In>().data();
  Out *out = output.mutableValues<Out>().data();
  forEachRange(input.size(), 1, [&](int64_t begin, int64_t end) {
    auto loop = [=] {
      for (int64_t i = begin; i < end; ++i) [[clang::always_inline]]
        out[i] = static_cast<Out>(map(in[i]));
    };
    if constexpr (IsHot)
      withWideVectors(loop);
    else
      loop();
  });
}

} // namespace graphkiln::eval
