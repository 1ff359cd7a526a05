#include "workload.h"

void *write_inputs(const struct dataset *dataset);
void close_inputs(void *prepared);
struct outcome run_csv(const struct trial *trial);
