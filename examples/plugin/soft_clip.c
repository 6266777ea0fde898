/* A plugin with one custom op: SoftClip(x) = limit * x / (limit + |x|).
 *
 *   cc -shared -fPIC $(pkg-config --cflags graphkiln) soft_clip.c -o soft_clip.so
 *   graphkiln convert model.onnx -o model.tflite --plugin soft_clip.so
 */
#include <graphkiln/graphkiln.h>

#include <stdlib.h>

static const char *create(const graphkiln_attributes *attributes, void **state) {
  double limit = 1;
  attributes->get_number(attributes, "limit", 0, &limit);
  if (!(limit > 0))
    return "the limit must be positive";
  float *stored = malloc(sizeof *stored);
  if (!stored)
    return "not enough memory";
  *stored = (float)limit;
  *state = stored;
  return NULL;
}

static const char *infer_shapes(void *state, const graphkiln_tensor *inputs, int32_t input_count,
                                graphkiln_tensor *outputs) {
  (void)state;
  if (input_count != 1 || inputs[0].dtype != GRAPHKILN_FLOAT32)
    return "SoftClip takes one float32 tensor";
  outputs[0] = inputs[0];
  return NULL;
}

static const char *compute(void *state, const graphkiln_tensor *inputs, int32_t input_count,
                           graphkiln_tensor *outputs) {
  (void)input_count;
  float limit = *(const float *)state;
  const float *x = inputs[0].data;
  float *y = outputs[0].data;
  int64_t count = 1;
  for (int32_t axis = 0; axis < inputs[0].rank; ++axis)
    count *= inputs[0].shape[axis];
  for (int64_t i = 0; i < count; ++i)
    y[i] = limit * x[i] / (limit + (x[i] < 0 ? -x[i] : x[i]));
  return NULL;
}

graphkiln_status graphkiln_plugin_init(graphkiln_registry *registry) {
  graphkiln_op_builder op = {.struct_size = sizeof op,
                             .name = "SoftClip",
                             .output_count = 1,
                             .create = create,
                             .infer_shapes = infer_shapes,
                             .compute = compute,
                             .destroy = free};
  return registry->register_op(registry, &op);
}
