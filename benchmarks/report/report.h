/* Printing rows as they are measured: as a table, JSON Lines or CSV. */
#ifndef WEIR_BENCH_REPORT_H
#define WEIR_BENCH_REPORT_H

#include "plan.h"

/* Prints a row, after any heading that it needs. Of a wrong row, no figure is shown. */
void report_row(const struct plan *plan, const struct row *row);

/* Prints what follows the last row. */
void report_end(const struct plan *plan);

#endif
