/* A plugin that misbehaves as it starts, in the way that FAULT names. */
#include <graphkiln/graphkiln.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef FAULT
#define FAULT crash
#define MARKER "started"
#endif

graphkiln_status crash(graphkiln_registry *registry) {
  (void)registry;
  abort();
}

/* Starts a child, leaves both process ids in MARKER, and then heeds no signal but SIGKILL. */
graphkiln_status hang(graphkiln_registry *registry) {
  (void)registry;
  signal(SIGTERM, SIG_IGN);
  pid_t child = fork();
  FILE *marker = child == 0 ? NULL : fopen(MARKER, "w");
  if (marker) {
    fprintf(marker, "%d %d\n", getpid(), child);
    fclose(marker);
  }
  sleep(120);
  _exit(1);
}

graphkiln_status incomplete(graphkiln_registry *registry) {
  graphkiln_op_builder op = {.struct_size = sizeof op, .name = "Incomplete"};
  return registry->register_op(registry, &op);
}

graphkiln_status graphkiln_plugin_init(graphkiln_registry *registry) { return FAULT(registry); }
