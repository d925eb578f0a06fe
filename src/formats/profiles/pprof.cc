// pprof's profile.proto.

#include <algorithm>
#include <unordered_map>

#include "base/limits.h"
#include "formats/profiles/name_pattern.h"
#include "formats/profiles/readers.h"
#include "formats/profiles/wire.h"

namespace gpuplan::cpu {
namespace {

// Ids are arbitrary, but nearly every writer counts from 1, and a vector is much the faster.
template <typename T>
class ById {
 public:
  T& operator[](uint64_t id) {
    if (id > 2 * count_++ + 1024) return sparse_[id];
    if (id >= dense_.size()) dense_.resize(id + 1);
    return dense_[id].emplace();
  }

  [[nodiscard]] const T* Find(uint64_t id) const {
    if (id < dense_.size() && dense_[id]) return &*dense_[id];
    const auto found = sparse_.find(id);
    return found == sparse_.end() ? nullptr : &found->second;
  }

 private:
  std::vector<std::optional<T>> dense_;
  std::unordered_map<uint64_t, T> sparse_;
  uint64_t count_ = 0;
};

class PprofReader {
 public:
  PprofReader(std::string_view bytes, ProfileBuilder& builder) : bytes_(bytes), builder_(builder) {}

  // Fields come in any order, so each pass reads what the next one refers to.
  Status Read() {
    ForEachField(bytes_, [&](const WireField& field) { TakeHeading(field); });
    if (entries_ > 3 * limits::kDistinctFrames) return Damaged("its tables are past the limit of frames");
    if (strings_.empty() || !strings_.front().empty()) return Damaged("its table of strings is missing");
    RETURN_IF_ERROR(ChooseColumns());
    dropped_ = NamePattern(String(scalars_[kDropFrames]));
    kept_ = NamePattern(String(scalars_[kKeepFrames]));
    ForEach(kLocation, [&](std::string_view location) { TakeLocation(location); });
    ForEach(kSample, [&](std::string_view sample) { TakeSample(sample); });
    if (lacks_string_) return Damaged("it refers to a string that it does not have");
    Describe();
    return Ok();
  }

 private:
  enum Field : uint32_t {
    kSampleType = 1,
    kSample,
    kMapping,
    kLocation,
    kFunction,
    kString,
    kDropFrames,
    kKeepFrames,
    kTimeNanos,
    kDurationNanos,
    kPeriodType,
    kPeriod,
  };

  struct Source {
    uint64_t name = 0;
    uint64_t file = 0;
  };

  // A run of `inlined_`, the innermost frame first.
  struct Location {
    uint32_t start = 0;
    uint32_t count = 0;
    bool cuts = false;  // A frame of it is to be dropped, with all that it calls.
  };

  void ForEach(Field wanted, const auto& visit) const {
    ForEachField(bytes_, [&](const WireField& field) {
      if (field.number == wanted) visit(field.bytes);
    });
  }

  std::string_view String(uint64_t index) {
    lacks_string_ |= index >= strings_.size();
    return index < strings_.size() ? strings_[index] : "";
  }

  std::string TypeOf(std::string_view value_type) {
    const auto fields = ScalarsOf(value_type);
    return fmt::format("{}/{}", String(fields[1]), String(fields[2]));
  }

  void TakeHeading(const WireField& field) {
    if (field.number < scalars_.size()) scalars_.at(field.number) = field.scalar;
    if (field.number == kSample || ++entries_ > 3 * limits::kDistinctFrames) return;
    if (field.number == kSampleType && types_.size() < 256) types_.push_back(field.bytes);
    if (field.number == kPeriodType) period_type_ = field.bytes;
    if (field.number == kString) strings_.push_back(field.bytes);
    if (field.number != kMapping && field.number != kFunction) return;
    const auto fields = ScalarsOf(field.bytes);
    if (field.number == kMapping) mappings_[fields[1]] = fields[5];
    if (field.number == kFunction) sources_[fields[1]] = {fields[2] != 0 ? fields[2] : fields[3], fields[4]};
  }

  Status ChooseColumns() {
    std::vector<std::string> names;
    for (const std::string_view type : types_) {
      if (names.emplace_back(TypeOf(type)) == "samples/count") count_column_ = names.size() - 1;
    }
    ASSIGN_OR_RETURN(column_, ChooseType(names, builder_.WantedType()));
    DescribeValues(names[column_], TypeOf(period_type_), Signed(kPeriod), builder_.Draft());
    std::erase_if(names, [&](const std::string& name) {
      return name == builder_.Draft().sample_type || name == "samples/count";
    });
    builder_.LeftOut(names);
    return Ok();
  }

  [[nodiscard]] double Signed(Field field) const {
    return static_cast<double>(static_cast<int64_t>(scalars_.at(field)));
  }

