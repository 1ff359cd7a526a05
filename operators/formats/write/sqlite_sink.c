/* A SQLite table. One transaction replaces it, so a failure leaves the database as it was. An
 * incremental sink commits whenever it has caught up, the first time with its first rows.
 * With checkpoints, each one commits, to a draft if there is an earlier table to keep.
 *
 * A database takes one writer at a time, so the sinks of one file share a connection and its
 * transaction. Their threads take turns by its mutex, which is NULL if there is only one. */
#include "operators/formats/write/sqlite_sink.h"

#include <stdlib.h>
#include <unistd.h>

#include <weir/sink.h>

#include "operators/formats/text/number.h"
#include "operators/formats/text/str.h"
#include "operators/formats/write/cells.h"

#define BUSY_TIMEOUT_MS 5000

/* In one INSERT. Running a statement costs more than storing a row. */
#define MOST_VALUES 256

static bool check(struct writer *writer, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE) {
        return true;
    }
    bool no_memory = result == SQLITE_NOMEM;
    weir_job_fail(writer->endpoint.job, no_memory ? WEIR_NO_MEMORY : WEIR_FAILED,
                  "cannot write %s: %s", writer->file.name,
                  no_memory ? sqlite3_errstr(result) : sqlite3_errmsg(writer->database));
    return false;
}

static bool execute(struct writer *writer, const char *sql)
{
    return check(writer,
                 sql ? sqlite3_exec(writer->database, sql, NULL, NULL, NULL) : SQLITE_NOMEM);
}

bool sqlite_execute(struct writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    bool executed = execute(writer, sql);
    sqlite3_free(sql);
    return executed;
}

static const char *declared_type(const struct writer *writer, size_t column)
{
    if (writer->rows_of) {
        return "TEXT";
    }
    switch (writer->endpoint.type.fields[column].kind) {
    case WEIR_KIND_BOOL:
    case WEIR_KIND_INT:
        return "INTEGER";
    case WEIR_KIND_UINT:
        return ""; /* As INTEGER, one past INT64_MAX would be rounded. */
    case WEIR_KIND_REAL:
        return "REAL";
    case WEIR_KIND_NUMBER:
        return "NUMERIC";
    case WEIR_KIND_TIME:
        return writer->endpoint.time_unit ? "NUMERIC" : "TEXT";
    default:
        return writer->endpoint.untyped[column] ? "" : "TEXT";
    }
}

/* A header may repeat a name, as a spreadsheet's does with empty ones, but a table may not. */
static bool create_table(struct writer *writer)
{
    size_t count = 0;
    const weir_str *names = writer_columns(writer, &count);
    size_t *repeats = count_repeats(names, count);
    if (!repeats) {
        return check(writer, SQLITE_NOMEM);
    }
    sqlite3_str *sql = sqlite3_str_new(writer->database);
    sqlite3_str_appendf(sql, "DROP TABLE IF EXISTS \"%w\"; CREATE TABLE \"%w\" (",
                        writer->filled_table, writer->filled_table);
    for (size_t i = 0; i < count; i++) {
        sqlite3_str_appendf(sql, repeats[i] ? "\"%.*w_%d\"" : "\"%.*w\"", (int)names[i].length,
                            names[i].data, (int)i + 1);
        sqlite3_str_appendf(sql, " %s%s", declared_type(writer, i), i + 1 < count ? ", " : "");
    }
    /* The rows of an empty input have no columns, and a table must have one. */
    sqlite3_str_appendall(sql, count == 0 ? "row TEXT)" : ")");
    char *text = sqlite3_str_finish(sql);
    bool created = execute(writer, text);
    sqlite3_free(text);
    free(repeats);
    return created;
}

/* A statement for as many rows as have at most `most_values`, or else for one. OR FAIL spares
 * SQLite a journal for undoing the statement, since any failure undoes the whole transaction. */
static bool prepare_insert(struct writer *writer, size_t most_values, sqlite3_stmt **insert)
{
    size_t width = 0;
    writer_columns(writer, &width);
    width += width == 0;
    sqlite3_str *sql = sqlite3_str_new(writer->database);
    sqlite3_str_appendf(sql, "INSERT OR FAIL INTO \"%w\" VALUES (?", writer->filled_table);
    for (size_t i = 1; i < (most_values > width ? most_values - most_values % width : width); i++) {
        sqlite3_str_appendall(sql, i % width == 0 ? "), (?" : ", ?");
    }
    sqlite3_str_appendall(sql, ")");
    char *text = sqlite3_str_finish(sql);
    int result = text ? sqlite3_prepare_v2(writer->database, text, -1, insert, NULL) : SQLITE_NOMEM;
    sqlite3_free(text);
    return check(writer, result);
}

static void take_turn(const struct writer *writer)
{
    sqlite3_mutex_enter(writer->turn);
}

static void end_turn(const struct writer *writer)
{
    sqlite3_mutex_leave(writer->turn);
}

