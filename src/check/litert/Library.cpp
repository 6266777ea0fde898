#include "check/litert/Library.h"

namespace graphkiln::check::litert {

Library::Library(const std::string &path) : path(path), library(path, "the LiteRT library") {
  const char *abi = get<const char *>("GetRuntimeAbiVersion");
  if (!StringRef(abi).starts_with("1."))
    refuseLibrary(text("its interface has the version ", quote(abi)));
}

void *Library::find(StringRef name) {
  void *function = library.symbol(text("LiteRt", name).c_str());
  if (!function)
    refuseLibrary(text("it has no function LiteRt", name));
  return function;
}

void Library::refuseLibrary(StringRef why) const {
  throwError(ErrorKind::File,
             text("cannot use ", quote(path), " as LiteRT: ", why,
                  "\ngive --litert the libLiteRt.so of ai-edge-litert 2.4, or none"));
}

} // namespace graphkiln::check::litert
