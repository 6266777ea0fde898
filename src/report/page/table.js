// The layers of the subgraph as a table. Only the rows in sight exist.

const ROW_HEIGHT = 24;

const amountColumn = (title, key, format) => ({
  title,
  width: "68px",
  isNumber: true,
  hasMeter: true,
  order: -1,
  valueOf: (layer) => layer[key],
  textOf: (layer) => (layer[key] ? format(layer[key]) : ""),
});

const decibelColumn = (title, key) => ({
  title,
  width: "58px",
  isNumber: true,
  valueOf: (layer) => layer[key] ?? Number.MAX_VALUE,
  textOf: (layer) => layer[key]?.toFixed(1) ?? "",
});

const columns = [
  {title: "#", width: "44px", isNumber: true, valueOf: (layer) => layer.step},
  {
    title: "Op",
    width: "minmax(90px, 160px)",
    valueOf: (layer) => layer.op,
    textOf: (layer) => [swatch(state.colouring.colourOf(layer)), layer.op],
  },
  {
    title: "Name",
    width: "minmax(70px, 1fr)",
    valueOf: (layer) => layer.name,
    textOf: (layer) => nameTail(layer.name)
  },
  amountColumn("Size", "constant_bytes", formatBytes),
  amountColumn("MACs", "multiply_accumulates", formatAmount),
  ...(facts.timing ? [amountColumn("Time", "seconds", formatSeconds)] : []),
  ...(hasErrors ? [decibelColumn("Own dB", "own_sqnr_db"), decibelColumn("SQNR", "sqnr_db")] : []),
];

/** The end of a path tells layers apart, so a long one is cut at its start. */
function nameTail(name) {
  return html(
    "div", {dir: "rtl", style: "overflow:hidden;text-overflow:ellipsis"},
    html("bdi", {dir: "ltr"}, name));
}

/** The layers that match the search, in the table's order. */
let listedLayers = [];

function tableView() {
  const [table, rows] = [byId("table"), byId("rows")];
  let sorting = {column: columns[0], order: 1};

  function drawCell(column, layer) {
    const attributes = {
      role: "cell",
      class: `${column.isNumber ? "number" : ""} ${column.hasMeter ? "meter" : ""}`,
      style: column.hasMeter ? `--share:${(100 * column.valueOf(layer)) / (column.most || 1)}%` :
                               null,
    };
    return html("div", attributes, (column.textOf ?? column.valueOf)(layer));
  }

  function drawRows() {
    const first = Math.max(Math.floor(table.scrollTop / ROW_HEIGHT) - 8, 0);
    const shown =
      listedLayers.slice(first, first + Math.ceil(table.clientHeight / ROW_HEIGHT) + 16);
    rows.replaceChildren(...shown.map(
      (layer, i) => html(
        "div", {
          role: "row",
          class: layer === state.selected ? "row selected" : "row",
          style: `top:${(first + i) * ROW_HEIGHT}px`,
          title: layer.name,
          click: () => update({selected: layer}),
        },
        columns.map((column) => drawCell(column, layer)))));
  }

  function list() {
    const {layers} = state.subgraph;
    const {column: {valueOf}, order} = sorting;
    listedLayers =
      layers.filter(matchesQuery)
        .sort((a, b) => order * ((valueOf(a) > valueOf(b)) - (valueOf(a) < valueOf(b))));
    for (const column of columns) {
      if (column.hasMeter) column.most = mostOf(layers, column.valueOf);
      if (column !== sorting.column) column.heading.removeAttribute("aria-sort");
    }
    sorting.column.heading.setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
    byId("found").textContent =
      `${state.query ? `${listedLayers.length} of ` : ""}${counted(layers.length, "op")}`;
    rows.style.height = `${listedLayers.length * ROW_HEIGHT}px`;
    table.scrollTop = 0;
  }

  function revealSelected() {
    const top = listedLayers.indexOf(state.selected) * ROW_HEIGHT;
    const lowest = top + 2 * ROW_HEIGHT - table.clientHeight;
    if (top >= 0) table.scrollTop = Math.min(Math.max(table.scrollTop, lowest), top);
  }

  function sortBy(column) {
    sorting = {column, order: column === sorting.column ? -sorting.order : column.order ?? 1};
    list();
    drawRows();
  }

  for (const column of columns) {
    const attributes = {
      role: "columnheader",
      class: column.isNumber ? "number" : null,
      click: () => sortBy(column)
    };
    column.heading = byId("columns").appendChild(html("button", attributes, column.title));
  }
  table.style.setProperty("--columns", columns.map((column) => column.width).join(" "));
  table.onscroll = drawRows;
  new ResizeObserver(drawRows).observe(table);

  return (changed) => {
    if (changed.has("subgraph") || changed.has("query")) list();
    if (changed.has("selected")) revealSelected();
    drawRows();
  };
}
