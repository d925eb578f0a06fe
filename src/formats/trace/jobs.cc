// A plain table of jobs, and the pod lists of openb, which are one with other headings.

#include <cmath>

#include "base/limits.h"
#include "base/text.h"
#include "formats/trace/read.h"

namespace gpuplan::replay {
namespace {

constexpr std::string_view kJobHeader = "job,tenant,submit,duration,gpus";

class JobReader {
 public:
  JobReader(const Sheet& sheet, Timing timing) : sheet_(sheet), timing_(timing) {}

  Result<Trace> Read(SkippedRecords& skipped, Notes& notes) && {
    ASSIGN_OR_RETURN(gpus_,
                     sheet_.Require({"gpus", "gpu", "numgpus", "numgpu", "gpunum", "ngpus"}, kJobHeader));
    if (timing_ == Timing::kNeeded) {
      RETURN_IF_ERROR(ReadTimes(notes));
    }
    RETURN_IF_ERROR(
        sheet_.ForEachRow(skipped, [&](const TextRow& row, size_t index) { return Add(row, index); }));
    if (never_ran_ > 0) notes.Warn("replay.never-ran", {{"count", never_ran_}});
    return std::move(trace_);
  }

 private:
  Status ReadTimes(Notes& notes) {
    const Result<Sheet::Column> submit = sheet_.Require(
        {"submit", "submits", "submitseconds", "submittime", "submitted", "creationtime", "arrival"},
        kJobHeader);
    if (!submit) return BadInput(submit.error().message, submit.error().remedy + " --fill needs no times.");
    submit_ = *submit;
    const Sheet::MaybeColumn start = sheet_.Find({"start", "starttime", "scheduledtime"});
    end_ = sheet_.Find({"end", "endtime", "deletiontime"});
    if (!duration_ && (!start || !end_)) return Failure(sheet_.Require({"duration"}, kJobHeader).error());
    start_ = start.value_or(submit_);
    submits_ = sheet_.Times(submit_, notes);
    starts_ = sheet_.Times(start, notes);
    ends_ = sheet_.Times(end_, notes);
    return Ok();
  }

  [[nodiscard]] Result<Ask> AskIn(const TextRow& row) const {
    ASSIGN_OR_RETURN(const double gpus, sheet_.Number(row, gpus_, kMostJobGpus));
    ASSIGN_OR_RETURN(const double milli, sheet_.Number(row, gpu_milli_, kWholeGpu, kWholeGpu));
    ASSIGN_OR_RETURN(const double cores, sheet_.Number(row, cores_, kMostCores, 0));
    ASSIGN_OR_RETURN(const double cpu, sheet_.Number(row, cpu_milli_, kMostCores * 1000, cores * 1000));
    ASSIGN_OR_RETURN(const double gib, sheet_.Number(row, gib_, kMostMemoryMib / 1024, 0));
    ASSIGN_OR_RETURN(const double mib, sheet_.Number(row, mib_, kMostMemoryMib, gib * 1024));
    const int64_t all = std::llround(gpus * milli);
    if (all > kWholeGpu && all % kWholeGpu != 0) return sheet_.Bad(row, gpus_);
    const bool is_share = all > 0 && all < kWholeGpu;
    return Ask{.cpu = std::llround(cpu),
               .share = is_share ? all : kWholeGpu,
               .gpus = is_share ? 1 : all / kWholeGpu,
               .models = std::string(Sheet::Text(row, models_)),
               .memory_mib = std::llround(mib)};
  }

  // Whether it ran.
  Result<bool> AddTimes(const TextRow& row, size_t index, TraceJob& job) const {
    const std::optional<Time>& submit = submits_[index];
    const std::optional<Time>& start = starts_[index];
    const std::optional<Time>& end = ends_[index];
    if (!submit) return sheet_.Bad(row, submit_);
    job.submit = *submit;
    if (start) job.recorded_wait = Interval{*submit, *start}.Length();
    if (duration_) {
      ASSIGN_OR_RETURN(job.duration, sheet_.Length(row, *duration_));
      return true;
    }
    if (!start) return IsMissingCell(row.Cell(start_.index)) ? Result<bool>(false) : sheet_.Bad(row, start_);
    if (!end || *end < *start) return sheet_.Bad(row, end_.value_or(start_));
    job.duration = *end - *start;
    return true;
  }

