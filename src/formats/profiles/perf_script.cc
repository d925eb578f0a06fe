// The text of `perf script`: a header for each sample, then its frames from the leaf up.

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <unordered_map>

#include "base/collections.h"
#include "base/limits.h"
#include "formats/profiles/readers.h"
#include "formats/text/text_source.h"

namespace gpuplan::cpu {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMostEvents = 256;
constexpr size_t kCommLength = 15;

// A table, since digits and letters alternate at random and a branch between them is mispredicted.
bool IsHex(char c) {
  static constexpr auto kIsHex = [] {
    std::array<bool, 256> table{};
    for (const char digit : std::string_view("0123456789abcdef")) table.at(static_cast<size_t>(digit)) = true;
    return table;
  }();
  return kIsHex[static_cast<unsigned char>(c)];
}
bool IsWhole(std::string_view text) { return !text.empty() && std::ranges::all_of(text, IsDigit); }

std::string_view TakeLastWord(std::string_view& text) {
  const size_t space = text.find_last_of(" \t");
  const std::string_view word = text.substr(space + 1);
  text = Trim(text.substr(0, space == kNowhere ? 0 : space));
  return word;
}

std::string_view LastWord(std::string_view text) { return TakeLastWord(text); }

// comm [pid/]tid [[cpu]] [seconds:] [period] event[:modifiers]: [rest]
struct PerfHeader {
  std::string_view comm;
  std::string_view pid;
  std::string_view tid;
  bool has_cpu = false;
  std::optional<double> time;
  std::optional<double> period;
  std::string_view event;
  std::string_view rest;
};

bool IsThreadId(std::string_view word) {
  const size_t slash = word.find('/');
  const auto is_id = [](std::string_view id) { return IsWhole(id) || id == "-1"; };
  return is_id(word.substr(slash + 1)) && (slash == kNowhere || is_id(word.substr(0, slash)));
}

bool IsCpuColumn(std::string_view word) {
  return ConsumePrefix(word, "[") && ConsumeSuffix(word, "]") && (IsWhole(word) || word == "-01");
}

std::optional<double> TimeIn(std::string_view word) {
  return ConsumeSuffix(word, ":") && Contains(word, ".") ? ParseNumber(word) : std::nullopt;
}

// Right to left, since comm may hold spaces, digits and brackets.
bool TakeColumns(std::string_view before, PerfHeader& header) {
  std::string_view word = TakeLastWord(before);
  if (const std::string_view left = LastWord(before);
      IsWhole(word) && (left.ends_with(':') || IsCpuColumn(left) || (IsThreadId(left) && left != before))) {
    header.period = ParseNumber(word);
    word = TakeLastWord(before);
  }
  header.time = TimeIn(word);
  if (header.time) word = TakeLastWord(before);
  header.has_cpu = IsCpuColumn(word);
  if (header.has_cpu) word = TakeLastWord(before);
  if (!IsThreadId(word)) {
    header.comm = before.empty() ? word : std::string_view(before.begin(), word.end());
    return header.time.has_value();
  }
  const size_t slash = word.find('/');
  header.pid = slash == kNowhere ? "" : word.substr(0, slash);
  header.tid = word.substr(slash + 1);
  header.comm = before;
  return !before.empty() || header.time;
}

std::optional<PerfHeader> ParseHeader(std::string_view line) {
  constexpr size_t kLongestHeader = 200;
  line = Trim(line);
  const std::string_view start = line.substr(0, kLongestHeader);
  std::optional<PerfHeader> without_event;
  for (size_t colon = start.find(':'); colon != kNowhere; colon = start.find(':', colon + 1)) {
    if (colon + 1 < line.size() && !IsSpace(line[colon + 1])) continue;
    std::string_view before = line.substr(0, colon);
    PerfHeader header{.event = TakeLastWord(before), .rest = Trim(line.substr(colon + 1))};
    if (header.event.empty()) continue;
    if (IsLetter(header.event.front()) && TakeColumns(before, header)) return header;
    header = {.event = "samples", .rest = header.rest};
    if (TakeColumns(line.substr(0, colon + 1), header) && header.time && !header.tid.empty() &&
        (header.rest.empty() || IsWhole(header.rest))) {
      header.period = ParseNumber(header.rest);
      without_event = header;
    }
  }
  return without_event;
}

// cycles:u, cpu-clock:pppH and cpu_core/cycles/P are spellings of an event. sched:sched_switch is a name.
std::string_view EventName(std::string_view event) {
  const size_t colon = event.rfind(':');
  if (colon != kNowhere && event.find_first_not_of("ukhpPGHSDIWe", colon + 1) == kNowhere) {
    event = event.substr(0, colon);
  }
  if (const size_t slash = event.find('/'); slash != kNowhere) {
    const std::string_view inner = event.substr(slash + 1, event.find_first_of("/,:", slash + 1) - slash - 1);
    return inner.empty() || Contains(inner, "=") ? event.substr(0, slash) : inner;
  }
  return event;
}

struct PerfFrame {
  std::string_view symbol;
  std::string_view module;
};

// Where the parentheses that end the text open. Never at 0.
size_t LastGroup(std::string_view text) {
  if (!text.ends_with(')')) return kNowhere;
  const size_t first = text.find('(', 1);
  if (first == kNowhere) return kNowhere;
  if (text.find(')', first) == text.size() - 1 && text.find('(', first + 1) == kNowhere) return first;
  int depth = 0;
  for (size_t i = text.size(); i-- > first;) {
    depth += text[i] == ')' ? 1 : 0;
    if (text[i] == '(' && --depth == 0) return i;
  }
  return kNowhere;
}

// address symbol[+0xoffset] [(module)], where both may hold spaces and parentheses.
std::optional<PerfFrame> ParseFrame(std::string_view text) {
  size_t at = 0;
  while (at < text.size() && IsHex(text[at])) ++at;
  if (at == 0 || (at < text.size() && text[at] != ' ')) return std::nullopt;
  text.remove_prefix(at);
  PerfFrame frame;
  if (const size_t open = LastGroup(text); open != kNowhere && text[open - 1] == ' ') {
    frame.module = text.substr(open + 1, text.size() - open - 2);
    text = text.substr(0, open - 1);
  }
  size_t end = text.size();
  while (end > 0 && IsHex(text[end - 1])) --end;
  if (text.substr(0, end).ends_with("+0x")) text = text.substr(0, end - 3);
  frame.symbol = Trim(text);
  return frame;
}

std::optional<double> NumberAfter(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == kNowhere) return std::nullopt;
  text = Trim(text.substr(at + label.size()));
  const std::optional<double> number = ParseNumber(text.substr(0, text.find_first_of(", ")));
  return number > 0 ? number : std::nullopt;
}

