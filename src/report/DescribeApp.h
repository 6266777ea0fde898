#pragma once

#include "apps/Description.h"
#include "report/Describe.h"

#include <map>

namespace graphkiln {

/// `files` has the content of the files of labels, by their names.
void describeApp(Account &account, const apps::Description &description,
                 const std::map<std::string, StringRef> &files);

} // namespace graphkiln
