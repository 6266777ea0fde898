#pragma once

#include "llvm/ADT/DenseMap.h"

namespace graphkiln {

/// Orders `roots` and all that they need so that inputs come first, and otherwise as the roots are.
/// Calls `onCycle(input, reader)`, which must throw, with an item that needs itself.
template <typename Item> std::vector<Item> inputsFirst(auto &&roots, auto inputsOf, auto onCycle) {
  enum State : uint8_t { Unseen, Open, Placed };
  llvm::DenseMap<Item, State> states;
  std::vector<Item> order;
  auto stack = llvm::to_vector_of<Item>(roots);
  std::ranges::reverse(stack);
  while (!stack.empty()) {
    Item item = stack.back();
    if (states[item] != Unseen) {
      if (std::exchange(states[item], Placed) == Open)
        order.push_back(item);
      stack.pop_back();
      continue;
    }
    states[item] = Open;
    for (auto inputs = inputsOf(item); Item input : llvm::reverse(inputs)) {
      if (states[input] == Open)
        onCycle(input, item);
      if (states[input] == Unseen)
        stack.push_back(input);
    }
  }
  return order;
}

} // namespace graphkiln
