/* Turns JSON Lines on standard input into CSV. This is both C11 and C++17. */
#include <stdio.h>

#include <weir/formats.h>
#include <weir/weir.h>

typedef struct {
    weir_str name;
    double value;
} sample;
WEIR_TYPE(sample_type, sample, WEIR_FIELD(sample, name), WEIR_FIELD(sample, value));

int main(void)
{
    weir_job *job = weir_job_new();
    weir_to_csv(weir_from_json_lines(job, &sample_type, "-"), "-");

    weir_status status = weir_job_run(job);
    fputs(weir_job_error(job), stderr);
    weir_job_free(job);
    return status != WEIR_OK;
}
