/* A client's properties from a file, and the secrets among them. */
#ifndef WEIR_KAFKA_PROPERTIES_H
#define WEIR_KAFKA_PROPERTIES_H

#include <librdkafka/rdkafka.h>

#include <weir/job.h>

struct secret {
    const char *text;
    struct secret *next;
};

/* Sets each of the file's properties, and adds its secrets to a list that the job owns. A mistake
 * fails the job, with a message that quotes no value. */
bool properties_load(weir_job *job, const char *path, rd_kafka_conf_t *conf,
                     struct secret **secrets);

/* Overwrites each secret that `text` holds. */
void secrets_hide(const struct secret *secrets, char *text);

#endif
