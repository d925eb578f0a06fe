#include <algorithm>
#include <limits>

#include "base/limits.h"
#include "formats/capture/capture_file.h"
#include "formats/capture/scheduling_fields.h"
#include "formats/json/reader.h"

namespace gpuplan {
namespace {

class FieldReader {
 public:
  template <typename T>
  static void Decode(JsonView json, T& value) {
    if (!json) return;
    if constexpr (kIsOptional<T>) {
      Decode(json, value.emplace());
    } else if constexpr (std::is_enum_v<T>) {
      value = ParseName<T>(json.String()).value_or(value);
    } else if constexpr (kIsVector<T>) {
      for (const JsonView element : json.Elements()) Decode(element, value.emplace_back());
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = json.Text();
    } else if constexpr (std::is_same_v<T, bool>) {
      value = json.Boolean().value_or(false);
    } else if constexpr (std::is_same_v<T, double>) {
      value = json.Number().value_or(0);
    } else if constexpr (std::is_integral_v<T>) {
      const int64_t most = std::min<int64_t>(std::numeric_limits<T>::max(), limits::kResourceAmount);
      value = static_cast<T>(std::clamp(json.Integer().value_or(0), -most, most));
    } else {
      DecodeComposite(json, value);
    }
  }

  void operator()(const char* key, auto& value) const { Decode(object_[key], value); }
  void Name(const char* key, auto& value) const { (*this)(key, value); }
  void Key(const char* key, auto& value) const { (*this)(key, value); }
  void Label(std::string& key, auto& value) const {
    (*this)("key", key);
    (*this)("value", value);
  }

 private:
  explicit FieldReader(JsonView object) : object_(object) {}

  static void DecodeComposite(JsonView json, Duration& value) {
    int64_t count = 0;
    Decode(json, count);
    value = Duration(count);
  }
  static void DecodeComposite(JsonView json, Time& value) {
    Duration since_epoch{};
    Decode(json, since_epoch);
    value = Time(since_epoch);
  }
  static void DecodeComposite(JsonView json, Step& value) {
    Decode(json.At(0), value.end);
    Decode(json.At(1), value.mean);
    Decode(json.At(2), value.max);
    Decode(json.At(3), value.samples);
    value.samples = std::clamp<int64_t>(value.samples, 1, std::numeric_limits<int32_t>::max());
  }
  static void DecodeComposite(JsonView json, SharedSpec& value) {
    PodSpec spec;
    Decode(json, spec);
    value = std::make_shared<const PodSpec>(std::move(spec));
  }
  static void DecodeComposite(JsonView json, PodSet& value) {
    FieldReader reader(json);
    Fields(reader, value);
    if (!value.spec) value.spec = std::make_shared<const PodSpec>();
    value.count = std::clamp<int64_t>(value.count, 0, limits::kPodsPerSet);
    if (value.min_count < 0 || value.min_count > value.count) value.min_count.reset();
  }
  static void DecodeComposite(JsonView json, Labels& value) {
    for (const auto& [key, text] : json.Members()) value.Add(key, text.Text());
  }
  static void DecodeComposite(JsonView json, Resources& value) {
    for (const auto& [name, amount] : json.Members()) Decode(amount, value[std::string(name)]);
  }
  static void DecodeComposite(JsonView json, auto& value) {
    FieldReader reader(json);
    Fields(reader, value);
  }

  JsonView object_;
};

Failure DamagedCapture(std::string_view cause) {
  return BadInput(fmt::format("the capture is damaged: {}", cause), "Copy it again, or make a new one.");
}

class CaptureReader {
 public:
  Status TakeLine(JsonView line) {
    if (line["format"]) return TakeHeader(line);
    if (line["section"]) return TakeSection(line);
    if (take_item_) take_item_(line["item"]);
    return Ok();
  }

  Result<Capture> Finish() && {
    if (!ended_) return DamagedCapture("it is cut short");
    return std::move(capture_);
  }

 private:
  Status TakeHeader(JsonView header) {
    const int64_t version = header["version"].Integer().value_or(0);
    if (version > kCaptureVersion) {
      return BadInput(
          fmt::format(
              "the capture is from a newer release: its format is version {}, and this one reads up to {}",
              version, kCaptureVersion),
          "Upgrade gpuplan.");
    }
    if (version < 1) return DamagedCapture("it has no version");
    FieldReader::Decode(header["clock"], capture_.clock);
    FieldReader::Decode(header["sampleData"], capture_.is_demo);
    FieldReader::Decode(header["redacted"], capture_.redacted);
    ended_ = false;
    return Ok();
  }

  void ReadInto(auto& list) {
    take_item_ = [&list](JsonView item) { FieldReader::Decode(item, list.emplace_back()); };
  }

  void ReadInto(std::vector<Pod>& pods) {
    take_item_ = [&pods](JsonView item) {
      FieldReader::Decode(item, pods.emplace_back());
      ShareLastSpec(pods);
    };
  }

  Status ReadStretch(JsonView heading, auto& stretch) {
    FieldReader::Decode(heading["range"], stretch.range);
    if (stretch.range.step <= Duration::zero()) return DamagedCapture("a history has no step");
    ReadInto(stretch.series);
    return Ok();
  }

  Status TakeSection(JsonView heading) {
    const std::string_view name = heading["section"].String();
    take_item_ = nullptr;
    ended_ = name == "end";
    if (name == "notes") ReadInto(capture_.notes);
    if (name == "cluster") {
      capture_.clusters.push_back(
          {.name = heading["name"].Text(),
           .objects = {.listed = heading["listed"].Texts(), .withheld = heading["withheld"].Texts()}});
      FieldReader::Decode(heading["selector"], capture_.clusters.back().selector);
      FieldReader::Decode(heading["sharesStore"], capture_.clusters.back().shares_store);
    }
    if (capture_.clusters.empty()) return Ok();

    ClusterInputs& cluster = capture_.clusters.back();
    ForEachList(cluster.objects, [&](std::string_view section, auto& list) {
      if (section == name) ReadInto(list);
    });
    if (name == "labelSchemes") ReadInto(cluster.schemes);
    if (name == "cpuUse") return ReadStretch(heading, cluster.cpu.emplace_back());
    const Result<Fact> fact = ParseName<Fact>(heading["fact"].String());
    if (fact && name == "facts") return ReadStretch(heading, cluster.facts.emplace_back(FactStretch{*fact}));
    const Result<Measure> measure = ParseName<Measure>(heading["measure"].String());
    if (measure && name == "load") {
      return ReadStretch(heading, cluster.load.emplace_back(LoadStretch{*measure}));
    }
    const Result<Signal> signal = ParseName<Signal>(heading["signal"].String());
    if (signal && name == "latest") ReadInto(cluster.latest[*signal]);
    if (signal && name == "history") return ReadStretch(heading, cluster.past.emplace_back(Stretch{*signal}));
    return Ok();
  }

  Capture capture_;
  std::function<void(JsonView)> take_item_;
  bool ended_ = false;
};

}  // namespace

Result<Capture> ReadCapture(ByteSource& text) {
  CaptureReader reader;
  const Status read = ReadJson(text, {.document = [&](JsonView line) { return reader.TakeLine(line); }});
  if (!read) {
    return read.error().message.starts_with("the capture") ? Failure(read.error())
                                                           : DamagedCapture(read.error().message);
  }
  return std::move(reader).Finish();
}

}  // namespace gpuplan
