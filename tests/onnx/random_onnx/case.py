"""A model to convert, with its calls and the results that they should give."""

import numpy as np

from .oracle import make_model, mismatch, session_of, shake, slice_back


class Case:
    """The part of a graph that computes `outputs`. The steps named in `cut` become inputs."""

    def __init__(self, graph, outputs, cut=frozenset()):
        self.graph, self.outputs, self.cut = graph, outputs, cut
        self.steps, free = slice_back(graph.steps, outputs, cut)
        self.inputs = [v for v in free if not v.constant]
        infos = [v.info() for v in self.inputs], [v.info(False) for v in outputs]
        self.model = make_model(
            graph.opset, [s.node for s in self.steps], *infos, [v for v in free if v.constant]
        )
        self.names = [v.name for v in outputs]
        self.calls = [{v.name: v.runs[i] for v in self.inputs} for i in (0, 1)]

    def samples(self, count, seed):
        rng = np.random.default_rng(seed)

        def like(v):
            fresh = v.name.startswith("x")
            return np.asarray(
                rng.normal(size=v.shape) if fresh else rng.choice(v.runs[0].ravel(), v.shape),
                v.dtype,
            )

        return [{v.name: like(v) for v in self.inputs} for _ in range(count)]

    def expected(self, calls):
        session = session_of(self.model)
        return [dict(zip(self.names, session.run(None, call), strict=False)) for call in calls]

    def stable(self, expected):
        rng = np.random.default_rng(0)
        for call, wanted in list(zip(self.calls, expected, strict=False)) * 8:
            values = {name: shake(rng, "", array) for name, array in call.items()}
            for step in self.steps:
                arrays = step.session.run(
                    None, {v.name: values[v.name] for v in step.reads if not v.constant}
                )
                values.update(
                    {
                        v.name: shake(rng, step.node.op_type, a)
                        for v, a in zip(step.results, arrays, strict=False)
                    }
                )
            if any(mismatch(values[name], wanted[name], 0.5) for name in self.names):
                return False
        return True

    def smaller(self):
        """The cases with one output or one step less."""
        outputs, graph = self.outputs, self.graph
        if len(outputs) > 1:
            yield from (Case(graph, [v], self.cut) for v in outputs)
            yield from (Case(graph, [o for o in outputs if o is not v], self.cut) for v in outputs)
        else:
            yield from (Case(graph, [v], self.cut) for s in self.steps[:-1] for v in s.results)
        for step in reversed(self.steps):
            if not any(v in outputs for v in step.results) and step.node.op_type != "Shape":
                yield Case(graph, outputs, self.cut | {step.results[0].name})
