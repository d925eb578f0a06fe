#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "report/glyphs.h"
#include "report/render.h"

namespace gpuplan {
namespace {

std::string EscapeMarkdown(std::string_view raw) {
  const std::string text = Printable(raw);
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const auto is_word = [&](size_t at) {
      return at < text.size() && (IsLetter(text[at]) || IsDigit(text[at]));
    };
    const bool inside_word = c == '_' && i > 0 && is_word(i - 1) && is_word(i + 1);
    if (c == '<' || c == '>' || c == '&') {
      escaped += c == '&' ? "&amp;" : (c == '<' ? "&lt;" : "&gt;");
    } else {
      if (!inside_word && (Contains("\\`*_[]|~$", {&c, 1}) || (i == 0 && c == '#'))) escaped += '\\';
      escaped += c;
    }
  }
  return escaped;
}

std::string MarkdownOf(const Paragraph& paragraph) {
  const std::string lead =
      paragraph.lead.text.empty() ? "" : fmt::format("**{}** ", EscapeMarkdown(paragraph.lead.text));
  return std::string(Trim(lead + EscapeMarkdown(paragraph.body.text))) + "\n";
}

std::string MarkdownOf(const Table& table) {
  std::string titles = "|";
  std::string rule = "|";
  for (const Column& column : table.columns) {
    titles += fmt::format(" {} |", EscapeMarkdown(column.title));
    rule += column.numeric ? "--:|" : "---|";
  }
  std::string out = fmt::format("{}\n{}\n", titles, rule);
  const std::vector<std::string> branches = TreeBranches(table);
  for (size_t at = 0; at < table.rows.size(); ++at) {
    std::vector<Span> cells = table.rows[at].cells;
    cells.resize(table.columns.size());
    out += "| " + ReplaceAll(branches[at], " ", "\u2003");  // Spaces that are not collapsed.
    for (const Span& cell : cells) {
      out += EscapeMarkdown(cell.text) + (&cell == &cells.back() ? " |\n" : " | ");
    }
  }
  const Paragraph legend = LegendOf(table.columns);
  return legend.body.text.empty() ? out : out + "\n" + MarkdownOf(legend);
}

std::string MarkdownOf(const ItemList& list) {
  std::string out;
  size_t number = 0;
  for (const Item& item : list.items) {
    const std::string marker = list.numbered ? fmt::format("{}. ", ++number) : "- ";
    const std::string indent(marker.size(), ' ');
    out += marker + MarkdownOf(item.text);
    for (const std::string& detail : item.details) {
      out += fmt::format("{}- {}\n", indent, EscapeMarkdown(detail));
    }
    // A fence closes only on a line of its own, and a printable command is one line that starts with a word.
    if (!item.command.empty()) {
      out += fmt::format("{0}```sh\n{0}{1}\n{0}```\n", indent, Printable(item.command));
    }
  }
  return out;
}

std::string MarkdownOf(const Figures& figures) { return MarkdownOf(figures.AsTable()); }
std::string MarkdownOf(const Code& code) { return fmt::format("```{}\n{}```\n", code.language, code.text); }
std::string MarkdownOf(const BarChart& /*chart*/) { return ""; }
std::string MarkdownOf(const LineChart& /*chart*/) { return ""; }
std::string MarkdownOf(const StackChart& /*chart*/) { return ""; }
std::string MarkdownOf(const BandChart& /*chart*/) { return ""; }
std::string MarkdownOf(const FlameGraph& /*graph*/) { return ""; }

}  // namespace

std::string RenderMarkdown(const Document& document) {
  std::string out = fmt::format("# {}\n", EscapeMarkdown(document.title));
  if (!document.subtitle.empty()) out += fmt::format("\n{}\n", EscapeMarkdown(document.subtitle));
  for (const Section& section : document.sections) {
    std::string body;
    for (const Block& block : section.blocks) {
      const std::string text = std::visit([](const auto& each) { return MarkdownOf(each); }, block);
      if (!text.empty()) body += "\n" + text;
    }
    const bool only_charts = body.empty() && !section.blocks.empty();
    if (!section.title.empty() && !only_charts) {
      out += fmt::format("\n{} {}\n", section.nested ? "###" : "##", EscapeMarkdown(section.title));
    }
    out += body;
  }
  return out;
}

}  // namespace gpuplan
