#pragma once

#include "import/FrontEnd.h"

namespace graphkiln::tf {

extern const FrontEnd savedModel, graphDef;

} // namespace graphkiln::tf