  Status Add(const TextRow& row, size_t index) {
    TraceJob job{.name = std::string(Sheet::Text(row, name_))};
    if (job.name.empty()) job.name = fmt::format("line {}", row.line);
    ASSIGN_OR_RETURN(const Ask ask, AskIn(row));
    ASSIGN_OR_RETURN(const int64_t pods, sheet_.Whole(row, pods_, limits::kPodsPerSet, 0));
    if (const std::string_view text = Sheet::Text(row, priority_); priority_ && !text.empty()) {
      const std::optional<int64_t> priority = ParseInteger(text);
      if (!priority || *priority != static_cast<int32_t>(*priority)) return sheet_.Bad(row, *priority_);
      job.priority = *priority;
    }
    if (ask.IsShare() && pods > 1) return BadInput("several pods cannot share less than one GPU");
    if (timing_ == Timing::kNeeded) {
      ASSIGN_OR_RETURN(const bool ran, AddTimes(row, index, job));
      never_ran_ += ran ? 0 : 1;
      if (!ran) return Ok();
    }
    job.is_one_sum = pods == 0 && !gpu_milli_;
    job.pods = trace_.Spread(ask, std::max<int64_t>(1, pods));
    const std::string_view tenant = Sheet::Text(row, tenant_);
    job.origin =
        trace_.origins.IdOf({std::string(tenant.empty() ? kNoTenant : tenant),
                             std::string(Sheet::Text(row, ns_)), std::string(Sheet::Text(row, queue_))});
    trace_.jobs.push_back(std::move(job));
    return Ok();
  }

  const Sheet& sheet_;
  Timing timing_;
  const Sheet::MaybeColumn name_ = sheet_.Find({"job", "jobid", "name", "jobname", "id"});
  const Sheet::MaybeColumn tenant_ = TenantColumnOf(sheet_);
  const Sheet::MaybeColumn ns_ = sheet_.Find({"namespace"});
  const Sheet::MaybeColumn queue_ = sheet_.Find({"queue"});
  const Sheet::MaybeColumn duration_ =
      sheet_.Find({"duration", "durations", "durationseconds", "runtime", "elapsed"});
  const Sheet::MaybeColumn gpu_milli_ = sheet_.Find({"gpumilli"});
  const Sheet::MaybeColumn pods_ = sheet_.Find({"pods", "nodes", "numnodes", "nodenum"});
  const Sheet::MaybeColumn cores_ = sheet_.Find({"cpu", "cpus", "cores", "cpunum"});
  const Sheet::MaybeColumn cpu_milli_ = sheet_.Find({"cpumilli"});
  const Sheet::MaybeColumn gib_ = sheet_.Find({"memorygib"});
  const Sheet::MaybeColumn mib_ = sheet_.Find({"memorymib"});
  const Sheet::MaybeColumn models_ = sheet_.Find({"model", "gpumodel", "gpuspec"});
  const Sheet::MaybeColumn priority_ = sheet_.Find({"priority"});
  Sheet::Column gpus_;
  Sheet::Column submit_;
  Sheet::Column start_;
  Sheet::MaybeColumn end_;
  std::vector<std::optional<Time>> submits_;
  std::vector<std::optional<Time>> starts_;
  std::vector<std::optional<Time>> ends_;
  Trace trace_;
  int64_t never_ran_ = 0;
};

}  // namespace

Sheet::MaybeColumn TenantColumnOf(const Sheet& sheet) {
  return sheet.Find({"tenant", "team", "vc", "account", "project", "namespace", "queue", "user"});
}

Result<Trace> ReadJobs(const Sheet& sheet, Timing timing, SkippedRecords& skipped, Notes& notes) {
  return IsSacct(sheet) ? ReadSacct(sheet, timing, skipped, notes)
                        : JobReader(sheet, timing).Read(skipped, notes);
}

}  // namespace gpuplan::replay
