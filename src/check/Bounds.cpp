#include "check/Bounds.h"

#include "lite/Values.h"
#include "quantize/guard/Goal.h"

#include "llvm/Support/Format.h"

namespace graphkiln::check {
namespace {

std::pair<int64_t, int64_t> agreeingAndAll(const data::Deviation &deviation, bool isDiscrete) {
  return isDiscrete ? std::pair(deviation.equalElements, deviation.elements)
                    : std::pair(deviation.agreeingRows, deviation.rows);
}

} // namespace

bool Bounds::allowsError(const data::Deviation &deviation) const {
  return (!tolerance || deviation.isWithin(*tolerance)) &&
         (!minSqnr || deviation.sqnr() >= *minSqnr);
}

std::string Bounds::miss(const data::Deviation &deviation, bool isDiscrete) const {
  if (tolerance && !deviation.isWithin(*tolerance))
    return text("the largest error is ", formatError(deviation.largestError), ", and ",
                formatError(*tolerance * deviation.largestMagnitude), " is allowed");
  if (!allowsError(deviation))
    return text("the SQNR is ", formatSqnr(deviation.sqnr()), ", and ", formatSqnr(*minSqnr),
                " is needed");
  std::optional<double> agreement = agreementOf(deviation, isDiscrete);
  if (!minTop1 || !agreement || *agreement >= *minTop1)
    return "";
  auto [agreeing, all] = agreeingAndAll(deviation, isDiscrete);
  return text(agreeing, " of ", counted(all, isDiscrete ? "element" : "top-1 choice"),
              " agree, and ", *minTop1, "% must");
}

std::optional<double> agreementOf(const data::Deviation &deviation, bool isDiscrete) {
  auto [agreeing, all] = agreeingAndAll(deviation, isDiscrete);
  if (all == 0)
    return std::nullopt;
  return 100 * static_cast<double>(agreeing) / static_cast<double>(all);
}

Coarseness coarsenessOf(ArrayRef<ModuleOp> modules) {
  Coarseness coarsest = Coarseness::Float;
  for (ModuleOp module : modules) {
    module.walk([&](Operation *op) {
      for (Value operand : op->getOperands()) {
        if (lite::isAbsent(operand))
          continue;
        DType type = lite::dtypeOf(operand);
        if (lite::isQuantized(operand) || isa<lite::FakeQuantOp>(op))
          coarsest = Coarseness::Quantized;
        else if (type == DType::Float16 || type == DType::BFloat16)
          coarsest = std::max(coarsest, Coarseness::Half);
      }
    });
  }
  return coarsest;
}

Bounds boundsFor(Bounds given, ArrayRef<ModuleOp> modules, bool isDiscrete) {
  constexpr double floatTolerance = 3e-4;
  Coarseness coarseness = coarsenessOf(modules);
  if (isDiscrete)
    return {.minTop1 = given.minTop1.value_or(
                coarseness == Coarseness::Float ? 100 : quantize::ruinedAgreement)};
  if (given.tolerance || given.minSqnr)
    return given;
  if (coarseness == Coarseness::Float)
    given.tolerance = floatTolerance;
  else
    given.minSqnr =
        coarseness == Coarseness::Half ? quantize::ruinedHalfSqnr : quantize::ruinedSqnr;
  return given;
}

std::string formatError(double error) { return text(llvm::format("%.3g", error)); }

std::string formatSqnr(double decibels) { return text(llvm::format("%.1f", decibels), " dB"); }

} // namespace graphkiln::check
