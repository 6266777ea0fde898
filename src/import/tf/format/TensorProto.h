#pragma once

#include "import/tf/format/DataType.h"
#include "lite/Shape.h"

namespace graphkiln::tf {
namespace pb {
class TensorShapeProto;
}

lite::Shape decodeShape(const pb::TensorShapeProto &proto);
void encodeShape(const lite::Shape &shape, pb::TensorShapeProto &proto);

/// A serialised TensorProto. Packed content is shared with `wire` if it is aligned.
Tensor decodeTensor(const Bytes &wire);
/// A constant that a file gives as one number.
struct RepeatedNumber {
  Tensor number;
  Ints shape;
};
/// Nothing for any other TensorProto, and for one that is small when it is written out.
std::optional<RepeatedNumber> decodeRepeatedNumber(StringRef wire);

std::string encodeTensor(const Tensor &tensor, DataType type);

/// Elements as TensorFlow has them in memory.
Tensor tensorOver(DType type, ArrayRef<int64_t> shape, const Bytes &content);

} // namespace graphkiln::tf
