#pragma once

// Passes over the `tf` dialect, in the order in which they run. None is optional.

#include "import/tf/dialect/Graph.h"
#include "import/tf/format/Checkpoint.h"

namespace graphkiln::tf {

/// Replaces each call by the body of its function, except amid TensorFlow 1's control flow.
void inlineCalls(ModuleOp module);

/// For each variable, its tensor in the checkpoint; for each table, its keys and its values.
using SavedState = std::map<std::string, SmallVector<CheckpointKey, 1>>;
/// Follows the nodes that would load the checkpoint, in a function without calls.
SavedState traceRestore(FuncOp restore);
/// Keras 3 inside a `tf.Module` saves a copy of each variable, while its signatures read the
/// original.
void addOriginalsOfCopies(FuncOp restore, SavedState &saved);

/// Turns each variable that is only read into a constant. The initialiser loads the others.
void freezeVariables(ModuleOp module, const SavedState &saved,
                     function_ref<std::vector<Tensor>(ArrayRef<CheckpointKey>)> load);

/// Erases the nodes and functions that no entry function needs.
void prune(ModuleOp module);

/// Turns the frames of Enter, Merge, Switch, NextIteration and Exit into While nodes.
void structureLoops(ModuleOp module);
/// Turns the remaining Switch and Merge nodes into If nodes.
void structureBranches(ModuleOp module);

/// Leaves the order of effects to the order of the nodes, so that what only had to run before
/// something else, such as an assertion, can go.
void dropControlEdges(ModuleOp module, function_ref<bool(StringRef kind)> isEffectFree);

/// Cuts off the values that loops and branches pass around although nothing needs them. Also checks
/// that each such node fits its functions.
void detachUnusedValues(ModuleOp module);

/// Gives signatures that are equal in all but their keys one function.
void mergeEqualSignatures(ModuleOp module);

} // namespace graphkiln::tf
