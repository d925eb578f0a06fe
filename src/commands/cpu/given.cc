// Profiles from files, from /debug/pprof, and from the body of a request.

#include "commands/common_parameters.h"
#include "commands/cpu/inputs.h"
#include "formats/text/encodings.h"
#include "sources/files/dumps.h"
#include "sources/files/file.h"
#include "sources/profilers/profiler.h"

namespace gpuplan::cpu {
namespace {

constexpr std::chrono::seconds kUsualRecording{30};

bool IsUrl(std::string_view text) { return text.starts_with("http://") || text.starts_with("https://"); }

// payments.cpu.pb.gz is "payments", and api-v1.2.folded is "api-v1.2".
std::string WorkloadOfPath(std::string_view path) {
  constexpr auto kExtensions = std::to_array<std::string_view>(
      {".gz", ".zst", ".txt", ".json", ".pb", ".bin", ".out", ".pprof", ".prof", ".folded", ".collapsed",
       ".perf", ".script", ".speedscope", ".cpuprofile", ".otlp", ".cpu"});
  if (IsUrl(path)) return std::string(Split(PublicUrl(std::string(path)) + "//", '/').at(2));
  std::string_view name = BaseName(path);
  for (const std::string_view extension : kExtensions) {
    if (name.size() > extension.size()) ConsumeSuffix(name, extension);
  }
  return std::string(name);
}

Result<double> ParseHertz(std::string_view text) {
  const std::string lower = Lower(text);
  std::string_view number = lower;
  ConsumeSuffix(number, "hz");
  if (const double hertz = ParseNumber(Trim(number)).value_or(0); hertz >= 0.001 && hertz <= 1e9) {
    return hertz;
  }
  return BadInput(fmt::format("\"{}\" is not a rate", Excerpt(text)),
                  "Give the samples a second, such as 100.");
}

Result<Duration> ParseRecording(std::string_view text) {
  ASSIGN_OR_RETURN(const Duration duration, ParseDurationValue(text));
  if (duration > Duration::zero()) return duration;
  return BadInput("it is zero", "Give the time that the profile covers, such as 30s.");
}

class GivenReader {
 public:
  GivenReader(const Request& request, Report& report, Notes& notes)
      : request_(request), values_(request.values), report_(report), notes_(notes) {}

  Result<Companions> ReadAll() {
    if (values_.Given("sample-rate")) {
      ASSIGN_OR_RETURN(hertz_, values_.Parse("sample-rate", ParseHertz));
    }
    if (values_.Given("duration")) {
      ASSIGN_OR_RETURN(duration_, values_.Parse("duration", ParseRecording));
    }
    Companions all;
    ASSIGN_OR_RETURN(all.main, ReadEach("profile"));
    ASSIGN_OR_RETURN(all.allocations, ReadEach("allocations"));
    ASSIGN_OR_RETURN(all.base, ReadEach("base"));
    const auto is_allocation = [](const Profile* each) { return each->quantity == Quantity::kAllocation; };
    if (!std::ranges::all_of(all.main, is_allocation)) {
      std::ranges::copy_if(all.main, std::back_inserter(all.allocations), is_allocation);
      std::erase_if(all.main, is_allocation);
    }
    return all;
  }

 private:
  Result<std::vector<const Profile*>> ReadEach(std::string_view parameter) {
    const bool is_main = parameter == "profile";
    const std::vector<std::string> names = is_main ? values_.All("profile-name") : std::vector<std::string>();
    const std::string type = parameter == "allocations" ? "alloc" : values_.Text("sample-type");
    std::vector<const Profile*> profiles;
    for (const std::string& value : values_.All(parameter)) {
      std::string name = profiles.size() < names.size() ? names[profiles.size()] : "";
      if (name.empty() && !request_.reads_files) name = fmt::format("{}-{}", parameter, profiles.size() + 1);
      ASSIGN_OR_RETURN(Profile profile,
                       request_.reads_files ? ReadNamed(value, type) : ReadContent(value, name, type));
      if (!name.empty() && !profile.is_named) profile.workload = WorkloadOfPath(name);
      // The files of a baseline are all of one workload.
      if (parameter == "base" && !profile.is_named) profile.workload = "base";
      if (is_main) NameFromFlags(profile, profiles);
      Complete(profile);
      profiles.push_back(&report_.profiles.emplace_back(std::move(profile)));
    }
    return profiles;
  }