class PerfReader {
 public:
  explicit PerfReader(ProfileBuilder& builder) : builder_(builder) {}

  void TakeLine(std::string_view line, size_t number) {
    const std::string_view text = Trim(line);
    if (text.empty()) return EndSample();
    if (line.starts_with('#')) return TakeComment(line);
    // Without call graphs, headers are indented with spaces too.
    const bool may_be_header = line.front() != '\t' && (line.front() != ' ' || !is_open_ || is_one_line_);
    if (const std::optional<PerfHeader> header = may_be_header ? ParseHeader(line) : std::nullopt) {
      return StartSample(*header);
    }
    if (is_open_ && IsSpace(line.front()) && (TakeFrame(text) || TakeSourceLine(text))) return;
    if (!Contains(line, "PERF_RECORD_")) {
      builder_.Skip(fmt::format("line {}: \"{}\" is no sample or frame", number, Excerpt(text)));
    }
  }

  Status Finish() {
    EndSample();
    std::vector<std::string> names(events_.size());
    std::ranges::transform(events_, names.begin(), &Event::name);
    ASSIGN_OR_RETURN(const size_t chosen, ChooseType(names, builder_.WantedType()));
    Profile& profile = builder_.Draft();
    std::erase_if(profile.stacks, [&](const Stack& stack) { return threads_[stack.origin].event != chosen; });
    NameProcesses();
    Describe(events_[chosen]);
    names.erase(names.begin() + static_cast<ptrdiff_t>(chosen));
    builder_.LeftOut(names);
    return Ok();
  }

