#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "report/glyphs.h"
#include "report/render.h"

namespace gpuplan {
namespace {

constexpr size_t kColumnGap = 2;
constexpr size_t kWidestProse = 100;
constexpr size_t kComfortableCell = 24;
constexpr size_t kNarrowestCell = 6;
constexpr size_t kNarrowestWrappedCell = 18;

size_t TotalWidth(const std::vector<size_t>& widths) {
  size_t total = 0;
  for (const size_t width : widths) total += width == 0 ? 0 : width + kColumnGap;
  return total - std::min(total, kColumnGap);
}

// Long names are shortened a little, then the lesser columns go, then names are shortened further. Numbers
// are never cut. A width of 0 hides a column.
void FitColumns(const std::vector<Column>& columns, size_t room, std::vector<size_t>& widths) {
  const std::vector<size_t> wanted = widths;
  const auto shrink_to = [&](size_t least) {
    while (TotalWidth(widths) > room) {
      size_t* widest = nullptr;
      for (size_t i = 0; i < widths.size(); ++i) {
        if (!columns[i].numeric && widths[i] > (widest != nullptr ? *widest : least)) widest = &widths[i];
      }
      if (widest == nullptr) return;
      --*widest;
    }
  };
  shrink_to(kComfortableCell);
  for (int order = std::ranges::max(columns, {}, &Column::drop_order).drop_order;
       order > 0 && TotalWidth(widths) > room; --order) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = columns[i].drop_order >= order ? 0 : wanted[i];
    shrink_to(kComfortableCell);
  }
  shrink_to(kNarrowestCell);
}

bool IsCramped(const std::vector<Column>& columns, size_t room, const std::vector<size_t>& wanted,
               const std::vector<size_t>& widths) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].wraps && widths[i] > 0 && widths[i] < std::min(wanted[i], kNarrowestWrappedCell)) {
      return true;
    }
  }
  return TotalWidth(widths) > room;
}

// A row as an entry of a list. It is headed by its cells up to the first that wraps, and the others follow
// under their titles. Long cells that are alike are written once.
Item RowAsItem(const std::vector<Column>& columns, const std::vector<Span>& cells) {
  const auto wrapping = std::ranges::find_if(columns, &Column::wraps);
  const size_t heading = wrapping == columns.end() ? 0 : static_cast<size_t>(wrapping - columns.begin());
  Item item{{cells.front()}};
  std::vector<std::pair<std::string, std::string>> lines;
  for (size_t i = 1; i < cells.size(); ++i) {
    const std::string& text = cells[i].text;
    if (text.empty()) continue;
    const auto alike = std::ranges::find(lines, text, &std::pair<std::string, std::string>::second);
    if (i <= heading) {
      item.text.body.text += item.text.body.text.empty() ? text : ", " + text;
    } else if (columns[i].wraps && alike != lines.end()) {
      alike->first += ", " + columns[i].title;
    } else {
      lines.emplace_back(columns[i].title, text);
    }
  }
  if (!item.text.body.text.empty()) item.text.lead.text += ":";
  item.details.reserve(lines.size());
  for (const auto& [title, text] : lines) {
    item.details.push_back(title.empty() ? text : fmt::format("{}: {}", title, text));
  }
  return item;
}

// A path has no spaces, so it is broken after a separator where that fills half of the line.
std::vector<std::string> CellLines(std::string_view text, size_t width) {
  // More bytes than a line can take. Measuring all the rest for each line would take quadratic time.
  const size_t ahead = 32 * width;
  std::vector<std::string> lines;
  while (text.size() > ahead || DisplayWidth(text) > width) {
    std::string line = Wrap(text.substr(0, ahead), width).front();
    const size_t joint = line.find_last_of("/._-");
    const bool splits_word = text.substr(line.size(), 1) != " ";
    if (splits_word && joint != std::string::npos && joint >= line.size() / 2) line.resize(joint + 1);
    text = Trim(text.substr(line.size()));
    lines.push_back(std::move(line));
  }
  lines.emplace_back(text);
  return lines;
}

