#pragma once

#include "data/Calls.h"
#include "data/Samples.h"

#include <deque>

namespace graphkiln::data {

/// Cuts the arrays of a call into the samples that its function takes, and joins what they give.
/// Holds only the rows of one sample.
class Feed {
public:
  /// To run: a dynamic first size takes `batchSize` rows, or else all.
  Feed(const Call &call, std::optional<int64_t> batchSize) : Feed(call, batchSize, false) {}
  /// As a data set: a dynamic first size takes one row, rows that fill no batch are left out, and
  /// floats are not yet quantised.
  explicit Feed(const Call &call) : Feed(call, 1, true) {}

  /// Why the shapes or types of a data set's arrays do not suit their inputs; empty if they do.
  static std::string whyUnsuited(const Call &call);
  /// Gives each sample its rows of the call's labels. Rows of floats are one-hot.
  void addLabels();

  int64_t samples() const { return lead.count; }
  /// Fastest with rising indices.
  Sample sample(int64_t index);
  /// The outputs of every sample: end to end where their first axis is the batch, else stacked.
  std::vector<Tensor> runAll(function_ref<std::vector<Tensor>(ArrayRef<Tensor>)> run);

private:
  struct Cut {
    int64_t count = 1;
    /// Rows of the array in a sample; 0 if the whole array is one.
    int64_t rows = 0;
    /// -1 where the array's first axis only counts the samples, and 1 where it has no batch axis.
    int addedAxes = 0;
  };
  struct Column {
    const StoredArray &array;
    Cut cut;
    std::optional<RowReader> reader;
    int64_t next = 0;
    Tensor latest;

    Tensor read(int64_t index);
  };

  Feed(const Call &call, std::optional<int64_t> batchSize, bool isDataSet);
  static std::optional<Cut> cutFor(ArrayRef<int64_t> given, const lite::Shape &declared,
                                   std::optional<int64_t> batchSize, bool isDataSet);
  static std::string misfitOf(const Call &call, unsigned input);
  Tensor join(ArrayRef<Tensor> outputs, StringRef name) const;

  const Call &call;
  bool isDataSet;
  /// For each input, and then for any labels.
  std::deque<Column> columns;
  /// Of the first input that has the most samples, and the rows of its array.
  Cut lead;
  int64_t leadRows = 0;
};

} // namespace graphkiln::data
