/* graphkiln's C API, for programs that convert models and for plugins that supply custom ops.
 *
 * Strings are UTF-8 and end with NUL. No function keeps a pointer that it is given, except for
 * callbacks and their `user` pointers. A job is used by one thread at a time, but any thread may
 * cancel it; different jobs may run at once. */
#ifndef GRAPHKILN_GRAPHKILN_H
#define GRAPHKILN_GRAPHKILN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GRAPHKILN_API __attribute__((visibility("default")))

/* Later releases may add codes; treat one that you do not know as a failure. */
typedef enum graphkiln_status {
  GRAPHKILN_OK = 0,
  GRAPHKILN_ERROR_MODEL = 1,       /* A model or its data is damaged or inconsistent. */
  GRAPHKILN_ERROR_UNSUPPORTED = 2, /* The model is valid, but cannot be converted. */
  GRAPHKILN_ERROR_CHECK = 3,       /* The result missed a bound. */
  GRAPHKILN_ERROR_FILE = 4,        /* A file cannot be read or written. */
  GRAPHKILN_ERROR_USAGE = 5,       /* An option or the order of calls is wrong. */
  GRAPHKILN_ERROR_CANCELLED = 6,
  GRAPHKILN_ERROR_MEMORY = 7,
  GRAPHKILN_ERROR_INTERNAL = 8
} graphkiln_status;

/* Such as "0.1.0". */
GRAPHKILN_API const char *graphkiln_version(void);

/* ---- Jobs ---- */

/* A model, options, and the result of the last command. */
typedef struct graphkiln_job graphkiln_job;

/* NULL when memory has run out. */
GRAPHKILN_API graphkiln_job *graphkiln_job_create(void);
GRAPHKILN_API void graphkiln_job_destroy(graphkiln_job *job);

/* The model is whichever of these was set last. A path is anything that the command line takes. */
GRAPHKILN_API graphkiln_status graphkiln_set_model_path(graphkiln_job *job, const char *path);
/* A GraphDef, an ONNX model, a .tflite file, or a .zip or .tar.gz that holds a model. */
GRAPHKILN_API graphkiln_status graphkiln_set_model_bytes(graphkiln_job *job, const void *data,
                                                         size_t size);
/* One file of a model in memory, such as "saved_model.pb" or "variables/variables.index". */
GRAPHKILN_API graphkiln_status graphkiln_add_model_file(graphkiln_job *job, const char *path,
                                                        const void *data, size_t size);

/* Adds a command-line flag by its long name, such as ("quantize", "int8"). A switch takes "true"
 * or NULL. Options are checked when a command runs. */
GRAPHKILN_API graphkiln_status graphkiln_add_option(graphkiln_job *job, const char *name,
                                                    const char *value);

/* Callbacks may come from any thread of the job, one at a time. */
typedef void (*graphkiln_warning_callback)(void *user, const char *message);
/* `total` is 0 when it is unknown. A result other than 0 cancels the command. */
typedef int (*graphkiln_progress_callback)(void *user, const char *activity, int64_t done,
                                           int64_t total);
GRAPHKILN_API void graphkiln_on_warning(graphkiln_job *job, graphkiln_warning_callback callback,
                                        void *user);
GRAPHKILN_API void graphkiln_on_progress(graphkiln_job *job, graphkiln_progress_callback callback,
                                         void *user);
/* Makes the running command, or else the next one, end with GRAPHKILN_ERROR_CANCELLED. Safe in a
 * signal handler. */
GRAPHKILN_API void graphkiln_cancel(graphkiln_job *job);

/* ---- Commands: each takes the flags of its namesake on the command line ---- */

/* Keeps the result in the job, and writes it to a file if the option "output" is set. */
GRAPHKILN_API graphkiln_status graphkiln_convert(graphkiln_job *job);
GRAPHKILN_API graphkiln_status graphkiln_inspect(graphkiln_job *job);
/* A mismatch is GRAPHKILN_ERROR_CHECK, and leaves a report too. */
GRAPHKILN_API graphkiln_status graphkiln_verify(graphkiln_job *job);
GRAPHKILN_API graphkiln_status graphkiln_run(graphkiln_job *job);
GRAPHKILN_API graphkiln_status graphkiln_benchmark(graphkiln_job *job);

