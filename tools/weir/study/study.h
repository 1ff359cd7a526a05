/* `weir study`: plays a scenario through a real job, and shows what each step sets off. */
#ifndef WEIR_TOOL_STUDY_H
#define WEIR_TOOL_STUDY_H

/* `argv[0]` is "study". Returns the exit status. */
int study_main(int argc, char **argv);

#endif
