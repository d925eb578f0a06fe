#include <memory>

#include <zstd.h>

#include "formats/capture/capture_file.h"
#include "formats/capture/scheduling_fields.h"
#include "formats/json/json.h"

namespace gpuplan {
namespace {

class FieldWriter {
 public:
  template <typename T>
  static Json Encode(T& value) {
    if constexpr (kIsOptional<T>) {
      return value ? Encode(*value) : Json();
    } else if constexpr (std::is_same_v<T, SharedSpec>) {
      std::optional<PodSpec> spec = value ? std::optional(*value) : std::nullopt;
      return Encode(spec);
    } else if constexpr (std::is_enum_v<T>) {
      return NameOf(value);
    } else if constexpr (kIsVector<T>) {
      Json::Array elements;
      for (auto& element : value) elements.push_back(Encode(element));
      return elements;
    } else if constexpr (std::is_same_v<T, Time>) {
      return value.time_since_epoch().count();
    } else if constexpr (std::is_same_v<T, Duration>) {
      return value.count();
    } else if constexpr (std::is_same_v<T, Step>) {
      return Json::Array{Encode(value.end), value.mean, value.max, value.samples};
    } else if constexpr (std::is_same_v<T, Labels>) {
      const std::vector<Labels::Entry> entries = value.Entries();
      return Json::Object(entries.begin(), entries.end());
    } else if constexpr (std::is_same_v<T, Resources>) {
      return Json::Object(value.begin(), value.end());
    } else if constexpr (std::is_convertible_v<T, Json>) {
      return value;
    } else {
      FieldWriter writer;
      Fields(writer, value);
      return std::move(writer.members_);
    }
  }

  // What is null or empty is left out.
  void operator()(const char* key, auto& value) {
    if constexpr (requires { value.empty(); }) {
      if (value.empty()) return;
    }
    if (Json json = Encode(value); json.If<std::nullptr_t>() == nullptr) {
      members_.emplace_back(key, std::move(json));
    }
  }
  void Name(const char* key, auto& value) { (*this)(key, value); }
  void Key(const char* key, auto& value) { (*this)(key, value); }
  void Label(std::string& key, auto& value) {
    (*this)("key", key);
    (*this)("value", value);
  }

 private:
  Json::Object members_;
};

class SectionWriter {
 public:
  SectionWriter() { ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1); }

  void Line(const Json& json) { Compress(ToJsonText(json, 0) + "\n", ZSTD_e_continue); }

  // The items are on lines of their own, so that a reader holds one at a time.
  void Section(Json::Object heading, auto& items) {
    if (items.empty()) return;
    Line(std::move(heading));
    for (auto& item : items) Line(Json::Object{{"item", FieldWriter::Encode(item)}});
  }

  std::string Finish() && {
    Compress("", ZSTD_e_end);
    return std::move(bytes_);
  }

 private:
  void Compress(std::string_view text, ZSTD_EndDirective directive) {
    ZSTD_inBuffer in{text.data(), text.size(), 0};
    for (bool more = true; more;) {
      ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
      const size_t unflushed = ZSTD_compressStream2(context_.get(), &out, &in, directive);
      if (ZSTD_isError(unflushed) != 0) {
        throw std::bad_alloc();  // With valid parameters, nothing else can fail.
      }
      bytes_.append(buffer_.data(), out.pos);
      more = directive == ZSTD_e_end ? unflushed > 0 : in.pos < in.size;
    }
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string buffer_ = std::string(kChunkBytes, '\0');
  std::string bytes_;
};

}  // namespace

std::string WriteCapture(Capture capture) {
  SectionWriter file;
  file.Line(Json::Object{{"format", "gpuplan-capture"},
                         {"version", kCaptureVersion},
                         {"clock", FieldWriter::Encode(capture.clock)},
                         {"sampleData", capture.is_demo},
                         {"redacted", capture.redacted}});
  file.Section({{"section", "notes"}}, capture.notes);
  for (ClusterInputs& cluster : capture.clusters) {
    file.Line(Json::Object{{"section", "cluster"},
                           {"name", cluster.name},
                           {"listed", Json::ArrayOf(cluster.objects.listed)},
                           {"withheld", Json::ArrayOf(cluster.objects.withheld)},
                           {"sharesStore", cluster.shares_store},
                           {"selector", FieldWriter::Encode(cluster.selector)}});
    file.Section({{"section", "labelSchemes"}}, cluster.schemes);
    ForEachList(cluster.objects,
                [&](const char* section, auto& list) { file.Section({{"section", section}}, list); });
    for (auto& [signal, samples] : cluster.latest) {
      file.Section({{"section", "latest"}, {"signal", NameOf(signal)}}, samples);
    }
    for (Stretch& stretch : cluster.past) {
      file.Section({{"section", "history"},
                    {"signal", NameOf(stretch.signal)},
                    {"range", FieldWriter::Encode(stretch.range)}},
                   stretch.series);
    }
    for (FactStretch& stretch : cluster.facts) {
      file.Section({{"section", "facts"},
                    {"fact", NameOf(stretch.fact)},
                    {"range", FieldWriter::Encode(stretch.range)}},
                   stretch.series);
    }
    for (CpuStretch& stretch : cluster.cpu) {
      file.Section({{"section", "cpuUse"}, {"range", FieldWriter::Encode(stretch.range)}}, stretch.series);
    }
    for (LoadStretch& stretch : cluster.load) {
      file.Section({{"section", "load"},
                    {"measure", NameOf(stretch.measure)},
                    {"range", FieldWriter::Encode(stretch.range)}},
                   stretch.series);
    }
  }
  file.Line(Json::Object{{"section", "end"}});
  return std::move(file).Finish();
}

}  // namespace gpuplan