std::vector<std::vector<Span>> RowLines(const Table& table, const std::vector<size_t>& widths,
                                        const std::vector<Span>& cells) {
  std::vector<std::vector<Span>> lines = {cells};
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!table.columns[i].wraps || widths[i] == 0) continue;
    const std::vector<std::string> parts = CellLines(Trim(Printable(cells[i].text)), widths[i]);
    lines.resize(std::max(lines.size(), parts.size()), std::vector<Span>(cells.size()));
    for (size_t line = 0; line < parts.size(); ++line) lines[line][i] = {parts[line], cells[i].tone};
  }
  return lines;
}

class TerminalWriter {
 public:
  explicit TerminalWriter(const Terminal& terminal)
      : terminal_(terminal), prose_width_(std::min(terminal.width.value_or(kWidestProse), kWidestProse)) {}

  std::string Write(const Document& document) && {
    WriteText("", {document.title, {document.subtitle, Tone::kMuted}});
    for (const Section& section : document.sections) {
      bool wants_title = !section.title.empty();
      for (const Block& block : section.blocks) {
        if (std::holds_alternative<BarChart>(block) || std::holds_alternative<LineChart>(block) ||
            std::holds_alternative<StackChart>(block) || std::holds_alternative<BandChart>(block) ||
            std::holds_alternative<FlameGraph>(block)) {
          continue;
        }
        out_ += '\n';
        if (std::exchange(wants_title, false)) WriteTitle(section);
        std::visit([&](const auto& each) { WriteBlock(each); }, block);
      }
      if (wants_title && section.blocks.empty()) {
        out_ += '\n';
        WriteTitle(section);
      }
    }
    return std::move(out_);
  }

 private:
  [[nodiscard]] std::string Styled(std::string_view text, Tone tone, bool bold = false) const {
    constexpr std::array kCodes = {"", ";2", ";32", ";33", ";31"};
    if (!terminal_.color || text.empty() || (tone == Tone::kPlain && !bold)) return std::string(text);
    return fmt::format("\x1b[{}{}m{}\x1b[0m", bold ? 1 : 0, kCodes.at(static_cast<size_t>(tone)), text);
  }

  void WriteTitle(const Section& section) {
    const std::string title = Printable(section.title);
    out_ += Styled(title, Tone::kPlain, true) + '\n';
    if (section.nested) return;
    for (size_t i = 0; i < DisplayWidth(title); ++i) out_ += "─";
    out_ += '\n';
  }

  // Lines after the first are indented as far as the marker reaches.
  void WriteText(const std::string& marker, const Paragraph& paragraph) {
    const std::string lead = Printable(paragraph.lead.text);
    const std::string body = Printable(paragraph.body.text);
    const std::string text = lead.empty() || body.empty() ? lead + body : lead + " " + body;
    std::string indent = marker;
    size_t lead_left = lead.size();
    for (const std::string& line : Wrap(text, prose_width_ - std::min(prose_width_, marker.size()))) {
      const size_t in_lead = std::min(lead_left, line.size());
      out_ += fmt::format("{}{}{}\n", indent, Styled(line.substr(0, in_lead), paragraph.lead.tone, true),
                          Styled(line.substr(in_lead), paragraph.body.tone));
      lead_left -= std::min(lead_left, line.size() + 1);
      indent.assign(marker.size(), ' ');
    }
  }

  void WriteBlock(const Paragraph& paragraph) { WriteText("", paragraph); }

  void WriteBlock(const Figures& figures) { WriteBlock(figures.AsTable()); }

