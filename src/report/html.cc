#include "report/html.h"

#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "report/flame_graph.h"
#include "report/glyphs.h"
#include "report/render.h"
#include "report/theme.h"
#include "report/words.h"

namespace gpuplan {
namespace {

// After the theme that the web page has too.
constexpr std::string_view kStyle = R"css(
main { max-width: 70rem; margin: 0 auto; padding: 1.5rem 1rem 4rem; overflow-wrap: anywhere; }
p, li { max-width: 52rem; } li { margin: .6rem 0; } li p { margin: .1rem 0; }
.scroll { overflow-x: auto; margin: .75rem 0; }
th, td { white-space: pre; }
.number { text-align: right; } .branch { font-family: monospace; color: var(--muted); }
.muted { color: var(--muted); } .good { color: var(--good); } .watch { color: var(--watch); } .bad { color: var(--bad); }
.bars { display: grid; grid-template-columns: fit-content(40%) 1fr auto; gap: .3rem .75rem; align-items: center;
  font-size: .875rem; margin: 1rem 0; }
.track { position: relative; height: .9rem; background: var(--fill); }
.track b { display: block; height: 100%; min-width: 2px; background: currentColor; }
.track i { position: absolute; top: -.15rem; bottom: -.15rem; border-left: 2px solid var(--text); }
svg { width: 100%; min-width: 36rem; max-width: 56rem; font-size: 12px; } svg text { fill: var(--muted); }
.legend span { margin-right: 1rem; font-size: .875rem; display: inline-block; }
.figures { display: flex; flex-wrap: wrap; gap: .5rem; margin: 1rem 0; }
.figures div { flex: 1 1 6.5rem; padding: .5rem .8rem; border: 1px solid var(--line); border-radius: 8px; background: var(--panel); }
.figures dt { color: var(--muted); font-size: .75rem; } .figures dd { margin: 0; font-size: 1.4rem; font-weight: 600; }
.spaced { padding-left: 1.5rem; } .spaced li { margin: 0; padding: .7rem 0; border-top: 1px solid var(--line); }
.spaced li p:first-child { font-size: 1rem; } .spaced pre { width: fit-content; max-width: 95%; white-space: pre-wrap; }
@media print { body { print-color-adjust: exact; } li, tr, svg, .bars { break-inside: avoid; } h2, h3 { break-after: avoid; } }
)css";

std::string HtmlOf(const Table& table) {
  const auto alignment = [&](size_t column) {
    return table.columns[column].numeric ? R"( class="number")" : "";
  };
  std::string out = R"(<div class="scroll" tabindex="0"><table><thead><tr>)";
  for (size_t i = 0; i < table.columns.size(); ++i) {
    out += fmt::format("<th{}>{}</th>", alignment(i), EscapeHtml(table.columns[i].title));
  }
  out += "</tr></thead><tbody>\n";
  const std::vector<std::string> branches = TreeBranches(table);
  for (size_t at = 0; at < table.rows.size(); ++at) {
    const std::vector<Span>& cells = table.rows[at].cells;
    out += "<tr>";
    for (size_t i = 0; i < table.columns.size(); ++i) {
      const std::string branch =
          i > 0 || branches[at].empty() ? "" : fmt::format(R"(<span class="branch">{}</span>)", branches[at]);
      out += fmt::format("<td{}>{}{}</td>", alignment(i), branch, i < cells.size() ? HtmlOf(cells[i]) : "");
    }
    out += "</tr>\n";
  }
  const Paragraph legend = LegendOf(table.columns);
  return out + "</tbody></table></div>\n" + (legend.body.text.empty() ? "" : HtmlOf(legend));
}

std::string HtmlOf(const ItemList& list) {
  std::string out;
  for (const Item& item : list.items) {
    out += "<li>" + HtmlOf(item.text);
    for (const std::string& detail : item.details) out += HtmlOf(Paragraph{.body = {detail, Tone::kMuted}});
    if (!item.command.empty()) out += fmt::format("<pre><code>{}</code></pre>", EscapeHtml(item.command));
    out += "</li>\n";
  }
  return fmt::format("<{0}{2}>\n{1}</{0}>\n", list.numbered ? "ol" : "ul", out,
                     list.spaced ? R"( class="spaced")" : "");
}

std::string HtmlOf(const Figures& figures) {
  std::string out;
  for (const auto& [label, value] : figures.labelled) {
    out += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", EscapeHtml(label), HtmlOf(value));
  }
  return fmt::format("<dl class=\"figures\">\n{}</dl>\n", out);
}

std::string HtmlOf(const Code& code) {
  std::string lines;
  for (const std::string_view line : Split(Trim(code.text), '\n')) lines += EscapeHtml(line) + '\n';
  return fmt::format("<pre><code>{}</code></pre>\n", lines);
}

std::string HtmlOf(const FlameGraph& graph) { return FlameGraphHtml(graph); }

}  // namespace

std::string EscapeHtml(std::string_view text) {
  std::string escaped = Printable(text);
  for (const auto& [from, to] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}}) {
    escaped = ReplaceAll(escaped, from, to);
  }
  return escaped;
}

const char* ClassOf(Tone tone) {
  constexpr std::array kClasses = {"", "muted", "good", "watch", "bad"};
  return kClasses.at(static_cast<size_t>(tone));
}

std::string HtmlOf(const Span& span) {
  if (span.tone == Tone::kPlain) return EscapeHtml(span.text);
  return fmt::format(R"(<span class="{}">{}</span>)", ClassOf(span.tone), EscapeHtml(span.text));
}

std::string HtmlOf(const Paragraph& paragraph) {
  const std::string lead =
      paragraph.lead.text.empty() ? "" : fmt::format("<strong>{}</strong> ", HtmlOf(paragraph.lead));
  return fmt::format("<p>{}{}</p>\n", lead, HtmlOf(paragraph.body));
}

std::string RenderHtml(const Document& document) {
  std::string body;
  bool has_script = false;
  for (const Section& section : document.sections) {
    if (!section.title.empty()) {
      body += fmt::format("<h{0}>{1}</h{0}>\n", section.nested ? 3 : 2, EscapeHtml(section.title));
    }
    for (const Block& block : section.blocks) {
      body += std::visit([](const auto& each) { return HtmlOf(each); }, block);
      has_script |= std::holds_alternative<FlameGraph>(block);
    }
  }
  return fmt::format(R"(<!doctype html>
<html lang="{4}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'{6}">
<title>{0}</title>
<style>{5}{1}</style>
</head>
<body><main>
<h1>{0}</h1>
<p class="muted">{2}</p>
{3}</main>{7}</body>
</html>
)",
                     EscapeHtml(document.title), kStyle, EscapeHtml(document.subtitle), body,
                     NameOf(LanguageScope::Current()), ThemeCss(), has_script ? FlameScriptPolicy() : "",
                     has_script ? FlameScriptHtml() : "");
}

}  // namespace gpuplan
