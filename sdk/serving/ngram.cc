#include "sdk/serving/ngram.h"

namespace npukit::serving {

std::vector<int32_t> ProposeByNgram(std::span<const int32_t> tokens, int64_t count) {
  constexpr int64_t kShortest = 2;
  constexpr int64_t kLongest = 4;
  const int64_t size = std::ssize(tokens);
  int64_t best_length = kShortest - 1;
  int64_t best_end = size;
  for (int64_t end = size - 1; end > 0 && best_length < kLongest; --end) {
    int64_t length = 0;
    while (length < kLongest && length < end &&
           tokens[end - 1 - length] == tokens[size - 1 - length])
      ++length;
    if (length <= best_length) continue;
    best_length = length;
    best_end = end;
  }
  std::vector<int32_t> proposed;
  // A negative id stands for an embedding, which no model generates.
  for (int64_t at = best_end; at < size && std::ssize(proposed) < count && tokens[at] >= 0; ++at)
    proposed.push_back(tokens[at]);
  return proposed;
}

}  // namespace npukit::serving
