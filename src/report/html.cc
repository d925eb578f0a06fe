#include <algorithm>
#include <array>
#include <cmath>
#include <span>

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
  return out + "</tbody></table></div>\n";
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

std::string HtmlOf(const BarChart& chart) {
  const auto percent = [&](double value) { return 100 * std::clamp(value / chart.most, 0.0, 1.0); };
  std::string out = R"(<div class="bars">)";
  for (const BarChart::Bar& bar : chart.bars) {
    out += fmt::format(
        R"(<span>{}</span><span class="track {}"><b style="width:{:.1f}%"></b><i style="left:{:.1f}%"></i></span>{})"
        "\n",
        EscapeHtml(bar.label), ClassOf(bar.caption.tone), percent(bar.value), percent(chart.marker),
        HtmlOf(bar.caption));
  }
  return fmt::format("{}</div>\n{}", out, HtmlOf(Paragraph{.body = {chart.marker_label, Tone::kMuted}}));
}

std::string HtmlOf(const LineChart& chart) {
  constexpr double kLeft = 44;
  constexpr double kRight = 850;
  double first = chart.lines.front().points.front().first;
  double last = first;
  for (const LineChart::Line& line : chart.lines) {
    first = std::min(first, line.points.front().first);
    last = std::max(last, line.points.back().first);
  }
  const auto x = [&](double at) {
    return last > first ? kLeft + (kRight - kLeft) * (at - first) / (last - first) : kLeft;
  };
  const auto y = [](double ratio) { return 210 - 200 * ratio; };
  const auto rule = [&](double ratio, std::string_view style) {
    return fmt::format(R"(<path d="M{} {:.1f}H{}" style="{}"/>)", kLeft, y(ratio), kRight, style);
  };
  std::string svg;
  for (const double ratio : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    svg += rule(ratio, "stroke:var(--line)");
    svg += fmt::format(R"(<text x="38" y="{}" text-anchor="end">{}%</text>)"
                       "\n",
                       y(ratio) + 4, ratio * 100);
  }
  svg += fmt::format(R"(<text x="{}" y="230">{}</text><text x="{}" y="230" text-anchor="end">{}</text>)",
                     kLeft, EscapeHtml(chart.first_label), kRight, EscapeHtml(chart.last_label));
  std::string legend;
  for (size_t i = 0; i < chart.lines.size(); ++i) {
    const LineChart::Line& line = chart.lines[i];
    std::string points;
    for (const auto& [at, ratio] : line.points) points += fmt::format("{:.1f},{:.1f} ", x(at), y(ratio));
    svg += fmt::format(
        R"svg(<polyline points="{}" style="fill:none;stroke-width:2;stroke:var(--s{}){}"><title>{}</title></polyline>)svg"
        "\n",
        points, i % 5, i < 5 ? "" : ";stroke-dasharray:6 3", EscapeHtml(line.label));
    legend += fmt::format(R"svg(<span style="color:var(--s{})">{} {}</span>)svg", i % 5, i < 5 ? "━" : "╍",
                          EscapeHtml(line.label));
  }
  if (!chart.limit_label.empty()) {
    svg += rule(chart.limit, "stroke:var(--bad);stroke-dasharray:4");
    legend += fmt::format(R"(<span class="bad">┅ {}</span>)", EscapeHtml(chart.limit_label));
  }
  return fmt::format(
      R"(<div class="scroll" tabindex="0"><svg viewBox="0 0 860 236" role="img">{}</svg></div>)"
      R"(<p class="legend">{}</p>)"
      "\n",
      svg, legend);
}

std::string HtmlOf(const StackChart& chart) {
  constexpr double kLeft = 44;
  constexpr double kWidth = 806;
  const size_t bars = chart.cuts.size() - 1;
  std::vector<double> tops(bars);
  for (const StackChart::Layer& layer : chart.layers) {
    std::ranges::transform(tops, layer.values, tops.begin(), std::plus());
  }
  const double most = std::max(1.0, std::ceil(std::ranges::max(tops) - 1e-6));
  const double width = kWidth / static_cast<double>(bars);
  std::string svg = fmt::format(
      R"(<text x="38" y="14" text-anchor="end">{}</text><text x="38" y="212" text-anchor="end">0</text>)"
      R"(<text x="{}" y="230">{}</text><text x="850" y="230" text-anchor="end">{}</text>)",
      most, kLeft, FormatTime(chart.cuts.front()), FormatTime(chart.cuts.back()));
  std::string legend = fmt::format(R"(<span class="muted">{}</span>)", EscapeHtml(chart.unit));
  std::ranges::fill(tops, 0);
  for (const StackChart::Layer& layer : chart.layers) {
    std::string path;
    for (size_t i = 0; i < bars; ++i) {
      const double height = 200 * layer.values[i] / most;
      if (height <= 0) continue;
      path += fmt::format("M{:.1f} {:.1f}h{:.1f}v{:.1f}h-{:.1f}z", kLeft + width * static_cast<double>(i),
                          210 - (tops[i] += height), 0.9 * width, height, 0.9 * width);
    }
    if (path.empty()) continue;
    svg += fmt::format(R"svg(<path d="{}" style="fill:var(--{})"><title>{}</title></path>)svg"
                       "\n",
                       path, layer.style, EscapeHtml(layer.label));
    legend += fmt::format(R"svg(<span><b style="color:var(--{})">■</b> {}</span>)svg", layer.style,
                          EscapeHtml(layer.label));
  }
  return fmt::format(
      R"(<div class="scroll" tabindex="0"><svg viewBox="0 0 860 236" role="img">{}</svg></div><p class="legend">{}</p>)"
      "\n",
      svg, legend);
}

