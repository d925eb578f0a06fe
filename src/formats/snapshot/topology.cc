#include "formats/snapshot/topology.h"

#include <array>

#include "base/text.h"

namespace gpuplan::aicr {
namespace {

constexpr int64_t kMostUnnamedNodes = 1'000'000;

// "a,b,c (+7 more)"
std::optional<Mark> ParseNodeList(std::string_view list) {
  Mark mark;
  if (ConsumeSuffix(list, " more)")) {
    const size_t open = list.rfind("(+");
    if (open == std::string_view::npos) return std::nullopt;
    mark.unnamed = ParseInteger(list.substr(open + 2)).value_or(-1);
    if (mark.unnamed < 0 || mark.unnamed > kMostUnnamedNodes) return std::nullopt;
    list = list.substr(0, open);
  }
  for (const std::string_view name : Split(list, ',')) {
    if (!Trim(name).empty()) mark.nodes.emplace_back(Trim(name));
  }
  return mark.Count() > 0 ? std::optional(std::move(mark)) : std::nullopt;
}

void SkipEntry(std::string_view key, std::string_view why, SkippedRecords& skipped) {
  skipped.Add({.message = fmt::format("NodeTopology \"{}\": {}", Excerpt(key), why)});
}

// The key less ".SUFFIX". Empty if it does not end so.
std::string_view KeyBefore(std::string_view key, std::string_view suffix) {
  return ConsumeSuffix(key, suffix) && ConsumeSuffix(key, ".") ? key : "";
}

}  // namespace

// A label with several values has an entry for each, under KEY.VALUE. Keys and values both have dots, so a
// key was folded only if another entry leaves the same one.
Marks UnfoldLabels(const Entries& entries, SkippedRecords& skipped) {
  const auto value_of = [](std::string_view text) { return text.substr(0, text.rfind('|')); };
  std::unordered_map<std::string_view, int> sharers;
  for (const auto& [key, text] : entries) ++sharers[KeyBefore(key, value_of(text))];
  Marks marks;
  for (const auto& [key, text] : entries) {
    const std::string_view value = value_of(text);
    std::optional<Mark> mark = value.size() < text.size()
                                   ? ParseNodeList(std::string_view(text).substr(value.size() + 1))
                                   : std::nullopt;
    if (!mark) {
      SkipEntry(key, "it is not VALUE|NODES", skipped);
      continue;
    }
    mark->value = value;
    const std::string_view base = KeyBefore(key, value);
    marks[!base.empty() && sharers[base] > 1 ? std::string(base) : key].push_back(*std::move(mark));
  }
  return marks;
}

// KEY has EFFECT|VALUE|NODES, and KEY.EFFECT has VALUE|NODES.
Marks UnfoldTaints(const Entries& entries, SkippedRecords& skipped) {
  constexpr auto kEffects = std::to_array<std::string_view>({"NoSchedule", "PreferNoSchedule", "NoExecute"});
  Marks marks;
  for (const auto& [key, text] : entries) {
    const std::vector<std::string_view> fields = Split(text, '|');
    const std::string_view ending = std::string_view(key).substr(key.rfind('.') + 1);
    const bool is_folded = fields.size() == 2 && Has(kEffects, ending) && !KeyBefore(key, ending).empty();
    std::optional<Mark> mark = is_folded || fields.size() == 3 ? ParseNodeList(fields.back()) : std::nullopt;
    if (!mark) {
      SkipEntry(key, "it is not EFFECT|VALUE|NODES", skipped);
      continue;
    }
    mark->effect = is_folded ? ending : fields.front();
    mark->value = fields[fields.size() - 2];
    marks[is_folded ? std::string(KeyBefore(key, ending)) : key].push_back(*std::move(mark));
  }
  return marks;
}

Marks MarksOfItems(JsonView items, const Entries& entries, SkippedRecords& skipped) {
  Marks marks;
  for (const JsonView item : items.Elements()) {
    const std::string key = item["context"]["key"].Text();
    const JsonView data = item["data"];
    std::string_view list = data["node-list"].String();
    if (const std::string* entry = FindOrNull(entries, data["node-list-ref"].Text())) {
      list = std::string_view(*entry).substr(entry->rfind('|') + 1);
    }
    std::optional<Mark> mark = ParseNodeList(list);
    const int64_t count = data["node-count"].Integer().value_or(mark ? mark->Count() : 0);
    if (mark && data["truncated"].Boolean() == true && mark->unnamed == 0 && count <= kMostUnnamedNodes) {
      mark->unnamed = std::max<int64_t>(0, count - mark->Count());
    }
    if (key.empty() || !mark || mark->Count() != count) {
      SkipEntry(key, "its count and its list of nodes disagree", skipped);
      continue;
    }
    mark->value = item["context"]["value"].Text();
    mark->effect = item["context"]["effect"].Text();
    marks[key].push_back(*std::move(mark));
  }
  return marks;
}

}  // namespace gpuplan::aicr
