/* A SQLite table. One transaction replaces it, so a failure leaves the database as it was. An
 * incremental sink commits whenever it has caught up, the first time with its first rows.
 * With checkpoints, each one commits, to a draft if there is an earlier table to keep.
 *
 * A database takes one writer at a time, so the sinks of one file share a connection and its
 * transaction. Their threads take turns by its mutex, which is NULL if there is only one. */
#include "operators/formats/write/sqlite_sink.h"

#include <unistd.h>

#include <weir/sink.h>

#include "operators/formats/text/number.h"
#include "operators/formats/text/str.h"
#include "operators/formats/write/cells.h"

#define BUSY_TIMEOUT_MS 5000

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
static void add_column_name(sqlite3_str *sql, const weir_str *names, size_t column)
{
    size_t first = 0;
    while (!str_alike(names[first], names[column])) {
        first++;
    }
    sqlite3_str_appendf(sql, first == column ? "\"%.*w\"" : "\"%.*w_%d\"",
                        (int)names[column].length, names[column].data, (int)column + 1);
}

static bool create_table(struct writer *writer)
{
    size_t count = 0;
    const weir_str *names = writer_columns(writer, &count);
    sqlite3_str *create = sqlite3_str_new(writer->database);
    sqlite3_str *insert = sqlite3_str_new(writer->database);
    sqlite3_str_appendf(create, "DROP TABLE IF EXISTS \"%w\"; CREATE TABLE \"%w\" (",
                        writer->filled_table, writer->filled_table);
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES (", writer->filled_table);
    for (size_t i = 0; i < count; i++) {
        const char *after = i + 1 < count ? ", " : ")";
        add_column_name(create, names, i);
        sqlite3_str_appendf(create, " %s%s", declared_type(writer, i), after);
        sqlite3_str_appendf(insert, "?%s", after);
    }
    /* The rows of an empty input have no columns, and a table must have one. */
    if (count == 0) {
        sqlite3_str_appendall(create, "row TEXT)");
        sqlite3_str_appendall(insert, "?)");
    }
    char *create_sql = sqlite3_str_finish(create);
    char *insert_sql = sqlite3_str_finish(insert);
    const char *needed_sql = writer->file.mark.length > 0 ? "" : create_sql;
    bool created =
        execute(writer, insert_sql ? needed_sql : NULL) &&
        check(writer, sqlite3_prepare_v2(writer->database, insert_sql, -1, &writer->insert, NULL));
    sqlite3_free(create_sql);
    sqlite3_free(insert_sql);
    return created;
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

static bool get_ready(struct writer *writer)
{
    return begin(writer) && (writer->insert || create_table(writer));
}

static int bind(sqlite3_stmt *insert, int place, struct value value)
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
    default:
        return sqlite3_bind_text64(insert, place, value.text.data, value.text.length, SQLITE_STATIC,
                                   SQLITE_UTF8);
    }
}

static bool insert_row(struct writer *writer, const struct cells *cells)
{
    if (cells->count > (size_t)sqlite3_bind_parameter_count(writer->insert)) {
        weir_job_fail(writer->endpoint.job, WEIR_FAILED,
                      "cannot write %s: a row has columns that the first rows lacked",
                      writer->file.name);
        return false;
    }
    for (size_t i = 0; i < cells->count; i++) {
        if (!check(writer, bind(writer->insert, (int)i + 1, cells->values[i]))) {
            return false;
        }
    }
    return check(writer, sqlite3_step(writer->insert)) &&
           check(writer, sqlite3_reset(writer->insert));
}

static void insert_batch(weir_context *context, const void *records, size_t count, void *user)
{
    struct writer *writer = user;
    struct cells *cells = cells_of(context, writer);
    writer_count_rows(writer, count);
    take_turn(writer);
    bool going = cells && get_ready(writer);
    for (size_t i = 0; going && i < count; i++) {
        going = cells_take(cells, (const char *)records + i * writer->endpoint.type.size) &&
                insert_row(writer, cells);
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
    if (writer->file.incremental && writer->insert && !sqlite3_get_autocommit(writer->database)) {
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
    if ((writer->insert || writer->file.mark.length > 0 || writer_knows_columns(writer)) &&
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
    writer_resume(writer);
    if (writer->file.resumable && weir_job_status(endpoint->job) == WEIR_OK) {
        sqlite_choose_table(writer);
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
    sqlite3_finalize(writer->insert);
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