/* ---- Results: valid until the job's next command ---- */

/* Why the last call failed, or "". */
GRAPHKILN_API const char *graphkiln_error_message(const graphkiln_job *job);
/* The JSON that the command prints with --json, or "". */
GRAPHKILN_API const char *graphkiln_report(const graphkiln_job *job);
/* The size of the converted model, or 0. */
GRAPHKILN_API uint64_t graphkiln_result_size(const graphkiln_job *job);
GRAPHKILN_API graphkiln_status graphkiln_copy_result(graphkiln_job *job, void *buffer,
                                                     size_t capacity);

/* ---- Custom ops ---- */

/* Numbered as in a .tflite file. */
typedef enum graphkiln_dtype {
  GRAPHKILN_FLOAT32 = 0,
  GRAPHKILN_FLOAT16 = 1,
  GRAPHKILN_INT32 = 2,
  GRAPHKILN_UINT8 = 3,
  GRAPHKILN_INT64 = 4,
  GRAPHKILN_BOOL = 6,
  GRAPHKILN_INT16 = 7,
  GRAPHKILN_COMPLEX64 = 8,
  GRAPHKILN_INT8 = 9,
  GRAPHKILN_FLOAT64 = 10
} graphkiln_dtype;

#define GRAPHKILN_MAX_RANK 8

typedef struct graphkiln_tensor {
  int32_t dtype; /* A graphkiln_dtype. */
  int32_t rank;
  int64_t shape[GRAPHKILN_MAX_RANK]; /* In a shape rule, -1 is a size that is not known yet. */
  void *data;                        /* Row-major. In a shape rule, NULL unless constant. */
} graphkiln_tensor;

/* The attributes of one node: a FlexBuffer map, as the runtime will get it. */
typedef struct graphkiln_attributes {
  const void *data;
  size_t size;
  /* These return 0 when there is no such attribute. `index` picks from a list, and is else 0. */
  int (*get_number)(const struct graphkiln_attributes *self, const char *name, size_t index,
                    double *value);
  int (*get_string)(const struct graphkiln_attributes *self, const char *name, const char **value);
} graphkiln_attributes;

/* Describes a custom op whose results depend only on its inputs and attributes. Each function
 * returns NULL, or a message that outlives the call. A state is used by one thread at a time. */
typedef struct graphkiln_op_builder {
  size_t struct_size; /* sizeof(graphkiln_op_builder), so that fields can be added. */
  const char *name;
  int32_t output_count;
  /* Optional. */
  const char *(*create)(const graphkiln_attributes *attributes, void **state);
  /* Sets the dtype, rank and shape of each output. Given only known sizes, it gives only such. */
  const char *(*infer_shapes)(void *state, const graphkiln_tensor *inputs, int32_t input_count,
                              graphkiln_tensor *outputs);
  /* Fills the outputs, which are allocated as the shape rule said. Inputs are read-only. */
  const char *(*compute)(void *state, const graphkiln_tensor *inputs, int32_t input_count,
                         graphkiln_tensor *outputs);
  /* Optional. */
  void (*destroy)(void *state);
} graphkiln_op_builder;

GRAPHKILN_API graphkiln_status graphkiln_register_op(graphkiln_job *job,
                                                     const graphkiln_op_builder *op);

/* What a plugin registers its ops with. */
typedef struct graphkiln_registry {
  size_t struct_size;
  graphkiln_status (*register_op)(struct graphkiln_registry *self, const graphkiln_op_builder *op);
} graphkiln_registry;

/* A plugin is a shared library that defines this function. It need not link to graphkiln. */
GRAPHKILN_API graphkiln_status graphkiln_plugin_init(graphkiln_registry *registry);

#ifdef __cplusplus
}
#endif

#endif
