"""Variables that signatures change."""

import harness
import models
import numpy as np
import tensorflow as tf
from graphs import floats
from models import check_saved, save, spec

v1 = tf.compat.v1
X = floats(3)


def test_effects_keep_their_order_and_signatures_share_state(tmp_path):
    owner = tf.Module()
    owner.total = tf.Variable([1.0, 2.0, 3.0])
    owner.calls = tf.Variable(5, dtype=tf.int64)
    owner.scale = tf.Variable(0.5)

    def add(x):
        before = owner.total.read_value()
        owner.total.assign_add(x * owner.scale)
        between = owner.total.read_value()
        owner.total.assign(owner.total * 2)
        owner.calls.assign_add(1)
        return {"before": before, "between": between}

    def loop(n):
        for i in tf.range(n):
            if i % 2 == 0:
                owner.total.assign_sub(tf.fill([3], owner.scale))
            else:
                owner.calls.assign_add(1)
        return {"n": n}

    def edit(x):
        owner.total[1:].assign(x[:2])
        owner.total.scatter_add(tf.IndexedSlices(x[:2], [0, 0]))
        owner.total.scatter_nd_update([[2]], x[2:])
        return {"picked": owner.total.sparse_read([2, 0])}

    saved = save(
        tmp_path,
        owner,
        add=(add, spec(3)),
        loop=(loop, spec(dtype=tf.int32)),
        edit=(edit, spec(3)),
        peek=(lambda x: {"total": owner.total + x, "calls": owner.calls + 0}, spec(3)),
    )
    peek = ("peek", {"x": X})
    calls = [("add", {"x": X}), ("loop", {"n": 5}), ("edit", {"x": X}), ("add", {"x": X})]
    check_saved(saved, peek, *(step for call in calls for step in (call, peek)))
    only_read = check_saved(saved, peek, flags=["--signature", "peek"])
    assert "READ_VARIABLE" not in only_read


def test_variable_that_changes_its_shape(tmp_path):
    owner = tf.Module()
    owner.seen = tf.Variable(tf.ones([1, 3]), shape=[None, 3])

    def remember(x):
        return {"seen": owner.seen.assign(tf.concat([owner.seen, x[None]], 0)) + 1}

    saved = save(tmp_path, owner, remember=(remember, spec(3)))
    check_saved(saved, *(("remember", {"x": X * k}) for k in range(3)))


def test_weights_are_frozen_inside_loops_and_branches(tmp_path):
    owner = tf.Module()
    owner.weights = tf.Variable(floats(3, 3))

    def function(x, n):
        for i in tf.range(n):
            for _ in tf.range(i):
                x = tf.tanh(x @ owner.weights) if i > 1 else x + tf.gather(owner.weights, i)
        return {"y": x}

    saved = save(tmp_path, owner, run=(function, spec(1, 3), spec(dtype=tf.int32)))
    counts = check_saved(saved, ("run", {"x": X[None], "n": 4}))
    assert "READ_VARIABLE" not in counts
    assert counts["FULLY_CONNECTED"] == 1


def test_reference_variables(tmp_path):
    with models.session() as session:
        x = v1.placeholder(tf.float32, [])
        total = v1.Variable(10.0, use_resource=False)
        local = v1.Variable(3.0, use_resource=False, collections=[v1.GraphKeys.LOCAL_VARIABLES])
        y = tf.cond(x > 0, lambda: v1.assign_add(total, x) * local, lambda: x)
        with tf.control_dependencies([y]):
            y += total * 100
        session.run(v1.global_variables_initializer())
        main_op = v1.local_variables_initializer()
        saved = models.save_session(tmp_path, session, {"x": x}, {"y": y}, main_op=main_op)
        session.run(main_op)
        inputs = np.float32([1, -1, 2])
        expected = [session.run(y, {x: value}) for value in inputs]
    interpreter = harness.load(harness.convert(saved, tmp_path / "model.tflite"))
    assert [harness.call(interpreter, {"x": value})["y"] for value in inputs] == expected


def test_unsupported_write_is_refused_although_no_output_needs_it(tmp_path):
    owner = tf.Module()
    owner.matrix = tf.Variable(tf.eye(2))

    def function(x):
        owner.matrix.assign(tf.linalg.sqrtm(x))
        return {"y": x + 1}

    saved = save(tmp_path, owner, run=(function, spec(2, 2)))
    assert "'MatrixSquareRoot'" in harness.refusal(saved, tmp_path / "model.tflite")


def test_optimizer_steps(tmp_path):
    raw = tf.raw_ops
    adam = {"beta1_power": 0.8, "beta2_power": 0.9, "beta1": 0.9, "beta2": 0.95, "epsilon": 0.01}
    steps = [
        (raw.ResourceApplyRMSProp, ["ms", "mom"], {"rho": 0.9, "momentum": 0.5, "epsilon": 0.01}),
        *(
            (op, slots, options | {"use_nesterov": nesterov})
            for op, slots, options in [
                (raw.ResourceApplyMomentum, ["accum"], {"momentum": 0.5}),
                (raw.ResourceApplyKerasMomentum, ["accum"], {"momentum": 0.5}),
                (raw.ResourceApplyAdam, ["m", "v"], adam),
            ]
            for nesterov in (False, True)
        ),
    ]
    owner = tf.Module()
    owner.state = [{s: tf.Variable(abs(X)) for s in ["var", *slots]} for _, slots, _ in steps]

    def train(x):
        for (op, _, options), state in zip(steps, owner.state, strict=True):
            op(**{slot: v.handle for slot, v in state.items()}, lr=0.1, grad=x, **options)
        raw.ResourceApplyGradientDescent(var=owner.state[0]["var"].handle, alpha=0.1, delta=x)
        return {"all": tf.stack(tf.nest.flatten(owner.state))}

    saved = save(tmp_path, owner, train=(train, spec(3)))
    check_saved(saved, *(("train", {"x": floats(3, seed=seed)}) for seed in range(3)))
