#include "models/speech/timestamp_rules.h"

#include <algorithm>

#include "sdk/runtime/logits.h"

namespace npukit::speech {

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

  // A time's probability is spread over neighbouring tokens, so they compete with text as one.
  if (LogSumExp(scores.subspan(first_timestamp)) >
      std::ranges::max(scores.first(first_timestamp))) {
    forbid(0, first_timestamp);
  }
}

}  // namespace npukit::speech
