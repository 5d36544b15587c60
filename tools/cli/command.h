// A command of the `npukit` program. Each is a file that registers one class.
#ifndef NPUKIT_TOOLS_CLI_COMMAND_H_
#define NPUKIT_TOOLS_CLI_COMMAND_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "sdk/base/json.h"

namespace npukit {

// Declares a command's flags. It keeps the parser's large header out of the commands' files.
// A name with no dash is a positional argument, and a list takes its flag any number of times.
class Flags {
 public:
  enum class Kind : uint8_t { kInt, kFloat, kString, kInts, kStrings, kSwitch };

  virtual ~Flags() = default;

  // `name` may list several spellings, as "-o,--output". `set` gets the value as JSON of that kind.
  virtual void Declare(const std::string& name, Kind kind, const std::string& help,
                       std::function<void(const Json&)> set) = 0;

  // Makes the flag that was declared last one that must be given.
  virtual void Require() = 0;

  // Heads the flags that follow in the help.
  virtual void Group(const std::string& title) = 0;

  Flags& Add(const std::string& name, bool* value, const std::string& help);
  Flags& Add(const std::string& name, int64_t* value, const std::string& help);
  Flags& Add(const std::string& name, std::optional<int64_t>* value, const std::string& help);
  Flags& Add(const std::string& name, std::optional<double>* value, const std::string& help);
  Flags& Add(const std::string& name, std::string* value, const std::string& help);
  Flags& Add(const std::string& name, std::vector<std::string>* values, const std::string& help);

  // Given as 1,2,3.
  Flags& Add(const std::string& name, std::vector<int64_t>* values, const std::string& help);
};

// The exit statuses of a command that ran to its end.
enum class Outcome : uint8_t { kDone = 0, kVerdictFail = 1 };

class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Flags& flags) = 0;
  virtual absl::StatusOr<Outcome> Run() = 0;
};

struct CommandInfo {
  std::string_view name;
  std::string_view summary;

  // What follows the command's name in a typical use.
  std::string_view example;
  std::unique_ptr<Command> (*make)();
};

template <typename T>
std::unique_ptr<Command> MakeCommand() {
  return std::make_unique<T>();
}

// Define one at namespace scope.
struct CommandRegistration {
  explicit CommandRegistration(const CommandInfo& info);
};

// Parses the arguments, runs the command that they name and gives the exit status.
int RunCommandLine(std::vector<std::string> arguments);

// Writes one object and a newline to stdout.
void PrintJson(const Json& object);

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_COMMAND_H_