static bool begin(struct writer *writer)
{
    return weir_job_status(writer->endpoint.job) == WEIR_OK &&
           (!sqlite3_get_autocommit(writer->database) || execute(writer, "BEGIN IMMEDIATE"));
}

/* Has a transaction open, and the table made unless an earlier run left rows in it. */
static bool get_ready(struct writer *writer)
{
    if (!begin(writer)) {
        return false;
    }
    return writer->insert_one || ((writer->file.mark.length > 0 || create_table(writer)) &&
                                  prepare_insert(writer, MOST_VALUES, &writer->insert_many) &&
                                  prepare_insert(writer, 1, &writer->insert_one));
}

/* Text is copied to `texts`, because the next row's cells take its place. */
static int bind(sqlite3_stmt *insert, int place, struct value value, struct string_pool *texts)
{
    if (value.kind == VALUE_NUMERAL) {
        struct value number;
        struct number_style style = {.mark = '.', .stated = true};
        value = number_parse(value.text, style, &number) == NUMBER_READ ? number : value;
    }
    switch (value.kind) {
    case VALUE_ABSENT:
    case VALUE_NULL:
        return sqlite3_bind_null(insert, place);
    case VALUE_BOOL:
    case VALUE_INTEGER:
        return sqlite3_bind_int64(insert, place, value.integer);
    case VALUE_UNSIGNED: {
        /* No SQLite number holds it exactly. */
        char *digits = sqlite3_mprintf("%llu", (unsigned long long)value.natural);
        return digits ? sqlite3_bind_text(insert, place, digits, -1, sqlite3_free) : SQLITE_NOMEM;
    }
    case VALUE_REAL:
        return sqlite3_bind_double(insert, place, value.real);
    default: {
        weir_str text = string_pool_copy(texts, value.text);
        return text.data ? sqlite3_bind_text64(insert, place, text.data, text.length, SQLITE_STATIC,
                                               SQLITE_UTF8)
                         : SQLITE_NOMEM;
    }
    }
}

static bool bind_row(struct writer *writer, sqlite3_stmt *insert, size_t row,
                     const struct cells *cells)
{
    size_t width = (size_t)sqlite3_bind_parameter_count(writer->insert_one);
    if (cells->count > width) {
        weir_job_fail(writer->endpoint.job, WEIR_FAILED,
                      "cannot write %s: a row has columns that the first rows lacked",
                      writer->file.name);
        return false;
    }
    int result = SQLITE_OK;
    for (size_t i = 0; result == SQLITE_OK && i < cells->count; i++) {
        result = bind(insert, (int)(row * width + i + 1), cells->values[i], &writer->bound_texts);
    }
    return check(writer, result);
}

/* Runs one statement for the first of `count` records. Returns how many it took, or 0 on failure.
 */
static size_t insert_some(struct writer *writer, struct cells *cells, const char *records,
                          size_t count)
{
    size_t many = (size_t)(sqlite3_bind_parameter_count(writer->insert_many) /
                           sqlite3_bind_parameter_count(writer->insert_one));
    sqlite3_stmt *insert = count >= many ? writer->insert_many : writer->insert_one;
    size_t rows = count >= many ? many : 1;
    string_pool_clear(&writer->bound_texts);
    for (size_t row = 0; row < rows; row++) {
        if (!cells_take(cells, records + row * writer->endpoint.type.size) ||
            !bind_row(writer, insert, row, cells)) {
            return 0;
        }
    }
    return check(writer, sqlite3_step(insert)) && check(writer, sqlite3_reset(insert)) ? rows : 0;
}

static void insert_batch(weir_context *context, const void *records, size_t count, void *user)
{
    struct writer *writer = user;
    struct cells *cells = cells_of(context, writer);
    writer_count_rows(writer, count);
    take_turn(writer);
    bool going = cells && get_ready(writer);
    for (size_t done = 0; going && done < count;) {
        const char *rest = (const char *)records + done * writer->endpoint.type.size;
        size_t taken = insert_some(writer, cells, rest, count - done);
        going = taken > 0;
        done += taken;
    }
    end_turn(writer);
}

static void commit(struct writer *writer)
{
    writer->has_committed |= get_ready(writer) && execute(writer, "COMMIT");
}

static void show_rows(weir_context *context, void *user)
{
    (void)context;
    struct writer *writer = user;
    take_turn(writer);
    if (writer->file.incremental && writer->insert_one &&
        !sqlite3_get_autocommit(writer->database)) {
        commit(writer);
    }
    end_turn(writer);
}

/* An empty table is made too, in case this is the last checkpoint. */
static void save_rows(weir_context *context, uint64_t number, void *user)
{
    (void)number;
    struct writer *writer = user;
    if (writer->has_finished) {
        return;
    }
    take_turn(writer);
    if ((writer->insert_one || writer->file.mark.length > 0 || writer_knows_columns(writer)) &&
        get_ready(writer)) {
        sqlite_mark_table(writer);
        commit(writer);
    }
    end_turn(writer);
    writer_save(writer, context);
}

