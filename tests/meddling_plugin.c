/* The op Meddle copies its input. The first time that it is imported, it runs the shell command in
 * $ON_IMPORT, and the first time that it is computed, the one in $ON_COMPUTE. */
#include <graphkiln/graphkiln.h>

#include <stdlib.h>
#include <string.h>

static const char *run_once(const char *variable) {
  const char *command = getenv(variable);
  int failed = command && system(command) != 0;
  unsetenv(variable);
  return failed ? "the command failed" : NULL;
}

static const char *infer_shapes(void *state, const graphkiln_tensor *inputs, int32_t input_count,
                                graphkiln_tensor *outputs) {
  (void)state, (void)input_count;
  outputs[0] = inputs[0];
  return run_once("ON_IMPORT");
}

static const char *compute(void *state, const graphkiln_tensor *inputs, int32_t input_count,
                           graphkiln_tensor *outputs) {
  (void)state, (void)input_count;
  memcpy(outputs[0].data, inputs[0].data, inputs[0].shape[1] * sizeof(float));
  return run_once("ON_COMPUTE");
}

graphkiln_status graphkiln_plugin_init(graphkiln_registry *registry) {
  graphkiln_op_builder op = {.struct_size = sizeof op,
                             .name = "Meddle",
                             .output_count = 1,
                             .infer_shapes = infer_shapes,
                             .compute = compute};
  return registry->register_op(registry, &op);
}
