#include "quantize/calibration/Matching.h"

#include "data/SeededInputs.h"
#include "eval/Evaluator.h"
#include "lite/Functions.h"

#include "llvm/Support/JSON.h"

#include <random>

namespace graphkiln::quantize {
namespace {

/// Saved probes depend on this, and on `seededInputs`.
void addToProbe(Probe &probe, ArrayRef<float> values) {
  std::minstd_rand signs(1); // NOLINT(bugprone-random-generator-seed, cert-*)
  double squares = 0;
  for (double value : values) {
    squares += value * value;
    probe[1] += value;
    probe[2] += signs() & 1024U ? value : -value;
  }
  probe[0] = std::hypot(probe[0], std::sqrt(squares));
}

llvm::DenseMap<Value, Probe> probesOf(ModuleOp module) {
  llvm::DenseMap<Value, Probe> probes;
  eval::Evaluator evaluator(module);
  evaluator.setObserver([&](Value value, const Tensor &tensor) {
    if (isFloat32(value))
      addToProbe(probes[value], tensor.values<float>());
  });
  for (FuncOp entry : lite::entryFunctions(module)) {
    try {
      constexpr int64_t openSize = 32;
      evaluator.run(entry, data::seededInputs(entry, 0, openSize));
    } catch (const Error &error) {
      // A model need not take made-up inputs. What was computed until then still holds.
      if (error.kind() == ErrorKind::Cancelled)
        throw;
    }
  }
  return probes;
}

bool probesAgree(const Probe &a, const Probe &b, size_t parts) {
  return llvm::all_of(llvm::seq(parts), [&](size_t i) {
    return std::abs(a[i] - b[i]) <= 1e-3 * (a[0] + std::abs(a[i]));
  });
}

llvm::StringMap<SmallVector<size_t, 1>> positionsByName(ArrayRef<TensorIdentity> tensors) {
  llvm::StringMap<SmallVector<size_t, 1>> positions;
  for (auto [i, tensor] : llvm::enumerate(tensors))
    positions[tensor.name].push_back(i);
  return positions;
}

} // namespace

std::vector<TensorIdentity> identifyTensors(const Statistics &statistics, bool withProbes) {
  llvm::DenseMap<Value, Probe> probes;
  if (withProbes)
    probes = probesOf(statistics.module);
  std::vector<TensorIdentity> tensors;
  for (Value value : llvm::make_first_range(statistics.tensors)) {
    std::string name = lite::sourceName(value.getLoc());
    Probe probe = probes.lookup(value);
    tensors.push_back({llvm::json::isUTF8(name) ? name : llvm::json::fixUTF8(name),
                       std::isnormal(probe[0]) ? std::optional(probe) : std::nullopt});
  }
  return tensors;
}

llvm::DenseMap<Value, Match> matchTensors(const Statistics &statistics,
                                          ArrayRef<TensorIdentity> own,
                                          ArrayRef<TensorIdentity> saved) {
  auto valueAt = [&](size_t i) { return statistics.tensors.begin()[i].first; };
  auto nameAt = [](ArrayRef<TensorIdentity> tensors, size_t i) {
    return i < tensors.size() ? StringRef(tensors[i].name) : "";
  };
  auto standAlike = [&](size_t i, size_t j) {
    return isa<mlir::BlockArgument>(valueAt(i)) || (nameAt(own, i - 1) == nameAt(saved, j - 1) &&
                                                    nameAt(own, i + 1) == nameAt(saved, j + 1));
  };
  llvm::DenseMap<Value, Match> matches;
  std::vector<size_t> goneBefore(saved.size() + 1, 1);
  auto savedByName = positionsByName(saved);
  for (const auto &[name, ours] : positionsByName(own)) {
    ArrayRef<size_t> theirs = savedByName[name];
    // A node's only tensor is its result. Of several, each is some step on the way there, which
    // the name identifies only if nothing among or around them has changed.
    bool isNamed = (ours.size() == 1 && theirs.size() == 1 && !name.empty()) ||
                   llvm::equal(ours, theirs, standAlike);
    constexpr size_t mostSearched = 256;
    for (auto [k, i] : llvm::enumerate(ours)) {
      auto agrees = [&](size_t j, size_t parts = 2) {
        return own[i].probe && saved[j].probe && probesAgree(*own[i].probe, *saved[j].probe, parts);
      };
      std::optional<size_t> j;
      if (isNamed && (!own[i].probe || !saved[theirs[k]].probe || agrees(theirs[k]))) {
        j = theirs[k];
      } else if (theirs.size() <= mostSearched) {
        // Two that agree, as before and after a clamp, may still have differed on the samples.
        auto alike = llvm::filter_to_vector(theirs, agrees);
        auto extremesOf = [&](size_t at) { return std::pair(saved[at].low, saved[at].high); };
        if (!alike.empty() && llvm::all_equal(llvm::map_range(alike, extremesOf)))
          j = alike.back();
      }
      if (!j)
        continue;
      matches[valueAt(i)] = {*j, agrees(*j, 3)};
      goneBefore[*j + 1] = 0;
    }
  }

  std::partial_sum(goneBefore.begin(), goneBefore.end(), goneBefore.begin());
  for (auto [i, tensor] : llvm::enumerate(own)) {
    auto found = matches.find(valueAt(i));
    if (found == matches.end())
      continue;
    Match &match = found->second;
    Operation *op = valueAt(i).getDefiningOp();
    match.keepsOperands = !op || llvm::all_of(op->getOperands(), [&](Value operand) {
      auto from = matches.find(operand);
      return !statistics.tensors.contains(operand) ||
             (from != matches.end() && from->second.keepsOrder &&
              goneBefore[from->second.position] == goneBefore[match.position]);
    });
    if (!tensor.probe || !saved[match.position].probe)
      match.keepsOrder = match.keepsOperands || Layer::of(op);
  }
  return matches;
}

} // namespace graphkiln::quantize
