#include <cmath>

#include "analysis/cpu/cluster_use.h"
#include "base/program.h"
#include "commands/cpu/views.h"
#include "commands/outcome.h"
#include "report/words.h"

namespace gpuplan::cpu {
namespace {

constexpr size_t kBriefRows = 8;
constexpr size_t kFullRows = 50;
constexpr size_t kListedFunctions = 15;
constexpr size_t kLongestLabel = 100;

std::string Fraction(double share) { return fmt::format("{:.1f}%", share * 100); }

std::string Figure(double amount) {
  return amount >= 100 ? AmountCell(amount, 0).text : fmt::format("{:.3g}", std::round(amount * 1e4) / 1e4);
}

Span CoresCell(std::optional<double> cores) { return cores ? Figure(*cores) : UnknownCell(); }

std::string RateText(const Rate& rate) {
  return rate.currency == "USD" ? fmt::format("${}", rate.per_hour)
                                : fmt::format("{} {}", rate.per_hour, rate.currency);
}

// With its namespace or cluster only where another has the same name.
std::string RowName(const Report& report, const Consumer& consumer) {
  bool needs_ns = false;
  bool needs_cluster = false;
  bool needs_kind = false;
  for (const Consumer& other : report.consumers) {
    needs_ns |= other.name == consumer.name && other.ns != consumer.ns;
    needs_cluster |= other.name == consumer.name && other.cluster != consumer.cluster;
    needs_kind |= other.name == consumer.name && other.Measures() != consumer.Measures();
  }
  return (needs_cluster ? consumer.cluster + "/" : "") + (needs_ns ? consumer.ns + "/" : "") + consumer.name +
         (needs_kind ? fmt::format(" ({})", NameOf(consumer.Measures())) : "");
}

std::string Identifiers(const Consumer& consumer) {
  std::vector<std::string> parts;
  const auto add = [&](const char* id, std::vector<std::string> names) {
    std::erase(names, "");
    if (!names.empty()) parts.push_back(Say(id, {{"names", JoinSome(names, 2)}}));
  };
  add("cpu.id-cluster", {consumer.cluster});
  add("cpu.id-namespace", {consumer.ns});
  add("cpu.id-pod", consumer.All(&CpuOrigin::pod));
  add("cpu.id-container", consumer.All(&CpuOrigin::container));
  add("cpu.id-node", consumer.All(&CpuOrigin::node));
  add("cpu.id-process", consumer.All(&CpuOrigin::process));
  std::vector<std::string> inputs(consumer.profiles.size());
  std::ranges::transform(consumer.profiles, inputs.begin(), &Profile::name);
  add("cpu.id-input", inputs);
  return Join(parts, "; ");
}

Section Ranking(const Report& report, const View& view) {
  const std::span shown = std::span(report.consumers)
                              .first(std::min(report.consumers.size(), view.brief ? kBriefRows : kFullRows));
  const bool is_priced =
      std::ranges::any_of(shown, [](const Consumer& each) { return each.cores.has_value(); });
  Table table{{{"#", true}, {Say("cpu.workload")}}};
  Append(table.columns, is_priced ? std::vector<Column>{{Say("cpu.cores"), true},
                                                        {Say("cpu.core-hours"), true, 1},
                                                        {Say("cpu.cost"), true}}
                                  : std::vector<Column>{{Say("cpu.share"), true}});
  for (const Consumer& consumer : shown) {
    const std::string name = RowName(report, consumer);
    Row row{
        {std::to_string(table.rows.size() + 1),
         consumer.is_actionable ? Span(name) : Span(Say("cpu.third-party", {{"name", name}}), Tone::kMuted)}};
    const std::optional<double> cores = consumer.cores;
    Append(row.cells, is_priced
                          ? std::vector{CoresCell(cores),
                                        AmountCell(cores ? std::optional(*cores * kHoursPerYear) : cores, 0),
                                        MoneyCell(report.rate.PerYear(cores), report.rate.currency, false)}
                          : std::vector{PercentCell(consumer.share)});
    table.rows.push_back(std::move(row));
  }
  Section section{Say("cpu.ranking"), {std::move(table)}};
  std::vector<std::string> lines;
  if (shown.size() < report.consumers.size()) {
    lines.push_back(Say("cpu.more", {{"count", report.consumers.size() - shown.size()}}));
  }
  if (is_priced) {
    lines.push_back(Say(report.rate.source.empty() ? "cpu.at-assumed-rate" : "cpu.at-rate",
                        {{"rate", RateText(report.rate)}, {"source", report.rate.source}}));
  }
  if (report.window) {
    lines.push_back(Say("cpu.window", {{"start", report.window->start}, {"end", report.window->end}}));
  }
  if (!lines.empty()) section.blocks.emplace_back(Paragraph{.body = {Join(lines, " "), Tone::kMuted}});
  for (const Consumer& consumer : shown) {
    if (view.brief && &consumer != report.Chosen()) continue;
    const Arguments arguments = {{"name", RowName(report, consumer)}, {"identifiers", Identifiers(consumer)}};
    if (&consumer < shown.data() + kBriefRows) {
      section.blocks.emplace_back(Paragraph{.body = {Say("cpu.reference", arguments), Tone::kMuted}});
    }
  }
  return section;
}

bool IsLibrary(const Report& report, const Call& call) {
  return report.frames.RoleOfFunction(call.function).whose == Whose::kLibrary;
}

// Whether it and its caller only pass the time on.
bool IsInARun(const std::vector<Call>& calls, size_t i, double least) {
  const auto passes_on = [&](size_t at) {
    return at + 1 < calls.size() && calls[at + 1].depth > calls[at].depth &&
           calls[at + 1].total >= std::max(calls[at].total - least / 2, least);
  };
  return i > 0 && passes_on(i - 1) && passes_on(i);
}

Row CallRow(const Report& report, size_t i, int depth) {
  const Call& call = report.calls[i];
  const bool ends_path = call.is_hot && (i + 1 == report.calls.size() || !report.calls[i + 1].is_hot);
  return {{{Excerpt(report.frames.Label(call.function), kLongestLabel),
            IsLibrary(report, call) ? Tone::kMuted : Tone::kPlain},
           Fraction(call.self),
           Fraction(call.total),
           {ends_path ? Say("cpu.hot-path") : "", Tone::kBad}},
          depth};
}

// A run of the library's calls, or any that is far down, is shown by its ends, so that the tree stays narrow.
Table TreeTable(const Report& report, bool brief) {
  const double least = brief ? 0.05 : 0.02;
  const size_t most_rows = brief ? 24 : 80;
  Table table{{{Say("cpu.function")}, {Say("cpu.self"), true}, {Say("cpu.total"), true}, {""}}};
  const std::vector<Call>& calls = report.calls;
  std::vector<int> depths = {0};  // Where the calls of each depth are shown.
  bool is_in_gap = false;
  for (size_t i = 0; i < calls.size(); ++i) {
    const Call& call = calls[i];
    if (call.total < least && !call.is_hot) continue;
    depths.resize(static_cast<size_t>(call.depth) + 1);
    const int depth = depths.back();
    const bool is_between = IsInARun(calls, i, least) &&
                            ((IsLibrary(report, call) && IsLibrary(report, calls[i - 1])) || depth > 12);
    depths.push_back(is_between && is_in_gap ? depth : depth + 1);
    if (is_between && !is_in_gap) table.rows.push_back({{{"…", Tone::kMuted}, "", "", ""}, depth});
    is_in_gap = is_between;
    if (is_between) continue;
    table.rows.push_back(CallRow(report, i, depth));
    if (table.rows.size() > most_rows && !call.is_hot) break;
  }
  return table;
}

FlameGraph Flames(const Report& report) {
  Json::Object words;
  for (const char* word : {"all", "search", "matched", "reset", "hint", "profile", "diff", "before", "more",
                           "less", "own", "library"}) {
    words.emplace_back(word, Say(fmt::format("flame.{}", word)));
  }
  for (const Pattern pattern : AllOf<Pattern>()) {
    words.emplace_back(NameOf(pattern), Say(TermOf("cpu-pattern", pattern)));
  }
  return {Json::Object{{"calls", CallsJson(report)}, {"words", std::move(words)}}};
}

Section Observed(const Report& report, const Consumer& consumer, const View& view) {
  Section section{Say("cpu.analysis", {{"name", RowName(report, consumer)}})};
  if (consumer.limits) section.blocks.emplace_back(Paragraph{.body = Say(LimitsMessage(*consumer.limits))});
  if (const std::optional<HeldGpus>& held = consumer.gpus) {
    const std::optional<double> cost = held->IdleCostPerYear();
    section.blocks.emplace_back(
        Paragraph{.body = Say("cpu.gpus", {{"gpus", held->gpus},
                                           {"utilization", PercentCell(held->utilization).text},
                                           {"money", Money{cost.value_or(0), report.gpu_currency}},
                                           {"cost", Term{cost ? "cpu.gpu-idle-cost" : "word.nothing"}}})});
  }
  if (consumer.profiles.empty()) {
    section.blocks.emplace_back(Paragraph{.body = Say("cpu.get-profile")});
    section.blocks.emplace_back(Code{
        "sh", ProgramName() + " cpu --pyroscope URL                  # or --parca URL\n" + ProgramName() +
                  " cpu http://HOST:6060/debug/pprof     # Go\n"
                  "py-spy record -d 30 -f speedscope -o cpu.json -p PID\n"
                  "asprof -d 30 -o collapsed -f cpu.folded PID\n"
                  "perf record -F 99 -g -p PID -- sleep 30 && perf script --header > cpu.txt\n"});
  }
  if (report.calls.empty()) return section;
  section.blocks.emplace_back(Flames(report));
  section.blocks.emplace_back(TreeTable(report, view.brief));
  return section;
}

void AddFindings(const Report& report, const View& view, Document& document) {
  ItemList top{.numbered = true};
  ItemList lesser;
  ItemList others;
  for (const Finding& finding : view.findings) {
    if (finding.rule != "cpu-hot-spot") {
      if (!view.brief || others.items.size() < 3) others.items.push_back(FindingItem(finding));
      continue;
    }
    const WordedFinding worded = Word(finding);
    const std::string fix = Say("report.fix", {{"text", worded.fix}});
    if (finding.severity >= Severity::kRisk) {
      top.items.push_back({{.lead = {worded.message, Tone::kBad}}, {worded.evidence, fix}});
    } else {
      lesser.items.push_back({{.body = fmt::format("{} {} {}", worded.message, worded.evidence, fix)}});
    }
  }
  double share = 0;
  for (const Issue& issue : report.verdict.issues) share += issue.is_top ? issue.share : 0;
  const std::optional<double> money = report.AtStake({.share = share});
  const bool has_impact = !top.items.empty() && money;
  for (const auto& [title, list] : {std::pair("cpu.top-issues", &top),
                                    {"cpu.lesser-issues", &lesser},
                                    {"cpu.gpus-and-limits", &others}}) {
    if (!list->items.empty()) document.sections.push_back({Say(title), {std::move(*list)}});
  }
  if (!has_impact) return;
  document.sections.push_back(
      {Say("cpu.impact"),
       {Paragraph{.body = Say("cpu.impact-text",
                              {{"share", Ratio{share}}, {"money", Money{*money, report.rate.currency}}})}}});
}

Section Listings(const Report& report) {
  Section section{Say("cpu.hot-lines")};
  for (const Listing& listing : report.listings) {
    std::string text;
    for (const SourceLine& line : listing.lines) {
      text += fmt::format("{:>6} {:>5}  {}\n", line.share > 0 ? Fraction(line.share) : "", line.number,
                          line.text);
    }
    section.blocks.emplace_back(Paragraph{report.frames.Label(listing.function), listing.path});
    section.blocks.emplace_back(Code{"", text});
  }
  return section;
}

Section Compared(const Report& report, const Comparison& comparison) {
  const auto cell = [&](double amount) {
    return comparison.basis == Comparison::Basis::kShares ? Fraction(amount) : Figure(amount);
  };
  Table table{{{Say("cpu.function")}, {Say("cpu.before"), true}, {Say("cpu.after"), true}}};
  for (const Comparison::Change& change : comparison.changes) {
    table.rows.push_back({{Excerpt(report.frames.Label(change.function), kLongestLabel),
                           cell(change.before),
                           {cell(change.after), change.after < change.before ? Tone::kGood : Tone::kPlain}}});
  }
  Section section{Say("cpu.comparison"), {Paragraph{ComparisonSentence(report, comparison)}}};
  if (!table.rows.empty()) section.blocks.emplace_back(std::move(table));
  return section;
}

Section Sites(const Report& report) {
  Table table{{{Say("cpu.function")}, {Say("cpu.share"), true}}};
  for (const Site& site : report.allocation_sites) {
    table.rows.push_back(
        {{Excerpt(report.frames.Label(site.function), kLongestLabel), Fraction(site.share)}});
  }
  return {Say("cpu.allocation-sites"), {std::move(table)}};
}

Section Functions(const Report& report) {
  Table table{{{Say("cpu.function")}, {Say("cpu.self"), true}, {Say("cpu.total"), true}}};
  for (const FunctionShare& each :
       std::span(report.functions).first(std::min(report.functions.size(), kListedFunctions))) {
    table.rows.push_back({{Excerpt(report.frames.Label(each.function), kLongestLabel), Fraction(each.self),
                           Fraction(each.total)}});
  }
  return {Say("cpu.functions"), {std::move(table)}};
}

}  // namespace

std::string Conclusion(const Report& report) {
  const Consumer* consumer = report.Chosen();
  if (consumer == nullptr) return "";
  const std::optional<Pattern> pattern = report.verdict.pattern;
  const Arguments arguments = {
      {"name", RowName(report, *consumer)},
      {"largest", RowName(report, report.consumers.front())},
      {"cores", Figure(consumer->cores.value_or(0))},
      {"money", Money{report.rate.PerYear(consumer->cores).value_or(0), report.rate.currency}},
      {"pattern", TermOf("cpu-pattern", pattern.value_or(Pattern::kMixed))}};
  std::vector<std::string> sentences = {Say(consumer->cores ? "cpu.costs" : "cpu.unpriced", arguments)};
  if (pattern) {
    const char* id = consumer->HasFewSamples() ? "cpu.pattern-unsure" : "cpu.pattern";
    sentences.push_back(Say(pattern == Pattern::kMixed ? "cpu.no-pattern" : id, arguments));
  }
  if (!report.consumers.front().is_actionable) sentences.push_back(Say("cpu.largest-third-party", arguments));
  return Join(sentences, " ");
}

std::string ComparisonSentence(const Report& report, const Comparison& comparison) {
  if (comparison.basis == Comparison::Basis::kShares) return Say("cpu.only-shares");
  const bool is_less = comparison.after <= comparison.before;
  const std::optional<double> money = report.rate.PerYear(comparison.SavedCores());
  const char* priced = is_less ? "cpu.saves" : "cpu.adds";
  const std::string sentence =
      Say(is_less ? "cpu.fell" : "cpu.rose",
          {{"before", Figure(comparison.before)},
           {"after", Figure(comparison.after)},
           {"unit", TermOf("cpu-basis", comparison.basis)},
           {"share", Ratio{std::abs(1 - comparison.after / comparison.before)}},
           {"money", Money{std::abs(money.value_or(0)), report.rate.currency}},
           {"effect", Term{comparison.is_noise ? "cpu.within-noise" : (money ? priced : "word.nothing")}}});
  const double seconds = comparison.cpu_seconds.value_or(0);
  const Arguments totals = {{"before", Figure(seconds)},
                            {"after", Figure(seconds - comparison.saved_cpu_seconds.value_or(0))}};
  return comparison.differs_in_length ? sentence + " " + Say("cpu.lengths-differ", totals) : sentence;
}

Document ReportDocument(const Report& report, const View& view) {
  Document document{Say("cpu.title")};
  const Consumer* consumer = report.Chosen();
  if (consumer == nullptr) return document;
  Section& head = document.sections.emplace_back(Section{"", {Paragraph{Conclusion(report)}}});
  for (const Message& caveat : report.caveats) {
    head.blocks.emplace_back(Paragraph{.body = {Say(caveat), Tone::kWatch}});
  }
  document.sections.push_back(Ranking(report, view));
  if (report.comparison) document.sections.push_back(Compared(report, *report.comparison));
  document.sections.push_back(Observed(report, *consumer, view));
  AddFindings(report, view, document);
  if (!report.allocation_sites.empty()) document.sections.push_back(Sites(report));
  if (!report.listings.empty()) document.sections.push_back(Listings(report));
  if (!view.brief && !report.functions.empty()) document.sections.push_back(Functions(report));
  return document;
}

}  // namespace gpuplan::cpu