  void TakeLocation(std::string_view message) {
    const auto fields = ScalarsOf(message);
    const uint64_t* mapping = mappings_.Find(fields[2]);
    const std::string_view module = mapping != nullptr ? String(*mapping) : "";
    Symbols& symbols = builder_.Names();
    Location location{static_cast<uint32_t>(inlined_.size())};
    ForEachField(message, [&](const WireField& field) {
      if (field.number != 4 || inlined_.size() > limits::kStackFrames) return;
      const auto line = ScalarsOf(field.bytes);
      const Source* source = sources_.Find(line[1]);
      const std::string_view name = source != nullptr ? String(source->name) : "";
      const FunctionId function = symbols.Add(name, source != nullptr ? String(source->file) : "", module);
      inlined_.push_back(symbols.At(function, static_cast<int64_t>(line[2])));
      if (!dropped_.Matches(name) || kept_.Matches(name)) return;
      location.cuts = true;
      inlined_.resize(location.start);
    });
    if (inlined_.size() == location.start && !location.cuts) {
      inlined_.push_back(symbols.At(symbols.Add("", "", module)));
    }
    location.count = static_cast<uint32_t>(inlined_.size()) - location.start;
    locations_[fields[1]] = location;
  }

  // False if it is not defined.
  bool Push(uint64_t id) {
    const Location* location = locations_.Find(id);
    if (location == nullptr) return false;
    if (stack_.size() > limits::kStackDepth) return true;
    if (location->cuts) stack_.clear();
    const size_t count = std::min<size_t>(location->count, limits::kStackDepth + 1);
    for (size_t i = 0; i < count; ++i) stack_.push_back(inlined_[location->start + i]);
    return true;
  }

  void TakeSample(std::string_view message) {
    stack_.clear();
    size_t columns = 0;
    int64_t value = 0;
    int64_t count = 0;
    bool is_whole = true;
    std::optional<CpuOrigin> origin;
    const auto take_value = [&](uint64_t each) {
      if (columns == column_) value = static_cast<int64_t>(each);
      if (columns++ == count_column_) count = static_cast<int64_t>(each);
    };
    ForEachField(message, [&](const WireField& field) {
      if (field.number == 1) field.ForEachVarint([&](uint64_t id) { is_whole &= Push(id); });
      if (field.number == 2) field.ForEachVarint(take_value);
      if (field.number == 3) TakeLabel(field.bytes, origin);
    });
    if (!is_whole) return builder_.Skip("a sample refers to a location that is not defined");
    if (columns != types_.size()) return builder_.Skip("a sample has not one value for each type");
    std::ranges::reverse(stack_);
    if (!builder_.Add(stack_, static_cast<double>(value), origin ? builder_.OriginId(*origin) : 0)) return;
    has_unlabelled_ |= !origin;
    samples_ += static_cast<double>(count);
    is_in_periods_ &= scalars_[kPeriod] > 1 && static_cast<uint64_t>(value) % scalars_[kPeriod] == 0;
  }

  void TakeLabel(std::string_view message, std::optional<CpuOrigin>& origin) {
    const auto label = ScalarsOf(message);
    if (OriginField(String(label[1]), probe_) == nullptr) return;
    if (!origin) origin.emplace();
    *OriginField(String(label[1]), *origin) = String(label[2]);
  }

  void Describe() {
    Profile& profile = builder_.Draft();
    profile.format = "pprof";
    // Labels on only some samples are the program's own, such as the pod that a controller was working on.
    if (has_unlabelled_) std::ranges::fill(profile.origins, CpuOrigin());
    const std::string period_type = TypeOf(period_type_);
    if (count_column_ && samples_ > 0) {
      profile.samples = samples_;
    } else if (is_in_periods_ && period_type == profile.sample_type) {
      profile.samples = profile.Total() / Signed(kPeriod);
    }
    const double period =
        profile.sample_type.starts_with("sample") ? profile.seconds_per_value.value_or(0) : 0;
    builder_.SetWindow(Signed(kDurationNanos) / 1e9, period);
    if (Signed(kTimeNanos) > 0) profile.start_seconds = Signed(kTimeNanos) / 1e9;
  }

  std::string_view bytes_;
  ProfileBuilder& builder_;
  std::array<uint64_t, kPeriod + 1> scalars_{};
  std::vector<std::string_view> types_;
  std::string_view period_type_;
  std::vector<std::string_view> strings_;
  ById<uint64_t> mappings_;
  ById<Source> sources_;
  ById<Location> locations_;
  std::vector<FrameId> inlined_;
  NamePattern dropped_;
  NamePattern kept_;
  size_t entries_ = 0;

  size_t column_ = 0;
  std::optional<size_t> count_column_;
  std::vector<FrameId> stack_;
  CpuOrigin probe_;
  double samples_ = 0;
  bool is_in_periods_ = true;
  bool has_unlabelled_ = false;
  bool lacks_string_ = false;
};

}  // namespace

Status ReadPprof(std::string_view bytes, ProfileBuilder& builder) {
  return PprofReader(bytes, builder).Read();
}

}  // namespace gpuplan::cpu