  void WriteBlock(const ItemList& list) {
    size_t number = 0;
    for (const Item& item : list.items) {
      if (list.spaced && &item != list.items.data()) out_ += '\n';
      const std::string marker = list.numbered ? fmt::format("{}. ", ++number) : "- ";
      const std::string indent(marker.size(), ' ');
      WriteText(marker, item.text);
      for (const std::string& detail : item.details) WriteText(indent, {.body = detail});
      // Never wrapped, so that it can be copied.
      if (!item.command.empty()) {
        out_ += fmt::format("{}  {}\n", indent, Styled(Printable(item.command), Tone::kPlain, true));
      }
    }
  }

  void WriteBlock(const Table& table) {
    const std::vector<std::string> branches = TreeBranches(table);
    std::vector<Span> titles;
    std::vector<size_t> widths;
    for (const Column& column : table.columns) {
      titles.emplace_back(column.title, Tone::kMuted);
      widths.push_back(DisplayWidth(column.title));
    }
    for (size_t at = 0; at < table.rows.size(); ++at) {
      const std::vector<Span>& cells = table.rows[at].cells;
      for (size_t i = 0; i < cells.size(); ++i) {
        widths[i] = std::max(
            widths[i], DisplayWidth(Printable(cells[i].text)) + (i == 0 ? DisplayWidth(branches[at]) : 0));
      }
    }
    if (terminal_.width) {
      const std::vector<size_t> wanted = widths;
      FitColumns(table.columns, *terminal_.width, widths);
      if (IsCramped(table.columns, *terminal_.width, wanted, widths)) return WriteAsList(table);
    }
    WriteRow(table, widths, titles, "");
    for (size_t at = 0; at < table.rows.size(); ++at) {
      for (const auto& line : RowLines(table, widths, table.rows[at].cells)) {
        WriteRow(table, widths, line, branches[at]);
      }
    }
    std::vector<Column> shown;
    for (size_t i = 0; i < widths.size(); ++i) {
      if (widths[i] > 0) shown.push_back(table.columns[i]);
    }
    WriteLegend(shown);
  }

  void WriteLegend(const std::vector<Column>& shown) {
    const Paragraph legend = LegendOf(shown);
    if (legend.body.text.empty()) return;
    out_ += '\n';
    WriteBlock(legend);
  }

  void WriteAsList(const Table& table) {
    ItemList list;
    for (const Row& row : table.rows) {
      if (!row.cells.empty()) list.items.push_back(RowAsItem(table.columns, row.cells));
    }
    WriteBlock(list);
    WriteLegend(table.columns);
  }

  void WriteRow(const Table& table, const std::vector<size_t>& widths, const std::vector<Span>& cells,
                std::string branch) {
    size_t pending_spaces = 0;  // Written only before more text, so that no line ends in blanks.
    for (size_t i = 0; i < cells.size(); ++i) {
      if (widths[i] == 0) continue;
      const size_t room = widths[i] - std::min(widths[i], DisplayWidth(branch));
      const std::string text = Shorten(Printable(cells[i].text), room);
      size_t padding = room - DisplayWidth(text);
      if (table.columns[i].numeric) pending_spaces += std::exchange(padding, 0);
      if (!text.empty()) out_.append(std::exchange(pending_spaces, 0), ' ');
      out_ += Styled(std::exchange(branch, ""), Tone::kMuted) + Styled(text, cells[i].tone);
      pending_spaces += padding + kColumnGap;
    }
    out_ += '\n';
  }

  void WriteBlock(const Code& code) {
    for (const std::string_view line : Split(Trim(code.text), '\n')) out_ += Printable(line) + '\n';
  }

  void WriteBlock(const BarChart& /*chart*/) {}
  void WriteBlock(const LineChart& /*chart*/) {}
  void WriteBlock(const StackChart& /*chart*/) {}
  void WriteBlock(const BandChart& /*chart*/) {}
  void WriteBlock(const FlameGraph& /*graph*/) {}

  const Terminal& terminal_;
  size_t prose_width_;
  std::string out_;
};

}  // namespace

std::string RenderTerminal(const Document& document, const Terminal& terminal) {
  return TerminalWriter(terminal).Write(document);
}

}  // namespace gpuplan
