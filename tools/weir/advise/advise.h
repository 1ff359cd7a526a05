/* weir advise. Its first argument is its own name. */
#ifndef WEIR_TOOL_ADVISE_H
#define WEIR_TOOL_ADVISE_H

int advise_main(int argc, char **argv);

#endif
