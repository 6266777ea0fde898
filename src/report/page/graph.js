// The graph of the chosen subgraph.

const MOST_DRAWN_LAYERS = 12000;

function curve(from, to) {
  const top = from.y + NODE.height;
  const middle = (top + to.y) / 2;
  return `M${from.x} ${top}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${to.y}`;
}

/** The lane of `writer` as far as `readers` need it, and a branch to each of them. */
function edgePath(writer, readers) {
  const lane = writer.lane.slice(0, mostOf(readers, (reader) => reader.row - writer.row));
  const trunk = lane.slice(1).map((point, i) => `${curve(lane[i], point)}v${NODE.height}`);
  return [...trunk, ...readers.map((reader) => curve(branchPoint(writer, reader), reader))].join(
    "");
}

function drawNode(node, unfold) {
  const {layer} = node;
  const tensor = node.tensor ?? layer.outputs[0];
  const lines = layer?.parts ?
    [`+ ${layer.label}`, counted(layer.layers.length, "op")] :
    [layer?.op ?? node.label, tensor ? `${tensor.dtype} ${formatShape(tensor)}` : ""];
  const title = layer?.label ?? (layer ? layer.name || layer.op : node.label);
  const attributes = {
    class: layer?.parts ? "node group" :
      layer             ? "node" :
                          "node port",
    transform: `translate(${node.x} ${node.y})`,
    "data-layer": layer?.parts ? null : layer?.index,
    click: () => layer && (layer.parts ? unfold(layer) : update({selected: layer})),
    mousemove: (event) => showTooltip(event, title),
    mouseleave: hideTooltip,
  };
  return svg(
    "g", attributes, svg("rect", {x: -NODE.width / 2, ...NODE, rx: layer ? 6 : NODE.height / 2}),
    svg("text", {y: 14}, shortened(lines[0], 18)), svg("text", {y: 27}, shortened(lines[1], 24)));
}

function graphView() {
  const pane = byId("graph");
  const highlight = svg("path", {class: "edge selected"});
  let layout = null;
  let picture = null;
  let layerNodes = [];
  let zoom = 1;

  function setZoom(next, x = pane.clientWidth / 2, y = pane.clientHeight / 2) {
    if (!layout) return;
    const ratio = Math.min(Math.max(next, 0.005), 3) / zoom;
    const [left, top] = [(pane.scrollLeft + x) * ratio - x, (pane.scrollTop + y) * ratio - y];
    zoom *= ratio;
    filled(picture, {width: layout.width * zoom, height: layout.height * zoom}, []);
    pane.scrollTo(left, top);
  }

  const fittingZoom = () =>
    Math.min(pane.clientWidth / layout.width, pane.clientHeight / layout.height, 1);

  function reveal(node) {
    const [x, y] = [node.x * zoom - pane.scrollLeft, node.y * zoom - pane.scrollTop];
    const isInSight =
      x > 0 && x < pane.clientWidth && y > 0 && y < pane.clientHeight - NODE.height * zoom;
    if (!isInSight) pane.scrollBy(x - pane.clientWidth / 2, y - pane.clientHeight / 2);
  }

  function draw() {
    layerNodes = [];
    layout = shownParts(state.subgraph).length <= MOST_DRAWN_LAYERS ? layOut(state.subgraph) : null;
    byId("folding").hidden = !state.subgraph.parts.some((part) => part.parts);
    if (!layout) {
      pane.replaceChildren(html(
        "p", {class: "faint"}, "Too many ops to draw. The charts and the table have them all."));
      return;
    }
    const edges =
      layout.nodes.map((node) => svg("path", {class: "edge", d: edgePath(node, node.readers)}));
    const elements = layout.nodes.map((node) => (node.element = drawNode(node, unfold)));
    layerNodes = layout.nodes.filter((node) => node.layer);
    picture =
      svg("svg", {viewBox: `0 0 ${layout.width} ${layout.height}`}, edges, highlight, elements);
    pane.replaceChildren(picture);
    const readable = 0.7;
    setZoom(
      fittingZoom() >= readable ? fittingZoom() :
                                  Math.max(readable, Math.min(1, pane.clientWidth / layout.width)));
    const top = layout.nodes.find((node) => node.row === 0);
    pane.scrollTo((top?.x ?? 0) * zoom - pane.clientWidth / 2, 0);
  }

  function paint() {
    for (const {layer, element} of layerNodes)
      element.firstChild.setAttribute("fill", state.colouring.colourOf(layer));
    byId("legend").replaceChildren(
      ...state.colouring.legend.map(([colour, text]) => html("span", {}, swatch(colour), text)));
  }

  function markSelected() {
    pane.querySelector(".node.selected")?.classList.remove("selected");
    const node = layerNodes.find(({layer}) => layer === state.selected);
    const paths = node ?
      [edgePath(node, node.readers), ...node.writers.map((writer) => edgePath(writer, [node]))] :
      [];
    highlight.setAttribute("d", paths.join(""));
    node?.element.classList.add("selected");
    if (node) reveal(node);
  }

  function markMatches() {
    for (const {layer, element} of layerNodes)
      element.classList.toggle("unmatched", !(layer.layers ?? [layer]).some(matchesQuery));
  }

  function redraw() {
    for (const step of [hideTooltip, draw, paint, markSelected, markMatches]) step();
  }

  function unfold(group) {
    group.isOpen = true;
    redraw();
    const first = layerNodes.find(({layer}) => layer === group.parts[0]);
    if (first) reveal(first);
  }

  byId("fold").onclick = () => {
    foldToFit(state.subgraph);
    redraw();
  };
  byId("unfold").onclick = () => {
    setOpen(groupsIn(state.subgraph.parts), true);
    redraw();
  };
  byId("zoom-in").onclick = () => setZoom(zoom * 1.4);
  byId("zoom-out").onclick = () => setZoom(zoom / 1.4);
  byId("zoom-fit").onclick = () => layout && setZoom(fittingZoom());
  pane.onmousemove = (event) => event.buttons === 1 && event.target !== pane &&
    pane.scrollBy(-event.movementX, -event.movementY);
  pane.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const box = pane.getBoundingClientRect();
    setZoom(
      zoom * Math.exp(-event.deltaY / 300), event.clientX - box.left, event.clientY - box.top);
  }, {passive: false});

  return (changed) => {
    shownParts(state.subgraph);
    if ((changed.has("selected") && unfoldTo(state.selected)) || changed.has("subgraph")) {
      redraw();
      return;
    }
    if (changed.has("colouring")) paint();
    if (changed.has("selected")) markSelected();
    if (changed.has("query")) markMatches();
  };
}
