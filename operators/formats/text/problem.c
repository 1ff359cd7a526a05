#include "operators/formats/text/problem.h"

#include <stdarg.h>
#include <stdio.h>

#define LONGEST_TYPO 64

struct excerpt excerpt_of(weir_str text)
{
    struct excerpt excerpt;
    size_t length = weir_escape(excerpt.text, sizeof excerpt.text - strlen("..."), &text);
    if (text.length > 0) {
        memcpy(excerpt.text + length, "...", sizeof "...");
    }
    return excerpt;
}

static void problem_write(struct problem *problem, size_t at, const char *format, va_list arguments)
{
    (void)vsnprintf(problem->text + at, sizeof problem->text - at, format, arguments);
}

bool problem_set(struct problem *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problem_write(problem, 0, format, arguments);
    va_end(arguments);
    return false;
}

bool problem_add(struct problem *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    problem_write(problem, strlen(problem->text), format, arguments);
    va_end(arguments);
    return false;
}

/* Edit distance, where swapping two neighbours is one slip. */
size_t weir_typo_distance(weir_str typed, weir_str meant)
{
    if (typed.length > LONGEST_TYPO || meant.length > LONGEST_TYPO) {
        return SIZE_MAX;
    }
    size_t rows[3][LONGEST_TYPO + 1] = {{0}};
    for (size_t j = 0; j <= meant.length; j++) {
        rows[0][j] = j;
    }
    for (size_t i = 1; i <= typed.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= meant.length; j++) {
            int a = ascii_lower(typed.data[i - 1]);
            int b = ascii_lower(meant.data[j - 1]);
            row[j] = shorter(shorter(above[j], row[j - 1]) + 1, above[j - 1] + (a != b));
            if (i > 1 && j > 1 && a == ascii_lower(meant.data[j - 2]) &&
                b == ascii_lower(typed.data[i - 2])) {
                row[j] = shorter(row[j], rows[(i + 1) % 3][j - 2] + 1);
            }
        }
    }
    size_t distance = rows[typed.length % 3][meant.length];
    return distance <= 1 + typed.length / 4 && distance < typed.length ? distance : SIZE_MAX;
}

void suggestion_consider(struct suggestion *suggestion, weir_str name)
{
    size_t distance = weir_typo_distance(suggestion->typed, name);
    if (distance != SIZE_MAX && (!suggestion->best.text[0] || distance < suggestion->distance)) {
        suggestion->best = excerpt_of(name);
        suggestion->distance = distance;
    }
}

bool suggestion_offer(const struct suggestion *suggestion, struct problem *problem)
{
    if (!suggestion->best.text[0]) {
        return false;
    }
    problem_add(problem, "; did you mean \"%s\"?", suggestion->best.text);
    return true;
}
