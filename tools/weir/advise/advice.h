/* What weir advise concludes from a survey, and the forms in which it says so. */
#ifndef WEIR_TOOL_ADVISE_ADVICE_H
#define WEIR_TOOL_ADVISE_ADVICE_H

#include "trial.h"

/* There are 54 round bounds, and a bisection takes at most 14 trials. */
enum { MOST_OUTCOMES = 72 };

/* Something that no bound can fix. */
struct finding {
    const char *kind; /* For programs. */
    const char *title;
    const struct split *split;
    const struct suspects *suspects; /* Or NULL if it is not about certain rows. */
    char message[512];
};

struct advice {
    const struct survey *survey;
    uint64_t rows;
    double max_late_percent;
    uint64_t allowed; /* Late rows. */

    struct finding *findings;
    size_t finding_count;
    struct outcome outcomes[MOST_OUTCOMES]; /* By bound. They include the recommended one. */
    size_t outcome_count;
    struct outcome tried[MOST_OUTCOMES]; /* Those and the bisection's, for the plot. */
    size_t tried_count;
    struct outcome recommended;
    char *command; /* For a shell. It has no control character but a quoted newline. */
};

/* Each fills in its part, or complains and fails. */
bool find_faults(struct advice *advice);
bool choose_bound(struct advice *advice);
bool compose_command(struct advice *advice);

/* The next duration that people would call round, or LARGEST_STEP_VALUE. */
int64_t next_round_bound(int64_t bound);

void print_text(const struct advice *advice, FILE *file);
void print_json(const struct advice *advice, FILE *file);
void print_page(const struct advice *advice, FILE *file);

/* The page's SVG. */
void print_plot(const struct advice *advice, FILE *file);

#endif
