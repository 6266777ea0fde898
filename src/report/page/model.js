// The facts with their numbers turned into references, and what the reader has chosen to see.

const facts = JSON.parse(byId("facts").textContent);

for (const tensor of facts.tensors) tensor.readers = [];
for (const [index, subgraph] of facts.subgraphs.entries()) {
  Object.assign(subgraph, {index, layers: [], label: subgraph.signature ?? `subgraph ${index}`});
}
for (const part of [...facts.subgraphs, ...facts.layers]) {
  for (const side of ["inputs", "outputs"]) {
    part[side] =
      part[side].filter((number) => number != null).map((number) => facts.tensors[number]);
  }
}
for (const [index, layer] of facts.layers.entries()) {
  layer.index = index;
  layer.subgraph = facts.subgraphs[layer.subgraph];
  layer.step = layer.subgraph.layers.push(layer) - 1;
  layer.searchText = [layer.op, layer.name, ...layer.sources].join("\n").toLowerCase();
  layer.decodesWeights =
    ["DEQUANTIZE", "DENSIFY"].includes(layer.op) && layer.inputs.every(holdsWeights);
  for (const tensor of new Set(layer.inputs)) tensor.readers.push(layer);
  for (const tensor of layer.outputs) tensor.writer = layer;
}

function holdsWeights(tensor) {
  return tensor.constant || tensor.writer?.decodesWeights === true;
}

const hasErrors = facts.layers.some((layer) => layer.sqnr_db != null);
// The shares of the layers are of their own sum, as the profiler slows them.
if (facts.timing) facts.seconds = sumOf(facts.layers, (layer) => layer.seconds);
const delegateName = {
  xnnpack: "XNNPACK",
  gpu: "GPU"
}[facts.delegate] ??
  facts.delegate;
const partitions = groupedBy(facts.layers, (layer) => layer.partition);
partitions.delete(null);
partitions.delete(undefined);

/** Of the multiply-accumulates, or of the ops in a model that has none. */
function shareOfWork(layers) {
  return facts.multiply_accumulates ?
    sumOf(layers, (layer) => layer.multiply_accumulates) / facts.multiply_accumulates :
    layers.length / Math.max(facts.layers.length, 1);
}

function placeOf(layer) {
  if (layer.partition == null) return "built-in kernel";
  return partitions.size > 1 ? `${delegateName} ${layer.partition + 1}` : delegateName;
}

const state = {
  subgraph: null,
  colouring: null,
  selected: null,
  query: ""
};
const views = [];

/** Changes the state, and tells each view which of its keys changed. */
function update(changes) {
  if (changes.selected) changes.subgraph = changes.selected.subgraph;
  const changed = new Set(Object.keys(changes).filter((key) => changes[key] !== state[key]));
  Object.assign(state, changes);
  for (const view of views) view(changed);
}

const matchesQuery = (layer) => layer.searchText.includes(state.query);
