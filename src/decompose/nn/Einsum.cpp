#include "decompose/nn/Products.h"

namespace graphkiln::nn {
namespace {

using lite::shapeOf;

/// A letter is its character code. The axes of an ellipsis count up to -1, so that they broadcast.
using Labels = Ints;

struct Term {
  Value value;
  Labels labels;

  bool has(int64_t label) const { return llvm::is_contained(labels, label); }
  int64_t axisOf(int64_t label) const { return llvm::find(labels, label) - labels.begin(); }
  lite::Dim sizeOf(int64_t label) const { return shapeOf(value)[axisOf(label)]; }
};

Labels joined(ArrayRef<Labels> lists) {
  Labels result;
  for (const Labels &list : lists)
    result.append(list);
  return result;
}

Labels filtered(Labels labels, function_ref<bool(int64_t)> keep) {
  llvm::erase_if(labels, [&](int64_t label) { return !keep(label); });
  return labels;
}

Labels parseLabels(StringRef subscripts, int64_t ellipsisRank) {
  auto letters = [&](StringRef part) {
    require(llvm::all_of(part, llvm::isAlpha), "the subscripts ", quote(subscripts),
            " are not letters");
    return Labels(part.begin(), part.end());
  };
  auto [before, after] = subscripts.split("...");
  return joined({letters(before), sequence(subscripts.contains("...") ? -ellipsisRank : 0, 0),
                 letters(after)});
}

Term parseOperand(StringRef subscripts, Value value) {
  int64_t rank = lite::rankOf(value);
  Labels labels = parseLabels(subscripts, rank + 3 - std::ssize(subscripts));
  require(std::ssize(labels) == rank, "the subscripts ", quote(subscripts), " do not fit ",
          shapeOf(value));
  return {value, labels};
}

/// The ellipsis, then the letters that occur once, in order.
Labels implicitOutput(const Labels &all) {
  Labels output = filtered(all, [&](int64_t l) { return l < 0 || llvm::count(all, l) == 1; });
  llvm::sort(output);
  output.erase(llvm::unique(output), output.end());
  return output;
}

Value arranged(Builder &b, const Term &term, const Labels &order) {
  return b.transpose(term.value,
                     llvm::map_to_vector(order, [&](int64_t l) { return term.axisOf(l); }));
}

Value sizeOfAll(Builder &b, const Term &term, const Labels &labels) {
  Value size = b.intScalar(1);
  for (auto [i, label] : llvm::enumerate(labels)) {
    Value own = b.dim(term.value, term.axisOf(label));
    size = i == 0 ? own : b.mul(size, own);
  }
  return size;
}

/// Transposes and reshapes to one axis for each group of labels.
Value grouped(Builder &b, const Term &term, ArrayRef<Labels> groups) {
  Value value = arranged(b, term, joined(groups));
  if (llvm::all_of(groups, [](const Labels &group) { return group.size() == 1; }))
    return value;
  SmallVector<Operand> sizes;
  for (const Labels &group : groups)
    sizes.push_back(sizeOfAll(b, term, group));
  return b.reshapeTo(value, b.vector(sizes));
}

/// `ii -> i` for each repeated label.
Term takeDiagonals(Builder &b, Term term) {
  for (int64_t second = std::ssize(term.labels) - 1; second > 0; --second) {
    int64_t label = term.labels[second];
    int64_t first = term.axisOf(label);
    if (first == second)
      continue;
    require(!differ(shapeOf(term.value)[first], shapeOf(term.value)[second]),
            "a repeated label has two sizes in ", shapeOf(term.value));
    Value adjacent = b.moveAxis(term.value, second, first + 1);
    auto sizes = llvm::to_vector_of<Operand>(b.dims(adjacent));
    Value length = sizes[first].value;
    sizes.erase(sizes.begin() + first);
    sizes[first] = b.mul(length, length);
    term.value = b.gather(b.reshapeTo(adjacent, b.vector(sizes)),
                          b.mul(b.range(length), b.add(length, 1)), first);
    term.labels.erase(term.labels.begin() + second);
  }
  return term;
}

Term sumAllBut(Builder &b, const Term &term, function_ref<bool(int64_t)> keep) {
  Ints axes;
  for (int64_t label : term.labels)
    if (!keep(label))
      axes.push_back(term.axisOf(label));
  return {b.reduce<lite::SumOp>(term.value, axes), filtered(term.labels, keep)};
}

/// With an axis of length 1 for each label that the term lacks.
Value alignedTo(Builder &b, const Term &term, const Labels &labels) {
  Value value = arranged(b, term, filtered(labels, [&](int64_t l) { return term.has(l); }));
  for (auto [axis, label] : llvm::enumerate(labels))
    if (!term.has(label))
      value = b.expandDims(value, static_cast<int64_t>(axis));
  return value;
}

/// A matrix product that sums over `inner`, with the other shared labels as batch axes.
Term multiplyMatrices(Builder &b, const Term &lhs, const Term &rhs, const Labels &batch,
                      const Labels &inner) {
  Labels rows = filtered(lhs.labels, [&](int64_t l) { return !rhs.has(l); });
  Labels columns = filtered(rhs.labels, [&](int64_t l) { return !lhs.has(l); });
  SmallVector<Labels> left;
  for (int64_t label : batch)
    left.push_back({label});
  SmallVector<Labels> right = left;
  // One matrix on the right serves any number of axes on the left.
  bool keepsRows = batch.empty() && !rows.empty();
  if (keepsRows)
    for (int64_t label : rows)
      left.push_back({label});
  else
    left.push_back(rows);
  left.push_back(inner);
  bool transposed = !columns.empty() && rhs.labels.back() == inner.back();
  right.append({transposed ? columns : inner, transposed ? inner : columns});

  Value result = matMul(b, grouped(b, lhs, left), grouped(b, rhs, right), false, transposed);
  Labels labels = joined({batch, rows, columns});
  if (columns.size() == 1 && (keepsRows || rows.size() == 1))
    return {result, labels};
  SmallVector<Operand> sizes;
  for (auto [axis, label] : llvm::enumerate(labels)) {
    const Term &owner = lhs.has(label) ? lhs : rhs;
    sizes.push_back(axis < batch.size() ? b.dim(result, static_cast<int64_t>(axis))
                                        : b.dim(owner.value, owner.axisOf(label)));
  }
  return {b.reshapeTo(result, b.vector(sizes)), labels};
}

/// The product of two terms, summed over the labels that are not `needed` later.
Term contract(Builder &b, Term lhs, Term rhs, const Labels &needed) {
  auto isNeeded = [&](int64_t label) { return llvm::is_contained(needed, label); };
  // A summed label that broadcasts can be summed on each side alone.
  Labels shared = filtered(lhs.labels, [&](int64_t l) {
    return rhs.has(l) && (lhs.sizeOf(l) == 1) == (rhs.sizeOf(l) == 1);
  });
  auto survives = [&](int64_t l) { return isNeeded(l) || llvm::is_contained(shared, l); };
  lhs = sumAllBut(b, lhs, survives);
  rhs = sumAllBut(b, rhs, survives);
  Labels inner = filtered(shared, [&](int64_t l) { return !isNeeded(l); });
  for (int64_t label : inner)
    require(!differ(lhs.sizeOf(label), rhs.sizeOf(label)), "a label has two sizes in ",
            shapeOf(lhs.value), " and ", shapeOf(rhs.value));
  if (!inner.empty())
    return multiplyMatrices(
        b, lhs, rhs, filtered(lhs.labels, [&](int64_t l) { return rhs.has(l) && isNeeded(l); }),
        inner);
  Labels labels =
      joined({lhs.labels, filtered(rhs.labels, [&](int64_t l) { return !lhs.has(l); })});
  Value left = alignedTo(b, lhs, labels);
  return {b.mul(left, alignedTo(b, rhs, labels)), labels};
}

} // namespace

Value einsum(Builder &b, StringRef equation, ArrayRef<Value> operands) {
  std::string compact = equation.str();
  std::erase(compact, ' ');
  auto [inputs, result] = StringRef(compact).split("->");
  SmallVector<StringRef> subscripts;
  inputs.split(subscripts, ',');
  require(subscripts.size() == operands.size(), "the equation ", quote(equation), " does not fit ",
          counted(operands.size(), "operand"));

  SmallVector<Term> terms;
  Labels all;
  for (auto [own, operand] : llvm::zip_equal(subscripts, operands)) {
    Term term = parseOperand(own, operand);
    all.append(term.labels);
    terms.push_back(takeDiagonals(b, term));
  }
  int64_t ellipsisRank = all.empty() ? 0 : -std::min<int64_t>(*llvm::min_element(all), 0);
  Labels output =
      StringRef(compact).contains("->") ? parseLabels(result, ellipsisRank) : implicitOutput(all);
  for (int64_t label : output) {
    require(llvm::is_contained(all, label), "no operand has an output label of ", quote(equation));
    if (llvm::count(output, label) > 1)
      unsupported("the output of ", quote(equation), " repeats a label");
  }

  Term total = terms.front();
  for (size_t next = 1; next < terms.size(); ++next) {
    Labels needed = output;
    for (const Term &later : llvm::drop_begin(terms, next + 1))
      needed.append(later.labels);
    // Weights go on the right, where they make a fully connected op.
    bool swap = lite::constantOf(total.value) != nullptr;
    total = contract(b, swap ? terms[next] : total, swap ? total : terms[next], needed);
  }
  total = sumAllBut(b, total, [&](int64_t l) { return llvm::is_contained(output, l); });
  return arranged(b, total, output);
}

} // namespace graphkiln::nn
