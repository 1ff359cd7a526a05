/* Numbers as people and spreadsheets write them. */
#ifndef WEIR_FORMATS_NUMBER_H
#define WEIR_FORMATS_NUMBER_H

#include "operators/formats/text/value.h"

/* What is known of the decimal mark. "1,234" and "1.234" mean different things under each. */
struct number_style {
    char mark;         /* '.' or ',', or 0 if nothing has shown which. */
    bool stated;       /* By the user, so the other mark surely groups thousands. */
    bool doubts_point; /* With no mark known, even "1.234" may be a thousand and more. */
};

enum number_outcome { NUMBER_READ, NUMBER_INVALID, NUMBER_AMBIGUOUS, NUMBER_TOO_LARGE };

/* Whether `text` is empty or stands for no value, as "NA" and "null" do. */
bool number_is_missing(weir_str text);

/* Gives an integer, unsigned or real value. */
enum number_outcome number_parse(weir_str text, struct number_style style, struct value *value);

/* The decimal mark of a number that can be read in only one way, or else 0. */
char number_evident_mark(weir_str text);

/* Whether `text` is a number as JSON spells them, which "007" and "+1" are not. */
bool number_is_numeral(weir_str text);

/* The text of any value. That of a number is written to `room`, of NUMBER_TEXT_SIZE bytes. */
weir_str value_text(const struct value *value, char *room);

#endif
