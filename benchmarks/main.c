/* weir-bench: times workloads through the public API and the command, and verifies each. */
#include <stdlib.h>

#include "latency.h"
#include "measure.h"
#include "report/chart.h"
#include "report/report.h"

/* Reports each row as its last round ends. Returns whether all were right. */
static bool run_plan(struct plan *plan)
{
    bool right = true;
    struct bench bench = {0};
    for (size_t round = 1; round <= plan->options->rounds; round++) {
        for (struct row *row = plan->rows; row < plan->rows + plan->count; row++) {
            measure_row(&bench, plan->options, row);
            right &= !row->wrong;
            if (round == plan->options->rounds) {
                report_row(plan, row);
            }
        }
    }
    bench_free(&bench);
    return right;
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    if (options.latency_ms > 0) {
        report_latency(&options);
        return EXIT_SUCCESS;
    }
    struct plan plan = plan_make(&options);
    if (options.chart) {
        chart_check_path(options.chart);
    }
    bool right = run_plan(&plan);
    if (right) {
        report_end(&plan);
    }
    if (right && options.chart) {
        chart_write(&plan, options.chart);
    }
    plan_free(&plan);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
