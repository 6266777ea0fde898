#pragma once

#include "graphkiln/graphkiln.h"

#include <memory>
#include <string>

namespace graphkiln {

/// Gives the current job a custom op that is written in C. `library` is kept alive with it.
void registerCustomOp(const graphkiln_op_builder &builder, std::shared_ptr<void> library = {});

/// Loads a shared library, and gives the current job the ops that it registers.
void loadPlugin(const std::string &path);

} // namespace graphkiln
