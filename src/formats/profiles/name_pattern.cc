#include "formats/profiles/name_pattern.h"

#include <algorithm>
#include <string>

#include "base/text.h"

namespace gpuplan::cpu {
namespace {

constexpr size_t kLongestExpression = 4096;
constexpr size_t kLongestMatchedName = 512;

// Counted and stacked repeats multiply the automaton, and back-references need a search.
bool IsCheap(std::string_view expression) {
  if (expression.size() > kLongestExpression || Contains(expression, "{") || Contains(expression, ")+") ||
      Contains(expression, ")*") || std::ranges::count(expression, '(') > 100) {
    return false;
  }
  return std::ranges::adjacent_find(expression, [](char a, char b) {
           return (a == '\\' && IsDigit(b)) || ((a == '+' || a == '*' || a == '?') && (b == '+' || b == '*'));
         }) == expression.end();
}

}  // namespace

NamePattern::NamePattern(std::string_view expression) {
  if (expression.empty() || !IsCheap(expression)) return;
  const std::string posix = "^(" + ReplaceAll(ReplaceAll(expression, "(?:", "("), "\\d", "[0-9]") + ")$";
  auto compiled = std::make_unique<regex_t>();
  if (regcomp(compiled.get(), posix.c_str(), REG_EXTENDED | REG_NOSUB) != 0) return;
  compiled_.reset(compiled.release(), [](regex_t* done) {
    const std::unique_ptr<regex_t> owned(done);
    regfree(done);
  });
}

bool NamePattern::Matches(std::string_view name) const {
  return compiled_ && name.size() <= kLongestMatchedName &&
         regexec(compiled_.get(), std::string(name).c_str(), 0, nullptr, 0) == 0;
}

}  // namespace gpuplan::cpu
