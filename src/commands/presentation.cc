#include "commands/presentation.h"

namespace gpuplan {
namespace {

Result<size_t> ParseCount(std::string_view text) {
  const std::optional<int64_t> count = ParseInteger(text);
  if (count >= 0) return static_cast<size_t>(count.value_or(0));
  return BadInput(fmt::format("\"{}\" is not a count", Excerpt(text)), "Give a whole number, 0 or more.");
}

Json PartOfList(const Json& list, size_t first, size_t count) {
  if (const auto* lazy = list.If<Json::LazyArray>()) {
    return Json::LazyArray{count, [at = lazy->at, first](size_t i) { return at(first + i); }};
  }
  const auto begin = list.If<Json::Array>()->begin() + static_cast<ptrdiff_t>(first);
  return Json::Array(begin, begin + static_cast<ptrdiff_t>(count));
}

}  // namespace

std::vector<Parameter> PagingParameters(const Command& command) {
  if (command.long_lists.empty()) return {};
  return InGroup(
      "Paging, of JSON and YAML",
      {{.name = "limit", .value_name = "COUNT", .help = "The most items of each long list", .remote = true},
       {.name = "offset", .value_name = "COUNT", .help = "Items of one list to skip", .remote = true},
       {.name = "list",
        .value_name = "NAME",
        .help = "That list: " + Join(command.long_lists, ", "),
        .fallback = command.long_lists.front(),
        .remote = true}});
}

Result<std::optional<Page>> PageFrom(const Command& command, const Values& values) {
  if (!values.Given("limit") && !values.Given("offset") && !values.Given("list")) return std::nullopt;
  Page page{.list = values.Given("list") ? values.Text("list") : command.long_lists.front()};
  if (!Has(command.long_lists, page.list)) {
    return BadInput(fmt::format("--list: unknown list \"{}\"", Excerpt(page.list)),
                    Suggest(page.list, command.long_lists));
  }
  if (values.Given("offset")) {
    ASSIGN_OR_RETURN(page.offset, values.Parse("offset", ParseCount));
  }
  if (values.Given("limit")) {
    ASSIGN_OR_RETURN(page.limit, values.Parse("limit", ParseCount));
  }
  return page;
}

Parameter LanguageParameter(const char* help) {
  return {.name = "lang", .value_name = "en|zh|ko", .help = help, .remote = true};
}

void CutToPage(const Command& command, const Page& page, Json::Object& result) {
  Json::Object totals;
  for (auto& [name, value] : result) {
    const std::optional<size_t> length = Has(command.long_lists, name) ? value.Length() : std::nullopt;
    if (!length) continue;
    totals.emplace_back(name, *length);
    const size_t first = name == page.list ? std::min(page.offset, *length) : 0;
    value = PartOfList(value, first, std::min(page.limit.value_or(*length), *length - first));
  }
  result.emplace_back("page", Json::Object{{"list", page.list},
                                           {"offset", page.offset},
                                           {"limit", page.limit},
                                           {"totals", std::move(totals)}});
}

}  // namespace gpuplan
