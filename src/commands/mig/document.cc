#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "commands/mig/views.h"
#include "commands/outcome.h"
#include "report/glyphs.h"
#include "report/words.h"

namespace gpuplan::mig {
namespace {

std::string Repeated(int64_t count, const std::string& text) {
  return count == 1 ? text : fmt::format("{} × {}", count, text);
}

std::string GpuText(const CutGpu& gpu) {
  const SlicesByProfile counts = CountSlices(gpu);
  std::vector<std::string> parts;
  for (const auto& [profile, count] : std::views::reverse(counts)) parts.push_back(Repeated(count, profile));
  return "[" + Join(parts, " + ") + "]";
}

Paragraph Headline(const FleetPlan& plan) {
  const Totals& totals = plan.totals;
  if (!plan.is_judged) return {.body = Say("mig.unjudged")};
  const std::string bound = Say(totals.gap > 0 ? "mig.gap" : (totals.is_best ? "mig.best" : "mig.most"),
                                {{"most", totals.freed + totals.gap}});
  if (totals.freed == 0) return {Say("mig.nothing"), totals.gap > 0 ? bound : ""};
  const std::string lead =
      totals.saving_per_month
          ? Say("mig.frees-worth",
                {{"gpus", totals.freed}, {"saving", Money{*totals.saving_per_month, plan.currency}}})
          : Say("mig.frees", {{"gpus", totals.freed}});
  const std::string price =
      Say("mig.price", {{"nodes", totals.drains}, {"workloads", totals.resizes}, {"pods", totals.restarts}});
  return {{lead, Tone::kGood}, price + " " + bound};
}

Table ModelTable(const FleetPlan& plan) {
  Table table{{{Say("column.cluster")},
               {Say("column.model")},
               {Say("mig.column.sharing")},
               {Say("column.gpus"), true},
               {Say("mig.column.free-now"), true},
               {Say("mig.column.free-after"), true},
               {Say("mig.column.drains"), true},
               {Say("mig.column.saving"), true}}};
  for (const Runbook& book : plan.clusters) {
    for (const ModelResult& model : book.plan.models) {
      if (model.Freed() == 0) continue;
      table.rows.push_back(
          {{book.plan.cluster, model.model, Say(TermOf("mig.sharing", model.sharing)), CountCell(model.gpus),
            CountCell(model.free_before), CountCell(model.free_after), CountCell(model.drains),
            MoneyCell(model.saving_per_month, plan.currency, false)}});
    }
  }
  return table;
}

// One that fails stops the rest, so that a node is never relabelled under its pods.
Code Script(std::vector<std::string> commands) {
  for (std::string& command : commands) command = Printable(command);
  return {"sh", Join(commands, " &&\n") + "\n"};
}

std::string DrainText(const Drain& drain) {
  std::string text = Say(drain.is_recut ? "mig.step-recut" : "mig.step-drain",
                         {{"node", drain.node->meta.name}, {"layout", LayoutText(drain)}});
  if (!drain.bare_pods.empty()) text += " " + Say("mig.bare-pods", {{"names", Join(drain.bare_pods, ", ")}});
  return text;
}

Item ResizeItem(const Resize& resize, const std::string& patch, bool loses_work) {
  std::vector<std::string> selector;
  for (const auto& [key, value] : resize.selector.Entries())
    selector.push_back(fmt::format("{}={}", key, value));
  const Arguments arguments = {{"pods", resize.pods.size()},
                               {"from", resize.from_size.empty() ? Say("mig.whole-gpu") : resize.from_size},
                               {"size", resize.size},
                               {"memory", std::round(resize.peak_memory_mib / 102.4) / 10},
                               {"activity", Ratio{resize.peak_activity}},
                               {"resource", resize.resource},
                               {"selector", Join(selector, ",")}};
  Item item{{fmt::format("{}/{}:", resize.ns, resize.workload), Say("mig.resize", arguments)}, {}, patch};
  if (patch.empty()) item.details.push_back(Say("mig.by-hand", arguments));
  if (resize.workload.starts_with("StatefulSet/")) item.details.push_back(Say("mig.stateful"));
  if (loses_work) item.details.push_back(Say("mig.loses-work"));
  return item;
}

// By the drain that they follow.
std::map<std::optional<size_t>, ItemList> ResizeLists(const Runbook& book) {
  const Changes& changes = book.plan.changes;
  std::vector<bool> loses_work(changes.resizes.size());
  for (const Restart& restart : changes.restarts) {
    if (restart.resize && restart.loses_work) loses_work[*restart.resize] = true;
  }
  std::map<std::optional<size_t>, ItemList> lists;
  for (size_t i = 0; i < changes.resizes.size(); ++i) {
    const Resize& resize = changes.resizes[i];
    lists[resize.after_drain].items.push_back(ResizeItem(resize, book.patches[i], loses_work[i]));
  }
  return lists;
}

// A workload is changed as soon as it has somewhere to go, so that it does not wait for every node.
Section StepsSection(const Runbook& book) {
  Section section{Say("mig.steps", {{"cluster", book.plan.cluster}}),
                  {Paragraph{.body = Say("mig.steps-order")}}};
  int number = 0;
  const auto step = [&](std::string text, Block block) {
    section.blocks.emplace_back(Paragraph{Say("mig.step", {{"number", ++number}}), std::move(text)});
    section.blocks.push_back(std::move(block));
  };
  const std::map<std::optional<size_t>, ItemList> resizes = ResizeLists(book);
  const auto resize_after = [&](std::optional<size_t> drain) {
    if (const ItemList* list = FindOrNull(resizes, drain)) step(Say("mig.step-resize"), *list);
  };
  if (!book.operator_patch.empty()) step(Say("mig.step-configure"), Script({book.operator_patch}));
  resize_after(std::nullopt);
  for (size_t i = 0; i < book.nodes.size(); ++i) {
    step(DrainText(book.plan.changes.drains[i]), Script(book.nodes[i].commands));
    resize_after(i);
  }
  return section;
}

// Those that restart with the devices that they have.
void AddBystanders(const Changes& changes, Section& section) {
  std::vector<std::string> pods;
  std::vector<std::string> losers;
  for (const Restart& restart : changes.restarts) {
    if (!restart.resize)
      (restart.loses_work ? losers : pods).push_back(restart.pod->meta.ns + "/" + restart.pod->meta.name);
  }
  for (const auto& [id, names] :
       {std::pair("mig.bystanders", &pods), std::pair("mig.bystanders-lose", &losers)}) {
    if (names->empty()) continue;
    section.blocks.emplace_back(
        Paragraph{.body = Say(id, {{"count", names->size()}, {"names", JoinSome(*names)}})});
  }
}

template <typename Why>
void AddReasons(const char* title, const char* prefix, const std::map<Why, std::vector<std::string>>& names,
                Document& document) {
  ItemList list;
  for (const auto& [why, some] : names)
    list.items.push_back({{Say(TermOf(prefix, why)) + ":", JoinSome(some, 4)}});
  if (!names.empty()) document.sections.push_back({Say(title), {std::move(list)}});
}

void AddWhatStays(const FleetPlan& plan, Document& document) {
  std::map<Unchanged, std::vector<std::string>> workloads;
  std::map<Spared, std::vector<std::string>> nodes;
  for (const Runbook& book : plan.clusters) {
    const std::string prefix = plan.clusters.size() > 1 ? book.plan.cluster + "/" : "";
    for (const UnchangedWorkload& each : book.plan.unchanged) {
      workloads[each.why].push_back(fmt::format("{}{}/{}", prefix, each.ns, each.workload));
    }
    for (const SparedNode& node : book.plan.spared) {
      nodes[node.why].push_back(node.pod.empty() ? node.name : fmt::format("{} ({})", node.name, node.pod));
    }
  }
  AddReasons("mig.unchanged", "mig.unchanged", workloads, document);
  AddReasons("mig.spared", "mig.spared", nodes, document);
}

}  // namespace

std::string LayoutText(const Drain& drain) {
  if (drain.replicas > 1) return Say("mig.replicas", {{"gpus", drain.gpus}, {"replicas", drain.replicas}});
  std::vector<std::string> parts;
  for (auto run = drain.cut.begin(); run != drain.cut.end();) {
    const std::string text = GpuText(*run);
    const auto end =
        std::find_if(run, drain.cut.end(), [&](const CutGpu& gpu) { return GpuText(gpu) != text; });
    parts.push_back(Repeated(end - run, text));
    run = end;
  }
  const int64_t whole = drain.gpus - std::ssize(drain.cut);
  if (whole > 0) parts.push_back(Say("mig.whole", {{"count", whole}}));
  return Join(parts, ", ");
}

Document PlanDocument(const FleetPlan& plan, const std::vector<Finding>& findings) {
  Document document{.title = Say("mig.title"), .sections = {{.blocks = {Headline(plan)}}}};
  if (Table table = ModelTable(plan); !table.rows.empty())
    document.sections.front().blocks.emplace_back(std::move(table));
  if (!findings.empty()) {
    ItemList list;
    std::ranges::transform(findings, std::back_inserter(list.items), FindingItem);
    document.sections.push_back({Say("mig.findings"), {std::move(list)}});
  }
  for (const Runbook& book : plan.clusters) {
    if (book.plan.changes.drains.empty() && book.plan.changes.resizes.empty()) continue;
    document.sections.push_back(StepsSection(book));
    AddBystanders(book.plan.changes, document.sections.back());
  }
  AddWhatStays(plan, document);
  return document;
}

}  // namespace gpuplan::mig
