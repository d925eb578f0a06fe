#include "cli/completion.h"

#include <algorithm>

#include "base/program.h"
#include "cli/choices.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "report/glyphs.h"
#include "sources/kubernetes/contexts.h"

namespace gpuplan {
namespace {

// COMP_WORDS is cut at = and :, so the line is split here. Bash 3.2 has no compopt, and always offers files.
constexpr const char* kBashScript = R"sh(# gpuplan's completion for bash
_gpuplan() {
  local line=${COMP_LINE:0:COMP_POINT} words value
  read -r -a words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=("")
  # Bash replaces only what follows the last colon, and context names have some.
  local last=${words[${#words[@]} - 1]#--*=} kept=
  [[ $last != *:* || $COMP_WORDBREAKS != *:* ]] || kept=${last%:*}:
  COMPREPLY=()
  while IFS=$'\t' read -r value _; do
    case $value in
      :0) ;;
      :4) compopt +o default 2>/dev/null ;;
      :16) compopt +o default -o dirnames 2>/dev/null ;;
      *) printf -v value %q "${value#"$kept"}" && COMPREPLY+=("${value//\\,/,}") ;;
    esac
  done < <("${words[0]/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
}
complete -o default -F _gpuplan gpuplan
)sh";

constexpr const char* kZshScript = R"sh(#compdef gpuplan
_gpuplan() {
  local line
  local -a lines offers
  lines=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  for line in "${(@)lines[1,-2]}"; do
    offers+=("${${line//:/\\:}/$'\t'/:}")
  done
  compset -P 1 '--[^=]#='
  case $lines[-1] in
    :0) [[ $PREFIX == */*=* ]] || compset -P 1 '*='; _files ;;
    :16) _files -/ ;;
    *) _describe gpuplan offers ;;
  esac
}
if [[ $funcstack[1] == _gpuplan ]]; then _gpuplan "$@"; else compdef _gpuplan gpuplan; fi
)sh";

constexpr const char* kFishScript = R"sh(# gpuplan's completion for fish
function __gpuplan_complete
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -l lines ($program __complete $words[2..] "$last" 2>/dev/null)
    set -l prefix (string match -r -- '^[^=/]*=' "$last")
    set -l rest (string replace -r -- '^[^=/]*=' '' "$last")
    set -l offers
    switch "$lines[-1]"
        case :0
            set offers (__fish_complete_path "$rest")
        case :16
            set offers (__fish_complete_directories "$rest")
        case :4
            set offers $lines[..-2]
    end
    string join \n -- "$prefix"$offers
end
complete -c gpuplan -f -a '(__gpuplan_complete)'
)sh";

constexpr const char* kKubectlScript = R"sh(#!/bin/sh
# kubectl runs this to complete `kubectl gpuplan`, if it is on PATH as kubectl_complete-gpuplan.
exec kubectl-gpuplan __complete "$@"
)sh";

const NameMap<const char*>& ScriptsByShell() {
  static const NameMap<const char*> kScripts = {
      {"bash", kBashScript}, {"zsh", kZshScript}, {"fish", kFishScript}, {"kubectl", kKubectlScript}};
  return kScripts;
}

// Follows a command line that is not finished, and so may hold anything.
class Completer {
 public:
  explicit Completer(const std::vector<std::string>& words) {
    for (const std::string& word : words) Take(word);
  }

  std::string Finish(std::string_view last) && {
    const size_t equals = last.find('=');
    if (awaited_ != nullptr) {
      OfferValues(*awaited_, last);
    } else if (last.starts_with("--") && equals != std::string_view::npos) {
      if (const Parameter* flag = Flag(last.substr(0, equals))) OfferValues(*flag, last.substr(equals + 1));
    } else if (name_ == "completion") {
      for (const auto& [shell, script] : ScriptsByShell()) Offer(last, shell);
    } else if (last.starts_with('-')) {
      OfferFlags(last);
    } else if (command_ == nullptr) {
      OfferCommands(last);
    } else {
      OfferAfterCommand(last);
    }
    return fmt::format("{}:{}\n", offers_,
                       paths_ == PathKind::kNone ? 4 : (paths_ == PathKind::kFile ? 0 : 16));
  }

 private:
  void Take(const std::string& word) {
    if (awaited_ != nullptr) {
      if (awaited_->name == "kubeconfig") kubeconfig_ = word;
      awaited_ = nullptr;
    } else if (std::string_view path = word; ConsumePrefix(path, "--kubeconfig=")) {
      kubeconfig_ = path;
    } else if (word.starts_with('-')) {
      const Parameter* flag = Flag(word);
      if (flag != nullptr && flag->kind != Parameter::Kind::kSwitch) awaited_ = flag;
    } else if (command_ == nullptr && word != "help") {
      name_ += name_.empty() ? word : " " + word;
      for (const Command* command : CommandLineCommands()) {
        if (command->name != name_) continue;
        command_ = command;
        parameters_ = ParametersOf(*command);
      }
    }
  }

  [[nodiscard]] const Parameter* Flag(std::string_view word) const {
    const auto found = std::ranges::find_if(parameters_, [&](const Parameter& parameter) {
      return word == "--" + parameter.name || word == std::string{'-', parameter.letter};
    });
    return found != parameters_.end() ? &*found : nullptr;
  }

  void Offer(std::string_view typed, const std::string& value, std::string_view meaning = "") {
    if (!value.starts_with(typed) || Printable(value) != value) return;
    offers_ += meaning.empty() ? value + "\n" : fmt::format("{}\t{}\n", value, meaning);
  }

  void OfferCommands(std::string_view typed) {
    std::vector<std::string_view> groups;
    for (const Command* command : CommandLineCommands()) {
      std::string_view rest = command->name;
      if (!name_.empty() && !ConsumePrefix(rest, name_ + " ")) continue;
      const std::string_view word = rest.substr(0, rest.find(' '));
      if (Has(groups, word)) continue;
      groups.push_back(word);
      Offer(typed, std::string(word), word == rest ? command->summary : "Manifests to review and apply");
    }
    if (name_.empty()) Offer(typed, "completion", "The script that completes these commands in a shell");
  }

  void OfferFlags(std::string_view typed) {
    for (const Parameter& parameter : parameters_) Offer(typed, "--" + parameter.name, parameter.help);
    Offer(typed, "--help", "Show the flags and examples");
    if (name_.empty()) Offer(typed, "--version", "Show the version");
  }

  void OfferAfterCommand(std::string_view typed) {
    const auto positional = std::ranges::find_if(parameters_, &Parameter::is_positional);
    if (positional != parameters_.end()) {
      OfferValues(*positional, typed);
    } else {
      OfferFlags(typed);
    }
  }

  void OfferValues(const Parameter& parameter, std::string_view typed) {
    paths_ = PathKindOf(parameter);
    std::string_view before;  // The values of a list that are already there, or the sign of a sort key.
    if (parameter.kind == Parameter::Kind::kList) before = typed.substr(0, typed.rfind(',') + 1);
    if (parameter.value_name.starts_with("[-]") && typed.starts_with('-')) before = "-";
    const std::vector<std::string> values =
        parameter.name == "context" ? KubeContextNames({.kubeconfig = kubeconfig_})
                                    : ChoicesOf(command_ != nullptr ? *command_ : Command(), parameter);
    for (const std::string& value : values) Offer(typed, std::string(before) + value);
  }

  const Command* command_ = nullptr;
  std::vector<Parameter> parameters_ = SharedParameters();
  std::string name_;                    // The words of the command so far.
  const Parameter* awaited_ = nullptr;  // The flag whose value comes next.
  std::string kubeconfig_;
  std::string offers_;
  PathKind paths_ = PathKind::kNone;
};

}  // namespace

Result<std::string> CompletionScript(const std::vector<std::string>& arguments) {
  const std::string choices = fmt::format("Choose from: {}.", Join(Keys(ScriptsByShell()), ", "));
  if (arguments.size() != 1) return BadInput("completion takes the name of one shell", choices);
  if (const auto* script = FindOrNull(ScriptsByShell(), arguments.front())) return *script;
  return BadInput(fmt::format("unknown shell \"{}\"", Excerpt(arguments.front())), choices);
}

std::string CompletionHelp() {
  return fmt::format(R"help(The script that completes commands, flags and values in a shell.

Usage: {0} completion bash|zsh|fish|kubectl

The packages install these. Otherwise, add one line to the shell's start-up file:
  bash   eval "$(gpuplan completion bash)"
  zsh    eval "$(gpuplan completion zsh)"    # after compinit
  fish   gpuplan completion fish | source

For `kubectl gpuplan`, in a folder on PATH:
  {0} completion kubectl > kubectl_complete-gpuplan
  chmod +x kubectl_complete-gpuplan
)help",
                     ProgramName());
}

std::string Complete(std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  const std::string last = words.back();
  words.pop_back();
  return Completer(words).Finish(last);
}

}  // namespace gpuplan
