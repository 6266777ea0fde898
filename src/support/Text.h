#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

#include <concepts>
#include <cstdint>
#include <string>

namespace graphkiln {

using llvm::ArrayRef;
using llvm::function_ref;
using llvm::MutableArrayRef;
using llvm::SmallVector;
using llvm::StringRef;

using Ints = SmallVector<int64_t, 6>;

namespace detail {
void printInts(llvm::raw_ostream &os, ArrayRef<int64_t> values);
void printReal(llvm::raw_ostream &os, double value);

template <typename T> void printPiece(llvm::raw_ostream &os, const T &piece) {
  if constexpr (std::floating_point<T>)
    printReal(os, piece);
  else if constexpr (!std::integral<T> && !std::is_enum_v<T> &&
                     std::convertible_to<const T &, ArrayRef<int64_t>>)
    printInts(os, piece);
  else
    os << piece;
}
} // namespace detail

/// Joins printable pieces. A list of integers prints as `[1,2,3]`.
template <typename... Pieces> std::string text(const Pieces &...pieces) {
  std::string result;
  llvm::raw_string_ostream os(result);
  (detail::printPiece(os, pieces), ...);
  return result;
}

/// A name from a model, safe for a terminal: in quotes, shortened, control characters escaped.
std::string quote(StringRef name);

/// `'a', 'b' and 7 more`, or `none`.
std::string quoteList(ArrayRef<std::string> names, size_t most = 12);

/// `14.0 MB`, in powers of 1000.
std::string formatBytes(uint64_t bytes);

/// `1 op`, `2 ops`.
std::string counted(uint64_t count, StringRef noun);

} // namespace graphkiln
