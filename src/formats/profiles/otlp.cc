// OpenTelemetry's profiles.proto from release 1.8 on, as protobuf or JSON.

#include <algorithm>

#include "base/collections.h"
#include "base/limits.h"
#include "formats/profiles/readers.h"
#include "formats/profiles/wire.h"

namespace gpuplan::cpu {
namespace {

struct Key {
  uint32_t number;
  std::string_view name;
};

// A message in either encoding, so that the schema is written down once.
struct OtlpMessage {
  std::string_view bytes;
  JsonView json;

  [[nodiscard]] JsonView Member(Key key) const {
    if (const JsonView found = json[key.name]) return found;
    std::string snake;
    for (const char c : key.name) snake += c >= 'A' && c <= 'Z' ? "_" + Lower({&c, 1}) : std::string(1, c);
    if (const JsonView found = json[snake]) return found;
    return json[key.name.substr(0, key.name.size() - 1)];  // Release 1.8 has "sample" and "line".
  }

  void ForEach(Key key, const auto& visit) const {
    ForEachField(bytes, [&](const WireField& field) {
      if (field.number == key.number) visit(field);
    });
  }

  [[nodiscard]] std::vector<OtlpMessage> All(Key key) const {
    std::vector<OtlpMessage> all;
    if (json) {
      for (const JsonView element : Member(key).Elements()) all.push_back({"", element});
    }
    ForEach(key, [&](const WireField& field) {
      if (all.size() < limits::kDistinctFrames) all.push_back({field.bytes, {}});
    });
    return all;
  }

  [[nodiscard]] OtlpMessage One(Key key) const {
    OtlpMessage one{"", json ? Member(key) : JsonView()};
    ForEach(key, [&](const WireField& field) { one.bytes = field.bytes; });
    return one;
  }

  [[nodiscard]] std::string_view Text() const { return json ? json.String() : bytes; }

  [[nodiscard]] int64_t Integer(Key key) const {
    int64_t value = json ? Member(key).Integer().value_or(0) : 0;
    ForEach(key, [&](const WireField& field) { value = static_cast<int64_t>(field.scalar); });
    return value;
  }

  [[nodiscard]] std::vector<int64_t> Integers(Key key) const {
    std::vector<int64_t> all;
    if (json) {
      for (const JsonView element : Member(key).Elements()) all.push_back(element.Integer().value_or(-1));
    }
    ForEach(key, [&](const WireField& field) {
      field.ForEachVarint([&](uint64_t each) { all.push_back(static_cast<int64_t>(each)); });
    });
    return all;
  }

  [[nodiscard]] size_t CountFixed64(Key key) const {
    size_t count = json ? Member(key).Elements().size() : 0;
    ForEach(key, [&](const WireField& field) { count += field.is_bytes ? field.bytes.size() / 8 : 1; });
    return count;
  }
};

template <typename T>
const T* EntryAt(const std::vector<T>& table, int64_t index) {
  return index >= 0 && index < std::ssize(table) ? &table[static_cast<size_t>(index)] : nullptr;
}

constexpr Key kSamples{2, "samples"};

class OtlpReader {
 public:
  OtlpReader(const OtlpMessage& root, ProfileBuilder& builder) : root_(root), builder_(builder) {}

  Status Read() {
    RETURN_IF_ERROR(ReadDictionary(root_.One({2, "dictionary"})));
    std::vector<Part> parts = Parts();
    std::vector<std::string> types;
    for (const Part& part : parts) {
      if (types.size() < 256 && !Has(types, part.kind)) types.push_back(part.kind);
    }
    // An exporter writes a message to a line, and the first decides for all.
    Profile& profile = builder_.Draft();
    const bool is_first = profile.format.empty();
    const Result<size_t> chosen = ChooseType(types, is_first ? builder_.WantedType() : profile.sample_type);
    if (!chosen) return is_first ? Failure(chosen.error()) : Ok();
    std::erase_if(parts, [&](const Part& part) { return part.kind != types[*chosen]; });
    has_old_numbers_ = HasOldNumbers(parts);
    for (const Part& part : parts) ReadPart(part);
    profile.format = "otlp";
    DescribeValues(types[*chosen], "/", 0, profile);
    types.erase(types.begin() + static_cast<ptrdiff_t>(*chosen));
    if (is_first) builder_.LeftOut(types);
    SetWindow(parts);
    return Ok();
  }

 private:
  struct Part {
    OtlpMessage profile;
    CpuOrigin origin;
    std::string kind;  // As "type/unit", once counts are multiplied by their period.
    double scale = 1;
    bool counts_samples = false;
  };

  [[nodiscard]] std::string_view String(int64_t index) const {
    const OtlpMessage* found = EntryAt(strings_, index);
    return found != nullptr ? found->Text() : "";
  }

