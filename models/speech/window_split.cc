#include "models/speech/window_split.h"

#include <algorithm>

namespace npukit::speech {
namespace {

// The index of each timestamp that follows another, where a segment starts as the last one ends.
std::vector<int64_t> Boundaries(std::span<const int32_t> tokens, int64_t first_timestamp) {
  std::vector<int64_t> boundaries;
  for (int64_t i = 1; i < std::ssize(tokens); ++i) {
    if (std::min(tokens[i - 1], tokens[i]) >= first_timestamp) boundaries.push_back(i);
  }
  return boundaries;
}

}  // namespace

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

int64_t CertainTokens(std::span<const int32_t> tokens, int64_t first_timestamp) {
  const std::vector<int64_t> boundaries = Boundaries(tokens, first_timestamp);
  return boundaries.empty() ? std::ssize(tokens) : boundaries.back() + 1;
}

}  // namespace npukit::speech
