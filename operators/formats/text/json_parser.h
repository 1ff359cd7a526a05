/* simdjson's parser, for C. */
#ifndef WEIR_FORMATS_JSON_PARSER_H
#define WEIR_FORMATS_JSON_PARSER_H

#include "operators/formats/text/value.h"

WEIR_BEGIN_DECLS

/* Holds the object last parsed. One thread may use it at a time. */
struct json_parser;

/* NULL when out of memory. */
struct json_parser *json_parser_new(void);
void json_parser_free(struct json_parser *parser);

/* Says that json_parse is about to be given the lines of `text`, trimmed, in order, and without
 * the empty ones. Indexing them together is faster, and changes no outcome. Empty text
 * takes back the last call. */
void json_look_ahead(struct json_parser *parser, weir_str text);

/* Parses an object, after which 64 bytes must be readable. Returns what is wrong, or NULL. */
const char *json_parse(struct json_parser *parser, weir_str text);

/* Whether that has ever been for lack of memory, which is no fault of the text. Accepts NULL. */
bool json_ran_out_of_memory(const struct json_parser *parser);

struct json_member {
    weir_str path; /* Such as "VP.spd" or "readings.0". */
    struct value value;
};

/* Sets the value of each member. Their text lasts until the next call with this parser. */
void json_find(struct json_parser *parser, struct json_member *members, size_t count);

/* Calls `visit` with the path of each member of the object, and of the objects in it. */
void json_visit_paths(struct json_parser *parser, void (*visit)(weir_str path, void *user),
                      void *user);

WEIR_END_DECLS

#endif
