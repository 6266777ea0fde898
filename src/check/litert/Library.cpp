#include "check/litert/Library.h"

#include <filesystem>

namespace graphkiln::check::litert {

Library::Library(const std::string &path) : path(path) {
  std::string why;
  library = llvm::sys::DynamicLibrary::getLibrary(std::filesystem::absolute(path).c_str(), &why);
  if (!library.isValid())
    refuseLibrary(StringRef(why).rsplit(": ").second);
  const char *abi = get<const char *>("GetRuntimeAbiVersion");
  if (!StringRef(abi).starts_with("1."))
    refuseLibrary(text("its interface has the version ", quote(abi)));
}

void *Library::find(StringRef name) {
  void *function = library.getAddressOfSymbol(text("LiteRt", name).c_str());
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
