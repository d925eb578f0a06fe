#include "formats/metrics/api_reply.h"

#include "base/text.h"
#include "formats/metrics/exposition.h"

namespace gpuplan {

bool IsApiReply(JsonView document) {
  const std::string status = document["status"].Text();
  return status == "success" || status == "error" || document["data"].Has("resultType");
}

bool IsApiSeries(JsonView item) { return item["metric"].IsObject(); }

Result<RawSeries> DecodeApiSeries(JsonView item) {
  RawSeries series{.name = item["metric"]["__name__"].Text()};
  for (const auto& [key, value] : item["metric"].Members()) {
    if (key != "__name__") series.labels.Add(key, value.Text());
  }
  for (const JsonView pair : item.Has("values") ? item["values"].Elements() : std::vector{item["value"]}) {
    const std::optional<Time> time = FromUnixSeconds(pair.At(0).Number().value_or(-1));
    const std::optional<double> value = ParseSampleValue(Trim(pair.At(1).Text()));
    if (!time || !value) {
      return BadInput(fmt::format("{} is not a [time, \"value\"] pair", Excerpt(pair.Serialize())));
    }
    series.points.push_back({time, *value});
  }
  return series;
}

Result<std::vector<std::string>> CheckApiReply(JsonView document) {
  if (document["status"].Text() == "error") {
    return BadInput(fmt::format("the query failed: {}", Excerpt(document["error"].Text(), 300)),
                    "Correct the query and run it again.");
  }
  std::vector<std::string> warnings = document["warnings"].Texts();
  if (document["isPartial"].Boolean() == true) warnings.emplace_back("the answer is partial");
  return warnings;
}

}  // namespace gpuplan
