/* The weir command: picks a subcommand. */
#include <stdio.h>
#include <string.h>

#include <weir/base.h>

#include "study.h"

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "study") == 0) {
        return study_main(argc - 1, argv + 1);
    }
    (void)fputs("usage: weir study FILE\n", stderr);
    return 2;
}
