#pragma once

#include "import/tf/lower/Item.h"

namespace graphkiln::tf {

/// Builds the ops that fill LiteRT's table for a table with strings as keys.
void fillTable(Builder &b, const Resource &table);

} // namespace graphkiln::tf
