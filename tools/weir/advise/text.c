/* The report, for a terminal. */
#include <math.h>
#include <string.h>

#include "../command.h"
#include "tables.h"

enum { LINE_WIDTH = 80, BAR_WIDTH = 16 };

static void print_name(FILE *file, const char *name)
{
    print_inert(file, (weir_str){name, strlen(name)});
}

static void print_paragraph(FILE *file, int indent, const char *text)
{
    size_t column = 0;
    for (; *text; text += strspn(text, " ")) {
        size_t length = strcspn(text, " ");
        if (column > 0 && column + 1 + length > LINE_WIDTH) {
            fputc('\n', file);
            column = 0;
        }
        column += (size_t)fprintf(file, "%*s", column == 0 ? indent : 1, "") + length;
        print_inert(file, (weir_str){text, length});
        text += length;
    }
    fputs(column > 0 ? "\n" : "", file);
}

static void print_findings(const struct advice *advice, FILE *file)
{
    fputs("What no bound can fix\n", file);
    for (size_t i = 0; i < advice->finding_count && i < SHOWN_FINDINGS; i++) {
        const struct finding *finding = &advice->findings[i];
        fprintf(file, "  %s: ", finding->title);
        print_name(file, finding->split->name);
        fputc('\n', file);
        print_paragraph(file, 4, finding->message);
        print_paragraph(file, 4, list_suspects(finding).text);
    }
    if (advice->finding_count > SHOWN_FINDINGS) {
        fprintf(file, "  --json lists %zu more.\n", advice->finding_count - SHOWN_FINDINGS);
    }
    fputc('\n', file);
}

/* Names come last, where their width does not matter. */
static void print_row(const struct table *table, const struct table_row *row, const int *widths,
                      FILE *file)
{
    for (size_t i = 0; table->headings[i]; i++) {
        fprintf(file, "%s%*s", i == 0 && row->marked ? "> " : "  ", widths[i], row->cells[i].text);
    }
    fputs(row->label || row->bar > 0 ? "  " : "", file);
    print_name(file, row->label ? row->label : "");
    fprintf(file, "%.*s\n", (int)ceil(row->bar * BAR_WIDTH), "################");
}

static void print_table(const struct table *table, FILE *file)
{
    int widths[MOST_COLUMNS] = {0};
    struct table_row headings = {.label = table->label_heading ? table->label_heading
                                                               : "late, log scale"};
    for (size_t i = 0; table->headings[i]; i++) {
        widths[i] =
            snprintf(headings.cells[i].text, sizeof(struct spelt), "%s", table->headings[i]);
        for (size_t row = 0; row < table->row_count; row++) {
            int width = (int)strlen(table->rows[row].cells[i].text);
            widths[i] = width > widths[i] ? width : widths[i];
        }
    }
    fprintf(file, "%s\n", table->title);
    print_paragraph(file, 2, table->note);
    fputc('\n', file);
    print_row(table, &headings, widths, file);
    for (size_t row = 0; row < table->row_count; row++) {
        print_row(table, &table->rows[row], widths, file);
    }
    fputc('\n', file);
}

void print_text(const struct advice *advice, FILE *file)
{
    if (advice->finding_count > 0) {
        print_findings(advice, file);
    }
    tabulate_fn *const tables[] = {tabulate_disorder, tabulate_transport, tabulate_bounds};
    for (size_t i = 0; i < sizeof tables / sizeof tables[0]; i++) {
        struct table table;
        tables[i](advice, &table);
        if (table.row_count > 0) {
            print_table(&table, file);
        }
    }
    fprintf(file, "Recommended bound: %s\n", spell_duration(advice->recommended.bound).text);
    print_paragraph(file, 2, verdict(advice).text);
    fprintf(file, "\n  %s\n", advice->command);
}