 private:
  struct Event {
    std::string name;
    double samples = 0;
    bool has_periods = true;
    double first = std::numeric_limits<double>::max();
    double last = 0;
  };

  // Until the end, a stack's origin is the index of one of these.
  struct Thread {
    size_t event = 0;
    std::string comm;
    std::string pid;
    bool is_main = false;
  };

  void TakeComment(std::string_view line) {
    if (line.starts_with("# cmdline")) {
      const std::string_view flags = line.substr(0, line.find(" -- "));
      frequency_ = FirstOf(frequency_, FirstOf(NumberAfter(flags, " -F"), NumberAfter(flags, " --freq=")));
    } else if (line.starts_with("# event") && !Contains(line, "name = dummy")) {
      std::optional<double>& figure = Contains(line, " freq = 1") ? frequency_ : fixed_period_;
      figure = FirstOf(NumberAfter(line, "sample_freq } ="), figure);
    }
  }

  void StartSample(const PerfHeader& header) {
    EndSample();
    const std::string_view name = EventName(header.event);
    auto event = std::ranges::find(events_, name, &Event::name);
    if (event == events_.end() && events_.size() == kMostEvents) {
      return builder_.Skip("too many kinds of event");
    }
    if (event == events_.end()) event = events_.insert(event, {std::string(name)});
    event->has_periods &= header.period.has_value();
    if (header.time) {
      event->first = std::min(event->first, *header.time);
      event->last = std::max(event->last, *header.time);
    }
    key_.assign(name).append(1, '\0').append(header.comm).append(1, '\0').append(header.pid);
    const auto [found, is_new] = thread_ids_.try_emplace(key_, static_cast<uint32_t>(threads_.size()));
    if (is_new) {
      threads_.push_back(
          {static_cast<size_t>(event - events_.begin()), std::string(header.comm), std::string(header.pid)});
    }
    thread_ = found->second;
    threads_[thread_].is_main |= header.pid == header.tid;
    is_system_wide_ |= header.has_cpu || header.tid == "0";
    value_ = header.period.value_or(1);
    is_open_ = true;
    is_one_line_ = header.rest.ends_with(')') && TakeFrame(header.rest);
  }

  void EndSample() {
    if (!std::exchange(is_open_, false)) return;
    std::ranges::reverse(stack_);
    if (builder_.Add(stack_, value_, thread_)) ++events_[threads_[thread_].event].samples;
    stack_.clear();
  }

  bool TakeFrame(std::string_view text) {
    const std::optional<PerfFrame> frame = ParseFrame(text);
    if (!frame) return false;
    // The header's own frame is repeated as the leaf of a call graph that follows it.
    if (std::exchange(is_one_line_, false)) stack_.clear();
    if (stack_.size() > limits::kStackDepth) return true;
    key_.assign(frame->symbol).append(1, '\0').append(frame->module);
    const auto [found, is_new] = frames_.try_emplace(key_);
    if (is_new) found->second = Resolve(*frame);
    for (const FrameId each : found->second) stack_.push_back(each);
    return true;
  }

  // `perf script -F +srcline` writes file:line under each frame.
  bool TakeSourceLine(std::string_view text) {
    ConsumeSuffix(text, " (inlined)");
    const size_t colon = text.rfind(':');
    const std::optional<int64_t> line = ParseInteger(text.substr(colon + 1));
    if (stack_.empty() || colon == kNowhere || !line) return text.ends_with(']') || text.starts_with("??");
    if (*line == 0) return true;
    Symbols& symbols = builder_.Names();
    const Function function = symbols.Functions()[symbols.Frames()[stack_.back()].function];
    stack_.back() = symbols.At(symbols.Add(function.name, text.substr(0, colon), function.module), *line);
    return true;
  }

