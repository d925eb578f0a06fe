#include "commands/status/picture.h"

#include "analysis/serving/gain.h"
#include "commands/common_parameters.h"
#include "commands/forecast/request.h"
#include "commands/outcome.h"
#include "commands/twin_support.h"

namespace gpuplan::status {
namespace {

bool HasGap(const std::vector<Note>& notes) {
  return std::ranges::count(notes, Note::Kind::kGap, &Note::kind) > 0;
}

template <typename T>
std::shared_ptr<const T> SharedResult(const Answer& answer) {
  return std::any_cast<std::shared_ptr<const T>>(answer.result);
}

// Asks each command in turn. The clusters are read once, and what one cannot judge does not stop the others.
class Inspection {
 public:
  explicit Inspection(const Request& request) : request_(request) {}

  Result<Picture> Run() && {
    ASSIGN_OR_RETURN(window_, WindowFrom(request_.values));
    ASSIGN_OR_RETURN(settings_.thresholds, IdleRuleFrom(request_.values, settings_.thresholds));
    ASSIGN_OR_RETURN(ForecastQuestion question, Asking(Area::kForecast, ForecastQuestionFrom));
    const auto window = [length = window_](Time clock) { return Interval{clock - length, clock}; };
    ASSIGN_OR_RETURN(picture_.fleet, request_.load({.autoscalers = true,
                                                    .demand = true,
                                                    .scheduling = true,
                                                    .statements = true,
                                                    .serving = true,
                                                    .setup = true,
                                                    .window = window}));
    picture_.currency = settings_.prices.currency;
    RETURN_IF_ERROR(AskFaults());
    RETURN_IF_ERROR(AskSetup());
    RETURN_IF_ERROR(AskWaste());
    RETURN_IF_ERROR(AskQueues());
    RETURN_IF_ERROR(AskForecast(std::move(question)));
    RETURN_IF_ERROR(Ask(Area::kCpu, CommandOf(Area::kCpu).run).map([&](const Answer& answer) {
      Keep(Area::kCpu, answer.findings);
    }));
    if (std::ranges::any_of(reliefs_, &Relief::HasEffect)) AddNote(Note::Kind::kAssumption, {"status.tried"});
    picture_.prices_assumed = std::ranges::any_of(
        picture_.notes, [](const Note& note) { return note.message.id == "note.prices-assumed"; });
    picture_.matters = JoinAndRank(std::move(concerns_), reliefs_, picture_.currency);
    return std::move(picture_);
  }

 private:
  void AddNote(Note::Kind kind, Message message) { picture_.notes.push_back({kind, "", std::move(message)}); }

  // As the area's own command would be asked, but of the clusters that were read already.
  template <typename Function>
  std::invoke_result_t<const Function&, const Request&> Asking(Area area, const Function& function) const {
    NameMap<std::vector<std::string>> given;
    for (const Parameter& parameter : SharedParameters(area)) {
      if (request_.values.Given(parameter.name)) given[parameter.name] = request_.values.All(parameter.name);
    }
    const Values values(CommandOf(area).parameters, std::move(given));
    return function(
        {.values = values,
         .settings = request_.settings,
         .load = [this](const Needs& needs) { return picture_.fleet->For(needs, request_.progress); },
         .source_flags = request_.source_flags,
         .progress = request_.progress,
         .reads_files = request_.reads_files,
         .served = request_.sources != nullptr ? request_.sources : request_.served});
  }

  Result<Answer> Ask(Area area, const std::function<Result<Answer>(const Request&)>& run) {
    Result<Answer> answer = Asking(area, run);
    if (!answer && answer.error().kind != Error::Kind::kUnavailable) return answer;
    if (!answer) {
      const Error error = answer.error();
      answer = Answer{.fleet = picture_.fleet,
                      .unjudged = Unjudged{{"word.text", {{"text", error.message}}},
                                           {"word.text", {{"text", error.remedy}}}}};
    }
    Record(area, *answer->fleet, answer->notes, answer->unjudged);
    return answer;
  }

