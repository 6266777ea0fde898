// Folds the graph by the source's layer names. Only ops that run one after another fold into a
// group, so the folded graph has no cycle.

/** Groups open, level by level, as long as no more than this is drawn. */
const MOST_NODES_AT_FIRST = 60;

/** The scopes of a name such as `encoder/layer.0/MatMul` or `encoder.layer.0.linear`. */
function scopesOf(layer) {
  const name = layer.sources[0] ?? layer.name;
  return name.split(name.includes("/") ? "/" : ".").filter(Boolean).slice(0, -1);
}

/** An op that the compiler has added between two of one scope belongs to it too. */
function runsOf(layers, depth) {
  const runs = [];
  for (const layer of layers) {
    const scope = layer.scopes[depth];
    const [before, last] = [runs.at(-2), runs.at(-1)];
    if (scope != null && last?.scope == null && before?.scope === scope)
      before.layers.push(...runs.pop().layers, layer);
    else if (last && last.scope === scope)
      last.layers.push(layer);
    else
      runs.push({scope, layers: [layer]});
  }
  return runs;
}

/** A group passes for a layer when it is coloured: its busiest, with the sums of all. */
function groupOf(label, layers, parts) {
  const total = (key) => sumOf(layers, (layer) => layer[key] ?? 0);
  const busiest =
    layers.reduce((a, b) => (b.multiply_accumulates > a.multiply_accumulates ? b : a));
  const errors = layers.map((layer) => layer.own_sqnr_db).filter((sqnr) => sqnr != null);
  const outputs = new Set(layers.flatMap((layer) => layer.outputs));
  const group = {
    ...busiest,
    label,
    layers,
    parts,
    constant_bytes: total("constant_bytes"),
    multiply_accumulates: total("multiply_accumulates"),
    seconds: total("seconds"),
    own_sqnr_db: errors.length > 0 ? errors.reduce((a, b) => Math.min(a, b)) : null,
    inputs: layers.flatMap((layer) => layer.inputs).filter((tensor) => !outputs.has(tensor)),
    outputs: [...outputs],
    parent: null,
  };
  for (const part of parts) part.parent = group;
  return group;
}

function foldedParts(layers, depth = 0) {
  const runs = runsOf(layers, depth);
  if (runs.length === 1 && runs[0].scope != null && layers.length > 1)
    return foldedParts(layers, depth + 1);
  return runs.flatMap(
    ({scope, layers: run}) =>
      scope == null || run.length === 1 ? run : groupOf(scope, run, foldedParts(run, depth + 1)));
}

/** The layers and closed groups that are drawn. */
function shownParts(subgraph) {
  if (!subgraph.parts) {
    const layers = subgraph.layers.filter((layer) => !layer.decodesWeights);
    for (const layer of layers) layer.scopes = scopesOf(layer);
    subgraph.parts = foldedParts(layers);
    foldToFit(subgraph);
  }
  const shown = (part) => (part.isOpen ? part.parts.flatMap(shown) : part);
  return subgraph.parts.flatMap(shown);
}

const groupsIn = (parts) =>
  parts.flatMap((part) => (part.parts ? [part, ...groupsIn(part.parts)] : []));

function setOpen(groups, isOpen) {
  for (const group of groups) group.isOpen = isOpen;
}

function foldToFit(subgraph) {
  setOpen(groupsIn(subgraph.parts), false);
  for (;;) {
    const shown = shownParts(subgraph);
    const closed = shown.filter((part) => part.parts);
    const count = shown.length + sumOf(closed, (group) => group.parts.length - 1);
    if (closed.length === 0 || count > MOST_NODES_AT_FIRST) return;
    setOpen(closed, true);
  }
}

/** Returns whether the layer was hidden. */
function unfoldTo(layer) {
  let wasHidden = false;
  for (let group = layer?.parent; group; group = group.parent) {
    wasHidden ||= !group.isOpen;
    group.isOpen = true;
  }
  return wasHidden;
}
