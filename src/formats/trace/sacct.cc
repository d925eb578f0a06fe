// The output of Slurm's `sacct --parsable2`.

#include <cmath>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "formats/trace/read.h"

namespace gpuplan::replay {
namespace {

constexpr std::string_view kSacctHeader =
    "JobIDRaw|Account|Submit|Eligible|Start|End|NNodes|ReqTRES|AllocTRES";

// A job's totals.
struct Tres {
  Ask sum;
  int64_t nodes = 0;
};

// "512G". A bare number is in MiB.
std::optional<double> SlurmMib(std::string_view text) {
  const size_t power = text.empty() ? std::string_view::npos : std::string_view("KMGTP").find(text.back());
  if (power == std::string_view::npos) return ParseNumber(text);
  const std::optional<double> number = ParseNumber(text.substr(0, text.size() - 1));
  return number ? std::optional(*number * std::pow(1024, static_cast<double>(power) - 1)) : std::nullopt;
}

std::optional<double> TresAmount(std::string_view name, std::string_view text) {
  const bool is_memory = name == "mem";
  const std::optional<double> amount = is_memory ? SlurmMib(text) : ParseNumber(text);
  return amount <= (is_memory ? kMostMemoryMib : kMostCores) ? amount : std::nullopt;
}

// "cpu=64,gres/gpu=16,gres/gpu:a100=16,mem=512G,node=2". The typed GPUs repeat the untyped ones.
std::optional<Tres> ParseTres(std::string_view text) {
  Tres tres;
  int64_t typed = 0;
  for (const std::string_view entry : Split(text, ',')) {
    const size_t equals = entry.find('=');
    if (equals == std::string_view::npos) return std::nullopt;
    std::string_view name = entry.substr(0, equals);
    const bool is_typed = ConsumePrefix(name, "gres/gpu:");
    if (!is_typed && !Has(std::array{"cpu", "mem", "node", "gres/gpu"}, name)) continue;
    const double value = TresAmount(name, entry.substr(equals + 1)).value_or(-1);
    if (value < 0) return std::nullopt;
    if (is_typed) {
      typed += std::llround(value);
      tres.sum.models += fmt::format("{}{}", tres.sum.models.empty() ? "" : "|", name);
    }
    if (name == "cpu") tres.sum.cpu = std::llround(value * 1000);
    if (name == "mem") tres.sum.memory_mib = std::llround(value);
    if (name == "node") tres.nodes = std::llround(value);
    if (name == "gres/gpu") tres.sum.gpus = std::llround(value);
  }
  if (tres.sum.gpus == 0) tres.sum.gpus = typed;
  return tres.sum.gpus <= kMostJobGpus && tres.nodes <= limits::kPodsPerSet ? std::optional(tres)
                                                                            : std::nullopt;
}

class SacctReader {
 public:
  SacctReader(const Sheet& sheet, Timing timing, Notes& notes)
      : sheet_(sheet),
        timing_(timing),
        submits_(sheet.Times(sheet.Find({"submit"}), notes)),
        eligibles_(sheet.Times(sheet.Find({"eligible"}), notes)),
        starts_(sheet.Times(sheet.Find({"start"}), notes)),
        ends_(sheet.Times(sheet.Find({"end"}), notes)) {}

  Result<Trace> Read(SkippedRecords& skipped, Notes& notes) && {
    ASSIGN_OR_RETURN(id_, sheet_.Require({"jobidraw", "jobid"}, kSacctHeader));
    ASSIGN_OR_RETURN(submit_, sheet_.Require({"submit"}, kSacctHeader));
    ASSIGN_OR_RETURN(start_, sheet_.Require({"start"}, kSacctHeader));
    RETURN_IF_ERROR(sheet_.Require({"end", "elapsedraw", "elapsed"}, kSacctHeader));
    RETURN_IF_ERROR(
        sheet_.ForEachRow(skipped, [&](const TextRow& row, size_t index) { return Add(row, index); }));
    if (trace_.jobs.empty() && never_ran_ == 0) {
      return Unavailable("none of its jobs has GPUs",
                         "Slurm records them only if AccountingStorageTRES has gres/gpu.");
    }
    if (never_ran_ > 0) notes.Warn("replay.never-ran", {{"count", never_ran_}});
    if (unfinished_ > 0) notes.Warn("replay.still-running", {{"count", unfinished_}});
    if (without_gpus_ > 0) notes.Assume("replay.without-gpus", {{"count", without_gpus_}});
    return std::move(trace_);
  }

