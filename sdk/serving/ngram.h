// Proposes tokens by finding the end of a text earlier in it.
#ifndef NPUKIT_SDK_SERVING_NGRAM_H_
#define NPUKIT_SDK_SERVING_NGRAM_H_

#include <cstdint>
#include <span>
#include <vector>

namespace npukit::serving {

// What followed the latest earlier occurrence of the last 4, 3 or 2 tokens, whichever is the
// longest to occur: at most `count` tokens, and none if there is no such place.
std::vector<int32_t> ProposeByNgram(std::span<const int32_t> tokens, int64_t count);

}  // namespace npukit::serving

#endif  // NPUKIT_SDK_SERVING_NGRAM_H_
