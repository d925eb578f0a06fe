#include "commands/explain/views.h"
#include "commands/twin_support.h"
#include "report/words.h"

namespace gpuplan {
namespace {

constexpr size_t kBriefRivals = 6;

Paragraph Headline(const Standing& standing) {
  if (!standing.blocker) {
    return {{Say(TermOf("headline", standing.state)) + ":", Tone::kGood}, Say(standing.summary)};
  }
  const char* id = standing.state == Standing::State::kNew ? "headline.would-wait" : "headline.waits";
  return {
      {Say(standing.starts ? id : "headline.unknown", {{"blocker", TermOf("blocker", *standing.blocker)}}) +
           ":",
       Tone::kWatch},
      Say(standing.summary)};
}

std::string WaitsText(const Waits& waits) {
  const std::string others =
      waits.still_waiting > 0 ? " " + Say("explain.still-waiting", {{"count", waits.still_waiting}}) : "";
  if (!waits.median || !waits.p90) return Say("explain.no-waits") + others;
  return Say(waits.count == 1 ? "explain.one-wait" : "explain.waits",
             {{"median", *waits.median}, {"p90", *waits.p90}, {"count", waits.count}}) +
         others;
}

std::string EverText(const LoneFit& alone, const Standing& standing) {
  if (alone.fits != false) return Say(alone.fits ? "explain.ever-yes" : "explain.ever-unknown");
  const std::string why = alone.reasons.empty() ? "" : Say(alone.reasons.front().message);
  return Say(alone.in_part ? "explain.ever-in-part" : "explain.ever-no",
             {{"text", why == Say(standing.summary) ? "" : why}});
}

ItemList FactsOf(const Explanation& explanation) {
  const Standing& standing = explanation.standing;
  ItemList list;
  const auto add = [&](const char* label, std::string text) {
    list.items.push_back({{Say(label) + ":", std::move(text)}});
  };
  if (standing.pods > 0) {
    add("explain.asks",
        Say(standing.placed_pods > 0 ? "explain.size-placed" : "explain.size",
            {{"size", SizeWords(standing.size)}, {"pods", standing.pods}, {"placed", standing.placed_pods}}));
  }
  if (standing.waited) add("explain.waited", FormatDuration(*standing.waited));
  if (const PlaceInLine& line = explanation.line; line.position && line.length) {
    add("explain.place",
        Say(standing.placed_pods == 0 && !standing.queue.empty() ? "explain.in-queue" : "explain.in-pending",
            {{"position", *line.position}, {"count", *line.length}, {"queue", standing.queue}}));
  }
  if (standing.starts == true) return list;
  if (standing.twin.starts_at_limit == true && !standing.twin.new_nodes.empty()) {
    add("explain.autoscaling",
        Say("simulate.starts-at-limit", {{"names", CountsText(standing.twin.new_nodes)}}));
  }
  add("explain.ever", EverText(explanation.alone, standing));
  add("explain.similar", WaitsText(explanation.waits));
  return list;
}

Section StatementsSection(const Standing& standing, const View& view) {
  ItemList list;
  for (const Said& said : standing.said) {
    if (view.brief && list.items.size() == kBriefRivals) break;
    const std::string who =
        said.count > 1 ? fmt::format("{} (+{})", said.object, said.count - 1) : said.object;
    const std::string when = !said.holds && said.statement.at ? ", " + FormatTime(*said.statement.at) : "";
    list.items.push_back(
        {{who + when + ":", {SayStatement(said), said.holds ? Tone::kPlain : Tone::kMuted}}});
  }
  return {Say("explain.cluster-says"), {std::move(list)}};
}

// Those that the headline has not given.
void AddSimulationSection(const Standing& standing, Document& document) {
  ItemList list;
  if (standing.disagree && standing.twin.starts == true) {
    list.items.push_back({{.body = Say("explain.twin-starts")}});
  }
  for (const Reason& reason : standing.blocker ? standing.twin.reasons : Reasons()) {
    if (Say(reason.message) != Say(standing.summary)) list.items.push_back({{.body = Say(reason.message)}});
  }
  if (list.items.empty()) return;
  Section& section = document.sections.emplace_back(Section{Say("explain.twin-says"), {std::move(list)}});
  if (standing.disagree) {
    section.blocks.emplace_back(Paragraph{.body = {Say("explain.cluster-wins"), Tone::kWatch}});
  }
}

Span RivalNote(const Rival& rival) {
  if (rival.use.IsAllIdle() && rival.use.idle_for) {
    return {Say("explain.idle-for", {{"time", *rival.use.idle_for}}), Tone::kWatch};
  }
  if (rival.waited) return Say("explain.waits-for", {{"time", *rival.waited}});
  return rival.borrows ? Say("explain.borrows") : "";
}

void DropEmptyColumns(Table& table) {
  for (auto column = std::ssize(table.columns); column-- > 0;) {
    if (std::ranges::any_of(table.rows,
                            [&](const Row& row) { return !row.cells.begin()[column].text.empty(); })) {
      continue;
    }
    table.columns.erase(table.columns.begin() + column);
    for (Row& row : table.rows) row.cells.erase(row.cells.begin() + column);
  }
}

void AddRivalsSection(const char* title, const std::vector<Rival>& rivals, int64_t others, const View& view,
                      Document& document) {
  if (rivals.empty() && others == 0) return;
  Table table{{{Say("column.workload")},
               {Say("column.queue"), false, 1},
               {Say("column.gpus"), true},
               {Say("column.utilization"), true},
               {Say("column.detail")}}};
  const bool is_measured =
      std::ranges::any_of(rivals, [](const Rival& rival) { return rival.use.Utilization().has_value(); });
  for (const Rival& rival : rivals) {
    table.rows.push_back({{rival.name.Text(), rival.queue, SizeText(rival.size),
                           is_measured ? PercentCell(rival.use.Utilization()) : "", RivalNote(rival)}});
  }
  DropEmptyColumns(table);
  Section& section = document.sections.emplace_back(
      rivals.empty() ? Section{Say(title)} : ShortSection(title, std::move(table), view, kBriefRivals));
  if (others > 0) section.blocks.emplace_back(Paragraph{.body = Say("explain.others", {{"count", others}})});
}

// Where there is no remedy.
std::string NextStep(const Explanation& explanation) {
  const Standing& standing = explanation.standing;
  for (const Said& said : standing.said) {
    const Statement::Topic topic = said.statement.topic;
    if (said.holds && (topic == Statement::Topic::kBackoff || topic == Statement::Topic::kPreempting)) {
      return Say(TermOf("next", topic));
    }
  }
  const Blocker blocker = standing.blocker.value_or(Blocker::kUnknown);
  const bool is_of_others =
      Has(std::array{Blocker::kQuota, Blocker::kQueueOrder, Blocker::kCapacity, Blocker::kFragmentation},
          blocker);
  if (is_of_others && explanation.alone.fits == false) return Say("next.never");
  return is_of_others && !standing.twin_knows ? Say("next.untried") : Say(TermOf("next", blocker));
}

Section RemediesSection(const ExplainResult& result) {
  const std::vector<Remedy>& remedies = result.explanation.remedies;
  if (remedies.empty()) return {Say("explain.next"), {Paragraph{.body = NextStep(result.explanation)}}};
  ItemList list{.numbered = true};
  for (const Remedy& remedy : remedies) {
    list.items.push_back({{.body = SayRemedy(remedy)}, {}, result.CommandFor(remedy)});
  }
  const Arguments count = {{"count", remedies.size()}};
  return {Say(remedies.front().effect.is_placed ? "explain.remedies" : "explain.remedies-unplaced", count),
          {std::move(list), Paragraph{.body = {Say("explain.remedies-help", count), Tone::kMuted}}}};
}

}  // namespace

Document ExplainDocument(const ExplainResult& result, const View& view) {
  const Explanation& explanation = result.explanation;
  const Standing& standing = explanation.standing;
  Document document{
      .title = Say("explain.title", {{"name", explanation.name.Text()}, {"cluster", explanation.cluster}}),
      .sections = {{"", {Headline(standing)}}}};
  if (ItemList facts = FactsOf(explanation); !facts.items.empty()) {
    document.sections.push_back({"", {std::move(facts)}});
  }
  if (!standing.said.empty()) document.sections.push_back(StatementsSection(standing, view));
  AddSimulationSection(standing, document);
  AddRivalsSection("explain.ahead", explanation.line.ahead, explanation.others_ahead, view, document);
  AddRivalsSection("explain.in-the-way", explanation.in_the_way, explanation.others_in_the_way, view,
                   document);
  if (standing.blocker) document.sections.push_back(RemediesSection(result));
  return document;
}

}  // namespace gpuplan
