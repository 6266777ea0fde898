#include "runtime/micro/CustomOps.h"

#include <flatbuffers/flexbuffers.h>

namespace graphkiln::runtime {

int64_t customCount(Operation *op, const char *name) {
  auto custom = cast<lite::CustomOp>(op);
  // The copy is aligned.
  std::vector<uint8_t> bytes(custom.getOptions().bytes_begin(), custom.getOptions().bytes_end());
  std::vector<uint8_t> visited;
  require(flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited), "the options of ",
          quote(custom.getCode()), " are damaged");
  int64_t count = flexbuffers::GetRoot(bytes).AsMap()[name].AsInt64();
  require(count >= 0 && count <= INT32_MAX, "the option ", name, " of ", quote(custom.getCode()),
          " is ", count, ", which is out of range");
  return count;
}

} // namespace graphkiln::runtime
