#pragma once

#include "support/Text.h"

#include <stdexcept>

namespace graphkiln {

enum class ErrorKind : uint8_t {
  Model,       ///< A model or its data is damaged or inconsistent.
  Unsupported, ///< The model is valid, but cannot be converted.
  Check,       ///< The result missed a bound.
  File,        ///< The file system refused.
  Usage,       ///< The call itself is wrong.
  Cancelled,
};

/// Every failure that a user can cause. LLVM is built without exceptions, so catch this before it
/// reaches a frame of the pass manager or the pattern driver (`Pass` and `Rewrite` do).
class Error : public std::runtime_error {
public:
  Error(ErrorKind kind, const std::string &message);
  ErrorKind kind() const { return errorKind; }

  /// The same error, with `context: ` before its message.
  Error within(StringRef context) const;

private:
  ErrorKind errorKind;
};

[[noreturn]] void throwError(ErrorKind kind, const std::string &message);

template <typename... Pieces> [[noreturn, gnu::cold]] void refuse(const Pieces &...pieces) {
  throwError(ErrorKind::Model, text(pieces...));
}

template <typename... Pieces> [[noreturn, gnu::cold]] void unsupported(const Pieces &...pieces) {
  throwError(ErrorKind::Unsupported, text(pieces...));
}

template <typename... Pieces> [[noreturn, gnu::cold]] void usageError(const Pieces &...pieces) {
  throwError(ErrorKind::Usage, text(pieces...));
}

template <typename... Pieces> void require(bool holds, const Pieces &...pieces) {
  if (!holds) [[unlikely]]
    refuse(pieces...);
}

} // namespace graphkiln
