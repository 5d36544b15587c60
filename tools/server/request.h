// Reads the bodies of OpenAI's requests. A setting that is not implemented is refused by name.
#ifndef NPUKIT_TOOLS_SERVER_REQUEST_H_
#define NPUKIT_TOOLS_SERVER_REQUEST_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/prompt.h"
#include "sdk/base/settings.h"
#include "sdk/runtime/generation_options.h"

namespace npukit::server {

// A body may hold this many JSON values, and a request may ask for this many results.
inline constexpr int64_t kMaxBodyValues = 1 << 19;
inline constexpr int64_t kMaxChoices = 128;
inline constexpr int64_t kMaxEmbeddings = 2048;

struct Input {
  Prompt prompt;

  // If there are any, these stand in place of the prompt.
  std::vector<int32_t> ids;
};

// Changes to the scores that GenerationOptions does not have.
struct Penalties {
  bool empty() const { return presence == 0 && frequency == 0 && biases.empty(); }

  double presence = 0;
  double frequency = 0;
  std::vector<std::pair<int32_t, double>> biases;
};

struct CompletionRequest {
  bool is_chat = false;
  std::string model;

  // Each gets `n` choices.
  std::vector<Input> inputs;
  int64_t n = 1;

  // `max_new_tokens` is 0 for as many as fit.
  GenerationOptions options;
  bool has_seed = false;
  bool states_limit = false;
  Penalties penalties;

  // Those that the reply is searched for.
  std::vector<std::string> tool_names;

  bool stream = false;
  bool stream_usage = false;
  bool return_token_ids = false;
};

// `defaults` are the checkpoint's.
absl::StatusOr<CompletionRequest> ReadCompletionRequest(std::string_view body, bool is_chat,
                                                        const GenerationOptions& defaults);

struct EmbeddingRequest {
  std::string model;
  std::vector<std::string> texts;
  bool base64 = false;
  std::optional<int64_t> dimensions;
};

absl::StatusOr<EmbeddingRequest> ReadEmbeddingRequest(std::string_view body);

}  // namespace npukit::server

#endif  // NPUKIT_TOOLS_SERVER_REQUEST_H_
