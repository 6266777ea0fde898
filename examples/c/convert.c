/* Converts a model through the C API:  convert MODEL OUT.tflite [OPTION VALUE]... */
#include <graphkiln/graphkiln.h>

#include <inttypes.h>
#include <stdio.h>

static void print_warning(void *user, const char *message) {
  fprintf(user, "warning: %s\n", message);
}

static int print_progress(void *user, const char *activity, int64_t done, int64_t total) {
  if (done == total)
    fprintf(user, "%s: done\n", activity);
  return 0;
}

static graphkiln_status convert(graphkiln_job *job, int argc, char **argv) {
  graphkiln_on_warning(job, print_warning, stderr);
  graphkiln_on_progress(job, print_progress, stderr);
  graphkiln_status status = graphkiln_set_model_path(job, argv[1]);
  if (status == GRAPHKILN_OK)
    status = graphkiln_add_option(job, "output", argv[2]);
  for (int i = 3; status == GRAPHKILN_OK && i < argc; i += 2)
    status = graphkiln_add_option(job, argv[i], argv[i + 1]);
  return status == GRAPHKILN_OK ? graphkiln_convert(job) : status;
}

int main(int argc, char **argv) {
  if (argc < 3 || argc % 2 == 0) {
    fprintf(stderr, "usage: %s MODEL OUT.tflite [OPTION VALUE]...\n", argv[0]);
    return 2;
  }
  graphkiln_job *job = graphkiln_job_create();
  if (!job)
    return 1;
  graphkiln_status status = convert(job, argc, argv);
  if (status == GRAPHKILN_OK)
    printf("wrote %" PRIu64 " bytes\n", graphkiln_result_size(job));
  else
    fprintf(stderr, "error: %s\n", graphkiln_error_message(job));
  graphkiln_job_destroy(job);
  return status == GRAPHKILN_OK ? 0 : 1;
}
