// What the user's own folder gives: a saved rate, and source lines.

#include <map>

#include "analysis/cpu/spelling.h"
#include "base/quantity.h"
#include "commands/cpu/inputs.h"
#include "sources/files/saved_rate.h"
#include "sources/files/source_tree.h"

namespace gpuplan::cpu {
namespace {

constexpr size_t kHotLines = 3;
constexpr size_t kMostListings = 5;
constexpr int kLinesOfADefinition = 8;
constexpr size_t kLongestListedLine = 160;

std::string WorkFolder(const Request& request) {
  return request.values.Given("source-dir") ? request.values.Text("source-dir") : ".";
}

Result<double> ParseRate(std::string_view text) {
  ConsumePrefix(text, "$");
  return ParsePrice(text);
}

std::optional<Listing> ListingOf(const SourceTree& tree, const Function& function, const Site& site) {
  const Spelling spelling = Spell(function);
  const std::string_view symbol = spelling.symbol;
  const std::optional<SourceFile> file =
      spelling.file.empty() ? tree.FindDefinition(symbol.substr(symbol.find_last_of(".:") + 1))
                            : tree.Find(spelling.file);
  if (!file) return std::nullopt;
  std::map<int, double> shown;
  const auto last = static_cast<int>(file->lines.size());
  size_t hot = 0;
  for (const LineShare& each : site.lines) {
    if (each.line > last || ++hot > kHotLines) continue;
    shown.insert({{each.line - 1, 0}, {each.line + 1, 0}, {each.line, 0}});
  }
  for (const LineShare& each : site.lines) {
    if (shown.contains(each.line)) shown[each.line] = each.share;
  }
  const int start = std::max(file->line, spelling.line);
  for (int i = 0; hot == 0 && start > 0 && i < kLinesOfADefinition; ++i) shown[start + i] = 0;
  Listing listing{site.function, file->path};
  for (const auto& [number, share] : shown) {
    if (number < 1 || number > last) continue;
    listing.lines.push_back(
        {number, file->lines[static_cast<size_t>(number - 1)].substr(0, kLongestListedLine), share});
  }
  return listing.lines.empty() ? std::nullopt : std::optional(listing);
}

}  // namespace

Result<Rate> RateFrom(const Request& request, Notes& notes) {
  const PriceList& prices = request.settings.prices;
  if (request.values.Given("vcpu-rate")) {
    ASSIGN_OR_RETURN(const double rate, request.values.Parse("vcpu-rate", ParseRate));
    return Rate{rate, prices.currency, "--vcpu-rate"};
  }
  if (prices.vcpu_per_hour) return Rate{*prices.vcpu_per_hour, prices.currency, "vcpuPerHour"};
  for (const std::string& folder : {WorkFolder(request), std::string(".")}) {
    if (!request.reads_files) break;
    ASSIGN_OR_RETURN(const std::optional<SavedRate> saved, ReadSavedRate(folder));
    if (saved) return Rate{saved->dollars, "USD", std::string(BaseName(saved->path))};
  }
  notes.Assume("cpu.rate-assumed", {{"rate", fmt::format("${}", kAssumedRate)}});
  return Rate();
}

Result<Content> RateToSave(const Request& request, const Rate& rate) {
  if (rate.source.empty()) return BadInput("--save-rate: no rate was given", "Give yours with --vcpu-rate.");
  if (rate.currency != "USD") {
    return BadInput("--save-rate: that line holds only dollars",
                    "Set vcpuPerHour in the configuration file.");
  }
  ASSIGN_OR_RETURN(EditedFile file, WithSavedRate(WorkFolder(request), rate.per_hour));
  return Content{std::move(file.path), std::move(file.text)};
}

Status ListSources(const std::string& folder, Report& report, Notes& notes) {
  ASSIGN_OR_RETURN(const SourceTree tree, InContext("--source-dir", SourceTree::Open(folder)));
  std::vector<Site> sites;
  for (const Issue& issue : report.verdict.issues) {
    if (const Site* site = report.SiteOf(issue)) sites.push_back(*site);
  }
  if (sites.empty() && report.chosen) sites = TopSites(report.frames, report.Chosen()->stacks, 1);
  std::vector<std::string> missing;
  for (const Site& site : sites) {
    std::optional<Listing> listing = ListingOf(tree, report.symbols.Functions()[site.function], site);
    const std::string name = report.frames.Label(site.function);
    if (!listing && !Has(missing, name)) missing.push_back(name);
    const auto is_same = [&](const Listing& other) {
      return other.function == listing->function &&
             other.lines.front().number == listing->lines.front().number;
    };
    if (listing && report.listings.size() < kMostListings && std::ranges::none_of(report.listings, is_same)) {
      report.listings.push_back(*std::move(listing));
    }
  }
  if (!missing.empty()) notes.Warn("cpu.source-missing", {{"names", JoinSome(missing)}});
  return Ok();
}

}  // namespace gpuplan::cpu
