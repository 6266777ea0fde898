// Lays a subgraph out in rows. A tensor that skips rows gets one lane through them, which all of
// its readers share.

const NODE = {
  width: 150,
  height: 34
};
const ROW_PITCH = 54;
const LANE_WIDTH = 2;
const GAP = 14;
const MARGIN = 18;
/** Beyond this many, edges go straight to their ends. */
const MOST_LANE_POINTS = 100000;

const isLane = (item) => item.width === LANE_WIDTH;

function nodesOf(subgraph) {
  const isDrawn = (tensor) => !holdsWeights(tensor);
  const nodes = [
    ...subgraph.inputs.map(
      (tensor) => ({tensor, label: tensor.name, inputs: [], outputs: [tensor]})),
    ...shownParts(subgraph).map(
      (layer) => ({layer, inputs: layer.inputs.filter(isDrawn), outputs: layer.outputs})),
    ...subgraph.outputs.map(
      (tensor, i) => ({tensor, label: outputLabel(subgraph, i), inputs: [tensor], outputs: []})),
  ];
  const writers = new Map(nodes.flatMap((node) => node.outputs.map((tensor) => [tensor, node])));
  for (const node of nodes)
    Object.assign(node, {width: NODE.width, above: [], below: [], readers: []});
  for (const node of nodes) {
    node.writers = [...new Set(node.inputs.map((tensor) => writers.get(tensor)).filter(Boolean))];
    for (const writer of node.writers) writer.readers.push(node);
  }
  return nodes;
}

function outputLabel(subgraph, position) {
  const signature = facts.signatures.find(({name}) => name != null && name === subgraph.signature);
  return signature?.outputs[position].name ?? subgraph.outputs[position].name;
}

/** Each node goes as high as it can, and then down to its first reader if that shortens edges. */
function assignRows(nodes) {
  for (const node of nodes) node.row = mostOf(node.writers, (writer) => writer.row + 1);
  for (const node of [...nodes].reverse()) {
    if (node.readers.length === 0 || node.writers.length > node.readers.length) continue;
    node.row = node.readers.reduce((row, reader) => Math.min(row, reader.row - 1), Infinity);
  }
}

/** Returns the rows, lanes included, and leaves each node's own lane in `lane`. */
function addLanes(nodes) {
  const rows = Array.from({length: mostOf(nodes, (node) => node.row + 1)}, () => []);
  const link = (upper, lower) => {
    upper.below.push(lower);
    lower.above.push(upper);
  };
  let pointsLeft = MOST_LANE_POINTS;
  for (const node of nodes) {
    rows[node.row].push(node);
    node.lane = [node];
    const end = mostOf(node.readers, (reader) => reader.row);
    for (let row = node.row + 1; row < end && pointsLeft-- > 0; row++) {
      const point = {row, width: LANE_WIDTH, above: [], below: []};
      link(node.lane.at(-1), point);
      node.lane.push(point);
      rows[row].push(point);
    }
    for (const reader of node.readers) link(branchPoint(node, reader), reader);
  }
  return rows;
}

const branchPoint = (writer, reader) =>
  writer.lane[reader.row - writer.row - 1] ?? writer.lane.at(-1);

/**
 * Puts a row as near to its wishes as its order allows: neighbours that collide move as a block.
 */
function placeRow(row) {
  const blocks = [];
  let offset = 0;
  for (const item of row) {
    item.offset = offset + item.width / 2;
    offset += item.width + GAP;
    const weight = isLane(item) ? 1 : 1000;
    let block = {count: 1, weight, shift: item.wish - item.offset};
    while (blocks.length > 0 && blocks.at(-1).shift > block.shift) {
      const left = blocks.pop();
      const total = left.weight + block.weight;
      const shift = (left.shift * left.weight + block.shift * block.weight) / total;
      block = {count: left.count + block.count, weight: total, shift};
    }
    blocks.push(block);
  }
  let next = 0;
  for (const {count, shift} of blocks) {
    for (const item of row.slice(next, (next += count))) item.x = item.offset + shift;
  }
}

/** Lopsided blocks would otherwise walk the graph sideways, block after block. */
function keepNearAxis(row) {
  const nodes = row.filter((item) => !isLane(item));
  const centre = nodes.length > 0 ? (nodes[0].x + nodes.at(-1).x) / 2 : 0;
  const excess = Math.sign(centre) * Math.max(Math.abs(centre) - NODE.width / 2, 0);
  for (const item of row) item.x -= excess;
}

/** Nodes follow other nodes rather than lanes, which keeps the trunk of a network straight. */
function sweep(rows, side) {
  for (const row of rows) {
    for (const item of row) {
      const nodes = item[side].filter((other) => !isLane(other));
      const guides = nodes.length > 0 ? nodes : item[side];
      item.wish =
        guides.length > 0 ? sumOf(guides, (other) => other.x) / guides.length : item.x ?? 0;
    }
    placeRow(row.sort((a, b) => a.wish - b.wish));
    keepNearAxis(row);
  }
}

function layOut(subgraph) {
  const nodes = nodesOf(subgraph);
  assignRows(nodes);
  const rows = addLanes(nodes);
  sweep(rows, "above");
  sweep([...rows].reverse(), "below");
  sweep(rows, "above");
  const items = rows.flat();
  const left = items.reduce((least, item) => Math.min(least, item.x - item.width / 2), Infinity);
  for (const item of items) {
    item.x = Math.round(item.x - left + MARGIN);
    item.y = MARGIN + item.row * ROW_PITCH;
  }
  return {
    nodes,
    width: mostOf(items, (item) => item.x + item.width / 2) + MARGIN,
    height: mostOf(items, (item) => item.y + NODE.height) + MARGIN,
  };
}
