// The side panel: the selected layer, or else what stands out in the model.

const MOST_LISTED = 40;

const nameText = (name) =>
  html("div", {class: "name"}, name.split(/(?<=[/;])/).map((part) => [part, html("wbr", {})]));
const faint = (...content) => html("div", {class: "faint"}, ...content);
const note = (text) => html("p", {class: "note"}, text);
const link = (changes, ...content) =>
  html("button", {class: "link", click: () => update({...changes})}, ...content);
const layerLink = (layer) => link({selected: layer}, `${layer.op} #${layer.step}`);

/** Pairs without a value are left out. */
function figures(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== false);
  return known.map(([label, value]) => [html("dt", {}, label), html("dd", {}, value)]);
}

function listing(title, items, draw) {
  const more = items.length - MOST_LISTED;
  return items.length > 0 &&
    html("div", {}, html("h3", {}, title),
         html(
           "ul", {}, items.slice(0, MOST_LISTED).map((item) => html("li", {}, draw(item))),
           more > 0 && html("li", {class: "faint"}, `and ${more} more`)));
}

function tensorType(tensor) {
  const grid = tensor.scale != null ?
    `scale ${tensor.scale.toPrecision(4)}, zero point ${tensor.zero_point}` :
    tensor.quantized && `scales ${tensor.quantized.replace("_", " ")}`;
  const size =
    tensor.bytes != null && html("span", {class: "faint"}, ` · ${formatBytes(tensor.bytes)}`);
  return html("div", {}, `${tensor.dtype} ${formatShape(tensor)}`, size, grid && faint(grid));
}

function inputOrigin(tensor) {
  if (tensor.writer) return layerLink(tensor.writer);
  return tensor.constant ? html("div", {title: tensor.name}, "constant") : nameText(tensor.name);
}

function layerDetails(layer) {
  const withShare = (key, format) =>
    layer[key] > 0 && `${format(layer[key])} (${formatShare(layer[key] / facts[key])})`;
  const options = Object.entries(layer.options).map(([name, value]) => [name, String(value)]);
  const readers = [...new Set(layer.outputs.flatMap((tensor) => tensor.readers))];
  return [
    html(
      "button", {class: "close", "aria-label": "Close", click: () => update({selected: null})},
      "✕"),
    html("h2", {}, layer.op),
    nameText(layer.name),
    html("dl", {}, figures([
           ["Size", withShare("constant_bytes", formatBytes)],
           ["MACs", withShare("multiply_accumulates", formatAmount)],
           ["Time", withShare("seconds", formatSeconds)],
           ["Own SQNR", layer.own_sqnr_db != null && formatDecibels(layer.own_sqnr_db)],
           ["Accumulated", layer.sqnr_db != null && formatDecibels(layer.sqnr_db)],
           ["Precision", layer.precision && `${layer.precision}${layer.raised ? ", raised" : ""}`],
           ["Runs on", facts.delegate && placeOf(layer)],
           ["Version", `${layer.version}, since ${layer.min_runtime_version}`],
         ])),
    layer.left_out_because && note(`Not delegated: ${layer.left_out_because}`),
    layer.float_because && note(`In float: ${layer.float_because}`),
    listing("Source nodes", layer.sources, nameText),
    listing("Inputs", layer.inputs, (tensor) => [inputOrigin(tensor), tensorType(tensor)]),
    listing("Outputs", layer.outputs, tensorType),
    listing("Read by", readers, layerLink),
    listing(
      "Calls", layer.calls.map((index) => facts.subgraphs[index]),
      (subgraph) => link({subgraph, selected: null}, subgraph.label)),
    options.length > 0 && [html("h3", {}, "Options"), html("dl", {}, figures(options))],
  ];
}

/** The three layers with the highest `valueOf`. */
function leaders(title, valueOf, format) {
  const layers = facts.layers.filter(valueOf).sort((a, b) => valueOf(b) - valueOf(a)).slice(0, 3);
  return layers.length > 0 && [
    html("h3", {}, title),
    html("dl", {}, figures(layers.map((layer) => [layerLink(layer), format(valueOf(layer))]))),
  ];
}

function modelDetails() {
  const signature =
    facts.signatures.find(({name}) => name != null && name === state.subgraph.signature);
  const {inputs, outputs} = signature ?? state.subgraph;
  const port = (tensor) => [nameText(tensor.name), tensorType(tensor)];
  const leftOut = groupedBy(
    facts.layers.filter((layer) => layer.left_out_because),
    (layer) => `${layer.op}: ${layer.left_out_because}`);
  const kinds =
    [...groupedBy(facts.layers, (layer) => layer.op)].sort(([, a], [, b]) => b.length - a.length);
  return [
    html("h2", {}, state.subgraph.label),
    facts.warnings.map(note),
    inputs.some(({shape}) => shape?.includes(-1)) &&
      note("Work and memory count each dynamic size as 1."),
    listing("Inputs", inputs, port),
    listing("Outputs", outputs, port),
    leaders(
      "Noisiest", (layer) => layer.own_sqnr_db != null && 10 ** (-layer.own_sqnr_db / 10),
      (noise) => formatDecibels(-10 * Math.log10(noise))),
    leaders("Slowest", (layer) => layer.seconds, formatSeconds),
    leaders("Largest", (layer) => layer.constant_bytes, formatBytes),
    leaders("Most work", (layer) => layer.multiply_accumulates, formatAmount),
    listing(
      `Not on ${delegateName}`, [...leftOut.values()],
      (layers) =>
        [layerLink(layers[0]), layers.length > 1 && ` and ${layers.length - 1} more`,
         faint(layers[0].left_out_because)]),
    html("h3", {}, "Ops"),
    html(
      "dl", {},
      figures(kinds.map(([op, layers]) => [link({query: op.toLowerCase()}, op), layers.length]))),
  ];
}

function detailsView(changed) {
  if (!changed.has("selected") && !changed.has("subgraph")) return;
  byId("details").replaceChildren(
    html("div", {}, state.selected ? layerDetails(state.selected) : modelDetails()));
}
