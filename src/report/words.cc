#include "report/words.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "base/collections.h"
#include "base/program.h"
#include "base/text.h"

namespace gpuplan {
namespace {

Language& CurrentLanguage() {
  thread_local Language language = Language::kEnglish;
  return language;
}

using TextsById = std::unordered_map<std::string_view, std::string_view>;

// Made when its language is first used, since that is a good part of a short run.
template <std::span<const CatalogueEntry> (*Catalogue)()>
const TextsById& IndexOf() {
  static const TextsById kTexts = [] {
    TextsById texts(Catalogue().size());
    for (const CatalogueEntry& entry : Catalogue()) texts.emplace(entry.id, entry.text);
    return texts;
  }();
  return kTexts;
}

std::string WithCommas(std::string number) {
  const size_t sign = number.starts_with('-') ? 1 : 0;
  for (size_t at = std::min(number.find('.'), number.size()); at > sign + 3; at -= 3) {
    number.insert(at - 3, ",");
  }
  return number;
}

std::string WithCommas(double number, int decimals) {
  return WithCommas(fmt::format("{:.{}f}", number, decimals));
}

std::string CountText(int64_t count) { return WithCommas(std::to_string(count)); }

// Up to one decimal, and none if it is 0.
std::string ShortNumber(double number) {
  std::string text = WithCommas(number, 1);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text == "-0" ? "0" : text;
}

std::string MoneyText(const Money& money, int decimals) {
  const std::string amount = WithCommas(money.amount, decimals);
  return money.currency == "USD" ? "$" + amount : amount + " " + money.currency;
}

std::string MoneyText(const Money& money) {
  return MoneyText(money, money.amount < 100 && money.amount != std::round(money.amount) ? 2 : 0);
}

struct ArgumentWriter {
  const Arguments& arguments;

  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(int64_t count) const { return CountText(count); }
  std::string operator()(double number) const {
    return std::abs(number) < 1 ? fmt::format("{:.2g}", number) : ShortNumber(number);
  }
  std::string operator()(Ratio ratio) const { return ShortNumber(ratio.value * 100) + "%"; }
  std::string operator()(const Money& money) const { return MoneyText(money); }
  std::string operator()(const Term& term) const { return Say(term, arguments); }
  std::string operator()(const Message& message) const { return Say(message); }
  std::string operator()(Time time) const { return FormatTime(time); }
  std::string operator()(Duration duration) const { return FormatDuration(duration); }
};

std::string Fill(std::string_view placeholder, const Arguments& arguments) {
  const std::vector<std::string_view> parts = Split(placeholder, '|');
  const auto argument = std::ranges::find(arguments, parts.at(0), &Argument::name);
  if (argument == arguments.end()) return fmt::format("{{{}}}", placeholder);
  std::string value = std::visit(ArgumentWriter{arguments}, argument->value);
  return parts.size() == 3 ? std::string(value == "1" ? parts[1] : parts[2]) : value;
}

}  // namespace

LanguageScope::LanguageScope(Language language) : before_(std::exchange(CurrentLanguage(), language)) {}
LanguageScope::~LanguageScope() { CurrentLanguage() = before_; }
Language LanguageScope::Current() { return CurrentLanguage(); }

std::string Say(std::string_view id, const Arguments& arguments) {
  constexpr std::array kIndexes = {IndexOf<EnglishMessages>, IndexOf<ChineseMessages>,
                                   IndexOf<KoreanMessages>};
  const std::string_view* found = FindOrNull(kIndexes.at(static_cast<size_t>(CurrentLanguage()))(), id);
  if (found == nullptr) return fmt::format("{{{}}}", id);
  const std::string pattern = AsInvoked(*found);
  std::string_view text = pattern;
  std::string said;
  for (size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{')) {
    const size_t close = text.find('}', open);
    said.append(text.substr(0, open)).append(Fill(text.substr(open + 1, close - open - 1), arguments));
    text.remove_prefix(close + 1);
  }
  return std::string(Trim(said.append(text)));
}

WordedFinding Word(const Finding& finding) {
  const auto part = [&](std::string_view name) {
    return Say(fmt::format("rule.{}.{}", finding.rule, name), finding.arguments);
  };
  WordedFinding worded{part("message"), part("evidence"), part("fix")};
  for (const Message& sequel : finding.sequels) {
    worded.message = Say("report.then", {{"first", worded.message}, {"second", sequel}});
  }
  return worded;
}

std::vector<std::string> KnownRules() {
  std::vector<std::string> rules;
  for (const CatalogueEntry& entry : EnglishMessages()) {
    std::string_view id = entry.id;
    if (ConsumePrefix(id, "rule.") && ConsumeSuffix(id, ".message")) rules.emplace_back(id);
  }
  return rules;
}

Span UnknownCell() { return {Say("word.unknown"), Tone::kMuted}; }
Span PercentCell(std::optional<double> ratio) {
  return ratio ? ShortNumber(std::round(*ratio * 100)) + "%" : UnknownCell();
}
Span GrowthCell(double ratio) { return "+" + ShortNumber(ratio * 100) + "%"; }
Span NumberCell(std::optional<double> number) { return number ? ShortNumber(*number) : UnknownCell(); }
Span AmountCell(std::optional<double> amount, int decimals) {
  return amount ? WithCommas(*amount, decimals) : UnknownCell();
}
Span MoneyCell(std::optional<double> amount, const std::string& currency, bool cents) {
  return amount ? MoneyText({*amount, currency}, cents ? 2 : 0) : UnknownCell();
}
Span CountCell(std::optional<int64_t> count) { return count ? CountText(*count) : UnknownCell(); }
Span MemoryCell(std::optional<double> mib) { return mib ? ShortNumber(*mib / 1024) + " GiB" : UnknownCell(); }

Span SeverityCell(std::optional<Severity> severity) {
  constexpr std::array kTones = {Tone::kGood, Tone::kWatch, Tone::kBad, Tone::kBad};
  if (!severity) return UnknownCell();
  return {Say(TermOf("severity", *severity)), kTones.at(static_cast<size_t>(*severity))};
}

}  // namespace gpuplan
