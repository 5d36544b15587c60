#include "tools/server/reply_writer.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <random>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "models/text/unicode.h"

namespace npukit::server {

namespace {

std::string RandomId() {
  std::random_device random;
  return absl::StrFormat("%08x%08x%08x", random(), random(), random());
}

// JSON has no minus infinity.
double Finite(float logprob) { return logprob > -9999 ? logprob : -9999; }

}  // namespace

ReplyWriter::ReplyWriter(const CompletionRequest& request, Tokenizer tokenizer,
                         std::vector<TextStream> streams, int64_t prompt_tokens)
    : request_(request),
      tokenizer_(std::move(tokenizer)),
      prompt_tokens_(prompt_tokens),
      id_(RandomId()),
      created_(std::time(nullptr)),
      open_choices_(streams.size()) {
  for (TextStream& stream : streams)
    choices_.push_back({std::move(stream), StopFilter(request.options.stop_strings),
                        ToolCallParser(request.tool_names)});
}

Json ReplyWriter::Add(const Mailbox::Letter& letter) {
  Choice& choice = choices_[letter.index];
  const std::string decoded =
      letter.end.has_value() ? choice.stream.Flush() : choice.stream.Push(letter.token.id);
  std::string text = choice.tools.Push(choice.stops.Push(decoded));
  if (letter.end.has_value()) {
    text += choice.tools.Push(choice.stops.Flush());
    text += choice.tools.Finish();
    choice.served = *letter.end;
    const bool is_cut =
        choice.served.completion.reason == FinishReason::kLength && !choice.stops.stopped();
    choice.finish_reason = is_cut ? "length" : choice.tools.calls().empty() ? "stop" : "tool_calls";
    --open_choices_;
  } else {
    choice.tokens.push_back(letter.token);
    choice.offsets.push_back(choice.offsets.back() + text::CountCharacters(decoded));
  }
  choice.text += text;
  if (!request_.stream || (text.empty() && !letter.end.has_value())) return {};
  Json chunk =
      Envelope(Json::Array({ChoiceJson(letter.index, text,
                                       std::exchange(choice.sent_tokens, choice.tokens.size()))}),
               done());
  choice.has_begun = true;
  if (request_.stream_usage) chunk.Set("usage", Json());
  return chunk;
}

Json ReplyWriter::Logprobs(const Choice& choice, size_t first_token) const {
  if (!request_.options.logprobs.has_value()) return {};
  const auto spell = [&](int32_t id) {
    // After another token, one keeps the space that it starts with.
    TextStream stream(tokenizer_, std::array{tokenizer_.TokenId("a").value_or(id)},
                      {.skip_special_tokens = false});
    const std::string head = stream.Push(id);
    return head + stream.Flush();
  };
  const auto entry = [&](int32_t id, float logprob) {
    const std::string token = spell(id);
    // Part of a character has no text, and so no bytes are known for it.
    return Json::Object(
        {{"token", token},
         {"logprob", Finite(logprob)},
         {"bytes", absl::StrContains(token, "\uFFFD")
                       ? Json()
                       : Json::ArrayOf(std::vector<uint8_t>(token.begin(), token.end()))}});
  };
  Json content = Json::Array(), tokens = content, logprobs = content, tops = content,
       offsets = content;
  for (size_t i = first_token; i < choice.tokens.size(); ++i) {
    const GeneratedToken& token = choice.tokens[i];
    Json top = request_.is_chat ? Json::Array() : Json::Object();
    for (const auto& [id, logprob] : token.top_logprobs) {
      if (request_.is_chat) {
        top.Append(entry(id, logprob));
      } else if (!top.contains(spell(id))) {
        top.Set(spell(id), Finite(logprob));
      }
    }
    Json own = entry(token.id, token.logprob);
    tokens.Append(own["token"]);
    logprobs.Append(own["logprob"]);
    tops.Append(top);
    offsets.Append(choice.offsets[i]);
    own.Set("top_logprobs", std::move(top));
    content.Append(std::move(own));
  }
  if (request_.is_chat) return Json::Object({{"content", content}});
  return Json::Object({{"tokens", tokens},
                       {"token_logprobs", logprobs},
                       {"top_logprobs", tops},
                       {"text_offset", offsets}});
}

Json ReplyWriter::ChoiceJson(size_t index, const std::string& text, size_t first_token) const {
  const Choice& choice = choices_[index];
  Json json = Json::Object({{"index", index},
                            {"logprobs", Logprobs(choice, first_token)},
                            {"finish_reason", choice.finish_reason}});
  if (request_.return_token_ids) {
    Json ids = Json::Array();
    for (const GeneratedToken& token : std::span(choice.tokens).subspan(first_token))
      ids.Append(token.id);
    json.Set("token_ids", std::move(ids));
  }
  if (!request_.is_chat) {
    json.Set("text", text);
    return json;
  }
  Json calls;
  for (const ToolCall& call : choice.tools.calls()) {
    // Mistral's template takes only an id of nine letters and digits back.
    Json each = Json::Object(
        {{"id", RandomId().substr(0, 9)},
         {"type", "function"},
         {"function", Json::Object({{"name", call.name}, {"arguments", call.arguments}})}});
    if (request_.stream) each.Set("index", calls.size());
    calls.Append(std::move(each));
  }
  Json message =
      Json::Object({{"content", text.empty() && !calls.is_null() ? Json() : Json(text)}});
  if (!choice.has_begun) message.Set("role", "assistant");
  if (!calls.is_null()) message.Set("tool_calls", std::move(calls));
  json.Set(request_.stream ? "delta" : "message", std::move(message));
  return json;
}

Json ReplyWriter::Envelope(Json choices, bool is_last) const {
  const char* const object = !request_.is_chat ? "text_completion"
                             : request_.stream ? "chat.completion.chunk"
                                               : "chat.completion";
  Json json = Json::Object({{"id", (request_.is_chat ? "chatcmpl-" : "cmpl-") + id_},
                            {"object", object},
                            {"created", created_},
                            {"model", request_.model}});
  const bool has_usage = !request_.stream || choices.size() == 0;
  json.Set("choices", std::move(choices));
  if (!is_last) return json;
  int64_t generated = 0;
  int64_t cached = 0;
  for (size_t i = 0; i < choices_.size(); ++i) {
    generated += std::ssize(choices_[i].tokens);
    if (i % request_.n == 0) cached += choices_[i].served.cached_tokens;
  }
  if (has_usage) {
    json.Set("usage",
             Json::Object({{"prompt_tokens", prompt_tokens_},
                           {"completion_tokens", generated},
                           {"total_tokens", prompt_tokens_ + generated},
                           {"prompt_tokens_details", Json::Object({{"cached_tokens", cached}})}}));
  }
  const serving::Served& first = choices_[0].served;
  if (first.last_token_seconds == 0) return json;
  const double later_tokens = std::max<int64_t>(std::ssize(choices_[0].tokens) - 1, 1);
  json.Set("simulated",
           Json::Object({{"queue_ms", first.queue_seconds * 1e3},
                         {"ttft_ms", first.first_token_seconds * 1e3},
                         {"tpot_ms", (first.last_token_seconds - first.first_token_seconds) * 1e3 /
                                         later_tokens},
                         {"e2el_ms", first.last_token_seconds * 1e3}}));
  return json;
}

Json ReplyWriter::UsageChunk() const {
  return request_.stream_usage ? Envelope(Json::Array(), true) : Json();
}

Json ReplyWriter::Whole() const {
  Json choices = Json::Array();
  for (size_t i = 0; i < choices_.size(); ++i) choices.Append(ChoiceJson(i, choices_[i].text, 0));
  return Envelope(std::move(choices), true);
}

}  // namespace npukit::server