 private:
  // What it got, and the models that it asked for.
  [[nodiscard]] Result<Tres> TresIn(const TextRow& row) const {
    const std::optional<Tres> asked = ParseTres(Sheet::Text(row, asked_));
    const std::optional<Tres> given = ParseTres(Sheet::Text(row, given_));
    if (!asked || !given) return sheet_.Bad(row, (asked ? given_ : asked_).value_or(id_));
    Tres tres = Sheet::Text(row, given_).empty() ? *asked : *given;
    tres.sum.models = asked->sum.models;
    if (tres.nodes == 0) {
      ASSIGN_OR_RETURN(tres.nodes, sheet_.Whole(row, nodes_, limits::kPodsPerSet, 0));
    }
    return tres;
  }

  // Whether it ran. A job that waits for another, or for its begin time, is not yet waiting for GPUs.
  Result<bool> AddTimes(const TextRow& row, size_t index, TraceJob& job) {
    const std::optional<Time> submit = std::max(submits_[index], eligibles_[index]);
    const std::optional<Time>& start = starts_[index];
    const std::optional<Time>& end = ends_[index];
    if (!submit) return sheet_.Bad(row, submit_);
    if (!start) {
      const bool says_so = Has(std::array{"", "Unknown", "None"}, row.Cell(start_.index));
      return says_so ? Result<bool>(false) : sheet_.Bad(row, start_);
    }
    if (given_ && row.Cell(given_->index).empty()) return false;  // It was cancelled while it waited.
    job.submit = std::min(*submit, *start);
    job.recorded_wait = *start - job.submit;
    if (elapsed_) {
      ASSIGN_OR_RETURN(job.duration, sheet_.Length(row, *elapsed_));
    } else if (end && *end >= *start) {
      job.duration = *end - *start;
    } else {
      return false;
    }
    unfinished_ += Sheet::Text(row, state_).starts_with("RUNNING") ? 1 : 0;
    return true;
  }

  Status Add(const TextRow& row, size_t index) {
    TraceJob job{.name = std::string(row.Cell(id_.index))};
    const bool is_step = Contains(job.name, ".");
    if (is_step || !seen_.emplace(job.name, row.Cell(submit_.index)).second) return Ok();
    ASSIGN_OR_RETURN(const Tres tres, TresIn(row));
    without_gpus_ += tres.sum.gpus == 0 ? 1 : 0;
    if (tres.sum.gpus == 0) return Ok();
    if (timing_ == Timing::kNeeded) {
      ASSIGN_OR_RETURN(const bool ran, AddTimes(row, index, job));
      never_ran_ += ran ? 0 : 1;
      if (!ran) return Ok();
    }
    job.is_one_sum = tres.nodes == 0;
    job.pods = trace_.Spread(tres.sum, std::max<int64_t>(1, tres.nodes));
    const std::string_view tenant = Sheet::Text(row, tenant_);
    job.origin = trace_.origins.IdOf({std::string(tenant.empty() ? kNoTenant : tenant)});
    trace_.jobs.push_back(std::move(job));
    return Ok();
  }

  const Sheet& sheet_;
  Timing timing_;
  const std::vector<std::optional<Time>> submits_;
  const std::vector<std::optional<Time>> eligibles_;
  const std::vector<std::optional<Time>> starts_;
  const std::vector<std::optional<Time>> ends_;
  const Sheet::MaybeColumn tenant_ = sheet_.Find({"account", "user", "partition"});
  const Sheet::MaybeColumn asked_ = sheet_.Find({"reqtres"});
  const Sheet::MaybeColumn given_ = sheet_.Find({"alloctres"});
  const Sheet::MaybeColumn nodes_ = sheet_.Find({"nnodes"});
  const Sheet::MaybeColumn elapsed_ = sheet_.Find({"elapsedraw", "elapsed"});
  const Sheet::MaybeColumn state_ = sheet_.Find({"state"});
  Sheet::Column id_;
  Sheet::Column submit_;
  Sheet::Column start_;
  std::set<std::pair<std::string, std::string>>
      seen_;  // Ids are used again, so each goes with its submit time.
  Trace trace_;
  int64_t never_ran_ = 0;
  int64_t unfinished_ = 0;
  int64_t without_gpus_ = 0;
};

}  // namespace

bool IsSacct(const Sheet& sheet) { return sheet.Find({"alloctres", "reqtres"}).has_value(); }

Result<Trace> ReadSacct(const Sheet& sheet, Timing timing, SkippedRecords& skipped, Notes& notes) {
  return SacctReader(sheet, timing, notes).Read(skipped, notes);
}

}  // namespace gpuplan::replay
