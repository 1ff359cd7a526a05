#include "operators/kafka/properties.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Files are shared with other clients. These would have ours join a group or a transaction. */
static bool is_passed_over(const char *name)
{
    return strcmp(name, "group.id") == 0 || strcmp(name, "transactional.id") == 0;
}

static bool is_secret(const char *name)
{
    return strstr(name, "password") || strstr(name, "secret") || strstr(name, "key.pem") ||
           strcmp(name, "sasl.oauthbearer.config") == 0;
}

/* What stands before an "=" may be a piece of a key that ran over several lines. */
static bool looks_like_a_name(const char *text)
{
    return strchr(text, '.') && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz._")];
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text)) {
        text++;
    }
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1])) {
        *--end = '\0';
    }
    return text;
}

static void keep_secret(weir_job *job, const char *text, struct secret **secrets)
{
    struct secret *secret = weir_job_alloc(job, sizeof *secret);
    const char *kept = weir_job_strdup(job, text);
    if (secret && kept) {
        *secret = (struct secret){kept, *secrets};
        *secrets = secret;
    }
}

static void take_line(weir_job *job, const char *path, size_t number, char *line,
                      rd_kafka_conf_t *conf, struct secret **secrets)
{
    char *value = trim(line);
    if (!*value || *value == '#' || *value == '!') {
        return;
    }
    const char *name = trim(strsep(&value, "="));
    if (!value) {
        weir_job_fail(job, WEIR_INVALID, "%s:%zu: the line is not NAME=VALUE", path, number);
        return;
    }
    value = trim(value);
    if (is_secret(name) && *value) {
        keep_secret(job, value, secrets);
    }
    char complaint[512]; /* Which quotes the value, and so goes no further. */
    rd_kafka_conf_res_t result =
        is_passed_over(name) ? RD_KAFKA_CONF_OK
                             : rd_kafka_conf_set(conf, name, value, complaint, sizeof complaint);
    if (result == RD_KAFKA_CONF_OK) {
        return;
    }
    const char *fault = result == RD_KAFKA_CONF_UNKNOWN ? "is not a property of librdkafka's"
                        : strncmp(complaint, "Java", 4) == 0
                            ? "is for Java's client; librdkafka takes sasl.username, sasl.password "
                              "and ssl.ca.location"
                            : "cannot have this value in this build of librdkafka";
    bool may_show = result == RD_KAFKA_CONF_INVALID || looks_like_a_name(name);
    weir_job_fail(job, WEIR_INVALID, "%s:%zu: %s %s", path, number, may_show ? name : "the name",
                  fault);
}

bool properties_load(weir_job *job, const char *path, rd_kafka_conf_t *conf,
                     struct secret **secrets)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    for (size_t number = 1;
         file && weir_job_status(job) == WEIR_OK && getline(&line, &capacity, file) >= 0;
         number++) {
        size_t byte_order_mark = strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        /* A carriage return ends a line too, or a comment would hide all that follows it. */
        for (char *rest = line + byte_order_mark; rest;) {
            take_line(job, path, number, strsep(&rest, "\r"), conf, secrets);
            number += rest && *rest != '\n';
        }
    }
    /* When getline runs out of memory, ferror does not say so. */
    if (!file || !feof(file)) {
        weir_job_fail(job, WEIR_FAILED,
                      "cannot read the file of Kafka properties: %s (its name is left out, in case "
                      "a secret was given in its place)",
                      strerrordesc_np(errno));
    }
    if (file) {
        fclose(file);
    }
    free(line);
    return weir_job_status(job) == WEIR_OK;
}

void secrets_hide(const struct secret *secrets, char *text)
{
    for (const struct secret *secret = secrets; secret; secret = secret->next) {
        size_t length = strlen(secret->text);
        for (char *at = text; (at = strstr(at, secret->text)); at += length) {
            memset(at, '*', length);
        }
    }
}