  void Record(Area area, const Fleet& fleet, std::vector<Note> notes,
              const std::optional<Unjudged>& unjudged) {
    // What a command chose for its own report is not worth a line on stderr here.
    for (Note& note : notes) {
      if (note.kind == Note::Kind::kChoice) note.kind = Note::Kind::kAssumption;
    }
    Append(notes, fleet.notes);
    picture_.areas[area] = {.unjudged = unjudged, .complete = !unjudged && !HasGap(notes)};
    Append(picture_.notes, std::move(notes));
    if (!unjudged) return;
    AddNote(Note::Kind::kGap,
            {"status.unjudged",
             {{"area", TermOf("area", area)}, {"cause", unjudged->cause}, {"remedy", unjudged->remedy}}});
  }

  [[nodiscard]] bool IsAnothers(const About& about) const {
    return !about.ns.empty() && std::ranges::any_of(picture_.fleet->clusters, [&](const ClusterView& view) {
      return view.inputs.name == about.cluster && view.inputs.IsAnonymous(about.ns);
    });
  }

  void Keep(Area area, const std::vector<Finding>& findings) {
    AreaState& state = picture_.areas[area];
    for (const Finding& finding : findings) {
      if (finding.severity == Severity::kNormal || IsMuted(finding, settings_.muted) ||
          IsAnothers(finding.about)) {
        continue;
      }
      ++state.findings;
      state.worst = std::max(state.worst, finding.severity);
      concerns_.push_back({area, finding});
      if (area == Area::kForecast && picture_.forecast) {
        concerns_.back().actions = ActionsFor(finding, *picture_.forecast);
      }
    }
  }

  Status AskFaults() {
    ASSIGN_OR_RETURN(const Answer answer, Ask(Area::kFaults, CommandOf(Area::kFaults).run));
    const auto* inventory = answer.ResultAs<Inventory>();
    if (inventory == nullptr) return Ok();
    picture_.gpus = inventory->summary;
    Notes notes;
    Keep(Area::kFaults, WithLostGpusPriced(answer.findings, inventory->incidents, answer.fleet->clusters,
                                           settings_.prices, notes));
    Append(picture_.notes, notes.Take());
    return Ok();
  }

  Status AskSetup() {
    ASSIGN_OR_RETURN(const auto fleet,
                     picture_.fleet->For({.setup = true, .telemetry = false}, request_.progress));
    std::vector<Note> all_notes;
    std::vector<Finding> findings;
    std::optional<Unjudged> unjudged = Unjudged{{"status.no-nodes"}, {"status.no-objects-remedy"}};
    for (const ClusterView& view : fleet->clusters) {
      if (!view.inputs.objects.Listed("Node") && view.inputs.snapshots.empty()) continue;
      unjudged.reset();
      Notes notes(view.inputs.name);
      Append(findings, WithLostGpusPriced(SetupFindings(view, fleet->clock, notes), {}, fleet->clusters,
                                          settings_.prices, notes));
      Append(all_notes, notes.Take());
    }
    Record(Area::kSetup, *fleet, std::move(all_notes), unjudged);
    Keep(Area::kSetup, findings);
    return Ok();
  }

  Status AskWaste() {
    ASSIGN_OR_RETURN(const Answer answer, Ask(Area::kWaste, CommandOf(Area::kWaste).run));
    if (!answer.unjudged) picture_.waste = SharedResult<Waste>(answer);
    Keep(Area::kWaste, answer.findings);
    return Ok();
  }

  // Only what will be reported is worth a try.
  [[nodiscard]] Candidates CandidatesIn(const std::string& cluster) const {
    Candidates candidates;
    std::vector<JobName> idle;
    for (const Concern& concern : concerns_) {
      const About& about = concern.finding.about;
      if (about.cluster != cluster) continue;
      if (concern.finding.rule == "idle-holder") idle.push_back({about.ns, about.workload});
      if (!about.node.empty() && !Has(candidates.nodes, about.node)) candidates.nodes.push_back(about.node);
    }
    if (!picture_.waste) return candidates;
    for (const IdleHolder* holder : picture_.waste->With(Verdict::kIdle)) {
      if (holder->cluster == cluster && Has(idle, JobName{holder->ns, holder->workload})) {
        candidates.holders.push_back(holder);
      }
    }
    return candidates;
  }