  [[nodiscard]] std::string_view TextOf(const OtlpMessage& any) const {
    const std::string_view text = any.One({1, "stringValue"}).Text();
    return text.empty() ? String(any.Integer({8, "stringValueStrindex"})) : text;
  }

  [[nodiscard]] std::string_view Attribute(const OtlpMessage& owner, uint32_t field,
                                           std::string_view name) const {
    for (const int64_t index : owner.Integers({field, "attributeIndices"})) {
      const auto* attribute = EntryAt(attributes_, index);
      if (attribute != nullptr && attribute->first == name) return attribute->second;
    }
    return "";
  }

  Status ReadDictionary(const OtlpMessage& dictionary) {
    strings_ = dictionary.All({5, "stringTable"});
    stacks_ = dictionary.All({7, "stackTable"});
    if (strings_.empty() || stacks_.empty()) {
      return BadInput("it has no dictionary of stacks: it is cut short, or of OTLP before release 1.8",
                      "Export it again, with a newer collector.");
    }
    for (const OtlpMessage& attribute : dictionary.All({6, "attributeTable"})) {
      attributes_.emplace_back(String(attribute.Integer({1, "keyStrindex"})),
                               TextOf(attribute.One({2, "value"})));
    }
    const std::vector<OtlpMessage> mappings = dictionary.All({1, "mappingTable"});
    const std::vector<OtlpMessage> functions = dictionary.All({3, "functionTable"});
    for (const OtlpMessage& location : dictionary.All({2, "locationTable"})) {
      const OtlpMessage* mapping = EntryAt(mappings, location.Integer({1, "mappingIndex"}));
      std::string_view module = mapping != nullptr ? String(mapping->Integer({4, "filenameStrindex"})) : "";
      if (Attribute(location, 4, "profile.frame.type") == "kernel") module = kKernelModule;
      locations_.push_back(FramesOf(location, module, functions));
    }
    return Ok();
  }

  std::vector<FrameId> FramesOf(const OtlpMessage& location, std::string_view module,
                                const std::vector<OtlpMessage>& functions) {
    Symbols& symbols = builder_.Names();
    std::vector<FrameId> frames;
    for (const OtlpMessage& line : location.All({3, "lines"})) {
      const OtlpMessage* found = EntryAt(functions, line.Integer({1, "functionIndex"}));
      const OtlpMessage function = found != nullptr ? *found : OtlpMessage();
      frames.push_back(symbols.At(symbols.Add(String(function.Integer({1, "nameStrindex"})),
                                              String(function.Integer({3, "filenameStrindex"})), module),
                                  line.Integer({2, "line"})));
    }
    if (frames.empty()) frames.push_back(symbols.At(symbols.Add("", "", module)));
    return frames;
  }

  [[nodiscard]] std::string TypeOf(const OtlpMessage& type) const {
    return fmt::format("{}/{}", String(type.Integer({1, "typeStrindex"})),
                       String(type.Integer({2, "unitStrindex"})));
  }

  [[nodiscard]] Part PartOf(const OtlpMessage& profile, const CpuOrigin& origin) const {
    Part part{profile, origin, TypeOf(profile.One({1, "sampleType"}))};
    part.counts_samples = part.kind == "samples/count";
    if (const int64_t period = profile.Integer({6, "period"}); part.counts_samples && period > 0) {
      part.kind = TypeOf(profile.One({5, "periodType"}));
      part.scale = static_cast<double>(period);
    }
    return part;
  }

  [[nodiscard]] std::vector<Part> Parts() const {
    std::vector<Part> parts;
    for (const OtlpMessage& resource : root_.All({1, "resourceProfiles"})) {
      CpuOrigin origin;
      for (const OtlpMessage& pair : resource.One({1, "resource"}).All({1, "attributes"})) {
        const std::string_view key = pair.One({1, "key"}).Text();
        std::string* field =
            OriginField(key.empty() ? String(pair.Integer({3, "keyStrindex"})) : key, origin);
        if (field != nullptr) *field = TextOf(pair.One({2, "value"}));
      }
      for (const OtlpMessage& scope : resource.All({2, "scopeProfiles"})) {
        for (const OtlpMessage& profile : scope.All({2, "profiles"})) {
          parts.push_back(PartOf(profile, origin));
        }
      }
    }
    return parts;
  }

