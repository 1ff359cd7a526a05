#include "source.h"

#include <string.h>
#include <sys/resource.h>

#include <weir/source.h>

#include "../options/values.h"
#include "topics.h"

static const char *const flags[WEIR_SETTING_COUNT] = {
    [WEIR_SETTING_FORMAT] = "--format",
    [WEIR_SETTING_DELIMITER] = "--delimiter",
    [WEIR_SETTING_COLUMNS] = "--no-header or --columns",
    [WEIR_SETTING_ENCODING] = "--encoding",
    [WEIR_SETTING_DECIMAL_MARK] = "--decimal",
    [WEIR_SETTING_TIME_UNIT] = "--time-unit",
    [WEIR_SETTING_TIME_FORMAT] = "--time-format",
};

static void describe_text(weir_job *job, char *const *text, weir_stream *source)
{
    for (weir_setting setting = 0; setting < WEIR_SETTING_COUNT; setting++) {
        weir_rename_setting(source, setting, flags[setting]);
    }
    if (text[OPTION_FORMAT]) {
        weir_set_format(source, value_format(job, OPTION_FORMAT, text[OPTION_FORMAT]));
    }
    if (text[OPTION_DELIMITER]) {
        weir_set_delimiter(source, value_character(job, OPTION_DELIMITER, text[OPTION_DELIMITER]));
    }
    if (text[OPTION_NO_HEADER] || text[OPTION_COLUMNS]) {
        weir_set_headerless(source, text[OPTION_COLUMNS]);
    }
    if (text[OPTION_ENCODING]) {
        weir_set_encoding(source, text[OPTION_ENCODING]);
    }
    if (text[OPTION_DECIMAL]) {
        weir_set_decimal_mark(source, value_character(job, OPTION_DECIMAL, text[OPTION_DECIMAL]));
    }
    if (text[OPTION_TIME_FORMAT]) {
        weir_set_time_format(source, text[OPTION_TIME_FORMAT]);
    }
    const char *unit = text[OPTION_TIME_UNIT];
    weir_set_time_unit(source, unit ? value_unit(job, OPTION_TIME_UNIT, unit) : WEIR_NO_UNIT);
}

bool source_is_bounded(const struct options *options)
{
    return options->text[OPTION_BOUND] && strcmp(options->text[OPTION_BOUND], "none") != 0;
}

static void set_bound(weir_job *job, const struct options *options, weir_stream *source,
                      const char *time_field)
{
    const char *bound = options->text[OPTION_BOUND];
    if (source_is_bounded(options) && !topic_follows_writers(options)) {
        weir_set_event_time(source, time_field,
                            value_duration(job, OPTION_BOUND, bound, NOT_NEGATIVE));
        return;
    }
    weir_set_event_time(source, time_field, weir_no_bound());
    if (!weir_is_live(source) || !options_have_time_window(options)) {
        return;
    }
    if (bound) {
        weir_set_explicit_watermarks(source);
    } else {
        weir_job_fail(job, WEIR_INVALID,
                      "a live source needs --bound, or no window would fire before it ends: say "
                      "how far out of order events may be (--bound 5s), or wait for the end "
                      "(--bound none)");
    }
}

static void guard_watermarks(weir_job *job, char *const *text, weir_stream *source)
{
    static const struct {
        enum option_id id;
        void (*set)(weir_stream *source, weir_duration duration);
        enum sign_rule rule;
        bool needs_live;
    } guards[] = {
        {OPTION_IDLE_TIMEOUT, weir_set_idle_timeout, POSITIVE, true},
        {OPTION_MAX_LAG, weir_set_max_lag, NOT_NEGATIVE, true},
        {OPTION_MAX_JUMP, weir_set_max_jump, POSITIVE, false},
    };
    for (size_t i = 0; i < sizeof guards / sizeof guards[0]; i++) {
        enum option_id id = guards[i].id;
        if (text[id] && guards[i].needs_live && !weir_is_live(source)) {
            weir_job_fail(job, WEIR_INVALID, "--%s is for a live source, and %s replayed",
                          option_name(id), text[OPTION_UNTIL_END] ? "this topic is" : "files are");
        } else if (text[id]) {
            guards[i].set(source, value_duration(job, id, text[id], guards[i].rule));
        }
    }
    if (text[OPTION_ARRIVAL_ORDER] && !weir_is_live(source)) {
        weir_set_arrival_order(source);
    }
}

/* Each client takes a descriptor, and the usual soft limit is only 1,024. */
static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

weir_stream *source_open(const struct options *options, const struct record *record,
                         const char *time_field)
{
    weir_job *job = record->job;
    char *const *text = options->text;
    weir_stream *source = NULL;
    if (text[OPTION_CONNECT]) {
        source = weir_from_socket(job, record->type, text[OPTION_CONNECT]);
    } else if (text[OPTION_LISTEN]) {
        allow_many_descriptors();
        source = weir_from_listener(job, record->type, text[OPTION_LISTEN]);
    } else if (topic_is_read(options)) {
        source = topic_read(options, record, time_field);
    } else {
        source = weir_from_files(job, record->type, options->files, options->file_count);
    }
    record_bind(record, source);
    describe_text(job, text, source);
    if (time_field) {
        set_bound(job, options, source, time_field);
        guard_watermarks(job, text, source);
    } else if (text[OPTION_INGESTION_TIME]) {
        weir_set_ingestion_time(source);
    }
    return source;
}
