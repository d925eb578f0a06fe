#include "commands/command.h"

#include "base/program.h"
#include "commands/common_parameters.h"
#include "commands/status/views.h"

namespace gpuplan {
namespace status {
namespace {

Result<size_t> ParseTop(std::string_view text) {
  const std::optional<int64_t> count = ParseInteger(text);
  if (count > 0) return static_cast<size_t>(count.value_or(0));
  return BadInput(fmt::format("\"{}\" is not a count", Excerpt(text)), "Give a whole number, 1 or more.");
}

std::string FlagUnlessEmpty(std::string_view flag, const std::string& value) {
  return value.empty() ? "" : fmt::format(" {} {}", flag, ShellQuote(value));
}

// The commands that show more, with the sources and the flags that status was given.
class FurtherCommands {
 public:
  FurtherCommands(const Request& request, const Fleet& fleet)
      : request_(request),
        names_cluster_(request.values.Given("cluster") || fleet.clusters.size() + fleet.unread.size() > 1) {}

  [[nodiscard]] std::string Of(Area area) const {
    return Begin(area) + request_.values.Repeat(FilterParameters({"cluster"}));
  }

  [[nodiscard]] std::string Of(const Matter& matter) const {
    const Area area = matter.lead.area;
    About about = matter.lead.finding.about;
    const bool is_one = std::ranges::count(matter.related, Tie::kAlike, &std::pair<Tie, Concern>::first) == 0;
    if (!is_one) about = {about.cluster};
    if (std::ranges::any_of(matter.reliefs, [](const Relief& each) { return each.holders.size() > 1; })) {
      about.ns.clear();
    }
    const std::string cluster = FlagUnlessEmpty("--cluster", names_cluster_ ? about.cluster : "");
    const std::string ns = FlagUnlessEmpty("-n", about.ns);
    switch (area) {
      case Area::kFaults:
        return Begin(area) + cluster + (ns.empty() ? FlagUnlessEmpty("--node", about.node) : ns) +
               " --details";
      case Area::kForecast:  // An action may route to another cluster.
        return Of(area) + " --details";
      case Area::kQueues:
        if (is_one && Has(kOfWaitingJobs, matter.lead.finding.rule)) {
          return fmt::format("{} explain{}{}{} {}", ProgramName(), request_.source_flags, cluster, ns,
                             ShellQuote(about.workload));
        }
        return Begin(area) + cluster + " --details";
      case Area::kWaste:
        return Begin(area) + cluster + ns + " --details";
      case Area::kSetup:
        return Begin(area) + cluster;
      case Area::kCpu:
        break;
    }
    return Begin(area) + cluster + ns +
           FlagUnlessEmpty("--workload", about.workload.substr(about.workload.find('/') + 1));
  }

 private:
  static constexpr std::array kOfWaitingJobs = {"long-wait", "starvation", "job-never-starts", "gang-partial",
                                                "quota-hoarded"};

  [[nodiscard]] std::string Begin(Area area) const {
    return ProgramName() + " " + CommandOf(area).name + request_.source_flags +
           request_.values.Repeat(SharedParameters(area));
  }

  const Request& request_;
  bool names_cluster_;
};

Result<Answer> RunStatus(const Request& request) {
  ASSIGN_OR_RETURN(const size_t top, request.values.Parse("top", ParseTop));
  const auto briefing = std::make_shared<Briefing>();
  Picture& picture = briefing->picture;
  ASSIGN_OR_RETURN(picture, TakePicture(request));
  briefing->left_out = picture.matters.size() - std::min(top, picture.matters.size());
  picture.matters.resize(picture.matters.size() - briefing->left_out);

  Answer answer{.fleet = picture.fleet,
                .notes = std::move(picture.notes),
                .json = [=] { return BriefingJson(*briefing); },
                .document = [=](const View& view) { return BriefingDocument(*briefing, view); },
                .table = [=] { return BriefingTable(*briefing); }};
  const FurtherCommands further(request, *picture.fleet);
  for (const Matter& matter : picture.matters) {
    answer.findings.push_back(matter.lead.finding);
    briefing->commands.push_back(further.Of(matter));
  }
  for (const Area area : AllOf<Area>()) briefing->area_commands[area] = further.Of(area);
  briefing->doctor_command = ProgramName() + " doctor" + request.source_flags;
  return answer;
}

}  // namespace

std::vector<Parameter> StatusParameters() {
  std::vector<Parameter> parameters = InGroup(
      "Status",
      {{.name = "top",
        .value_name = "COUNT",
        .help = "How many things to show",
        .fallback = "5",
        .remote = true},
       {.name = "growth",
        .value_name = "PERCENT",
        .help = "How much the traffic grows",
        .fallback = "30%",
        .remote = true},
       WindowParameter("How far back to look; unless it is given, CPU use is of the last hour", "24h")});
  Append(parameters, IdleRuleParameters());
  Append(parameters, FilterParameters({"cluster"}));
  Append(parameters, ProfilerParameters());
  return parameters;
}

}  // namespace status

Command StatusCommand() {
  return {
      .name = "status",
      .kind = "Status",
      .summary = "The few things that most need attention, across all analyses",
      .examples = {"gpuplan status --demo", "gpuplan status --all-contexts --window 7d --out weekly.html"},
      .parameters = status::StatusParameters(),
      .long_lists = {"items", "findings"},
      .outline = status::BriefingOutline(),
      .run = status::RunStatus};
}

}  // namespace gpuplan
