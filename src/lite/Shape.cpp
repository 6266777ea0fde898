#include "lite/Shape.h"

#include "support/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/xxhash.h"

namespace graphkiln::lite {
namespace {

constexpr const char *fixShapeHint = "\nfix the input shapes with --input-tensor NAME=1,224,224,3";

/// Orders the operands of a symmetric function, so that both orders derive the same symbol.
Dim derivedFromPair(StringRef function, const Dim &a, const Dim &b) {
  auto key = [](const Dim &dim) { return std::pair(dim.symbols().vec(), dim.factor()); };
  return key(a) < key(b) ? Dim::derived(function, {a, b}) : Dim::derived(function, {b, a});
}

} // namespace

Dim::Dim(int64_t factor, ArrayRef<Symbol> symbols) : coefficient(factor) {
  if (factor != 0)
    terms.assign(symbols.begin(), symbols.end());
  llvm::sort(terms);
}

Dim Dim::anonymous() {
  Dim dim(1);
  dim.unknown = true;
  return dim;
}

Dim Dim::derived(StringRef function, ArrayRef<Dim> arguments) {
  SmallVector<uint64_t> words{llvm::xxh3_64bits(function)};
  for (const Dim &argument : arguments) {
    if (argument.unknown)
      return anonymous();
    words.append({static_cast<uint64_t>(argument.coefficient), argument.terms.size()});
    words.append(argument.terms);
  }
  StringRef content(reinterpret_cast<const char *>(words.data()), words.size_in_bytes());
  // The top bit stays clear, so that a symbol prints and parses as an int64.
  return {1, llvm::xxh3_64bits(content) >> 1U};
}

int64_t Dim::size() const {
  if (!isStatic())
    unsupported("a size that must be known here is dynamic", fixShapeHint);
  return coefficient;
}

bool operator==(const Dim &a, const Dim &b) {
  return !a.unknown && !b.unknown && a.coefficient == b.coefficient && a.terms == b.terms;
}

Dim operator*(const Dim &a, const Dim &b) {
  if (a == 0 || b == 0)
    return 0;
  if (a.unknown || b.unknown || std::ssize(a.terms) + std::ssize(b.terms) > limits::rank)
    return Dim::anonymous();
  SmallVector<Dim::Symbol> symbols(a.symbols());
  symbols.append(b.terms);
  return {checkedMul(a.coefficient, b.coefficient), symbols};
}

Dim operator+(const Dim &a, const Dim &b) {
  if (a.unknown || b.unknown)
    return Dim::anonymous();
  if (a == 0 || b == 0)
    return a == 0 ? b : a;
  if (a.terms == b.terms)
    return {checkedAdd(a.coefficient, b.coefficient), a.terms};
  return derivedFromPair("sum", a, b);
}

std::optional<Dim> Dim::dividedBy(const Dim &divisor) const {
  if (unknown || divisor.unknown || divisor.coefficient <= 0 ||
      coefficient % divisor.coefficient != 0)
    return std::nullopt;
  if (!std::ranges::includes(terms, divisor.terms))
    return std::nullopt;
  SmallVector<Symbol> rest;
  std::ranges::set_difference(terms, divisor.terms, std::back_inserter(rest));
  return Dim(coefficient / divisor.coefficient, rest);
}

Dim merge(const Dim &a, const Dim &b) {
  require(!differ(a, b), "sizes ", a, " and ", b, " must be equal");
  return b.isStatic() || a.isAnonymous() ? b : a;
}

Dim productOf(ArrayRef<Dim> dims) {
  return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies());
}

Shape::Shape(ArrayRef<Dim> dims) : axes(dims) {
  require(std::ssize(dims) <= limits::rank, "rank ", dims.size(), " is over the limit of ",
          limits::rank);
  double elements = 1;
  for (const Dim &dim : dims) {
    require(dim.factor() >= 0, "a size would be negative");
    require(dim.factor() <= limits::axisSize, "the size ", dim.factor(), " is over the limit of ",
            limits::axisSize);
    elements *= static_cast<double>(std::max<int64_t>(dim.factor(), 1));
  }
  require(elements <= limits::elements, "shape ", *this, " is over the limit of ", limits::elements,
          " elements");
}

Shape Shape::of(ArrayRef<int64_t> sizes) {
  return llvm::map_to_vector<4>(sizes, [](int64_t n) { return n < 0 ? Dim::anonymous() : n; });
}

Shape Shape::unranked() {
  Shape shape;
  shape.ranked = false;
  return shape;
}

Shape Shape::anonymous(int64_t rank) {
  require(rank >= 0 && rank <= limits::rank, "rank ", rank, " is over the limit of ", limits::rank);
  return Dims(rank, Dim::anonymous());
}

bool Shape::isStatic() const { return ranked && std::ranges::all_of(axes, &Dim::isStatic); }

const Dims &Shape::dims() const {
  if (!ranked)
    unsupported("the rank of a tensor is unknown", fixShapeHint);
  return axes;
}

Ints Shape::sizes() const {
  if (hasRank() && !isStatic())
    unsupported("shape ", *this, " must be known here", fixShapeHint);
  return sizesOrDynamic();
}

Ints Shape::sizesOrDynamic() const {
  return llvm::map_to_vector<6>(dims(), std::mem_fn(&Dim::sizeOrDynamic));
}

Shape broadcast(const Shape &a, const Shape &b) {
  if (!a.hasRank() || !b.hasRank())
    return Shape::unranked();
  Dims result = (a.rank() >= b.rank() ? a : b).dims();
  for (int64_t back = 1; back <= std::min(a.rank(), b.rank()); ++back) {
    const Dim &x = a[-back];
    const Dim &y = b[-back];
    Dim &out = result[result.size() - back];
    if (x == 1 || y == 1 || x == y) {
      out = x == 1 ? y : x;
    } else if (x.isStatic() || y.isStatic()) {
      require(!differ(x, y), "shapes ", a, " and ", b, " do not broadcast");
      out = x.isStatic() ? x : y;
    } else {
      out = derivedFromPair("broadcast", x, y);
    }
  }
  return result;
}

Shape merge(const Shape &a, const Shape &b) {
  if (!a.hasRank() || !b.hasRank())
    return a.hasRank() ? a : b;
  require(a.rank() == b.rank(), "shapes ", a, " and ", b, " must be equal");
  Dims result;
  for (auto [x, y] : llvm::zip(a.dims(), b.dims())) {
    require(!differ(x, y), "shapes ", a, " and ", b, " must be equal");
    result.push_back(merge(x, y));
  }
  return result;
}

Shape join(const Shape &a, const Shape &b) {
  if (!a.hasRank() || !b.hasRank() || a.rank() != b.rank())
    return Shape::unranked();
  Dims result;
  for (auto [x, y] : llvm::zip(a.dims(), b.dims()))
    result.push_back(x == y ? x : Dim::anonymous());
  return result;
}

llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const Dim &dim) {
  return dim.isStatic() ? os << dim.size() : os << '?';
}

llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const Shape &shape) {
  if (!shape.hasRank())
    return os << "[...]";
  os << '[';
  llvm::interleave(shape.dims(), os, ",");
  return os << ']';
}

} // namespace graphkiln::lite
