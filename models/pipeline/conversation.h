// Reads a conversation in the form of OpenAI's chat API.
#ifndef NPUKIT_MODELS_PIPELINE_CONVERSATION_H_
#define NPUKIT_MODELS_PIPELINE_CONVERSATION_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "models/pipeline/prompt.h"
#include "sdk/base/json.h"

namespace npukit {

inline constexpr size_t kMaxConversationImages = 64;

// `tools` may be null. Images must be data URLs, unless `folder` is given: then they may also be
// paths, which are relative to it.
absl::StatusOr<Prompt> ReadConversation(const Json& messages, const Json& tools,
                                        const std::string* folder = nullptr);

// The file holds a list of messages, or an object with `messages` and perhaps `tools`.
absl::StatusOr<Prompt> LoadConversation(const std::string& path);

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_CONVERSATION_H_