  Status AskQueues() {
    ASSIGN_OR_RETURN(const auto fleet, picture_.fleet->For(NeedsOfQueues(window_), request_.progress));
    std::vector<Note> all_notes;
    std::vector<Finding> findings;
    bool knows_any = false;
    bool knows_all = fleet->unread.empty();
    int64_t waiting = 0;
    for (const ClusterView& view : fleet->clusters) {
      const bool knows_jobs = view.inputs.objects.Listed("Pod") || view.inputs.objects.Listed("Workload");
      knows_any |= knows_jobs;
      knows_all &= knows_jobs;
      Notes notes(view.inputs.name);
      const Scene scene(view, settings_, fleet->clock, {}, notes);
      QuotaReport report;
      AddQuotas(scene, report, notes);
      waiting += std::ssize(report.waiting) + report.others_waiting;
      Append(findings, QueueFindings(report));
      Append(reliefs_, TryReliefs(scene, report.waiting, CandidatesIn(view.inputs.name), notes));
      Append(all_notes, notes.Take());
    }
    if (knows_all) picture_.waiting_jobs = waiting;
    Record(
        Area::kQueues, *fleet, std::move(all_notes),
        knows_any ? std::nullopt : std::optional(Unjudged{{"status.no-pods"}, {"status.no-objects-remedy"}}));
    Keep(Area::kQueues, findings);
    return Ok();
  }

  Status AskForecast(ForecastQuestion question) {
    for (const Relief& relief : reliefs_) question.request.releases.push_back(relief.release);
    ASSIGN_OR_RETURN(const Answer answer, Ask(Area::kForecast, [&](const Request& asked) {
                       return AnswerForecast(asked, question);
                     }));
    if (!answer.unjudged) picture_.forecast = SharedResult<serving::Report>(answer);
    Keep(Area::kForecast, answer.findings);
    for (size_t at = 0; picture_.forecast && at < reliefs_.size(); ++at) AddGain(at, *picture_.forecast);
    return Ok();
  }

  void AddGain(size_t at, const serving::Report& report) {
    Relief& relief = reliefs_[at];
    if (at < report.gains.size()) relief.gain = report.gains[at];
    // The linear method does not know what the jobs that start would take.
    if (!relief.gain.shifts.empty() || !relief.starts.empty()) return;
    for (const ClusterView& view : picture_.fleet->clusters) {
      if (view.cluster.name == relief.release.cluster) {
        relief.gain = serving::LinearGainOf(relief.release, view, report.forecast);
      }
    }
  }

  const Request& request_;
  Settings settings_ = request_.settings;
  Duration window_{};
  Picture picture_;
  std::vector<Concern> concerns_;
  std::vector<Relief> reliefs_;
};

}  // namespace

const Command& CommandOf(Area area) {
  constexpr std::array kNames = {"inventory", "forecast", "quota", "waste", "assess", "cpu"};
  return *std::ranges::find(Commands(), kNames.at(static_cast<size_t>(area)), &Command::name);
}

std::vector<Parameter> SharedParameters(Area area) {
  std::vector<Parameter> shared = StatusParameters();
  std::erase_if(shared, [&](const Parameter& each) {
    return each.name == "cluster" ||
           std::ranges::count(CommandOf(area).parameters, each.name, &Parameter::name) == 0;
  });
  return shared;
}

std::optional<double> Picture::BusyRatio() const {
  constexpr double kMostUnknown = 0.01;
  if (!waste) return std::nullopt;
  const Hours& hours = waste->showback.Total().hours;
  return hours[Use::kUnknown] <= kMostUnknown * hours.Total() ? ShareOf(hours[Use::kBusy], hours.Total())
                                                              : std::nullopt;
}

std::optional<double> Picture::IdleCostPerMonth() const {
  if (!waste) return std::nullopt;
  double sum = 0;
  for (const IdleHolder& holder : waste->holders) {
    if (holder.verdict != Verdict::kIdle) continue;
    if (!holder.cost_per_month) return std::nullopt;
    sum += *holder.cost_per_month;
  }
  return sum > 0 || areas.at(Area::kWaste).complete ? std::optional(sum) : std::nullopt;
}

const PoolForecast* Picture::FirstToBreak() const {
  return forecast ? forecast->forecast.Earliest() : nullptr;
}

Result<Picture> TakePicture(const Request& request) { return Inspection(request).Run(); }

}  // namespace gpuplan::status