  void NameFromFlags(Profile& profile, const std::vector<const Profile*>& earlier) const {
    if (profile.is_named) return;
    const std::vector<std::string> workloads = values_.All("workload");
    const bool has_origins =
        std::ranges::any_of(profile.origins, [](const CpuOrigin& each) { return each != CpuOrigin(); });
    // With one workload asked for, a file that does not say whose it is can only be that one's.
    const bool is_alone = values_.All("profile").size() == 1;
    if (values_.Given("merge")) {
      profile.is_named = true;
      if (!earlier.empty()) profile.workload = earlier.front()->workload;
    }
    if (workloads.size() == 1 && (profile.is_named || (!has_origins && is_alone))) {
      profile.workload = BaseName(workloads.front());
    }
  }

  // The flags fill in what a file does not say. --duration overrides it, unless it is how long to record.
  void Complete(Profile& profile) const {
    const double total = profile.Total();
    if (hertz_ && !profile.seconds_per_value && total > 0) {
      profile.seconds_per_value = profile.samples.value_or(total) / *hertz_ / total;
    }
    if (duration_ && !(profile.window_seconds && Records())) {
      profile.window_seconds = ToSeconds(*duration_);
      profile.start_seconds = 0;
    }
  }

  [[nodiscard]] bool Records() const {
    return std::ranges::any_of(values_.All("profile"), [](std::string_view argument) {
      return IsUrl(argument) || IsUrl(argument.substr(argument.find('=') + 1));
    });
  }

  // Text, or any bytes as base64.
  Result<Profile> ReadContent(const std::string& content, const std::string& name, const std::string& type) {
    const std::optional<std::string> decoded = Contains(content, " ") ? std::nullopt : DecodeBase64(content);
    StringSource bytes(decoded ? *decoded : content);
    return ReadProfile(bytes, {name, type}, report_.symbols, notes_);
  }

  // [NAME=]PATH or [NAME=]URL
  Result<Profile> ReadNamed(const std::string& argument, const std::string& type) {
    const size_t equals = argument.find('=');
    const bool has_name = equals < argument.find('/') && equals > 0 && !CanBeReadAgain(argument);
    const std::string path = has_name ? argument.substr(equals + 1) : argument;
    ASSIGN_OR_RETURN(Profile profile, IsUrl(path) ? ReadUrl(path, type) : ReadPath(path, type));
    profile.is_named = has_name;
    profile.workload = has_name ? argument.substr(0, equals) : WorkloadOfPath(path == "-" ? "stdin" : path);
    return profile;
  }

  Result<Profile> ReadPath(const std::string& path, const std::string& type) {
    if (path == "-" && (std::exchange(has_read_stdin_, true) || Has(values_.All("file"), "-"))) {
      return BadInput("standard input can be read only once", "Save one of them to a file.");
    }
    ASSIGN_OR_RETURN(FileSource file, InContext(path, FileSource::Open(path)));
    return ReadProfile(file, {path == "-" ? "standard input" : path, type}, report_.symbols, notes_);
  }

  Result<Profile> ReadUrl(const std::string& url, const std::string& type) {
    const SourceOptions& sources = *request_.sources;
    const std::string name = PublicUrl(url);
    request_.progress(name, "profile");
    // Credentials that are meant for a profiler's server are not sent to a program.
    const Result<std::string> body = FetchPprof(
        url, duration_.value_or(kUsualRecording),
        sources.profiler.NamesOne() ? ProfilerOptions() : sources.profiler, sources.request_timeout);
    request_.progress(name, "");
    if (!body) return Failure(body.error().In(name));
    StringSource bytes(*body);
    return ReadProfile(bytes, {name, type}, report_.symbols, notes_);
  }

  const Request& request_;
  const Values& values_;
  Report& report_;
  Notes& notes_;
  std::optional<double> hertz_;
  std::optional<Duration> duration_;
  bool has_read_stdin_ = false;
};

}  // namespace

Result<Companions> ReadGiven(const Request& request, Report& report, Notes& notes) {
  ASSIGN_OR_RETURN(Companions all, GivenReader(request, report, notes).ReadAll());
  report.frames.Update();
  return all;
}

}  // namespace gpuplan::cpu
