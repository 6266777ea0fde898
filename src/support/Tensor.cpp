#include "support/Tensor.h"

#include "support/Limits.h"

#include <cmath>
#include <cstring>
#include <limits>

namespace graphkiln {
namespace {

int64_t countElements(ArrayRef<int64_t> shape) {
  require(std::ssize(shape) <= limits::rank, "rank ", shape.size(), " is over the limit of ",
          limits::rank);
  double elements = 1;
  for (int64_t size : shape) {
    require(size >= 0, "shape ", shape, " has a negative size");
    elements *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  require(elements <= limits::elements, "shape ", shape, " is over the limit of ", limits::elements,
          " elements");
  return product(shape);
}

int64_t countBytes(DType type, ArrayRef<int64_t> shape) {
  return checkedMul(countElements(shape), static_cast<int64_t>(elementSize(type)));
}

template <typename To, typename From> To convertElement(From value) {
  constexpr bool fromHalf = std::same_as<From, BFloat16> || std::same_as<From, Float16>;
  if constexpr (fromHalf) {
    return convertElement<To>(static_cast<float>(value));
  } else if constexpr (std::same_as<To, BFloat16>) {
    return BFloat16(static_cast<float>(value));
  } else if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Range = std::numeric_limits<To>;
    if (std::isnan(value))
      return 0;
    if (value >= static_cast<From>(Range::max()))
      return Range::max();
    return value <= static_cast<From>(Range::min()) ? Range::min() : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <typename From>
Tensor fromValues(DType type, ArrayRef<int64_t> shape, ArrayRef<From> values) {
  Tensor result = Tensor::allocate(type, shape);
  require(values.size() == 1 || std::ssize(values) == result.size(), values.size(),
          " values do not fill shape ", shape);
  visitReal(type, [&]<typename To>(To) {
    MutableArrayRef<To> out = result.mutableValues<To>();
    if (values.size() == 1)
      llvm::fill(out, convertElement<To>(values.front()));
    else
      llvm::transform(values, out.begin(), convertElement<To, From>);
  });
  return result;
}

#ifdef __x86_64__
/// Without these instructions, each number is a call to the compiler's library.
template <typename To, typename From>
[[gnu::target("f16c")]] void convertWithF16c(ArrayRef<From> values, To *out) {
  for (From value : values)
    *out++ = static_cast<To>(value);
}
#endif

template <typename To> void convertAll(const Tensor &source, To *out) {
  visitReal(source.dtype(), [&]<typename From>(From) {
#ifdef __x86_64__
    if constexpr (std::same_as<std::pair<From, To>, std::pair<Float16, float>> ||
                  std::same_as<std::pair<From, To>, std::pair<float, Float16>>)
      if (__builtin_cpu_supports("f16c"))
        return convertWithF16c(source.values<From>(), out);
#endif
    llvm::transform(source.values<From>(), out, convertElement<To, From>);
  });
}

} // namespace

Tensor::Tensor(DType type, ArrayRef<int64_t> shape, Bytes bytes)
    : storage(std::move(bytes)), dims(shape), count(countElements(shape)), type(type),
      present(true) {
  int64_t expected = countBytes(type, shape);
  require(std::cmp_equal(storage.size(), expected), "a ", type, " tensor of shape ", shape,
          " needs ", expected, " bytes, but has ", storage.size());
  size_t alignment = std::min(elementSize(type), alignof(int64_t));
  if (reinterpret_cast<uintptr_t>(storage.data()) % alignment != 0) {
    Bytes aligned = Bytes::copyOf(storage.str());
    storage.evict();
    storage = std::move(aligned);
  }
}

Tensor Tensor::allocate(DType type, ArrayRef<int64_t> shape) {
  return {type, shape, Bytes::allocate(countBytes(type, shape))};
}

Tensor Tensor::zeros(DType type, ArrayRef<int64_t> shape) {
  Tensor result = allocate(type, shape);
  std::memset(result.storage.mutableData(), 0, result.byteSize());
  return result;
}

Tensor Tensor::fromInts(DType type, ArrayRef<int64_t> shape, ArrayRef<int64_t> values) {
  return fromValues(type, shape, values);
}

Tensor Tensor::fromDoubles(DType type, ArrayRef<int64_t> shape, ArrayRef<double> values) {
  return fromValues(type, shape, values);
}

Tensor Tensor::fromStrings(ArrayRef<int64_t> shape, ArrayRef<StringRef> values) {
  require(std::ssize(values) == countElements(shape), values.size(), " strings do not fill shape ",
          shape);
  size_t viewBytes = values.size() * sizeof(StringRef);
  size_t total = viewBytes;
  for (StringRef value : values)
    total += value.size();
  Bytes block = Bytes::allocate(total);
  Tensor result(DType::String, shape, block.slice(0, viewBytes));
  char *next = block.mutableData() + viewBytes;
  for (auto [view, value] : llvm::zip(result.mutableValues<StringRef>(), values)) {
    view = StringRef(next, value.size());
    next = llvm::copy(value, next);
  }
  return result;
}

Ints Tensor::toInts() const {
  Ints result(count);
  convertAll(*this, result.data());
  return result;
}

std::vector<double> Tensor::toDoubles() const {
  std::vector<double> result(count);
  convertAll(*this, result.data());
  return result;
}

std::optional<double> Tensor::splatValue() const {
  bool isNumber = (isFloat(type) && bitWidth(type) > 8) || isInteger(type) || type == DType::Bool;
  if (count == 0 || !isNumber)
    return std::nullopt;
  size_t step = elementSize(type);
  if (storage.str().drop_front(step) != storage.str().drop_back(step))
    return std::nullopt;
  return Tensor(type, {}, storage.slice(0, step)).toDoubles().front();
}

Tensor Tensor::convertedTo(DType target) const {
  if (target == type)
    return *this;
  Tensor result = allocate(target, dims);
  visitReal(target, [&]<typename To>(To) { convertAll(*this, result.mutableValues<To>().data()); });
  storage.evict();
  return result;
}

bool Tensor::operator==(const Tensor &other) const {
  if (present != other.present || type != other.type || dims != other.dims)
    return false;
  if (type == DType::String)
    return values<StringRef>() == other.values<StringRef>();
  return storage.data() == other.storage.data() || storage.str() == other.storage.str();
}

llvm::hash_code hash_value(const Tensor &tensor) {
  StringRef content = tensor.type == DType::String ? StringRef() : tensor.storage.str();
  return llvm::hash_combine(tensor.type, tensor.shape(), sampledHash(content));
}

llvm::hash_code sampledHash(StringRef content) {
  constexpr size_t samples = 4;
  constexpr size_t sampleBytes = 64;
  llvm::hash_code hash = llvm::hash_value(content.size());
  if (content.size() <= samples * sampleBytes)
    return llvm::hash_combine(hash, content);
  for (size_t i = 0; i < samples; ++i)
    hash = llvm::hash_combine(hash, content.substr(i * (content.size() / samples), sampleBytes));
  return hash;
}

} // namespace graphkiln
