from tflite_builder import options

from .case import Kind, generates

FLOAT = Kind("float32")
BATCH, STEPS, FEATURES, CELLS = 2, 4, 5, 6


class Layer:
    """Makes the operands of a float, hybrid or integer layer."""

    def __init__(self, c):
        self.c = c
        # The runtime's hybrid bidirectional kernels are no oracle: they give NaNs, or abort.
        self.is_hybrid = not c.is_quantized and "BIDIRECTIONAL" not in c.name and c.flag()
        self.is_hybrid |= c.word == "float32" and c.takes("qint8")
        self.fields = {"asymmetricQuantizeInputs": c.flag(), "fusedActivationFunction": 4}
        if "SEQUENCE" in c.name:
            self.fields["timeMajor"] = c.flag()

    def input(self):
        steps = {None: [BATCH], True: [STEPS, BATCH], False: [BATCH, STEPS]}
        return self.c.input([*steps[self.fields.get("timeMajor")], FEATURES])

    def weights(self, *shape):
        if self.c.is_quantized or self.is_hybrid:
            return self.c.constant(shape, Kind("qint8", 0.004))
        return self.c.constant(shape, low=-0.5, high=0.5)

    def vector(self, size, word, scale):
        if self.c.is_quantized:
            values = self.c.rng.integers(-8000, 8000, size)
            return self.c.graph.constant(values, word, scale=scale)
        return self.c.constant([size], low=-1, high=1)


def lstm_weights(layer, gates, outputs):
    """The 17 operands from the input weights to the projection's bias."""
    c = layer.c
    operands = [layer.weights(CELLS, FEATURES) if has else None for has in gates]
    operands += [layer.weights(CELLS, outputs) if has else None for has in gates]
    # With a projection, the integer kernel reads its peepholes with the wrong length.
    peepholes = c.flag() and not (c.is_quantized and outputs != CELLS)
    for has in gates[:3]:
        if not (has and peepholes):
            operands.append(None)
        else:
            operands.append(
                layer.weights(CELLS) if layer.is_hybrid else layer.vector(CELLS, "int16", 2**-15)
            )
    operands += [layer.vector(CELLS, "int32", 1e-4) if has else None for has in gates]
    if outputs == CELLS:
        return [*operands, None, None]
    return [*operands, layer.weights(outputs, CELLS), layer.vector(outputs, "int32", 1e-4)]


def lstm_options(layer):
    c = layer.c
    table = c.name.title().replace("_", "").replace("Lstm", "LSTM")
    return options(table, cellClip=c.choice(0, 0.8), projClip=c.choice(0, 0.4), **layer.fields)


@generates("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(c):
    layer, outputs = Layer(c), c.choice(CELLS, 3)
    gates, has_norm = [c.flag(), True, True, True], c.flag()
    result = c.new_kind(reach=1)
    inputs = [layer.input(), *lstm_weights(layer, gates, outputs)]
    inputs.append(c.state([BATCH, outputs], result))
    inputs.append(c.state([BATCH, CELLS], Kind("qint16", 2**-11) if c.is_quantized else FLOAT))
    inputs += [layer.vector(CELLS, "int16", 2**-13) if has and has_norm else None for has in gates]
    inner = None
    if c.is_quantized:
        hidden = result if outputs == CELLS else c.new_kind(reach=1)
        kinds = [c.new_kind("qint16", 8) for _ in gates] + [hidden]
        inner = [c.graph.tensor([0], kind.dtype, **kind.details) for kind in kinds]
    c.op(inputs, lstm_options(layer), [result], intermediates=inner)


@generates("BIDIRECTIONAL_SEQUENCE_LSTM")
def bidirectional_lstm(c):
    layer, outputs, gates = Layer(c), c.choice(CELLS, 3), [c.flag(), True, True, True]
    # Where the batch comes first, the runtime garbles some merged outputs.
    layer.fields["mergeOutputs"] = merges = layer.fields["timeMajor"] and c.flag()
    inputs = [layer.input()]
    for _ in range(2):
        inputs += lstm_weights(layer, gates, outputs)
    inputs += [c.state([BATCH, size], FLOAT) for size in (outputs, CELLS) * 2]
    inputs.append(layer.input() if c.flag() else None)
    is_linked = inputs[-1] is not None and c.flag()
    inputs += [layer.weights(CELLS, FEATURES) if has and is_linked else None for has in gates * 2]
    c.op(inputs, lstm_options(layer), [FLOAT] * (2 - merges))


def rnn_operands(layer):
    weights = [layer.weights(CELLS, FEATURES), layer.weights(CELLS, CELLS)]
    return [*weights, layer.c.constant([CELLS]), layer.c.state([BATCH, CELLS], FLOAT)]


@generates("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN")
def rnn(c):
    layer = Layer(c)
    table = options("RNN" if c.name == "RNN" else "SequenceRNN", **layer.fields)
    c.op([layer.input(), *rnn_operands(layer)], table)


@generates("BIDIRECTIONAL_SEQUENCE_RNN")
def bidirectional_rnn(c):
    layer, merges = Layer(c), c.flag()
    inputs = [layer.input(), *rnn_operands(layer), *rnn_operands(layer)]
    inputs.append(layer.input() if c.flag() else None)
    is_linked = inputs[-1] is not None and c.flag()
    inputs += [layer.weights(CELLS, FEATURES) if is_linked else None for _ in range(2)]
    table = options("BidirectionalSequenceRNN", mergeOutputs=merges, **layer.fields)
    c.op(inputs, table, [FLOAT] * (2 - merges))


@generates("SVDF")
def svdf(c):
    layer, rank, memory = Layer(c), c.int(1, 3), c.int(1, 4)
    layer.fields["fusedActivationFunction"] = 1
    inputs = [layer.input(), layer.weights(CELLS, FEATURES)]
    if c.is_quantized:
        inputs.append(c.constant([CELLS, memory], c.new_kind("qint16", 0.5)))
    else:
        inputs.append(layer.weights(CELLS, memory))
    inputs.append(c.choice(None, layer.vector(CELLS // rank, "int32", 1e-8)))
    inputs.append(
        c.state([BATCH, memory * CELLS], c.new_kind("qint16", 16) if c.is_quantized else FLOAT)
    )
    c.op(inputs, options("SVDF", rank=rank, **layer.fields), [c.new_kind()])
