#ifndef NPUKIT_TOOLS_CLI_SPEECH_FLAGS_H_
#define NPUKIT_TOOLS_CLI_SPEECH_FLAGS_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "models/speech/transcript.h"
#include "sdk/base/json.h"
#include "tools/cli/command.h"
#include "tools/cli/prompt_flags.h"

namespace npukit {

// The flags of `run --audio`, and the output that they ask for.
class SpeechFlags {
 public:
  void Declare(Flags& flags);

  // Checks the flags against each other and against --json. Call it before the rest.
  absl::Status Resolve(bool json);

  // Empty if there is none.
  const std::string& audio() const { return audio_; }

  // For a model other than Whisper: whether to print JSON. The flags that only Whisper takes are an
  // error.
  absl::StatusOr<bool> OnlyJson() const;

  // In the text format, the options have callbacks that print the transcript as it grows.
  absl::StatusOr<TranscribeOptions> Options(const PromptFlags& prompt) const;

  // Prints what those callbacks have not. `json` has the members that every run has, and the
  // members for speech are added to it.
  void Print(const Transcript& transcript, Json json, const std::string& device) const;

 private:
  bool has_fallback() const;

  std::string audio_;
  std::string language_;
  std::string task_;
  std::string format_;
  bool timestamps_ = false;
  std::string temperatures_;
  std::optional<double> compression_ratio_threshold_, logprob_threshold_, no_speech_threshold_;
  bool condition_on_prev_tokens_ = false;
};

}  // namespace npukit

#endif  // NPUKIT_TOOLS_CLI_SPEECH_FLAGS_H_
