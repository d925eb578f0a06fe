#include "commands/forecast/views.h"
#include "report/words.h"

namespace gpuplan {
namespace {

constexpr size_t kMostChartLines = 5;

Column Text(std::string_view id, int drop_order = 0) { return {Say(id), false, drop_order}; }
Column Number(std::string_view id, int drop_order = 0) { return {Say(id), true, drop_order}; }

Span RiskCell(const PoolForecast& pool) {
  return pool.Judged() ? SeverityCell(pool.projection.risk) : UnknownCell();
}

Span PoolBreaksCell(const PoolForecast& pool) {
  return pool.Judged() ? BreaksCell(pool.projection.breaks_at, pool.projection.risk) : UnknownCell();
}

Span ConstraintCell(const PoolForecast& pool) {
  return pool.projection.constraint ? Say(TermOf("constraint", *pool.projection.constraint)) : "";
}

Span ScoreCell(const PoolForecast& pool) {
  const std::optional<double> score = pool.Score();
  return score ? fmt::format("{:.3f}", *score) : UnknownCell();
}

Span SaturationCell(const PoolForecast& pool, const serving::Report& report) {
  const serving::PoolVerdict* verdict = report.VerdictOf(pool);
  if (verdict == nullptr || !report.horizon) {
    return pool.projection.breaks_at == 0 ? Say("word.now") : UnknownCell();
  }
  if (!pool.Judged()) return UnknownCell();
  if (!verdict->saturates_in) return "> " + FormatDuration(*report.horizon);
  return *verdict->saturates_in > Duration::zero() ? FormatDuration(*verdict->saturates_in) : Say("word.now");
}

Span EvidenceCell(const PoolForecast& pool, const serving::Report& report) {
  if (const serving::Entry* limiter = report.LimiterOf(pool)) return limiter->service.ShortText();
  const std::optional<Constraint> constraint = pool.projection.constraint;
  return constraint
             ? Say(TermOf("evidence-brief", *constraint), PoolArguments(pool, report.forecast.scenario))
             : "";
}

Span MarkedIf(bool supplied, const Span& cell) {
  return supplied ? Say("word.supplied", {{"value", cell.text}}) : cell;
}

Span SchedulingRoom(const PoolForecast& pool) {
  return NumberCell(pool.load.total * (1 - pool.projection.allocated_ratio));
}

Span VramRoom(const PoolForecast& pool) {
  return pool.projection.vram_ratio ? PercentCell(1 - *pool.projection.vram_ratio) : UnknownCell();
}

// A table with a row per pool, that starts with its cluster and name.
template <typename CellsOf>
Table PerPool(const Forecast& forecast, std::vector<Column> columns, CellsOf cells_of) {
  Table table{.columns = {Text("column.cluster"), Text("column.pool")}};
  Append(table.columns, std::move(columns));
  for (const PoolForecast& pool : forecast.pools) {
    std::vector<Span> cells = {pool.census.cluster, pool.census.pool.name};
    Append(cells, cells_of(pool));
    cells.resize(table.columns.size(), UnknownCell());
    table.rows.push_back({std::move(cells)});
  }
  return table;
}

Table Summary(const Forecast& forecast, const PoolForecast& pool) {
  const Scenario& scenario = forecast.scenario;
  const Arguments about = PoolArguments(pool, scenario);
  const std::optional<double> qps =
      std::ranges::find(forecast.clusters, pool.census.cluster, &ClusterForecast::name)->qps;
  const auto change = [](const Span& now, const Span& then) {
    return fmt::format("{} → {}", now.text, then.text);
  };
  const auto status_of = [&](Constraint constraint) {
    return SeverityCell(pool.projection.risks.at(static_cast<size_t>(constraint)));
  };
  Arguments headroom = {{"units", SchedulingRoom(pool).text}, {"vram", VramRoom(pool).text}};
  Append(headroom, about);
  return {{Text("column.metric"), Text("column.value"), Text("column.status")},
          {{{Say("metric.first"), pool.FullName(), RiskCell(pool)}},
           {{Say("metric.constraint"), Say("metric.constraint-value", about), RiskCell(pool)}},
           {{Say("metric.utilization"),
             change(PercentCell(pool.utilization), PercentCell(pool.ProjectedUtilization())),
             status_of(Constraint::kCompute)}},
           {{Say("metric.headroom"), Say("metric.headroom-value", headroom),
             SeverityCell(std::max(pool.projection.risks.front(), pool.projection.risks.back()))}},
           {{Say("metric.qps"),
             qps ? change(NumberCell(qps), NumberCell(*qps * (1 + scenario.growth))) : UnknownCell()}},
           {{Say("metric.confidence"), Say(TermOf("confidence", pool.confidence))}}}};
}

Table Capacity(const Forecast& forecast) {
  const auto cells = [](const PoolForecast& pool) -> std::vector<Span> {
    return {
        Say(TermOf("unit", UnitOf(pool.census.pool.mode))),
        CountCell(pool.census.units),
        NumberCell(pool.allocated),
        CountCell(pool.pending),
        MarkedIf(Has(pool.supplied, "utilization"), PercentCell(pool.utilization)),
        PercentCell(pool.peak ? std::optional(pool.peak->mean) : std::nullopt),
        MemoryCell(pool.census.memory_total_mib),
        pool.vram_allocated || !pool.allocated ? PercentCell(pool.vram_allocated) : Say("word.not-reserved"),
        MarkedIf(Has(pool.supplied, "vramUsed"), PercentCell(pool.vram_used))};
  };
  return PerPool(
      forecast,
      {Text("column.unit", 5), Number("column.total"), Number("column.allocated-short"),
       Number("column.pending", 4), Number("column.utilization"), Number("column.peak", 2),
       Number("column.vram-total", 3), Number("column.vram-allocated", 1), Number("column.vram-used")},
      cells);
}

Table LoadDistribution(const Forecast& forecast) {
  Table table{{Text("column.cluster"), Number("column.qps"), Number("column.workloads"),
               Number("column.replicas"), Number("column.hpa"), Number("column.quotas", 1)}};
  for (const ClusterForecast& cluster : forecast.clusters) {
    const ClusterDemand& demand = cluster.demand;
    const Span hpa = demand.autoscalers ? Say(*demand.autoscalers > 0 ? "word.yes-count" : "word.no",
                                              {{"count", *demand.autoscalers}})
                                        : UnknownCell();
    table.rows.push_back(
        {{cluster.name, MarkedIf(cluster.qps && cluster.qps_source.empty(), NumberCell(cluster.qps)),
          CountCell(demand.workloads), CountCell(demand.replicas), hpa, CountCell(demand.quota_count)}});
  }
  return table;
}

Table TrafficProjection(const Forecast& forecast) {
  const auto cells = [&](const PoolForecast& pool) -> std::vector<Span> {
    if (!pool.Judged()) return {};
    const Projection& projection = pool.projection;
    return {PercentCell(pool.ProjectedUtilization()),
            NumberCell(projection.allocated_ratio * pool.load.total),
            SchedulingRoom(pool),
            pool.utilization ? PercentCell(1 - projection.utilization) : UnknownCell(),
            VramRoom(pool),
            RiskCell(pool)};
  };
  return PerPool(
      forecast,
      {Number("column.utilization"), Number("column.allocated-short"), Number("column.scheduling-headroom"),
       Number("column.compute-headroom", 2), Number("column.vram-headroom", 1), Text("column.status")},
      cells);
}

Table Determination(const serving::Report& report) {
  const Forecast& forecast = report.forecast;
  const auto cells = [&](const PoolForecast& pool) -> std::vector<Span> {
    if (!pool.Judged()) return {};
    return {ConstraintCell(pool), EvidenceCell(pool, report),   ScoreCell(pool),
            PoolBreaksCell(pool), SaturationCell(pool, report), Say(TermOf("confidence", pool.confidence))};
  };
  return PerPool(forecast,
                 {Text("column.constraint"), Text("column.evidence", 2), Number("column.score", 1),
                  Number("column.breaks-at"), Text("column.saturation", 3), Text("column.confidence")},
                 cells);
}

LineChart PastChart(const Forecast& forecast) {
  const double limit = forecast.scenario.utilization_limit;
  LineChart chart{.limit = limit, .limit_label = Say("forecast.chart-limit", {{"limit", Ratio{limit}}})};
  Interval span{Time::max(), Time::min()};
  for (const PoolForecast& pool : forecast.pools) {
    if (pool.past.empty() || chart.lines.size() == kMostChartLines) continue;
    LineChart::Line& line = chart.lines.emplace_back(LineChart::Line{pool.FullName()});
    for (const UtilizationStep& step : pool.past) {
      line.points.emplace_back(ToSeconds(step.end.time_since_epoch()), step.mean);
    }
    span = {std::min(span.start, pool.past.front().end), std::max(span.end, pool.past.back().end)};
  }
  if (chart.lines.empty()) return chart;
  chart.first_label = FormatTime(span.start);
  chart.last_label = FormatTime(span.end);
  return chart;
}

}  // namespace

Span BreaksCell(std::optional<double> breaks_at, Severity risk) {
  if (risk == Severity::kCritical) return Say("word.now");
  return breaks_at ? GrowthCell(*breaks_at) : Say("word.never");
}

// The third figure is the one that the ranking rests on.
Table PoolRanking(const serving::Report& report, size_t most) {
  const auto cells = [&](const PoolForecast& pool) -> std::vector<Span> {
    Span basis = report.KnowsWorkloads() ? EvidenceCell(pool, report) : ScoreCell(pool);
    if (report.horizon) basis = SaturationCell(pool, report);
    return {fmt::format("{}/{}", NumberCell(pool.allocated).text, CountCell(pool.census.units).text),
            PercentCell(pool.utilization),
            basis,
            PoolBreaksCell(pool),
            ConstraintCell(pool),
            RiskCell(pool)};
  };
  Column basis = report.KnowsWorkloads() ? Text("column.workload", 4) : Number("column.score", 4);
  if (report.horizon) basis = Number("column.saturates-in");
  Table table = PerPool(report.forecast,
                        {Number("column.allocated-short", 2), Number("column.utilization", 3), basis,
                         Number("column.breaks-at"), Text("column.constraint", 1), Text("column.risk")},
                        cells);
  table.rows.resize(std::min(most, table.rows.size()));
  return table;
}

std::vector<Section> KeyMetrics(const serving::Report& report) {
  const Forecast& forecast = report.forecast;
  std::vector<Section> sections = {{Say("forecast.key-metrics")}};
  if (const PoolForecast* first = forecast.FirstBottleneck()) {
    sections[0].blocks.emplace_back(Summary(forecast, *first));
  }
  sections.push_back({Say("forecast.capacity"), {Capacity(forecast)}, true});
  sections.push_back({Say("forecast.load"), {LoadDistribution(forecast)}, true});
  sections.push_back({Say("forecast.projection", {{"growth", Ratio{forecast.scenario.growth}}}),
                      {TrafficProjection(forecast)},
                      true});
  sections.push_back({Say("forecast.determination"), {Determination(report)}, true});
  if (LineChart chart = PastChart(forecast); !chart.lines.empty()) {
    sections.push_back({Say("forecast.past"), {std::move(chart)}, true});
  }
  return sections;
}

BarChart BreakingPoints(const Forecast& forecast) {
  const double growth = forecast.scenario.growth;
  BarChart chart{.most = std::max(1.0, 2 * growth),
                 .marker = growth,
                 .marker_label = Say("forecast.chart-marker", {{"growth", Ratio{growth}}})};
  for (const PoolForecast& pool : forecast.pools) {
    if (!pool.Judged()) continue;
    const Span risk = RiskCell(pool);
    chart.bars.push_back({pool.FullName(),
                          pool.projection.breaks_at.value_or(chart.most),
                          {fmt::format("{}, {}", PoolBreaksCell(pool).text, risk.text), risk.tone}});
  }
  return chart;
}

}  // namespace gpuplan
