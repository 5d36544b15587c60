// Turns the tokens of one request into OpenAI's JSON, whole or as a stream of chunks.
#ifndef NPUKIT_TOOLS_SERVER_REPLY_WRITER_H_
#define NPUKIT_TOOLS_SERVER_REPLY_WRITER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "models/pipeline/detokenizer.h"
#include "models/text/tokenizer.h"
#include "sdk/base/json.h"
#include "tools/server/engine_thread.h"
#include "tools/server/request.h"
#include "tools/server/tool_calls.h"

namespace npukit::server {

class ReplyWriter {
 public:
  // For each choice, `streams` has the decoder of its text.
  ReplyWriter(const CompletionRequest& request, Tokenizer tokenizer,
              std::vector<TextStream> streams, int64_t prompt_tokens);

  bool done() const { return open_choices_ == 0; }

  // Gives the chunk that a stream sends for the letter, or null if there is none.
  Json Add(const Mailbox::Letter& letter);

  // Once it is done: the last chunk of a stream, which is null unless usage was asked for, and the
  // whole reply.
  Json UsageChunk() const;
  Json Whole() const;

 private:
  struct Choice {
    TextStream stream;
    StopFilter stops;
    ToolCallParser tools;
    std::string text;
    std::vector<GeneratedToken> tokens;

    // Where each token starts in the text, in characters, and where the next would.
    std::vector<int64_t> offsets = {0};
    size_t sent_tokens = 0;
    bool has_begun = false;
    serving::Served served;
    Json finish_reason;
  };

  Json Envelope(Json choices, bool is_last) const;
  Json ChoiceJson(size_t index, const std::string& text, size_t first_token) const;
  Json Logprobs(const Choice& choice, size_t first_token) const;

  const CompletionRequest& request_;
  Tokenizer tokenizer_;
  int64_t prompt_tokens_;
  std::string id_;
  int64_t created_;
  std::vector<Choice> choices_;
  size_t open_choices_;
};

}  // namespace npukit::server

#endif  // NPUKIT_TOOLS_SERVER_REPLY_WRITER_H_
