#include "scenario_words.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../command.h"

#define BLANKS " \t\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

bool words_complain(const struct words *words, size_t line, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    fflush(stdout);
    return line > 0 ? complain("%s:%zu: %s", words->origin, line, message)
                    : complain("%s: %s", words->origin, message);
}

/* ---- Lines ---- */

bool words_open(struct words *words, const char *path)
{
    /* Scenarios are UTF-8 whatever the user's locale is. */
    setlocale(LC_CTYPE, "C.UTF-8");

    bool standard = strcmp(path, "-") == 0;
    *words = (struct words){.origin = standard ? "standard input" : path,
                            .buffer = malloc(SCENARIO_MAX_LINE + 1)};
    if (words->buffer) {
        words->file = standard ? stdin : fopen(path, "r");
    }
    return words->file || words_complain(words, 0, "%s", strerror(errno));
}

void words_close(struct words *words)
{
    if (words->file && words->file != stdin) {
        fclose(words->file);
    }
    free(words->buffer);
}

static void begin_line(struct words *words, char *text)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        text += strlen(BYTE_ORDER_MARK);
    }
    char *hash = strchr(text, '#');
    words->comment = hash ? hash + 1 : NULL;
    if (hash) {
        *hash = '\0';
    }
    /* Text that is pasted from a web page has these for spaces. */
    for (char *space = text; (space = strstr(space, NO_BREAK_SPACE));) {
        memset(space, ' ', strlen(NO_BREAK_SPACE));
    }
    words->rest = text;
}

enum line_outcome words_next_line(struct words *words)
{
    words->line++;
    int byte = getc(words->file);
    if (byte == '\n' && words->after_return) {
        byte = getc(words->file);
    }
    size_t length = 0;
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(words->file)) {
        if (byte == '\0') {
            words_complain(words, 0, "this is not UTF-8 text: it has a NUL byte, as UTF-16 does");
            return LINE_UNREADABLE;
        }
        if (length == SCENARIO_MAX_LINE) {
            MISTAKE(words, "a line has at most %zu bytes", SCENARIO_MAX_LINE);
            return LINE_UNREADABLE;
        }
        words->buffer[length++] = (char)byte;
    }
    if (ferror(words->file)) {
        words_complain(words, 0, "%s", strerror(errno));
        return LINE_UNREADABLE;
    }
    words->after_return = byte == '\r';
    words->buffer[length] = '\0';
    begin_line(words, words->buffer);
    return byte == EOF && length == 0 ? LINE_NONE_LEFT : LINE_READ;
}

/* ---- Words ---- */

bool at_line_end(struct words *words)
{
    words->rest += strspn(words->rest, BLANKS);
    return *words->rest == '\0';
}

const char *take_word(struct words *words, const char *what)
{
    if (at_line_end(words)) {
        MISTAKE(words, "the %s is missing (%s)", what, words->form);
        return NULL;
    }
    char *word = words->rest;
    words->rest += strcspn(word, BLANKS);
    if (*words->rest != '\0') {
        *words->rest++ = '\0';
    }
    return word;
}

bool take_keyword(struct words *words, const char *keyword)
{
    size_t length = strlen(keyword);
    if (at_line_end(words) || strcspn(words->rest, BLANKS) != length ||
        strncasecmp(words->rest, keyword, length) != 0) {
        return false;
    }
    words->rest += length;
    return true;
}

bool take_duration(struct words *words, const char *what, enum sign_rule rule,
                   weir_duration *duration)
{
    const char *word = take_word(words, what);
    if (!word) {
        return false;
    }
    if (!parse_duration(word, duration)) {
        return MISTAKE(
            words,
            "the %s \"%.80s\" is not a number with a unit (ms, s, m, h or d), such as 5s, "
            "of at most 292 years",
            what, word);
    }
    if (duration->nanoseconds % WEIR_MILLISECONDS != 0) {
        return MISTAKE(words, "the %s \"%.80s\" is not a whole number of milliseconds", what, word);
    }
    if (rule != ANY_SIGN && duration->nanoseconds < 0) {
        return MISTAKE(words, "the %s \"%.80s\" is negative", what, word);
    }
    if (rule == POSITIVE && duration->nanoseconds == 0) {
        return MISTAKE(words, "the %s must be more than zero", what);
    }
    return true;
}

bool take_time(struct words *words, weir_time *time)
{
    weir_duration since_epoch = {0};
    bool taken = take_duration(words, "time", ANY_SIGN, &since_epoch);
    *time = since_epoch.nanoseconds;
    return taken;
}

bool take_integer(struct words *words, const char *what, int64_t *value)
{
    const char *word = take_word(words, what);
    if (!word) {
        return false;
    }
    char *end;
    errno = 0;
    *value = strtoll(word, &end, 10);
    return (*end == '\0' && errno == 0) ||
           MISTAKE(words, "the %s \"%.80s\" is not a 64-bit integer", what, word);
}

bool take_line_end(struct words *words)
{
    return at_line_end(words) || MISTAKE(words, "\"%.80s\" does not belong here (%s)",
                                         take_word(words, "word"), words->form);
}

char *copy_words(const struct words *words)
{
    char *copy = malloc(strlen(words->rest) + 1);
    if (!copy) {
        return NULL;
    }
    char *end = copy;
    for (const char *word = words->rest; *(word += strspn(word, BLANKS)) != '\0';) {
        if (end > copy) {
            *end++ = ' ';
        }
        size_t length = strcspn(word, BLANKS);
        end = mempcpy(end, word, length);
        word += length;
    }
    *end = '\0';
    return copy;
}
