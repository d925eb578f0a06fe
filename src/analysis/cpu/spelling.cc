#include "analysis/cpu/spelling.h"

#include <algorithm>

#include "base/text.h"

namespace gpuplan::cpu {
namespace {

constexpr size_t kAbsent = std::string_view::npos;
constexpr size_t kLongestSymbol = 1024;

// Takes ":12" or ":12:5" off the end.
int TakeLineNumber(std::string_view& text) {
  int line = 0;
  for (int i = 0; i < 2; ++i) {
    const size_t colon = text.rfind(':');
    const std::optional<int64_t> number =
        colon == kAbsent ? std::nullopt : ParseInteger(text.substr(colon + 1));
    if (!number) break;
    line = static_cast<int>(std::clamp<int64_t>(*number, 0, 1 << 30));
    text = text.substr(0, colon);
  }
  return line;
}

// Some profilers pack the file into the name. Returns the name alone.
std::string_view Unpack(std::string_view name, Spelling& spelling) {
  const auto place = [&](std::string_view file) {
    spelling.line = TakeLineNumber(file);
    ConsumePrefix(file, "./");
    if (spelling.file.empty()) spelling.file = file;
  };
  if (const size_t open = name.rfind(" ("); open != kAbsent && name.ends_with(')')) {  // py-spy
    const std::string_view inside = name.substr(open + 2, name.size() - open - 3);
    if (inside == spelling.file || inside == spelling.module) return name.substr(0, open);
  }
  if (const size_t dash = name.find(" - ");
      dash != kAbsent && dash > 0 && IsDigit(name[dash - 1])) {  // Pyroscope
    place(name.substr(0, dash));
    return name.substr(dash + 3);
  }
  if (ConsumePrefix(name, "py::")) {  // CPython under perf
    place(name.substr(name.find(':') + 1));
    return name.substr(0, name.find(':'));
  }
  for (const std::string_view tier :
       {"LazyCompile:", "JS:", "Function:", "Script:", "InterpretedFunction:"}) {
    if (!ConsumePrefix(name, tier)) continue;  // V8 under perf
    place(name.substr(name.rfind(' ') + 1));
    name = name.substr(0, name.rfind(' '));
    return name.substr(std::min(name.find_first_not_of("*~^+"), name.size()));
  }
  std::string_view rest = name;  // Pyroscope for Node: file:name:line
  const int line = TakeLineNumber(rest);
  const size_t colon = rest.rfind(':');
  if (rest.size() == name.size() || colon == kAbsent || Contains(rest, "::") || Contains(rest, "RegExp")) {
    return name;
  }
  place(rest.substr(0, colon));
  spelling.line = line;
  return rest.substr(colon + 1);
}

// A mangled name's part is its length and then its text.
std::string TakeMangledPart(std::string_view& rest) {
  const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
  const auto length = static_cast<size_t>(ParseInteger(rest.substr(0, digits)).value_or(0));
  std::string part(rest.substr(digits, length));
  rest.remove_prefix(digits + part.size());
  return part;
}

std::vector<std::string> RustParts(std::string_view rest) {
  std::vector<std::string> parts;
  while (!rest.empty()) {
    if (IsDigit(rest.front())) {
      parts.push_back(TakeMangledPart(rest));
      continue;
    }
    // A crate's hash or a back-reference runs to an underscore.
    const bool is_tag = (rest.front() == 's' || rest.front() == 'B') && Contains(rest, "_");
    rest.remove_prefix(is_tag ? rest.find('_') + 1 : 1);
  }
  return parts;
}

std::vector<std::string> CppParts(std::string_view rest) {
  const bool is_nested = rest.starts_with('N') || rest.starts_with("ZN");
  rest.remove_prefix(std::min(rest.find_first_of("S0123456789"), rest.size()));
  std::vector<std::string> parts;
  if (rest.starts_with('S') && rest.size() > 1) {
    parts.emplace_back("std");
    if (rest[1] == 'o' || rest[1] == 'i') parts.emplace_back(rest[1] == 'o' ? "ostream" : "istream");
    rest.remove_prefix(2);
  }
  while (!rest.empty() && IsDigit(rest.front()) && (is_nested || parts.empty() || parts.back() == "std")) {
    parts.push_back(TakeMangledPart(rest));
  }
  // A template's member, or an operator.
  if (is_nested && !rest.empty() && rest.front() != 'E') parts.emplace_back("_");
  return parts;
}

// Enough of the C++ and Rust manglings to know a function by: the parts of its qualified name.
std::string Demangle(std::string_view name) {
  if (name.starts_with("_Znw") || name.starts_with("_Zna")) return "operator new";
  if (name.starts_with("_Zdl") || name.starts_with("_Zda")) return "operator delete";
  const auto parts = name.starts_with("_R") ? RustParts(name.substr(2)) : CppParts(name.substr(2));
  return parts.empty() ? std::string(name) : Join(parts, "::");
}

// Rust's <Type as Trait>::method keeps its outer brackets' content, since both tell whose it is.
std::string WithoutArguments(std::string_view name) {
  if (name.starts_with("RegExp") || (name.starts_with('<') && !Contains(name, "::"))) {
    return std::string(name);
  }
  const bool is_impl = ConsumePrefix(name, "<");
  std::string kept;
  int depth = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (c == '(' && depth == 0 && !kept.empty() && !kept.ends_with('.') && !kept.ends_with(' ')) break;
    if (c == '<' && !name.substr(i).starts_with("<impl ")) ++depth;
    if (depth == 0 && c != '>') kept += c;
    if (c == '>' && depth > 0) --depth;
  }
  // A C++ template's name follows its return type.
  const size_t space = kept.rfind(' ', std::min(kept.find("operator"), kept.find('(')));
  const bool has_type = space != kAbsent && !is_impl && Contains(kept, "::") && !Contains(kept, "impl ");
  return has_type ? kept.substr(space + 1) : kept;
}

std::string SpellManaged(std::string_view name) {
  // .NET under perf: "instance void [Assembly] Namespace.Type::Method(...)".
  if (const size_t close = name.find("] "); close != kAbsent && Contains(name.substr(0, close), " [")) {
    return ReplaceAll(name.substr(close + 2), "::", ".");
  }
  // .NET: "Assembly!Namespace.Type.Method", or "Namespace!Type.Method".
  if (const size_t mark = name.find('!'); mark != kAbsent && !Contains(name, "operator")) {
    const std::string_view right = name.substr(mark + 1);
    const bool is_whole = mark == 0 || std::ranges::count(right.substr(0, right.find('(')), '.') > 1 ||
                          Contains(right, "::") || !Contains(right, ".");
    return is_whole ? std::string(right) : ReplaceAll(name, "!", ".");
  }
  // HotSpot's own map: "void package.Class.method(int, long)".
  const std::string_view head = name.substr(0, name.find('('));
  if (const size_t space = head.find(' '); name.ends_with(')') && space != kAbsent &&
                                           space == head.rfind(' ') && Contains(head.substr(space), ".") &&
                                           !Contains(head, "::")) {
    return std::string(head.substr(space + 1));
  }
  std::string java(name);
  for (const std::string_view separator : {";::", ";.", ":::", ":."}) {
    if (!Contains(java, separator)) continue;
    java = ReplaceAll(java, separator, ".");
    return java.starts_with('L') ? java.substr(1) : java;
  }
  return java;
}

std::string SpellSymbol(std::string_view name) {
  if (name.starts_with("0x") || name == "??" || name == "<unknown>" || name == "unknown" ||
      (name.starts_with('[') && name.ends_with(']'))) {
    return std::string(kUnknownName);
  }
  name = name.substr(0, std::min(name.find("@GLIBC"), std::min(name.find("@@"), name.find("@plt"))));
  for (const std::string_view clone :
       {".isra.", ".constprop.", ".part.", ".cold", ".llvm.", ".lto_priv.", ".abi0"}) {
    name = name.substr(0, name.find(clone));
  }
  ConsumePrefix(name, "__GI_");
  std::string symbol = name.starts_with("_Z") || name.starts_with("_RN") || name.starts_with("_RI")
                           ? Demangle(name)
                           : SpellManaged(name);
  if (Contains(symbol, "$LT$")) {
    for (const auto& [from, to] :
         {std::pair("_$LT$", "<"), {"$LT$", "<"}, {"$GT$", ">"}, {"$u20$", " "}, {"..", "::"}}) {
      symbol = ReplaceAll(symbol, from, to);
    }
  }
  symbol = WithoutArguments(ReplaceAll(symbol, "(anonymous namespace)::", ""));
  std::ranges::replace(symbol, '/', '.');
  return symbol;
}

void ShortenInstalled(Spelling& spelling) {
  std::string& file = spelling.file;
  for (const std::string_view folder : {"-packages/", "/lib/python", "/Lib/"}) {
    const size_t at = file.rfind(folder);
    if (at == kAbsent || !file.ends_with(".py")) continue;
    file.erase(0, file.find('/', at + folder.size() - 1) + 1);
    spelling.is_installed = true;
    spelling.is_package = folder == "-packages/";
    return;
  }
}

bool MatchesGlob(const std::vector<std::string_view>& parts, std::string_view text) {
  if (parts.size() == 1) return text == parts.front();
  if (!ConsumePrefix(text, parts.front()) || !ConsumeSuffix(text, parts.back())) return false;
  for (size_t i = 1; i + 1 < parts.size(); ++i) {
    const size_t at = text.find(parts[i]);
    if (at == kAbsent) return false;
    text.remove_prefix(at + parts[i].size());
  }
  return true;
}

}  // namespace

