// Charts that share one horizontal axis: the ops of the subgraph in the order in which they run.

function barChart(title, valueOf, format, colour) {
  return {
    title,
    height: 44,
    caption: ({layers}) =>
      `up to ${format(mostOf(layers, valueOf))}, in all ${format(sumOf(layers, valueOf))}`,
    describe: (layer) => format(valueOf(layer)),
    draw(plot, {layers}) {
      const most = mostOf(layers, valueOf);
      for (const layer of layers.filter(valueOf)) plot.bar(layer, valueOf(layer) / most, colour);
    },
  };
}

const BEST_SHOWN_SQNR = 60;
const noiseHeight = (decibels) => Math.min(Math.max(1 - decibels / BEST_SHOWN_SQNR, 0.02), 1);

const errorChart = {
  title: "Error",
  height: 64,
  caption: () =>
    `bars: the layer's own, line: accumulated; SQNR from ${BEST_SHOWN_SQNR} dB up to 0 dB`,
  describe: (layer) => layer.sqnr_db == null ?
    "no error measured" :
    `SQNR ${formatDecibels(layer.sqnr_db)}${
      layer.own_sqnr_db == null ? "" : `, own ${formatDecibels(layer.own_sqnr_db)}`}`,
  draw(plot, {layers}) {
    for (const layer of layers) {
      if (layer.own_sqnr_db != null) plot.bar(layer, noiseHeight(layer.own_sqnr_db), "#f0a35e");
    }
    const measured = layers.filter((layer) => layer.sqnr_db != null);
    plot.line(measured.map((layer) => [layer.step + 0.5, noiseHeight(layer.sqnr_db)]), "#d9482b");
  },
};

function plannedTensors(subgraph) {
  subgraph.planned ??=
    [...new Set([...subgraph.inputs, ...subgraph.layers.flatMap((layer) => layer.outputs)])].filter(
      (tensor) => tensor.arena);
  return subgraph.planned;
}

const arenaChart = {
  title: "Arena",
  height: 84,
  caption: (subgraph) =>
    `each tensor while it is held, by its offset in ${formatBytes(subgraph.arena_bytes)}`,
  describe({subgraph, step}) {
    const held = plannedTensors(subgraph).filter(
      ({arena}) => arena.first_step <= step && step <= arena.last_step);
    return `${formatBytes(sumOf(held, (tensor) => tensor.bytes))} in ${
      counted(held.length, "tensor")}`;
  },
  draw(plot, subgraph) {
    const size = subgraph.arena_bytes || 1;
    const shades = ["#4fae8e", "#9bd6c2", "#74c2a8"];
    for (const [i, {arena, bytes, writer}] of plannedTensors(subgraph).entries()) {
      const colour = writer && writer === state.selected ? "#f0a35e" : shades[i % shades.length];
      plot.box(arena.first_step, arena.last_step + 1, arena.offset / size, bytes / size, colour);
    }
  },
};

/** Draws in steps from the left and in shares of the height from the bottom. */
function plotOn(canvas, steps) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const pitch = width / steps;
  const gap = pitch > 4 ? Math.min(pitch / 6, 2) : 0;
  return {
    box(first, end, bottom, size, colour) {
      const pixels = Math.max(size * height - Math.min(gap, 1), 1);
      context.fillStyle = colour;
      context.fillRect(
        first * pitch + gap / 2, height - bottom * height - pixels,
        Math.max((end - first) * pitch - gap, 1), pixels);
    },
    bar(layer, size, colour) {
      this.box(layer.step, layer.step + 1, 0, size, colour);
    },
    line(points, colour) {
      Object.assign(context, {strokeStyle: colour, lineWidth: 1.5, lineJoin: "round"});
      context.beginPath();
      for (const [step, size] of points) context.lineTo(step * pitch, height - size * (height - 1));
      context.stroke();
    },
  };
}

function chartView(chart) {
  const caption = html("span", {class: "faint"});
  const layerAt = (event) => {
    const {layers} = state.subgraph;
    return layers[Math.floor((event.offsetX / canvas.clientWidth) * layers.length)];
  };
  const canvas = html("canvas", {
    style: `height:${chart.height}px`,
    role: "img",
    "aria-label": `${chart.title} by layer`,
    click: (event) => update({selected: layerAt(event) ?? null}),
    mouseleave: hideTooltip,
    mousemove(event) {
      const layer = layerAt(event);
      if (layer) showTooltip(event, `${layer.op}: ${chart.describe(layer)}`, layer.name);
    },
  });
  byId("charts").append(
    html("figure", {}, html("figcaption", {}, html("b", {}, chart.title), caption), canvas));

  function draw() {
    const {subgraph, selected} = state;
    caption.textContent = chart.caption(subgraph);
    const plot = plotOn(canvas, Math.max(subgraph.layers.length, 1));
    const opacity = subgraph.layers.length > 100 ? 70 : 14;
    if (selected) plot.box(selected.step, selected.step + 1, 0, 1, `rgb(234 120 50 / ${opacity}%)`);
    chart.draw(plot, subgraph);
  }
  new ResizeObserver(draw).observe(canvas);
  return (changed) => (changed.has("subgraph") || changed.has("selected")) && draw();
}

const charts = [
  barChart("Size", (layer) => layer.constant_bytes, formatBytes, "#5b9bdc"),
  barChart("Multiply-accumulates", (layer) => layer.multiply_accumulates, formatAmount, "#9a7fd6"),
  facts.timing && barChart("Time", (layer) => layer.seconds, formatSeconds, "#e0875a"),
  hasErrors && errorChart,
  arenaChart,
].filter(Boolean);
