// The heading and the controls.

function drawHeading() {
  const fileName =
    location.pathname.split("/").pop().replaceAll("%20", " ").replace(/\.html?$/i, "");
  const format =
    {saved_model: "a SavedModel", graph_def: "a GraphDef", onnx: "ONNX", tflite: "a .tflite file"};
  const {quantization} = facts;
  document.title = `${fileName} · graphkiln`;
  byId("title").textContent = fileName;
  byId("subtitle").textContent = [
    `from ${format[facts.source_format] ?? facts.source_format}`,
    quantization?.mode,
    `graphkiln ${facts.graphkiln_version}`,
  ].filter(Boolean).join(" · ");

  const sqnrs =
    (quantization?.outputs ?? []).map((output) => output.sqnr_db).filter((sqnr) => sqnr != null);
  const delegated = [...partitions.values()].flat();
  const pairs = figures([
    ["Size", formatBytes(facts.bytes)],
    ["Ops", facts.op_count.toLocaleString("en")],
    ["MACs", formatAmount(facts.multiply_accumulates)],
    ["Latency", facts.timing && formatSeconds(facts.timing.seconds)],
    ["Arena", formatBytes(mostOf(facts.subgraphs, (subgraph) => subgraph.arena_bytes))],
    [
      `${delegateName}, ${counted(partitions.size, "partition")}`,
      facts.delegate && formatShare(shareOfWork(delegated))
    ],
    ["Output SQNR", sqnrs.length > 0 && formatDecibels(Math.min(...sqnrs))],
    [
      `Top-1 (float ${quantization?.float_top1}%)`,
      quantization?.top1 != null && `${quantization.top1}%`
    ],
    ["Runtime", `≥ ${facts.min_runtime_version}`],
  ]);
  byId("figures").append(...pairs.map((pair) => html("div", {}, pair)));
}

function controlsView() {
  const [chooser, search] = [byId("subgraph"), byId("search")];
  chooser.hidden = facts.subgraphs.length === 1;
  filled(
    chooser,
    {change: () => update({subgraph: facts.subgraphs[chooser.selectedIndex], selected: null})},
    facts.subgraphs.map(
      ({label, layers}) => html("option", {}, `${label} (${counted(layers.length, "op")})`)));
  const buttons = colourings.map(
    (colouring) => html("button", {click: () => update({colouring})}, colouring.label));
  byId("colourings").append(...buttons);
  search.oninput = () => update({query: search.value.trim().toLowerCase()});

  return (changed) => {
    chooser.selectedIndex = state.subgraph.index;
    buttons.forEach(
      (button, i) => button.setAttribute("aria-pressed", colourings[i] === state.colouring));
    if (search.value.trim().toLowerCase() !== state.query) search.value = state.query;
    if (changed.has("selected")) location.replace(`#${state.selected?.index ?? ""}`);
  };
}

function onKey(event) {
  const search = byId("search");
  const step = {ArrowDown: 1, ArrowUp: -1, Enter: event.target === search ? 1 : 0}[event.key];
  if (event.target === byId("subgraph")) return;
  if (step) {
    const position = Math.max(listedLayers.indexOf(state.selected) + step, 0);
    update({selected: listedLayers[position] ?? state.selected});
  } else if (event.key === "Escape") {
    update({selected: null, query: ""});
  } else if (event.key === "/" && event.target !== search) {
    search.focus();
  } else {
    return;
  }
  event.preventDefault();
}

const linkedLayer = () => facts.layers[parseInt(location.hash.slice(1), 10)] ?? null;

drawHeading();
views.push(controlsView(), graphView(), ...charts.map(chartView), tableView(), detailsView);
update({subgraph: facts.subgraphs[0], colouring: colourings[0], selected: linkedLayer()});
addEventListener("keydown", onKey);
addEventListener("hashchange", () => update({selected: linkedLayer()}));
