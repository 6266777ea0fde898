// The best packing is hard to find, but the most that is held at one time bounds it from below.
// Several greedy packings are tried, and improved until one meets that bound or the effort is
// spent.

#include "runtime/memory/Memory.h"
#include "support/Arithmetic.h"

namespace graphkiln::runtime {
namespace {

class Packer {
public:
  explicit Packer(MutableArrayRef<Block> blocks) : blocks(blocks), rivals(blocks.size()) {
    std::vector<unsigned> byTime(blocks.size());
    std::iota(byTime.begin(), byTime.end(), 0);
    llvm::stable_sort(byTime,
                      [&](unsigned a, unsigned b) { return blocks[a].first < blocks[b].first; });
    findRivals(byTime);
  }

  int64_t pack() {
    auto sortedBy = [&](auto key) {
      std::vector<unsigned> order(sharing.rbegin(), sharing.rend());
      llvm::stable_sort(order,
                        [&](unsigned a, unsigned b) { return key(blocks[a]) > key(blocks[b]); });
      return order;
    };
    auto bySize = sortedBy([](const Block &block) { return block.bytes; });
    auto byArea = sortedBy([](const Block &block) {
      return static_cast<double>(block.bytes) * static_cast<double>(block.last - block.first + 1);
    });
    for (bool usesBothEnds : {false, true})
      for (const std::vector<unsigned> &order : {bySize, sharing, byArea})
        improve(order, usesBothEnds);
    for (unsigned index : sharing)
      blocks[index].offset = bestOffsets[index];
    for (unsigned index : apart) {
      blocks[index].offset = bestEnd;
      bestEnd += blocks[index].bytes;
    }
    return bestEnd;
  }

private:
  static constexpr int64_t effort = 4'000'000;

  /// Where too many blocks are held at once to compare them all, the rest get memory of their own.
  void findRivals(ArrayRef<unsigned> byTime) {
    size_t mostHeld = std::max<size_t>(64, effort / (blocks.size() + 1));
    std::vector<unsigned> held;
    for (unsigned index : byTime) {
      std::erase_if(held, [&](unsigned other) { return blocks[other].last < blocks[index].first; });
      if (held.size() >= mostHeld) {
        apart.push_back(index);
        continue;
      }
      int64_t total = blocks[index].bytes;
      for (unsigned other : held) {
        rivals[index].push_back(other);
        rivals[other].push_back(index);
        total += blocks[other].bytes;
      }
      workPerTry += std::ssize(held) + 1;
      lowerBound = std::max(lowerBound, total);
      held.push_back(index);
      sharing.push_back(index);
    }
  }

  /// The lowest gap that fits. A chain packs perfectly when its blocks go to either end in turn.
  int64_t place(unsigned index, ArrayRef<int64_t> offsets, bool usesBothEnds) const {
    SmallVector<std::pair<int64_t, int64_t>, 16> taken;
    for (unsigned other : rivals[index])
      if (offsets[other] >= 0)
        taken.emplace_back(offsets[other], offsets[other] + blocks[other].bytes);
    llvm::sort(taken);
    int64_t bytes = blocks[index].bytes;
    int64_t offset = 0;
    int64_t highest = 0;
    for (auto [begin, end] : taken) {
      if (begin < offset + bytes)
        offset = std::max(offset, end);
      highest = std::max(highest, end);
    }
    return usesBothEnds && offset > 0 && highest + bytes <= lowerBound ? lowerBound - bytes
                                                                       : offset;
  }

  /// Packs in `order`, and then again with the block that reached highest placed first.
  void improve(std::vector<unsigned> order, bool usesBothEnds) {
    int64_t tries = std::clamp<int64_t>(effort / 8 / workPerTry, 1, 64);
    for (; tries > 0 && bestEnd > lowerBound; --tries) {
      std::vector<int64_t> offsets(blocks.size(), -1);
      int64_t end = 0;
      auto highest = order.begin();
      for (auto next = order.begin(); next != order.end(); ++next) {
        offsets[*next] = place(*next, offsets, usesBothEnds);
        if (offsets[*next] + blocks[*next].bytes > end) {
          end = offsets[*next] + blocks[*next].bytes;
          highest = next;
        }
      }
      if (end < bestEnd) {
        bestEnd = end;
        bestOffsets = std::move(offsets);
      }
      if (highest != order.end())
        std::rotate(order.begin(), highest, highest + 1);
    }
  }

  MutableArrayRef<Block> blocks;
  /// For each block, those that are held at the same time.
  std::vector<SmallVector<unsigned, 4>> rivals;
  /// In the order of time.
  std::vector<unsigned> sharing, apart;
  int64_t workPerTry = 1;
  int64_t lowerBound = 0;
  int64_t bestEnd = std::numeric_limits<int64_t>::max();
  std::vector<int64_t> bestOffsets;
};

} // namespace

int64_t packBlocks(MutableArrayRef<Block> blocks) {
  // No offset exceeds this sum, so nothing overflows unless it does.
  int64_t total = 0;
  for (const Block &block : blocks)
    total = checkedAdd(total, checkedMul(block.bytes, 2));
  return Packer(blocks).pack();
}

int64_t packLargestFirst(MutableArrayRef<Block> blocks) {
  std::vector<Block> placed;
  std::vector<Block *> open;
  for (Block &block : llvm::reverse(blocks)) {
    if (block.offset < 0)
      open.push_back(&block);
    else
      placed.push_back(block);
  }
  std::ranges::sort(placed, {}, &Block::offset);
  llvm::stable_sort(open, [](const Block *a, const Block *b) { return a->bytes > b->bytes; });
  for (Block *block : open) {
    block->offset = 0;
    for (const Block &other : placed) {
      if (other.first > block->last || other.last < block->first)
        continue;
      if (other.offset - block->offset >= block->bytes)
        break;
      block->offset = std::max(block->offset, checkedAdd(other.offset, other.bytes));
    }
    placed.insert(std::ranges::upper_bound(placed, block->offset, {}, &Block::offset), *block);
  }
  int64_t end = 0;
  for (const Block &block : blocks)
    end = std::max(end, checkedAdd(block.offset, block.bytes));
  return end;
}

} // namespace graphkiln::runtime
