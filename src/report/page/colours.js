// The ways to colour a layer. Every colour is light enough for dark text.

const NEUTRAL = "#d9dadd";
const PARTITION_COLOURS = ["#8fc1f0", "#93d6b4", "#c9b0ee", "#f2d58a", "#86d5de", "#c5dd8c"];
const LEFT_OUT = "#f7a58b";
const HEAT = ["#e9eef3", "#fbefc0", "#fbd383", "#f8a968", "#f27d68"];
const FAMILIES = [
  ["convolution", "#8fc1f0", /CONV/],
  ["matrix product", "#c9b0ee", /FULLY_CONNECTED|MATMUL|LSTM|RNN|SVDF/],
  ["pool, reduce", "#93d6b4", /POOL|MEAN|SUM|REDUCE|ARG_|SOFTMAX|NORM/],
  ["convert", "#f7a58b", /QUANT|CAST|DENSIFY/],
  [
    "move", NEUTRAL,
    /SHAPE|TRANSPOSE|SLICE|CONCAT|PAD|PACK|SPLIT|GATHER|SQUEEZE|EXPAND|TILE|_TO|LOOKUP/
  ],
  ["other", "#f2d58a", /^/],
];

/** `thresholds` part the steps of HEAT, from cold to hot. */
function heatColouring(label, valueOf, thresholds, labels) {
  return {
    label,
    colourOf(layer) {
      const value = valueOf(layer);
      return value == null ? NEUTRAL : HEAT[thresholds.filter((limit) => value >= limit).length];
    },
    legend: labels.map((text, step) => [HEAT[step], text]),
  };
}

const shareColouring = (label, key) =>
  heatColouring(label, (layer) => layer[key] / (facts[key] || 1), [0.001, 0.01, 0.05, 0.2], [
    "under 0.1% of all",
    "to 1%",
    "to 5%",
    "to 20%",
    "more",
  ]);

const errorColouring = heatColouring(
  "Error",
  (layer) => (layer.own_sqnr_db == null ? null : -layer.own_sqnr_db),
  [-45, -38, -30, -20],
  ["own SQNR over 45 dB", "to 38", "to 30", "to 20", "less"],
);

const partitionColour = (number) =>
  number == null ? LEFT_OUT : PARTITION_COLOURS[number % PARTITION_COLOURS.length];

function partitionLegend() {
  if (partitions.size > PARTITION_COLOURS.length) {
    const turns = `linear-gradient(90deg, ${PARTITION_COLOURS.join()})`;
    return [[turns, `${partitions.size} ${delegateName} partitions, coloured in turn`]];
  }
  return [...partitions].map(
    ([number, layers]) =>
      [partitionColour(number),
       `${placeOf(layers[0])}: ${formatShare(shareOfWork(layers))} of the work`,
  ]);
}

const partitionColouring = {
  label: "Partition",
  colourOf: (layer) => partitionColour(layer.partition),
  legend: [...partitionLegend(), [LEFT_OUT, "left to the built-in kernels"]],
};

const familyColouring = {
  label: "Op",
  colourOf: (layer) => FAMILIES.find(([, , pattern]) => pattern.test(layer.op))[1],
  legend: FAMILIES.map(([name, colour]) => [colour, name]),
};

const colourings = [
  facts.timing && shareColouring("Time", "seconds"),
  hasErrors && errorColouring,
  facts.delegate && partitionColouring,
  familyColouring,
  shareColouring("Size", "constant_bytes"),
  shareColouring("MACs", "multiply_accumulates"),
].filter(Boolean);
