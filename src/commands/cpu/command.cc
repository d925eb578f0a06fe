#include "commands/command.h"

#include "analysis/cpu/cluster_use.h"
#include "commands/common_parameters.h"
#include "commands/cpu/inputs.h"
#include "commands/cpu/views.h"
#include "fleet/anonymous.h"
#include "sources/files/dumps.h"
#include "sources/system.h"

namespace gpuplan {
namespace cpu {
namespace {

constexpr int kUtilizationSteps = 12;

// Everything that one request reads, in the order in which it is needed.
class Inquiry {
 public:
  Inquiry(const Request& request, Report& report)
      : request_(request),
        values_(request.values),
        report_(report),
        sources_(request.sources != nullptr ? request.sources : request.served),
        scope_{values_.All("workload"), values_.All("namespace"), values_.All("pod"),
               values_.All("container"), values_.All("node")} {}

  Result<Answer> Run() && {
    ASSIGN_OR_RETURN(report_.rate, RateFrom(request_, notes_));
    report_.gpu_currency = request_.settings.prices.currency;
    Answer answer;
    if (values_.Given("save-rate")) {
      ASSIGN_OR_RETURN(const Content file, RateToSave(request_, report_.rate));
      answer.files_to_save.push_back(file);
      notes_.Chose("cpu.rate-saved", {{"path", file.name}});
    }
    ASSIGN_OR_RETURN(window_, WindowFrom(values_));
    ASSIGN_OR_RETURN(profiles_, ReadGiven(request_, report_, notes_));
    const bool only_saves =
        values_.Given("save-rate") && profiles_.main.empty() && !HasProfiler() && !NamesACluster();
    if (!only_saves) {
      RETURN_IF_ERROR(Gather());
      answer.unjudged = WhatIsMissing();
    }
    if (values_.Given("source-dir")) {
      RETURN_IF_ERROR(ListSources(values_.Text("source-dir"), report_, notes_));
    }
    answer.fleet = fleet_;
    answer.findings = Findings(report_);
    answer.notes = notes_.Take();
    return answer;
  }

 private:
  [[nodiscard]] bool HasProfiler() const { return sources_ != nullptr && sources_->profiler.NamesOne(); }

  // Profiles alone need no cluster, so then the current context is not read unasked.
  [[nodiscard]] bool NamesACluster() const {
    if (request_.sources == nullptr) return !values_.Given("profile") || !scope_.workloads.empty();
    const SourceOptions& sources = *request_.sources;
    return sources.demo || !sources.files.empty() || sources.kube.NamesACluster() ||
           !sources.dce.host.empty() || values_.Given("prometheus") || values_.Given("kubeconfig") ||
           values_.Given("cluster");
  }

  Status Gather() {
    const bool has_files = !profiles_.main.empty();
    if (has_files && request_.sources != nullptr && HasProfiler()) {
      return BadInput("profiles cannot be mixed with --pyroscope or --parca",
                      "Give a file as --base, or leave one out.");
    }
    if (NamesACluster() || (!has_files && !HasProfiler())) {
      RETURN_IF_ERROR(LoadClusters());
    } else if (has_files && values_.Given("window")) {
      return BadInput("--window is for a live source", "Give the time that a file covers as --duration.");
    }
    RETURN_IF_ERROR(has_files ? RankFiles() : (HasProfiler() ? RankProfiler() : RankMetrics()));
    const Consumer* chosen = report_.Chosen();
    if (!has_files && chosen != nullptr) profiles_.main = chosen->profiles;
    if (!profiles_.base.empty() && chosen != nullptr && chosen->profiles.empty()) {
      return BadInput("--base: there is no profile to compare it with", "Give the newer profile too.");
    }
    NoteMoney();
    return Analyze(report_, profiles_, scope_, notes_);
  }

