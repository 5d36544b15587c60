#include "models/speech/fallback.h"

#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "absl/log/check.h"
#include "sdk/base/status.h"
#include "sdk/runtime/logits.h"

namespace npukit::speech {

absl::Status Fallback::Validate() const {
  constexpr size_t kMaxTemperatures = 32;
  if (temperatures.size() > kMaxTemperatures || !std::ranges::all_of(temperatures, [](double each) {
        return each >= 0 && std::isfinite(each);
      })) {
    return InvalidArgument("there may be up to ", kMaxTemperatures,
                           " values of `temperature`, each 0 or more");
  }
  if (no_speech_threshold && !logprob_threshold)
    return InvalidArgument("`no_speech_threshold` needs a `logprob_threshold`");
  return absl::OkStatus();
}

double CompressionRatio(std::span<const int32_t> tokens, int64_t vocab_size) {
  const int width = static_cast<int>(std::log2(vocab_size) / 8) + 1;
  std::vector<Bytef> bytes;
  for (const int32_t token : tokens) {
    for (int i = 0; i < width; ++i) bytes.push_back(static_cast<Bytef>(token >> (8 * i)));
  }
  uLongf size = compressBound(bytes.size());
  std::vector<Bytef> packed(size);
  CHECK_EQ(compress(packed.data(), &size, bytes.data(), bytes.size()), Z_OK);
  return static_cast<double>(bytes.size()) / static_cast<double>(size);
}

void ScoreLog::Record(const GenerationOptions& options, std::span<const int32_t> generated,
                      std::span<const float> scores) {
  std::vector<int32_t> ids;
  std::vector<float> kept;
  if (options.do_sample) {
    for (const Candidate& candidate : SamplingDistribution(options, scores)) {
      ids.push_back(candidate.id);
      kept.push_back(scores[candidate.id]);
    }
  } else {
    ids = TopIds(scores, (std::ssize(options.eos_token_ids) + 2) * options.num_beams);
  }
  const double total = LogSumExp(options.do_sample ? std::span<const float>(kept) : scores);
  auto& logprobs = logprobs_[{generated.begin(), generated.end()}];
  for (const int32_t id : ids) logprobs.emplace_back(id, scores[id] - total);
}

double ScoreLog::MeanLogprob(std::span<const int32_t> tokens) const {
  double sum = 0;
  std::vector<int32_t> before;
  for (const int32_t token : tokens) {
    const auto& logprobs = logprobs_.at(before);
    const auto found = std::ranges::find(logprobs, token, &std::pair<int32_t, float>::first);
    sum += found == logprobs.end() ? kForbidden : found->second;
    before.push_back(token);
  }
  return sum / static_cast<double>(tokens.size());
}

}  // namespace npukit::speech
