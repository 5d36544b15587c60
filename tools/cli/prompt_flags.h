#ifndef NPUKIT_TOOLS_CLI_PROMPT_FLAGS_H_
#define NPUKIT_TOOLS_CLI_PROMPT_FLAGS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/prompt.h"
#include "models/tasks/prediction.h"
#include "tools/cli/command.h"

namespace npukit {

// The flags that make up prompts.
class PromptFlags {
 public:
  void Declare(Flags& flags);

  bool empty() const { return texts_.empty() && files_.empty() && messages_.empty(); }
  bool has_context() const { return !contexts_.empty() || !context_files_.empty(); }
  bool has_images() const { return !images_.empty(); }

  // One prompt for each --prompt and --prompt-file. It is an error if there is none.
  absl::StatusOr<std::vector<Prompt>> Prompts() const;

  // The text of the single prompt, or empty if there is none. Any other flag of this group is an
  // error, which says that `other_flag` does not allow it.
  absl::StatusOr<Prompt> PlainPrompt(std::string_view other_flag) const;

  // The queries for an encoder, of which there must be at least one. `audio` is the file of
  // --audio, or empty.
  absl::StatusOr<std::vector<Query>> Queries(Medium medium, const std::string& audio) const;

 private:
  std::vector<std::string> texts_;
  std::vector<std::string> files_;
  std::vector<std::string> contexts_;
  std::vector<std::string> context_files_;
  std::vector<std::string> images_;
  std::vector<std::string> adapters_;
  std::string messages_;
  std::string system_;
  bool chat_ = false;
  bool pan_and_scan_ = false;
  bool truncate_ = false;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_PROMPT_FLAGS_H_
