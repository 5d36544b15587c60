#include "tools/cli/command.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <map>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "sdk/base/status.h"
#include "sdk/base/suggestion.h"

namespace npukit {
namespace {

constexpr int kBadInput = 2;
constexpr int kFault = 3;

std::map<std::string_view, CommandInfo>& Registry() {
  static auto* const registry = new std::map<std::string_view, CommandInfo>();
  return *registry;
}

// CLI11 gives values such as "{}" and "[[aa]]" meanings of its own. A NUL, which no argument can
// hold, hides them from it.
std::string Shield(std::string argument) {
  if (argument.ends_with("{}") || argument.ends_with(']')) argument += '\0';
  return argument;
}

Json ParseNumber(const std::string& name, std::string_view text, Flags::Kind kind) {
  int64_t integer = 0;
  double number = 0;
  if (kind != Flags::Kind::kFloat && absl::SimpleAtoi(text, &integer)) return integer;
  if (kind == Flags::Kind::kFloat && absl::SimpleAtod(text, &number)) return number;
  throw CLI::ValidationError(absl::StrCat(name, " is \"", text, "\"; it must be a ",
                                          kind == Flags::Kind::kFloat ? "number" : "whole number"));
}

Json ParseValue(const std::string& name, std::vector<std::string> texts, Flags::Kind kind) {
  for (std::string& text : texts) std::erase(text, '\0');
  if (kind == Flags::Kind::kStrings) return Json::ArrayOf(texts);
  if (kind == Flags::Kind::kString) return texts.back();
  if (kind != Flags::Kind::kInts) return ParseNumber(name, texts.back(), kind);
  Json values = Json::Array();
  for (const std::string_view part : absl::StrSplit(texts.back(), ','))
    values.Append(ParseNumber(name, part, kind));
  return values;
}

class ParserFlags final : public Flags {
 public:
  explicit ParserFlags(CLI::App& app) : app_(app) {}

  void Declare(const std::string& name, Kind kind, const std::string& help,
               std::function<void(const Json&)> set) override {
    if (kind == Kind::kSwitch) {
      last_ = app_.add_flag_callback(name, [set] { set(true); }, help);
    } else {
      last_ = app_.add_option(
          name,
          [=](const CLI::results_t& texts) {
            set(ParseValue(name, texts, kind));
            return true;
          },
          help);
      last_->type_name(kind == Kind::kInts    ? "N,N..."
                       : kind == Kind::kInt   ? "N"
                       : kind == Kind::kFloat ? "X"
                                              : "TEXT");
      last_->multi_option_policy(kind == Kind::kStrings ? CLI::MultiOptionPolicy::TakeAll
                                                        : CLI::MultiOptionPolicy::TakeLast);
      if (kind == Kind::kStrings && !name.starts_with('-'))
        last_->expected(1, -1)->allow_extra_args();
    }
    if (!group_.empty() && name.starts_with('-')) last_->group(group_);
  }

  void Require() override { last_->required(); }
  void Group(const std::string& title) override { group_ = title; }

