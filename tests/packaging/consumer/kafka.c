/* Prints why a URL is refused, which takes no broker. This is both C11 and C++17. */
#include <stdio.h>

#include <weir/kafka.h>
#include <weir/weir.h>

typedef struct {
    weir_str name;
} visit;
WEIR_TYPE(visit_type, visit, WEIR_FIELD(visit, name));

int main(void)
{
    weir_job *job = weir_job_new();
    weir_to_csv(weir_from_kafka(job, &visit_type, "kafka://", NULL), "-");

    weir_status status = weir_job_run(job);
    puts(weir_job_error(job));
    weir_job_free(job);
    return status != WEIR_INVALID;
}
