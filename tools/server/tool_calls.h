// Finds the calls in a reply, as its text arrives. A call is a JSON object with the `name` of a
// tool and its `arguments` or `parameters`: between <tool_call> tags, as Qwen and SmolLM3 write it,
// or as the whole reply, alone or in a list, as Llama, Mistral and Granite do.
#ifndef NPUKIT_TOOLS_SERVER_TOOL_CALLS_H_
#define NPUKIT_TOOLS_SERVER_TOOL_CALLS_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace npukit::server {

struct ToolCall {
  std::string name;

  // JSON text.
  std::string arguments;
};

class ToolCallParser {
 public:
  // Without names, all text passes.
  explicit ToolCallParser(std::vector<std::string> names) : names_(std::move(names)) {}

  // Gives the text that cannot be part of a call.
  std::string Push(std::string_view piece);

  // Gives the rest of the text, with whatever looked like a call and was none.
  std::string Finish();

  const std::vector<ToolCall>& calls() const { return calls_; }

 private:
  bool AddCalls(std::string_view text);

  std::vector<std::string> names_;
  std::string held_;
  bool has_passed_text_ = false;
  std::vector<ToolCall> calls_;
};

}  // namespace npukit::server

#endif  // NPUKIT_TOOLS_SERVER_TOOL_CALLS_H_
