#include "formats/text/sniff.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/collections.h"
#include "base/limits.h"
#include "base/text.h"
#include "formats/smi/smi.h"

namespace gpuplan {
namespace {

constexpr std::string_view kAccepted =
    "Give `kubectl get -o json` or `-o yaml`, an exporter's /metrics, a Prometheus API reply, `nvidia-smi -q "
    "-x` or a capture. A job trace, a load series or a profile is the first argument of replay, trend or "
    "cpu.";

bool IsNameCharacter(char c) { return IsLetter(c) || IsDigit(c) || c == '_' || c == ':'; }

bool LooksLikeSample(std::string_view line) {
  const std::string_view name(line.begin(), std::ranges::find_if_not(line, IsNameCharacter));
  const std::string_view rest = Trim(line.substr(name.size()));
  if (name.empty() || IsDigit(name.front()) || name.ends_with(':')) return false;
  return rest.starts_with('{') || (Contains(name, "_") && ParseNumber(rest.substr(0, rest.find(' '))));
}

bool LooksLikeYaml(std::string_view line) {
  constexpr auto kTopKeys =
      std::to_array<std::string_view>({"apiVersion", "kind", "items", "metadata", "spec", "status", "data"});
  if (line == "---" || line.starts_with("--- ") || line.starts_with("%YAML") || line.starts_with("- ")) {
    return true;
  }
  const size_t colon = line.find(':');
  const std::string key = ReplaceAll(ReplaceAll(Trim(line.substr(0, colon)), "\"", ""), "'", "");
  return colon != std::string_view::npos && Has(kTopKeys, key);
}

// `rest` runs from the start of the line to the end of the head.
std::optional<Format> FormatStartingAt(std::string_view line, std::string_view rest) {
  if (line.starts_with('{') && Contains(rest.substr(0, 64), "\"gpuplan-capture\"")) return Format::kCapture;
  if (line.starts_with('<') && Contains(rest.substr(0, 512), "<nvidia_smi_log")) return Format::kSmiXml;
  if (IsSmiListLine(line)) return Format::kSmiList;
  if (IsSmiTopologyHeader(line) && !line.starts_with('{')) return Format::kSmiTopology;
  if (line.find_first_of("{=:") == std::string_view::npos && IsSmiCsvHeader(line)) return Format::kSmiCsv;
  if (line.starts_with("# HELP ") || line.starts_with("# TYPE ") || LooksLikeSample(line)) {
    return Format::kMetrics;
  }
  if (line.starts_with('{') || line.starts_with('[')) {
    const std::string_view inside = Trim(Trim(rest).substr(1));
    const bool bare_word = !inside.empty() && IsLetter(inside.front());
    if (!bare_word) return Format::kJson;
    return line.starts_with('{') ? std::optional(Format::kYaml) : std::nullopt;  // Not "[user@host ~]$".
  }
  return LooksLikeYaml(line) ? std::optional(Format::kYaml) : std::nullopt;
}

constexpr std::string_view kUnrecognised = "the format is not recognised";

// The line is not quoted: a file given by mistake may be a token.
Failure Unrecognised(std::string_view first_line, size_t number) {
  const auto refuse = [&](std::string_view what, std::string_view remedy) {
    return BadInput(fmt::format("line {}: {}", number, what), std::string(remedy));
  };
  if (Lower(first_line).starts_with("<!doctype html") || Lower(first_line).starts_with("<html")) {
    return refuse("this is an HTML page",
                  "A login or error page was probably saved in place of the data. Fetch it again.");
  }
  if (Contains(first_line, ", GPU-") || Contains(first_line, " MiB, ")) {
    return refuse("this is nvidia-smi's CSV without its header", "Run it again without noheader.");
  }
  if (first_line.starts_with("NAME")) {
    return refuse("this is a kubectl table", "Run kubectl again with -o json.");
  }
  return refuse(kUnrecognised, kAccepted);
}

}  // namespace

Result<Sniffed> Sniff(std::string& head) {
  if (const size_t zero = head.find('\0'); zero != std::string::npos) {
    return BadInput(fmt::format("byte {}: this is binary data, not text", zero), std::string(kAccepted));
  }
  std::string title;
  size_t title_number = 0;
  size_t titles = 0;
  size_t number = 0;
  for (size_t start = 0; start < head.size() && titles <= limits::kTitleLines;) {
    const size_t end = std::min(head.find_first_of("\r\n", start), head.size());
    const std::string_view line = Trim(std::string_view(head).substr(start, end - start));
    if (start == 0 || head[start - 1] == '\n') ++number;
    if (const std::optional<Format> format = FormatStartingAt(line, std::string_view(head).substr(start))) {
      std::replace_if(
          head.begin(), head.begin() + static_cast<ptrdiff_t>(start),
          [](char c) { return c != '\n' && c != '\r'; }, ' ');
      return Sniffed{*format, titles};
    }
    if (!line.empty() && !line.starts_with('#') && titles++ == 0) {
      title = line;
      title_number = number;
    }
    start = end + 1;
  }
  if (title.empty()) return BadInput("it is empty", "Check that the command which wrote it succeeded.");
  return Unrecognised(title, title_number);
}

bool LooksLikeTable(std::string head) {
  const Result<Sniffed> sniffed = Sniff(head);
  return !sniffed && sniffed.error().message.ends_with(kUnrecognised) &&
         head.find_first_of(",;|\t") != std::string::npos;
}

}  // namespace gpuplan
