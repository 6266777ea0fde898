/* Aliased(a, b) is a, plus 1 where both operands are one tensor. That breaks the rules for a custom
 * op, so merging equal ops changes the result, as a wrong rewrite would. */
#include <graphkiln/graphkiln.h>

static const char *infer_shapes(void *state, const graphkiln_tensor *inputs, int32_t input_count,
                                graphkiln_tensor *outputs) {
  (void)state, (void)input_count;
  outputs[0] = inputs[0];
  return NULL;
}

static const char *compute(void *state, const graphkiln_tensor *inputs, int32_t input_count,
                           graphkiln_tensor *outputs) {
  (void)state, (void)input_count;
  const float *a = inputs[0].data;
  float *y = outputs[0].data;
  for (int64_t i = 0; i < inputs[0].shape[0]; ++i)
    y[i] = a[i] + (float)(inputs[0].data == inputs[1].data);
  return NULL;
}

graphkiln_status graphkiln_plugin_init(graphkiln_registry *registry) {
  graphkiln_op_builder op = {.struct_size = sizeof op,
                             .name = "Aliased",
                             .output_count = 1,
                             .infer_shapes = infer_shapes,
                             .compute = compute};
  return registry->register_op(registry, &op);
}
