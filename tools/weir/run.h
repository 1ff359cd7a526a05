/* weir run: a job that is described by options. */
#ifndef WEIR_TOOL_RUN_H
#define WEIR_TOOL_RUN_H

int run_main(int argc, char **argv);

#endif
