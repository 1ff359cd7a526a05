/* The report as one HTML page, with no script and nothing to fetch. */
#include <string.h>

#include "tables.h"

static const char head[] =
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>weir advise</title>\n<style>\n"
    ":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1b2430;--soft:#5c6878;"
    "--rule:#e2e6ec;--late:#d1403a;--again:#7452c7;--behind:#7f9dbd;--good:#0d7d62;--warn:#b36b00}"
    "\n"
    "@media(prefers-color-scheme:dark){:root{--page:#11151b;--card:#1a2029;--ink:#e6eaf0;"
    "--soft:#9aa6b6;--rule:#2d3643;--late:#ff7b72;--again:#b59cf5;--good:#45c9a5;--warn:#f0b04f}}\n"
    "body{margin:0 auto;padding:28px 20px;max-width:940px;background:var(--page);color:var(--ink);"
    "font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{margin:0 0 16px;font-size:22px}h1 span{color:var(--soft);font-weight:400}\n"
    "h2{margin:0 0 4px;font-size:17px}h3{margin:12px 0 0;font-size:15px}p{margin:2px 0}\n"
    "h3 span,.note{color:var(--soft);font-weight:400}\n"
    "section{margin:0 0 16px;padding:18px 22px;background:var(--card);border-radius:10px;"
    "border:1px solid var(--rule);overflow-x:auto}\n"
    ".faults{border-left:4px solid var(--warn)}.faults h2{color:var(--warn)}\n"
    ".advice{border-left:4px solid var(--good)}.advice b{font-size:28px;color:var(--good)}\n"
    "code{font:inherit;white-space:nowrap}\n"
    "pre{margin:12px 0 0;padding:12px 14px;background:var(--page);border-radius:6px;"
    "font-size:13px;white-space:pre-wrap;user-select:all}\n"
    "table{margin-top:10px;width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:4px 10px;text-align:right;white-space:nowrap}td{border-top:1px solid "
    "var(--rule)}\n"
    "th{color:var(--soft);font-size:13px;font-weight:500}.name{text-align:left;white-space:normal}"
    "\n"
    ".marked{color:var(--good);font-weight:700;background:#0d7d6218}\n"
    "svg{display:block;width:100%;min-width:640px;margin-top:10px;font-size:12px}\n"
    "text{fill:var(--soft)}.grid{stroke:var(--rule)}.axis{stroke:var(--soft)}\n"
    ".late{color:var(--late)}.again{color:var(--again)}.behind{color:var(--behind)}\n"
    ".good{color:var(--good)}.limit{color:var(--ink)}\n"
    "g[class] text{fill:currentColor;font-weight:600;paint-order:stroke;stroke:var(--card);"
    "stroke-width:4px}\n"
    "g[class] path{fill:none;stroke:currentColor;stroke-width:2.2;stroke-linejoin:round}\n"
    "g[class] circle{fill:currentColor;stroke:var(--card);stroke-width:1.5}\n"
    "g.behind path{fill:currentColor;fill-opacity:.18;stroke-width:1}\n"
    "g.good path,g.limit path{stroke-width:1.2;stroke-dasharray:5 4}\n"
    "</style></head><body>\n";

static void put_escaped(FILE *file, weir_str text)
{
    while (text.length > 0) {
        char shown[256];
        weir_escape(shown, sizeof shown, &text);
        for (const char *c = shown; *c; c++) {
            fprintf(file, strchr("<>&\"'", *c) ? "&#%d;" : "%c", *c);
        }
    }
}

static void put_text(FILE *file, const char *before, const char *text, const char *after)
{
    fputs(before, file);
    for (size_t length = 0; *text; text += length) {
        /* A browser would break the line after an option's dashes. */
        bool is_option = strncmp(text, "--", 2) == 0;
        size_t word = strcspn(text, " \n");
        length = word + strspn(text + word, " \n");
        fputs(is_option ? "<code>" : "", file);
        put_escaped(file, (weir_str){text, word});
        fprintf(file, "%s%.*s", is_option ? "</code>" : "", (int)(length - word), text + word);
    }
    fputs(after, file);
}

static void put_findings(FILE *file, const struct advice *advice)
{
    fputs("<section class=\"faults\"><h2>What no bound can fix</h2>\n", file);
    for (size_t i = 0; i < advice->finding_count && i < SHOWN_FINDINGS; i++) {
        const struct finding *finding = &advice->findings[i];
        put_text(file, "<h3>", finding->title, " ");
        put_text(file, "<span>", finding->split->name, "</span></h3>");
        put_text(file, "<p>", finding->message, "</p>");
        put_text(file, "<p class=\"note\">", list_suspects(finding).text, "</p>\n");
    }
    if (advice->finding_count > SHOWN_FINDINGS) {
        fprintf(file, "<h3>--json lists %zu more.</h3>", advice->finding_count - SHOWN_FINDINGS);
    }
    fputs("</section>\n", file);
}

static void put_rows(FILE *file, const struct table *table)
{
    fputs("<table><tr>", file);
    if (table->label_heading) {
        put_text(file, "<th class=\"name\">", table->label_heading, "</th>");
    }
    for (size_t i = 0; table->headings[i]; i++) {
        put_text(file, "<th>", table->headings[i], "</th>");
    }
    for (const struct table_row *row = table->rows; row < table->rows + table->row_count; row++) {
        fputs(row->marked ? "</tr>\n<tr class=\"marked\">" : "</tr>\n<tr>", file);
        if (row->label) {
            put_text(file, "<td class=\"name\">", row->label, "</td>");
        }
        for (size_t i = 0; table->headings[i]; i++) {
            put_text(file, "<td>", row->cells[i].text, "</td>");
        }
    }
    fputs("</tr></table>", file);
}

static void put_section(FILE *file, const struct advice *advice, tabulate_fn *tabulate)
{
    struct table table;
    tabulate(advice, &table);
    if (table.row_count == 0) {
        return;
    }
    put_text(file, "<section><h2>", table.title, "</h2>");
    put_text(file, "<p class=\"note\">", table.note, "</p>\n");
    if (tabulate == tabulate_bounds) {
        print_plot(advice, file);
    }
    put_rows(file, &table);
    fputs("</section>\n", file);
}

void print_page(const struct advice *advice, FILE *file)
{
    const struct survey *survey = advice->survey;
    fputs(head, file);
    put_text(file, "<h1>weir advise <span>", survey->split_count > 0 ? survey->splits[0]->name : "",
             "");
    if (survey->split_count > 1) {
        fprintf(file, " and %zu more", survey->split_count - 1);
    }
    fputs("</span></h1>\n", file);
    if (advice->finding_count > 0) {
        put_findings(file, advice);
    }
    put_text(file, "<section class=\"advice\"><h2>Recommended bound</h2><b>",
             spell_duration(advice->recommended.bound).text, "</b>");
    put_text(file, "<p>", verdict(advice).text, "</p>");
    put_text(file, "<pre>", advice->command, "</pre></section>\n");
    put_section(file, advice, tabulate_bounds);
    put_section(file, advice, tabulate_disorder);
    put_section(file, advice, tabulate_transport);
    fputs("</body></html>\n", file);
}
