#include "formats/profiles/read.h"

#include "base/limits.h"
#include "formats/json/reader.h"
#include "formats/profiles/readers.h"
#include "formats/profiles/wire.h"
#include "formats/text/text_source.h"

namespace gpuplan::cpu {
namespace {

using namespace std::string_view_literals;

enum class Layout { kUnknown, kProtobuf, kJson, kPerf, kFolded };

bool IsBinary(std::string_view head) {
  return std::ranges::any_of(head.substr(0, 512), [](char c) {
    return static_cast<unsigned char>(c) < ' ' && !IsSpace(c) && c != '\x1b';
  });
}

bool StartsLikeJson(std::string_view head) {
  head = Trim(head);
  return ConsumePrefix(head, "{") && (Trim(head).starts_with('"') || Trim(head).starts_with('}'));
}

// Tools print banners, so the first line need not be a record.
Layout LayoutOf(std::string_view head) {
  if (IsBinary(head)) return StartsLikeProtobuf(head) ? Layout::kProtobuf : Layout::kUnknown;
  if (StartsLikeJson(head)) return Layout::kJson;
  const std::vector<std::string_view> lines = Split(head, '\n');
  if (std::ranges::any_of(lines, IsPerfHeader)) return Layout::kPerf;
  const auto is_record = [](std::string_view line) { return !Trim(line).empty() && !line.starts_with('#'); };
  const auto records = std::ranges::count_if(lines, is_record);
  const auto folded = std::ranges::count_if(lines, IsFoldedLine);
  const bool is_one_long_stack = head.size() >= kChunkBytes && records <= 1 && Contains(head, ";");
  const bool has_stack = std::ranges::any_of(
      lines, [](std::string_view line) { return IsFoldedLine(line) && Contains(line, ";"); });
  return has_stack || (folded > 0 && folded * 2 > records) || is_one_long_stack ? Layout::kFolded
                                                                                : Layout::kUnknown;
}

Status RefuseLookalikes(std::string_view head) {
  if (Trim(head).empty() && head.size() < kChunkBytes) {
    return BadInput("it is empty", "Check that the profiler ran and wrote it.");
  }
  if (head.starts_with("\0\0\0\0\0\0\0\0\3\0\0\0"sv) || head.starts_with("\0\0\0\0\3\0\0\0"sv)) {
    return BadInput("this is the old binary format of gperftools, which has no function names",
                    "Convert it with `go tool pprof -proto BINARY FILE > cpu.pb.gz`.");
  }
  if (head.starts_with("PERFILE2")) {
    return BadInput("this is perf's own binary file", "Convert it with `perf script --header -i FILE`.");
  }
  if (head.starts_with("FLR\0"sv)) {
    return BadInput("this is a Java Flight Recorder file", "Convert it with `jfrconv --cpu -o collapsed`.");
  }
  return Ok();
}

Failure NotAProfile() {
  return BadInput("it is not a profile",
                  "Give pprof, `perf script` text, folded stacks, speedscope, a V8 .cpuprofile or OTLP.");
}

Status ReadProtobuf(ByteSource& source, ProfileBuilder& builder) {
  std::string bytes;
  while (true) {
    ASSIGN_OR_RETURN(const std::string_view chunk, source.Next());
    if (chunk.empty()) break;
    bytes.append(chunk);
    if (bytes.size() > limits::kProfileBytes) {
      return BadInput(fmt::format("it is larger than the limit of {} MiB", limits::kProfileBytes >> 20),
                      "Record for less time.");
    }
  }
  try {
    return IsOtlp(bytes) ? ReadOtlp(bytes, builder) : ReadPprof(bytes, builder);
  } catch (const protozero::exception&) {
    return Damaged("the protobuf is cut short or malformed");
  }
}

Status ReadJsonProfile(ByteSource& text, ProfileBuilder& builder) {
  const auto read = [&](JsonView root) -> Status {
    if (root["resourceProfiles"] || root["resource_profiles"]) return ReadOtlp(root, builder);
    if (!builder.Draft().format.empty()) {
      return BadInput("it holds several JSON documents", "Give each profile as a file of its own.");
    }
    if (root["shared"] && root["profiles"]) return ReadSpeedscope(root, builder);
    if (root["profile"]["nodes"]) root = root["profile"];  // As the inspector's Profiler.stop returns it.
    return root["nodes"].IsArray() || root["head"]["children"] ? ReadV8(root, builder) : NotAProfile();
  };
  return ReadJson(text, {.document = read});
}

// Ends the stream as soon as the builder is full.
class UntilFull : public ByteSource {
 public:
  UntilFull(ByteSource& source, const ProfileBuilder& builder) : source_(source), builder_(builder) {}

  Result<std::string_view> Next() override {
    RETURN_IF_ERROR(builder_.CheckRoom());
    return source_.Next();
  }

 private:
  ByteSource& source_;
  const ProfileBuilder& builder_;
};

Status ReadAny(TextSource& source, ProfileBuilder& builder) {
  RETURN_IF_ERROR(RefuseLookalikes(source.Head()));
  UntilFull rest(source, builder);
  switch (LayoutOf(source.Head())) {
    case Layout::kProtobuf:
      return ReadProtobuf(rest, builder);
    case Layout::kJson:
      return ReadJsonProfile(rest, builder);
    case Layout::kPerf:
      return ReadPerfScript(rest, builder);
    case Layout::kFolded:
      return ReadFolded(rest, builder);
    case Layout::kUnknown:
      break;
  }
  return NotAProfile();
}

}  // namespace

Result<Profile> ReadProfile(ByteSource& bytes, const ReadOptions& options, Symbols& symbols, Notes& notes) {
  ASSIGN_OR_RETURN(TextSource source, InContext(options.name, TextSource::Open(bytes)));
  ProfileBuilder builder(options, symbols, notes);
  RETURN_IF_ERROR(InContext(options.name, ReadAny(source, builder)));
  return InContext(options.name, std::move(builder).Finish());
}

bool LooksLikeProfile(ByteSource& bytes) {
  Result<TextSource> source = TextSource::Open(bytes);
  if (!source) return false;
  const std::string_view head = source->Head();
  const Layout layout = LayoutOf(head);
  if (layout == Layout::kFolded) {
    return Contains(head, ";") && !Contains(head, "=\"") && !Contains(head, ": ");
  }
  if (layout != Layout::kJson) return layout != Layout::kUnknown;
  return Contains(head, "\"callFrame\"") || Contains(head, "speedscope.app") ||
         Contains(head, "\"resourceProfiles\"");
}

}  // namespace gpuplan::cpu