  // Releases 1.8 and 1.9 have values in field 2, attributes in 3 and the link in 4, and no mark of that.
  static bool HasOldNumbers(const std::vector<Part>& parts) {
    bool is_old = false;
    for (const Part& part : parts) {
      for (const OtlpMessage& sample : part.profile.All(kSamples)) {
        bool has_amount = sample.bytes.empty();
        ForEachField(sample.bytes, [&](const WireField& field) {
          is_old |= field.number == 3 && field.is_bytes;
          has_amount |= field.number == 4 || field.number == 5;
        });
        is_old |= !has_amount && !sample.Integers({2, "values"}).empty();
      }
    }
    return is_old;
  }

  [[nodiscard]] CpuOrigin OriginOf(const OtlpMessage& sample, CpuOrigin origin) const {
    const uint32_t field = has_old_numbers_ ? 3 : 2;
    for (const int64_t index : sample.Integers({field, "attributeIndices"})) {
      const auto* attribute = EntryAt(attributes_, index);
      std::string* part = attribute != nullptr ? OriginField(attribute->first, origin) : nullptr;
      if (part != nullptr) *part = attribute->second;
    }
    if (origin.process.empty()) origin.process = Attribute(sample, field, "thread.name");
    return origin;
  }

  bool Expand(int64_t index, std::vector<FrameId>& stack) const {
    const OtlpMessage* found = EntryAt(stacks_, index);
    if (found == nullptr) return false;
    for (const int64_t location : found->Integers({1, "locationIndices"})) {
      const std::vector<FrameId>* frames = EntryAt(locations_, location);
      if (frames == nullptr) return false;
      if (stack.size() > limits::kStackDepth) break;
      stack.insert(stack.end(), frames->begin(), frames->end());
    }
    std::ranges::reverse(stack);
    return true;
  }

  void ReadPart(const Part& part) {
    std::optional<double>& samples = builder_.Draft().samples;
    for (const OtlpMessage& sample : part.profile.All(kSamples)) {
      std::vector<FrameId> stack;
      if (!Expand(sample.Integer({1, "stackIndex"}), stack)) {
        builder_.Skip("a sample refers to a stack or location that is not defined");
        continue;
      }
      const std::vector<int64_t> values = sample.Integers({has_old_numbers_ ? 2U : 4U, "values"});
      double value = values.empty() ? static_cast<double>(sample.CountFixed64({5, "timestampsUnixNano"})) : 0;
      for (const int64_t each : values) value += static_cast<double>(each);
      const uint32_t origin = builder_.OriginId(OriginOf(sample, part.origin));
      if (builder_.Add(stack, value * part.scale, origin) && part.counts_samples) {
        samples = samples.value_or(0) + value;
      }
    }
  }

  // From the first start to the last end, those of earlier messages included.
  void SetWindow(const std::vector<Part>& parts) {
    Profile& profile = builder_.Draft();
    // Times are taken from the first, since a double cannot hold the nanoseconds since 1970.
    const auto start_of = [](const Part& part) { return part.profile.Integer({3, "timeUnixNano"}); };
    const auto zero = static_cast<long double>(start_of(parts.front()));
    double first = profile.start_seconds ? *profile.start_seconds - static_cast<double>(zero / 1e9) : 0;
    double last = first + profile.window_seconds.value_or(0);
    for (const Part& part : parts) {
      const auto start = static_cast<double>((static_cast<long double>(start_of(part)) - zero) / 1e9);
      first = std::min(first, start);
      last = std::max(last, start + static_cast<double>(part.profile.Integer({4, "durationNano"})) / 1e9);
    }
    if (zero > 0) profile.start_seconds = static_cast<double>(zero / 1e9) + first;
    builder_.SetWindow(last - first);
  }

  OtlpMessage root_;
  ProfileBuilder& builder_;
  std::vector<OtlpMessage> strings_;
  std::vector<OtlpMessage> stacks_;
  std::vector<std::pair<std::string_view, std::string_view>> attributes_;
  std::vector<std::vector<FrameId>> locations_;  // The innermost frame first.
  bool has_old_numbers_ = false;
};

}  // namespace

// A pprof that is cut off in its samples has the same two fields, but its first holds only numbers.
bool IsOtlp(std::string_view bytes) {
  protozero::pbf_reader reader(bytes.data(), bytes.size());
  bool has_resource = false;
  while (reader.next()) {
    if (reader.tag() > 2 || reader.wire_type() != protozero::pbf_wire_type::length_delimited) return false;
    const bool is_resource = reader.tag() == 1;
    const protozero::data_view body = reader.get_view();
    has_resource |= is_resource && !body.empty() && (*body.data() & 7) == 2;
  }
  return has_resource;
}

Status ReadOtlp(std::string_view bytes, ProfileBuilder& builder) {
  return OtlpReader({bytes, {}}, builder).Read();
}

Status ReadOtlp(JsonView root, ProfileBuilder& builder) { return OtlpReader({"", root}, builder).Read(); }

}  // namespace gpuplan::cpu