  Status LoadClusters() {
    const auto window = [length = window_](Time clock) { return Interval{clock - length, clock}; };
    ASSIGN_OR_RETURN(fleet_, request_.load({.past = {{Signal::kUtilization, window_, kUtilizationSteps},
                                                     {Signal::kEngineActive, window_, kUtilizationSteps}},
                                            .window = window}));
    const Range range = UseRange(window_, fleet_->clock.value_or(Time()));
    if (fleet_->clock) report_.window = {range.start, range.end};
    for (const ClusterView& view : fleet_->clusters) {
      Notes notes(view.cluster.name);
      request_.progress(view.cluster.name, "history");
      Append(workloads_, ConsumersOfCluster(view, scope_, request_.settings, range, notes));
      request_.progress(view.cluster.name, "");
      notes_.Adopt(notes);
    }
    return Ok();
  }

  Status RankFiles() {
    ASSIGN_OR_RETURN(report_.consumers, ConsumersOfProfiles(report_.frames, profiles_.main, scope_, notes_));
    for (Consumer& consumer : report_.consumers) Link(consumer, workloads_, notes_);
    Rank(report_.consumers, notes_);
    report_.chosen = Choose(report_.consumers);
    const Consumer* chosen = report_.Chosen();
    if (!workloads_.empty() && chosen != nullptr && chosen->cluster.empty()) {
      notes_.Warn("cpu.not-linked", {{"name", chosen->name}});
    }
    return Ok();
  }

  Status RankProfiler() {
    const Time end = std::chrono::floor<std::chrono::seconds>(sources_->at.value_or(Now()));
    report_.window = {end - window_, end};
    std::optional<std::vector<std::string>> visible;
    for (const ClusterView& view : fleet_->clusters) visible = FirstOf(visible, view.inputs.visible);
    // A viewer's limits come with the clusters, so without one there is no telling what may be shown.
    if (request_.sources == nullptr && fleet_->clusters.empty()) return Ok();
    request_.progress("profiler", "profiles");
    const Status read = ReadProfiler(*sources_, scope_, visible, !values_.Given("window"), report_, notes_);
    request_.progress("profiler", "");
    if (!read) return Failure(visible ? HiddenError(read.error()) : read.error());
    for (Consumer& consumer : report_.consumers) Link(consumer, workloads_, notes_);
    return Ok();
  }

  Status RankMetrics() {
    std::ranges::copy_if(workloads_, std::back_inserter(report_.consumers), [&](const Consumer& each) {
      return each.cores && scope_.HasWorkload(each.ns, each.name);
    });
    Rank(report_.consumers, notes_);
    report_.chosen = Choose(report_.consumers);
    return fleet_->is_demo ? ReadSampleProfile(report_, notes_) : Ok();
  }

  void NoteMoney() {
    const std::vector<Consumer>& all = report_.consumers;
    if (std::ranges::any_of(all, [](const Consumer& each) { return each.cores.has_value(); })) {
      notes_.Assume("cpu.if-sustained");
    }
    if (std::ranges::any_of(all,
                            [](const Consumer& each) { return each.gpus && each.gpus->price_is_assumed; })) {
      notes_.Assume("note.prices-assumed", {{"date", kAssumedPricesDate}});
    }
  }

  [[nodiscard]] std::optional<Unjudged> WhatIsMissing() const {
    if (!report_.consumers.empty()) return std::nullopt;
    const auto has_use = [&](const ClusterView& view) {
      const auto uses = view.history->ReadCpuUse(UseRange(window_, fleet_->clock.value_or(Time())));
      return uses && !uses->empty();
    };
    const bool is_filtered =
        std::ranges::any_of(std::array{"workload", "namespace", "pod", "container", "node"},
                            [&](const char* flag) { return values_.Given(flag); });
    const bool has_profiles = !profiles_.main.empty() || HasProfiler();
    if (is_filtered && (has_profiles || std::ranges::any_of(fleet_->clusters, has_use))) {
      return Unjudged{{"cpu.nothing-matches"}, {"cpu.nothing-matches-remedy"}};
    }
    if (has_profiles) return Unjudged{{"cpu.nothing-profiled"}, {"cpu.nothing-profiled-remedy"}};
    return Unjudged{{"cpu.no-metrics"}, {"cpu.no-metrics-remedy"}};
  }

