#include "models/speech/timestamps.h"

#include <algorithm>

#include "sdk/runtime/logits.h"

namespace npukit::speech {
namespace {

// The index of each timestamp that directly follows another. At each, one segment has ended and the
// next one starts.
std::vector<int64_t> Boundaries(std::span<const int32_t> tokens, int64_t first_timestamp) {
  std::vector<int64_t> boundaries;
  for (int64_t i = 1; i < std::ssize(tokens); ++i) {
    if (std::min(tokens[i - 1], tokens[i]) >= first_timestamp) boundaries.push_back(i);
  }
  return boundaries;
}

}  // namespace

void TimestampRules::Apply(std::span<const int32_t> generated, std::span<float> scores) const {
  const int64_t vocab = std::ssize(scores);
  const auto forbid = [&](int64_t begin, int64_t end) {
    if (begin < end) std::ranges::fill(scores.subspan(begin, end - begin), kForbidden);
  };
  const auto is_time = [&](int32_t id) { return id >= first_timestamp; };
  scores[first_timestamp - 1] = kForbidden;

  const auto latest = std::find_if(generated.rbegin(), generated.rend(), is_time);
  if (generated.empty()) {
    forbid(0, first_timestamp);
    forbid(first_timestamp + max_initial.value_or(vocab) + 1, vocab);
  } else if (latest == generated.rbegin()) {
    const bool ends_segment = generated.size() > 1 && !is_time(*std::next(latest));
    // The next segment may start at the very time that this one ended.
    if (ends_segment) forbid(0, eos);
    forbid(first_timestamp, ends_segment ? *latest : vocab);
  } else if (latest != generated.rend()) {
    forbid(first_timestamp, *latest + 1);
  }

  // The probability of a timestamp is spread over many neighbouring tokens. So if all timestamps
  // together are likelier than the best text token, a timestamp must come next.
  if (LogSumExp(scores.subspan(first_timestamp)) >
      std::ranges::max(scores.first(first_timestamp))) {
    forbid(0, first_timestamp);
  }
}

WindowSplit SplitWindow(std::span<const int32_t> tokens, int64_t first_timestamp, int64_t frames) {
  const int64_t count = std::ssize(tokens);
  const auto is_time = [&](int64_t at) { return tokens[at] >= first_timestamp; };
  const auto position = [&](int64_t at) { return is_time(at) ? tokens[at] - first_timestamp : 0; };
  std::vector<int64_t> boundaries = Boundaries(tokens, first_timestamp);
  WindowSplit split{.advance = frames};
  if (boundaries.empty()) {
    int64_t end = 0;
    for (int64_t i = 0; i < count; ++i) end = is_time(i) ? position(i) : end;
    split.segments = {{.end = end > 0 ? end : frames / kFramesPerPosition, .token_count = count}};
    return split;
  }

  // A lone timestamp at the end says that nothing more is spoken in this window.
  const bool complete = is_time(count - 1) && !is_time(count - 2);
  if (complete) boundaries.push_back(count);
  int64_t first = 0;
  for (const int64_t boundary : boundaries) {
    split.segments.push_back({position(first), position(boundary - 1), first, boundary - first});
    first = boundary;
  }
  if (complete) return split;
  WindowSegment& last = split.segments.back();
  ++last.token_count;
  if (last.end > 0) split.advance = last.end * kFramesPerPosition;
  return split;
}

int64_t CountFinalTokens(std::span<const int32_t> tokens, int64_t first_timestamp) {
  const std::vector<int64_t> boundaries = Boundaries(tokens, first_timestamp);
  return boundaries.empty() ? std::ssize(tokens) : boundaries.back() + 1;
}

}  // namespace npukit::speech
