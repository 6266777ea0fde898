#include "support/Error.h"

namespace graphkiln {

Error::Error(ErrorKind kind, const std::string &message)
    : std::runtime_error(message), errorKind(kind) {}

Error Error::within(StringRef context) const { return {errorKind, text(context, ": ", what())}; }

void throwError(ErrorKind kind, const std::string &message) { throw Error(kind, message); }

} // namespace graphkiln
