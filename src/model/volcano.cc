#include "model/volcano.h"

#include <regex.h>

#include "base/text.h"

namespace gpuplan::volcano {
namespace {

// Counted repeats are compiled by copying, so nested ones could take any amount of memory.
bool IsCheapToCompile(std::string_view pattern) {
  constexpr size_t kLongest = 1024;
  constexpr int64_t kMostCopies = 4096;
  int64_t copies = 1;
  for (size_t open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{', open + 1)) {
    int64_t most = 1;
    for (const std::string_view bound :
         Split(pattern.substr(open + 1, pattern.find('}', open) - open - 1), ',')) {
      most = std::max(most, bound.empty() ? 1 : ParseInteger(bound).value_or(kMostCopies + 1));
    }
    copies = Times(copies, most);
  }
  // So is a group that is followed by a plus.
  for (size_t at = 1; at < pattern.size(); ++at) {
    if (pattern[at] == '+' && Contains(")+*?}", pattern.substr(at - 1, 1))) copies = Times(copies, 2);
  }
  return pattern.size() <= kLongest && copies <= kMostCopies;
}

// From Go's dialect to POSIX's. Empty if it has an escape that would mean something else there.
std::optional<std::string> InPosixDialect(std::string_view pattern) {
  const std::string plain = ReplaceAll(pattern, "(?:", "(");
  std::string posix;
  bool is_in_class = false;
  for (size_t at = 0; at < plain.size(); ++at) {
    const char c = plain[at];
    if (c != '\\') {
      is_in_class = c == '[' || (is_in_class && c != ']');
      posix += c;
      continue;
    }
    const char escaped = ++at < plain.size() ? plain[at] : '0';
    std::string members = {escaped};
    if (escaped == 'd') members = "0-9";
    if (escaped == 'w') members = "0-9A-Za-z_";
    if (members.size() == 1 && !Contains("._-", members)) return std::nullopt;
    posix += is_in_class ? members : "[" + members + "]";
  }
  return posix;
}

std::optional<Disorder> FirstAbove(const Resources& lower, std::string_view lower_field,
                                   const Resources& upper, std::string_view upper_field,
                                   bool missing_is_unlimited) {
  for (const auto& [resource, amount] : lower) {
    if (amount > Amount(upper, resource) && (upper.contains(resource) || !missing_is_unlimited)) {
      return Disorder{resource, lower_field, amount, upper_field, Amount(upper, resource)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<std::string>> NamesMatching(std::string_view pattern,
                                                      const std::vector<std::string>& names) {
  const std::optional<std::string> posix = IsCheapToCompile(pattern) ? InPosixDialect(pattern) : std::nullopt;
  regex_t compiled;
  if (!posix || regcomp(&compiled, posix->c_str(), REG_EXTENDED | REG_NOSUB) != 0) return std::nullopt;
  std::vector<std::string> found = names;
  std::erase_if(
      found, [&](const std::string& name) { return regexec(&compiled, name.c_str(), 0, nullptr, 0) != 0; });
  regfree(&compiled);
  return found;
}

bool Config::Uses(PluginName name) const { return std::ranges::count(plugins, name, &Plugin::name) > 0; }

bool Config::Asks(PluginName name, Hook hook) const {
  return std::ranges::any_of(plugins,
                             [&](const Plugin& each) { return each.name == name && each.Answers(hook); });
}

Config StockConfig() {
  using enum PluginName;
  return {.actions = {Action::kEnqueue, Action::kAllocate, Action::kBackfill},
          .plugins = {{kPriority, 0},
                      {kGang, 0},
                      {kConformance, 0},
                      {kOvercommit, 1},
                      {kDrf, 1},
                      {kPredicates, 1},
                      {kProportion, 1},
                      {kNodeOrder, 1}}};
}

std::optional<Disorder> DisorderIn(const Queue& queue) {
  return FirstOf(FirstAbove(queue.guarantee, "guarantee", queue.deserved, "deserved", false),
                 FirstAbove(queue.deserved, "deserved", queue.capability, "capability", true));
}

std::optional<Disorder> DisorderBelow(const Queue& parent, const std::vector<Queue>& queues) {
  if (parent.meta.name == kRootQueue) return std::nullopt;
  Queue sum;
  for (const Queue& child : queues) {
    if (child.parent != parent.meta.name) continue;
    AddResources(sum.guarantee, child.guarantee);
    AddResources(sum.deserved, child.deserved);
    for (const auto& [resource, amount] : child.capability) {
      sum.capability[resource] = std::max(sum.capability[resource], amount);
    }
  }
  return FirstOf(FirstAbove(sum.guarantee, "guarantee", parent.guarantee, "guarantee", false),
                 FirstOf(FirstAbove(sum.deserved, "deserved", parent.deserved, "deserved", false),
                         FirstAbove(sum.capability, "capability", parent.capability, "capability", true)));
}

}  // namespace gpuplan::volcano