Spelling Spell(const Function& function) {
  Spelling spelling{.file = ReplaceAll(function.file, "\\", "/"), .module = function.module};
  std::string_view name = Unpack(std::string_view(function.name).substr(0, kLongestSymbol), spelling);
  if (const size_t end = name.find(".so."); end != kAbsent && name.starts_with("lib")) {  // libjvm.so.Name
    spelling.module = name.substr(0, end + 3);
    name.remove_prefix(end + 4);
    while (name.size() > 2 && IsDigit(name[0]) && name[1] == '.') name.remove_prefix(2);
  }
  // stackcollapse-perf names a frame without a symbol after its binary.
  if (name != kUnknownName && name.starts_with('[') && name.ends_with(']') && spelling.module.empty()) {
    spelling.module = name.substr(1, name.size() - 2);
  }
  spelling.symbol = SpellSymbol(name);
  if (spelling.file.starts_with("file://")) spelling.file.erase(0, std::string_view("file://").size());
  ShortenInstalled(spelling);
  return spelling;
}

Globs::Globs(std::string_view patterns) {
  for (const std::string_view glob : Split(patterns, '|')) globs_.push_back(Split(glob, '*'));
}

bool Globs::Match(std::string_view text) const {
  return std::ranges::any_of(globs_, [&](const auto& parts) { return MatchesGlob(parts, text); });
}

}  // namespace gpuplan::cpu