// Where a BandChart's times and amounts are drawn.
class BandPlot {
 public:
  explicit BandPlot(const BandChart& chart) : step_(chart.step) {
    double most = chart.limit.value_or(0);
    for (const auto* points : {&chart.past, &chart.future}) {
      for (const BandChart::Point& point : *points) {
        most = std::max({most, point.value, point.upper});
        first_ = std::min(first_, point.time);
        last_ = std::max(last_, point.time + step_);
      }
    }
    // Round amounts, of which three to six reach the top.
    tick_ = most > 0 ? std::pow(10, std::floor(std::log10(most / 6))) : 1;
    for (const double factor : {2.0, 2.5, 2.0}) tick_ *= most > 6 * tick_ ? factor : 1;
    ticks_ = std::max(1, static_cast<int>(std::ceil(most / tick_)));
  }

  [[nodiscard]] std::string Axes() const {
    std::string svg;
    for (int i = 0; i <= ticks_; ++i) {
      svg += Rule(i * tick_, "stroke:var(--line)");
      svg += fmt::format(R"(<text x="{}" y="{:.1f}" text-anchor="end">{:.6g}</text>)", kLeft - 6,
                         Y(i * tick_) + 4, i * tick_);
    }
    const Duration apart = std::chrono::days(1 + (last_ - first_) / std::chrono::days(9));
    for (Time day = CeilTo(first_, std::chrono::days(1)); day < last_; day += apart) {
      svg += fmt::format(R"svg(<path d="M{0:.1f} 10V214" style="stroke:var(--line)"/>)svg"
                         R"(<text x="{0:.1f}" y="230" text-anchor="middle">{1}</text>)",
                         X(day), FormatTime(day).substr(0, 10));
    }
    return svg;
  }

  [[nodiscard]] std::string Rule(double amount, std::string_view style) const {
    return fmt::format(R"(<path d="M{} {:.1f}H{}" style="{}"/>)", kLeft, Y(amount), kRight, style);
  }

  [[nodiscard]] std::string Line(const std::vector<BandChart::Point>& points, std::string_view colour) const {
    std::string path;
    for (const Run run : RunsOf(points)) {
      path += "M" + At(run.front().time, run.front().value);
      for (const BandChart::Point& point : run) path += At(point.time, point.value);
    }
    return fmt::format(
        R"svg(<path d="{}" style="fill:none;stroke-width:1.5;stroke-linecap:round;stroke-linejoin:round;stroke:var(--{})"/>)svg",
        path, colour);
  }

  [[nodiscard]] std::string Band(const std::vector<BandChart::Point>& points) const {
    std::string path;
    for (const Run run : RunsOf(points)) {
      path += "M";
      for (const BandChart::Point& point : run) path += At(point.time, point.upper);
      for (size_t i = run.size(); i-- > 0;) path += At(run[i].time, run[i].value);
    }
    return fmt::format(R"(<path d="{}" style="fill:var(--s1);opacity:.25"/>)", path);
  }

 private:
  using Run = std::span<const BandChart::Point>;
  static constexpr double kLeft = 56;
  static constexpr double kRight = 826;

  [[nodiscard]] std::vector<Run> RunsOf(Run points) const {
    std::vector<Run> runs;
    for (size_t first = 0, end = 1; end <= points.size(); ++end) {
      if (end < points.size() && points[end].time - points[end - 1].time <= step_) continue;
      runs.push_back(points.subspan(first, end - first));
      first = end;
    }
    return runs;
  }

  [[nodiscard]] double X(Time time) const {
    return kLeft + (kRight - kLeft) * ToSeconds(time - first_) / ToSeconds(last_ - first_);
  }
  [[nodiscard]] double Y(double amount) const { return 210 - 200 * amount / (ticks_ * tick_); }
  [[nodiscard]] std::string At(Time time, double amount) const {
    return fmt::format("{:.1f},{:.1f} ", X(time), Y(amount));
  }

  Duration step_;
  Time first_ = Time::max();
  Time last_ = Time::min();
  double tick_ = 1;
  int ticks_ = 1;
};

std::string HtmlOf(const BandChart& chart) {
  if (chart.past.empty() && chart.future.empty()) return "";
  const BandPlot plot(chart);
  std::string svg =
      plot.Axes() + plot.Band(chart.future) + plot.Line(chart.past, "s0") + plot.Line(chart.future, "s1");
  std::string legend = fmt::format(
      R"svg(<span style="color:var(--s0)">━ {}</span><span style="color:var(--s1)">━ {}</span>)svg"
      R"svg(<span style="color:var(--s1)"><b style="opacity:.35">■</b> {}</span>)svg",
      EscapeHtml(chart.past_label), EscapeHtml(chart.future_label), EscapeHtml(chart.band_label));
  if (chart.limit) {
    svg += plot.Rule(*chart.limit, "stroke:var(--bad);stroke-dasharray:4");
    legend += fmt::format(R"(<span class="bad">┅ {}</span>)", EscapeHtml(chart.limit_label));
  }
  return fmt::format(
      R"(<div class="scroll" tabindex="0"><svg viewBox="0 0 860 236" role="img" aria-label="{}">{}</svg></div>)"
      R"(<p class="legend">{}</p>)"
      "\n",
      EscapeHtml(chart.future_label), svg, legend);
}

std::string HtmlOf(const FlameGraph& graph) { return FlameGraphHtml(graph); }

}  // namespace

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
