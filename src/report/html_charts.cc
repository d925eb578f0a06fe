#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include "base/text.h"
#include "report/html.h"
#include "report/words.h"

namespace gpuplan {
namespace {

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

}  // namespace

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

}  // namespace gpuplan