  const Request& request_;
  const Values& values_;
  Report& report_;
  const SourceOptions* sources_;
  Scope scope_;
  Notes notes_;
  Duration window_{};
  Companions profiles_;
  std::shared_ptr<const Fleet> fleet_ = std::make_shared<Fleet>();
  std::vector<Consumer> workloads_;  // Of the clusters.
};

Result<Answer> RunCpu(const Request& request) {
  const auto report = std::make_shared<Report>();
  ASSIGN_OR_RETURN(Answer answer, Inquiry(request, *report).Run());
  report->DropStacks();
  answer.json = [report] { return ReportJson(*report); };
  answer.document = [report](const View& view) { return ReportDocument(*report, view); };
  answer.table = [report] { return ReportTable(*report); };
  return answer;
}

Parameter ProfileParameter(const char* name, const char* help) {
  return {.name = name,
          .value_name = "[NAME=]PROFILE",
          .help = help,
          .kind = Parameter::Kind::kRepeated,
          .remote = true,
          .is_content = true};
}

Parameter RemoteParameter(const char* name, const char* value_name, const char* help,
                          Parameter::Kind kind = Parameter::Kind::kValue) {
  return {.name = name, .value_name = value_name, .help = help, .kind = kind, .remote = true};
}

std::vector<Parameter> CpuParameters() {
  using enum Parameter::Kind;
  std::vector<Parameter> all = InGroup(
      "Profiles",
      {ProfileParameter("profile",
                        "pprof, perf script, folded stacks, speedscope, .cpuprofile or OTLP; on the "
                        "command line a file, - or a /debug/pprof URL"),
       RemoteParameter("profile-name", "NAME",
                       "What to call each profile, in order; by default its file's name", kRepeated),
       RemoteParameter("merge", "", "Add the profiles up as one workload, and do not rank them", kSwitch),
       ProfileParameter("base", "A profile from before a change, to compare with"),
       ProfileParameter("allocations", "An allocation profile, to name the sites"),
       RemoteParameter("sample-rate", "HZ", "Samples a second, of a profile that does not say"),
       RemoteParameter("duration", "DURATION",
                       "The time that the profiles cover; of a URL, how long to record (30s)"),
       RemoteParameter("sample-type", "NAME",
                       "The type or event to read, or what a file holds: cpu, wall, lock, alloc"),
       {.name = "source-dir", .value_name = "DIR", .help = "Show the hot lines of the code in this folder"}});
  all.front().is_positional = true;
  all.front().claims_file = IsProfileFile;
  Append(all,
         InGroup("Price", {RemoteParameter("vcpu-rate", "PRICE", "Of one vCPU for an hour; by default $0.04"),
                           {.name = "save-rate",
                            .help = "Write the rate to AGENTS.md or CLAUDE.md, for later runs",
                            .kind = kSwitch}}));
  Append(all, ProfilerParameters());
  std::vector<Parameter> filters = FilterParameters({"cluster", "node", "namespace"});
  filters.back().help = "Only these namespaces";
  Append(filters,
         {RemoteParameter("workload", "[KIND/]NAME", "Only these workloads; of one file, whose it is", kList),
          RemoteParameter("pod", "NAME", "Only these pods", kList),
          RemoteParameter("container", "NAME", "Only these containers", kList),
          WindowParameter("The time to read of a profiler or of Prometheus", "1h")});
  Append(all, InGroup("Filters", std::move(filters)));
  return all;
}

}  // namespace
}  // namespace cpu

Command CpuCommand() {
  return {.name = "cpu",
          .kind = "Cpu",
          .summary = "Who burns CPU, why, what it costs, and the fix",
          .examples = {"gpuplan cpu --demo", "gpuplan cpu cpu.pb.gz --source-dir .",
                       "gpuplan cpu after.pb.gz --base before.pb.gz --out cpu.html",
                       "gpuplan cpu --pyroscope URL --workload payments"},
          .parameters = cpu::CpuParameters(),
          .long_lists = {"consumers", "functions"},
          .outline = cpu::ReportOutline(),
          .run = cpu::RunCpu,
          .is_answered_ahead = false};
}

}  // namespace gpuplan
