#include "runtime/micro/CustomOps.h"

#include <flatbuffers/flexbuffers.h>

namespace graphkiln::runtime {
namespace {

double customNumber(Operation *op, const char *name) {
  auto custom = cast<lite::CustomOp>(op);
  // The copy is aligned.
  std::vector<uint8_t> bytes(custom.getOptions().bytes_begin(), custom.getOptions().bytes_end());
  std::vector<uint8_t> visited;
  require(flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited), "the options of ",
          quote(custom.getCode()), " are damaged");
  return flexbuffers::GetRoot(bytes).AsMap()[name].AsDouble();
}

} // namespace

int64_t customCount(Operation *op, const char *name) {
  double count = customNumber(op, name);
  require(count >= 0 && count <= INT32_MAX, "the option ", name, " of ",
          quote(lite::displayName(op)), " is out of range");
  return static_cast<int64_t>(count);
}

float customReal(Operation *op, const char *name) {
  return static_cast<float>(customNumber(op, name));
}

} // namespace graphkiln::runtime