 private:
  CLI::App& app_;
  CLI::Option* last_ = nullptr;
  std::string group_;
};

int Report(const absl::Status& status) {
  std::cout.flush();
  std::cerr << "npukit: " << status.message() << '\n';
  return absl::IsInternal(status) || absl::IsUnknown(status) || absl::IsAborted(status) ? kFault
                                                                                        : kBadInput;
}

// The parser may stop at what follows from a mistyped flag, such as a required one that is missing.
absl::Status Explain(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App& parser = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  const std::string help =
      absl::StrCat("; see npukit ", &parser == &app ? "" : parser.get_name() + " ", "--help");
  std::vector<std::string> known;
  for (const CLI::Option* option : parser.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  for (const std::string& argument : parser.remaining()) {
    if (!argument.starts_with('-') || argument == "--") continue;
    const std::string flag = argument.substr(0, argument.find('='));
    return InvalidArgument("there is no flag ", flag, DidYouMean(flag, known), help);
  }
  return InvalidArgument(error.what(), help);
}

int Execute(Command& command) {
  try {
    const absl::StatusOr<Outcome> outcome = command.Run();
    if (!outcome.ok()) return Report(outcome.status());
    if (!std::cout.flush()) return Report(InvalidArgument("cannot write to standard output"));
    return static_cast<int>(*outcome);
  } catch (const std::bad_alloc&) {
    return Report(absl::ResourceExhaustedError("the host is out of memory"));
  } catch (const std::exception& exception) {
    return Report(absl::InternalError(exception.what()));
  }
}

}  // namespace

Flags& Flags::Add(const std::string& name, bool* value, const std::string& help) {
  Declare(name, Kind::kSwitch, help, [value](const Json&) { *value = true; });
  return *this;
}

Flags& Flags::Add(const std::string& name, int64_t* value, const std::string& help) {
  Declare(name, Kind::kInt, help, [value](const Json& given) { *value = given.as_int(); });
  return *this;
}

Flags& Flags::Add(const std::string& name, std::optional<int64_t>* value, const std::string& help) {
  Declare(name, Kind::kInt, help, [value](const Json& given) { *value = given.as_int(); });
  return *this;
}

Flags& Flags::Add(const std::string& name, std::optional<double>* value, const std::string& help) {
  Declare(name, Kind::kFloat, help, [value](const Json& given) { *value = given.as_double(); });
  return *this;
}

Flags& Flags::Add(const std::string& name, std::string* value, const std::string& help) {
  Declare(name, Kind::kString, help, [value](const Json& given) { *value = given.as_string(); });
  return *this;
}

Flags& Flags::Add(const std::string& name, std::vector<std::string>* values,
                  const std::string& help) {
  Declare(name, Kind::kStrings, help, [values](const Json& given) {
    for (const Json& item : given.items()) values->push_back(item.as_string());
  });
  return *this;
}

Flags& Flags::Add(const std::string& name, std::vector<int64_t>* values, const std::string& help) {
  Declare(name, Kind::kInts, help, [values](const Json& given) {
    for (const Json& item : given.items()) values->push_back(item.as_int());
  });
  return *this;
}

CommandRegistration::CommandRegistration(const CommandInfo& info) { Registry()[info.name] = info; }

int RunCommandLine(std::vector<std::string> arguments) {
  // A file that is opened later would take the number of a closed stream, and get its output.
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
    return Report(InvalidArgument("standard output is closed; redirect it to /dev/null instead"));
  for (const int stream : {STDIN_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  // `bazel run` starts a program in its own folder, and users' paths are relative to theirs.
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
      folder != nullptr && chdir(folder) != 0) {
    return Report(InvalidArgument("cannot enter ", folder));
  }
  // A file size limit then fails a write, which is reported, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);

  CLI::App app("Compiles Hugging Face checkpoints for NPUs, simulates them, and certifies devices.",
               "npukit");
  app.set_version_flag("--version", "npukit " NPUKIT_VERSION);
  app.footer("`npukit COMMAND --help` gives a command's flags, and an example.");
  app.require_subcommand(1);
  std::map<const CLI::App*, std::unique_ptr<Command>> commands;
  std::vector<std::string_view> names;
  for (const auto& [name, info] : Registry()) {
    names.push_back(name);
    CLI::App* parser = app.add_subcommand(std::string(name), std::string(info.summary));
    parser->footer(absl::StrCat("Example: npukit ", name, " ", info.example));
    ParserFlags flags(*parser);
    (commands[parser] = info.make())->Declare(flags);
  }
  if (!arguments.empty() && !arguments[0].starts_with('-') && !Registry().contains(arguments[0])) {
    return Report(InvalidArgument("there is no command \"", arguments[0], "\"",
                                  DidYouMean(arguments[0], names), "; see npukit --help"));
  }
  try {
    std::ranges::transform(arguments, arguments.begin(), Shield);
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    return Report(Explain(app, error));
  }
  return Execute(*commands.at(app.get_subcommands().front()));
}

void PrintJson(const Json& object) { std::cout << object.Dump() << '\n'; }

}  // namespace npukit
