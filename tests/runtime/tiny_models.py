"""The kinds of model that microcontrollers run, with seeded weights."""

import numpy as np
from flatbuffers import flexbuffers
from optimize.nets import RELU, RELU6, VALID
from tflite_builder import options


def classify(x, classes):
    pooled = x.reduce("MEAN", [1, 2])
    return pooled.dense(classes).softmax()


def separable(x, channels, stride=1):
    return x.depthwise(stride=stride).conv(channels, 1, activation=RELU)


def keywords(net):
    x = net.input(1, 50, 10, 1).conv(64, 4, 2, activation=RELU)
    for _ in range(4):
        x = separable(x, 64)
    return classify(x, 12)


def wake_words(net):
    x = net.input(1, 96, 96, 3).conv(8, 3, 2, activation=RELU)
    for channels, stride in (16, 1), (32, 2), (32, 1), (64, 2), (64, 1), (128, 2), (256, 2):
        x = separable(x, channels, stride)
    return x.pool("AVERAGE_POOL_2D", 3).reshape(1, 256).dense(2).softmax()


def resnet(net):
    x = net.input(1, 32, 32, 3).conv(16, activation=RELU)
    for channels, stride in (16, 1), (32, 2), (64, 2):
        y = x.conv(channels, 3, stride, activation=RELU).conv(channels)
        x = y.binary("ADD", x if stride == 1 else x.conv(channels, 1, stride), RELU)
    return classify(x, 10)


def anomaly(net):
    x = net.input(1, 640)
    for units in 128, 128, 8, 128, 128:
        x = x.dense(units).relu()
    return x.dense(640)


def inverted_residuals(net):
    x = net.input(1, 64, 64, 3).conv(16, 3, 2, activation=RELU6).depthwise().conv(8, 1)
    for stride in 2, 1, 2:
        y = x.conv(48, 1, activation=RELU6).depthwise(stride=stride).conv(8, 1)
        x = x + y if stride == 1 else y
    return classify(x, 4)


def lstm_cell(net):
    weights = net.random(64, 8), net.random(64, 16)

    def step(x, h, c):
        i, f, g, o = (x.dense(64, weights[0]) + h.dense(64, weights[1], False)).split(1, 4)
        c = f.op("LOGISTIC") * c + i.op("LOGISTIC") * g.tanh()
        return o.op("LOGISTIC") * c.tanh(), c

    return step


def unrolled_lstm(net):
    step, h, c = lstm_cell(net), net.input(1, 16), net.input(1, 16)
    for x in net.input(20, 1, 8).unpack(0):
        h, c = step(x, h, c)
    return h


def looped_lstm(net):
    def body(i, xs, h, c):
        table = options("Gather", axis=0)
        x = xs.op("GATHER", i, shape=[1, 8], table=table)
        return [i + 1, xs.tanh(), *lstm_cell(i.net)(x, h, c)]

    values = [net.constant([0], "int32"), net.input(20, 8), net.input(1, 16), net.input(1, 16)]
    loop = options("While")
    loop.condSubgraphIndex = net.subgraph(lambda i, *_: i.compare("LESS", 20), values)
    loop.bodySubgraphIndex = net.subgraph(body, values)
    return net.op("WHILE", values, [value.like() for value in values], loop)[2]


def fused_lstm(net):
    weights = [net.random(16, size) for size in (8, 16) for _ in range(4)]
    biases = [net.random(16) for _ in range(4)]
    states = [net.graph.tensor([1, 16], state=True) for _ in range(2)]
    operands = *weights, *[None] * 3, *biases, None, None, *states, *[None] * 4
    table = options("UnidirectionalSequenceLSTM", fusedActivationFunction=4)
    x = net.input(1, 20, 8)
    return x.op("UNIDIRECTIONAL_SEQUENCE_LSTM", *operands, shape=[1, 20, 16], table=table)


def attention(net):
    x = net.input(1, 96, 16)
    scores = x.dense(16) @ x.dense(16).transpose(0, 2, 1)
    return (scores.softmax() @ x.dense(16)).dense(128).relu().dense(16)


def detector(net, regular=False, **changes):
    """Its outputs have no shapes, as in the files of TensorFlow's converter."""
    x = net.input(1, 22, 22, 3).conv(8, 3, 2, VALID, RELU)
    boxes, scores = (x.conv(10 * size, 1).reshape(1, 1000, size) for size in (4, 3))
    anchors = np.float32(net.rng.uniform(0.1, 0.9, (1000, 4)))
    settings = {"max_detections": 10, "max_classes_per_detection": 1, "num_classes": 2}
    settings |= {"nms_score_threshold": 0.3, "nms_iou_threshold": 0.5, "use_regular_nms": regular}
    settings |= {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    results = [net.value([]) for _ in range(4)]
    for result in results:
        net.graph.table.tensors[result.index].hasRank = False
    table = bytes(flexbuffers.Dumps(settings | changes))
    operands = [boxes, scores.op("LOGISTIC"), anchors]
    return net.op("TFLite_Detection_PostProcess", operands, results, table)


def int8_flags(sample):
    samples = sample.path.with_name("calibration.npz")
    np.savez(samples, **sample.inputs)
    return "--quantize", "int8", "--io-type", "int8", "--calibration", samples


def seeded_inputs(report):
    rng = np.random.default_rng(1)
    (signature,) = report["signatures"]
    return {
        port["name"]: (
            rng.standard_normal(port["shape"]) * (1 if port["dtype"] == "float32" else 40)
        ).astype(port["dtype"])
        for port in signature["inputs"]
    }
