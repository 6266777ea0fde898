#pragma once

#include "builder/Builder.h"

namespace graphkiln::tf {

class List {
public:
  bool operator==(const List &) const = default;
};

} // namespace graphkiln::tf
