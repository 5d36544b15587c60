#ifndef NPUKIT_MODELS_SPEECH_ALIGNMENT_H_
#define NPUKIT_MODELS_SPEECH_ALIGNMENT_H_

#include <cstdint>
#include <vector>

#include "sdk/tensor/tensor.h"

namespace npukit::speech {

// For each token, the encoder position at which it begins on the path through `attention`,
// f32[tokens, heads, positions], that gathers the most and never goes back (dynamic time warping).
// No axis is empty. `median_width` is odd.
std::vector<int64_t> AlignTokens(const Tensor& attention, int64_t median_width);

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_ALIGNMENT_H_
