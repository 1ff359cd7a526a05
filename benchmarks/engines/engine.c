#include "engine.h"

#include "memory.h"

const struct engine *engine_of(const struct setup *setup)
{
    switch (setup->runner) {
    case WEIR:
        return setup->input == FROM_MEMORY || setup->workload->reads_files ? &library_engine
                                                                           : &command_engine;
    case READ_ONLY:
        return &read_engine;
    case HAND_WRITTEN:
        return &loop_engine;
    default:
        return &peer_engine;
    }
}

char *output_path(const struct trial *trial)
{
    bool compressed = trial->setup->output == TO_GZIP;
    return format_text("%s/results%s", trial->directory, compressed ? ".csv.gz" : "");
}