  // The innermost first. Java's maps write an inlined chain as outer->inner.
  std::vector<FrameId> Resolve(PerfFrame frame) {
    Symbols& symbols = builder_.Names();
    ConsumeSuffix(frame.module, " (deleted)");
    if (frame.module == kUnknownName || frame.module == "inlined") frame.module = "";
    modules_.emplace(BaseName(frame.module).substr(0, kCommLength));
    const bool is_java = frame.module.ends_with(".map") && !Contains(frame.symbol, "operator") &&
                         !frame.symbol.starts_with("RegExp:");
    std::vector<FrameId> frames;
    for (size_t arrow = 0; is_java && (arrow = frame.symbol.rfind("->")) != kNowhere;) {
      frames.push_back(symbols.At(symbols.Add(frame.symbol.substr(arrow + 2), "", frame.module)));
      frame.symbol = frame.symbol.substr(0, arrow);
    }
    frames.push_back(symbols.At(symbols.Add(frame.symbol, "", frame.module)));
    return frames;
  }

  // comm names a thread. With a pid, the process is named after its main thread. Without one, in a recording
  // of one command, a comm that is no binary's name is taken for a thread of the program.
  void NameProcesses() {
    NameMap<std::string> by_pid;
    for (const Thread& thread : threads_) {
      if (thread.is_main || !by_pid.contains(thread.pid)) by_pid[thread.pid] = thread.comm;
    }
    const auto is_program = [&](const Thread& thread) {
      return modules_.contains(thread.comm) || (thread.comm == "java" && modules_.contains("libjvm.so"));
    };
    std::vector<double> weights(threads_.size());
    for (const Stack& stack : builder_.Draft().stacks) weights[stack.origin] += stack.value;
    std::optional<size_t> program;
    for (size_t i = 0; i < threads_.size() && !is_system_wide_; ++i) {
      if (is_program(threads_[i]) && (!program || weights[i] > weights[*program])) program = i;
    }
    const bool is_jvm = !is_system_wide_ && modules_.contains("libjvm.so");
    std::vector<uint32_t> origins;
    for (const Thread& thread : threads_) {
      std::string name = thread.pid.empty() ? thread.comm : by_pid[thread.pid];
      if (thread.pid.empty() && !is_program(thread) && (program || is_jvm)) {
        name = program ? threads_[*program].comm : "java";
      }
      origins.push_back(builder_.OriginId({.process = name}));
    }
    for (Stack& stack : builder_.Draft().stacks) stack.origin = origins[stack.origin];
  }

  void Describe(const Event& event) {
    Profile& profile = builder_.Draft();
    profile.format = "perf";
    profile.sample_type = event.name;
    profile.quantity = event.name == "samples" ? Quantity::kCpu : QuantityOf(event.name);
    profile.samples = event.samples;
    const bool is_clock = event.name.ends_with("-clock");
    if (is_clock && event.has_periods) {
      profile.seconds_per_value = 1e-9;
    } else if (frequency_ && event.samples > 0) {
      profile.seconds_per_value = event.samples / *frequency_ / profile.Total();
    } else if (is_clock && fixed_period_) {
      profile.seconds_per_value = *fixed_period_ * 1e-9;
    }
    builder_.SetWindow(event.last - event.first);
  }

  ProfileBuilder& builder_;
  std::vector<Event> events_;
  std::vector<Thread> threads_;
  std::unordered_map<std::string, uint32_t> thread_ids_;
  std::unordered_map<std::string, std::vector<FrameId>> frames_;
  std::set<std::string, std::less<>> modules_;  // Cut as the kernel cuts comm.
  std::string key_;
  std::optional<double> frequency_;
  std::optional<double> fixed_period_;
  bool is_system_wide_ = false;

  bool is_open_ = false;
  bool is_one_line_ = false;
  uint32_t thread_ = 0;
  double value_ = 0;
  std::vector<FrameId> stack_;
};

}  // namespace

bool IsPerfHeader(std::string_view line) {
  if (line.starts_with('#')) return false;
  const std::optional<PerfHeader> header = ParseHeader(line);
  return header && (header->time || header->rest.empty() || header->rest.ends_with(')')) &&
         !Contains(header->comm, ";");
}

Status ReadPerfScript(ByteSource& text, ProfileBuilder& builder) {
  PerfReader reader(builder);
  RETURN_IF_ERROR(
      ForEachLine(text, [&](std::string_view line, size_t number) { reader.TakeLine(line, number); }));
  return reader.Finish();
}

}  // namespace gpuplan::cpu