static void open_table(weir_context *context, void *user)
{
    (void)context;
    if (writer_must_cut_back(user)) {
        take_turn(user);
        sqlite_cut_back(user);
        end_turn(user);
    }
}

/* The job's next sink of the same database, or NULL. */
static struct writer *next_sharer(const struct writer *writer)
{
    for (struct endpoint *each = writer->endpoint.next; each; each = each->next) {
        struct writer *other = (struct writer *)each;
        if (each->role == ENDPOINT_SINK && other->format == WEIR_SQLITE &&
            claims_coincide(&writer->file.claim, &other->file.claim)) {
            return other;
        }
    }
    return NULL;
}

/* An incremental sink would commit what another must hold back until the job has succeeded. */
static bool check_sharers(const struct writer *writer)
{
    weir_job *job = writer->endpoint.job;
    for (const struct writer *other = next_sharer(writer); other; other = next_sharer(other)) {
        if (sqlite3_stricmp(writer->table_name, other->table_name) == 0) {
            weir_job_fail(job, WEIR_INVALID, "%s: two outputs cannot be the same table (%s)",
                          other->file.name, other->table_name);
        } else if (writer->file.incremental != other->file.incremental) {
            weir_job_fail(job, WEIR_INVALID, "%s: all or none of its sinks must be incremental",
                          other->file.name);
        }
    }
    return weir_job_status(job) == WEIR_OK;
}

/* Beginning at once finds a file that is no database, or is locked, before any work is done. */
static void open_database(struct writer *writer)
{
    const char *target = writer->file.target;
    /* Without a directory, SQLite would take ":memory:" or "file:x" for something else. */
    char *path = sqlite3_mprintf("%s%s", target[0] == '/' ? "" : "./", target);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE |
                (next_sharer(writer) ? SQLITE_OPEN_FULLMUTEX : SQLITE_OPEN_NOMUTEX);
    if (check(writer,
              path ? sqlite3_open_v2(path, &writer->database, flags, NULL) : SQLITE_NOMEM)) {
        writer->turn = sqlite3_db_mutex(writer->database);
        sqlite3_busy_timeout(writer->database, BUSY_TIMEOUT_MS);
        /* Otherwise a power cut could undo a commit that a checkpoint counts on. */
        sqlite_execute(writer, "%sBEGIN IMMEDIATE",
                       writer->file.resumable ? "PRAGMA synchronous = EXTRA; " : "");
    }
    sqlite3_free(path);
    for (struct writer *other = next_sharer(writer); other; other = next_sharer(other)) {
        other->database = writer->database;
        other->turn = writer->turn;
    }
}

static void start_sqlite(struct endpoint *endpoint)
{
    struct writer *writer = (struct writer *)endpoint;
    if (check_sharers(writer) && !writer->database) {
        open_database(writer);
    }
    writer->filled_table = writer->table_name;
    writer->bound_texts.owner = endpoint->stream;
    writer_resume(writer);
    if (writer->file.resumable && weir_job_status(endpoint->job) == WEIR_OK) {
        sqlite_choose_table(writer);
    }
    if (writer->file.incremental && writer->file.mark.draft > 0 && !writer->has_finished) {
        endpoint_notify(endpoint,
                        "table \"%s\" of %s is not empty, so this job writes to \"%s\", which "
                        "replaces it at the end",
                        writer->table_name, writer->file.name, writer->filled_table);
    }
}

static void commit_sqlite(struct endpoint *endpoint, bool may_replace)
{
    struct writer *writer = (struct writer *)endpoint;
    if (writer->file.resumable) {
        writer->has_committed |= (writer->has_finished ? begin(writer) : get_ready(writer)) &&
                                 (!may_replace || sqlite_promote_draft(writer)) &&
                                 execute(writer, "COMMIT");
    } else if (may_replace || writer->has_committed || outfile_has_nothing_to_lose(&writer->file)) {
        /* A sharer that has had no rows must replace its table in this same transaction. */
        for (struct writer *other = next_sharer(writer); other; other = next_sharer(other)) {
            get_ready(other);
        }
        commit(writer);
    }
}

weir_stream *sqlite_sink_connect(struct writer *writer, weir_stream *stream)
{
    writer->endpoint.start = start_sqlite;
    writer->endpoint.commit = commit_sqlite;
    weir_stream *sink = weir_to_callback(stream, insert_batch, writer);
    weir_on_open(sink, open_table);
    weir_on_save(sink, save_rows);
    weir_on_lull(sink, show_rows);
    weir_on_close(sink, cells_close);
    return sink;
}

void sqlite_sink_free(struct writer *writer)
{
    sqlite3_finalize(writer->insert_one);
    sqlite3_finalize(writer->insert_many);
    string_pool_free(&writer->bound_texts);
    if (!writer->database || next_sharer(writer)) {
        return;
    }
    sqlite3_close(writer->database);
    struct stat now;
    if (!writer->file.existed && !writer->has_committed && stat(writer->file.target, &now) == 0 &&
        now.st_size == 0) {
        unlink(writer->file.target);
    }
}
