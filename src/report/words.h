#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "model/message.h"
#include "report/document.h"

namespace gpuplan {

// In `text`, {name} is an argument, and {name|one|many} chooses a form by its number. A Term is looked up and
// gets the same arguments.
struct CatalogueEntry {
  std::string_view id;
  std::string_view text;
};
std::span<const CatalogueEntry> EnglishMessages();
std::span<const CatalogueEntry> ChineseMessages();
std::span<const CatalogueEntry> KoreanMessages();

enum class Language { kEnglish, kChinese, kKorean };
constexpr auto NamesOf(Language) { return std::array{"en", "zh", "ko"}; }

// While it lasts, this thread words everything in that language. Outside of any, it is English.
class LanguageScope {
 public:
  explicit LanguageScope(Language language);
  LanguageScope(const LanguageScope&) = delete;
  LanguageScope& operator=(const LanguageScope&) = delete;
  ~LanguageScope();

  static Language Current();

 private:
  Language before_;
};

std::string Say(std::string_view id, const Arguments& arguments = {});
inline std::string Say(const Term& term, const Arguments& arguments = {}) { return Say(term.id, arguments); }
inline std::string Say(const Message& message) { return Say(message.id, message.arguments); }

struct WordedFinding {
  std::string message;
  std::string evidence;
  std::string fix;
};
WordedFinding Word(const Finding& finding);
std::vector<std::string> KnownRules();

// Figures for table cells. What is missing is "unknown".
Span PercentCell(std::optional<double> ratio);
Span GrowthCell(double ratio);
Span NumberCell(std::optional<double> number);
Span AmountCell(std::optional<double> amount, int decimals = 1);  // For a column of large figures.
Span MoneyCell(std::optional<double> amount, const std::string& currency, bool cents);
Span CountCell(std::optional<int64_t> count);
Span MemoryCell(std::optional<double> mib);
Span UnknownCell();
Span SeverityCell(std::optional<Severity> severity);

}  // namespace gpuplan
