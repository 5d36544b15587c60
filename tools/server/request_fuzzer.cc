// An input is the body of a request to any route, or the text of a reply.
#include "tools/dev/fuzzing/fuzzer.h"
#include "tools/server/request.h"
#include "tools/server/tool_calls.h"

namespace npukit::fuzzing {

Corpus MakeCorpus() {
  return {
      .seeds =
          {R"({"model": "m", "prompt": [[1, 2], "a"], "n": 2, "logprobs": 3, "stop": "x", "logit_bias": {"4": -1}})",
           R"({"messages": [{"role": "user", "content": [{"type": "text", "text": "a"},
                        {"type": "image_url", "image_url": {"url": "data:image/png;base64,YQ=="}}]},
                        {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "{}"}}]}],
                        "tools": [{"type": "function", "function": {"name": "f"}}], "temperature": 0.5, "top_k": 3,
                        "stream": true, "stream_options": {"include_usage": true}, "max_tokens": 4})",
           R"({"input": ["<tool_call>{\"name\": \"f\"}</tool_call>"], "encoding_format": "base64"})"},
      .source_folders = {"tools/server"}};
}

absl::Status Exercise(std::string_view input) {
  server::ToolCallParser parser({"f"});
  parser.Push(input);
  parser.Finish();
  absl::Status status = server::ReadEmbeddingRequest(input).status();
  for (const bool is_chat : {false, true}) {
    if (status.ok() || BlamesNpukit(status)) break;
    status = server::ReadCompletionRequest(input, is_chat, {}).status();
  }
  return status;
}

}  // namespace npukit::fuzzing
