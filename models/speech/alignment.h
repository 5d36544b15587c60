#ifndef NPUKIT_MODELS_SPEECH_ALIGNMENT_H_
#define NPUKIT_MODELS_SPEECH_ALIGNMENT_H_

#include <cstdint>
#include <vector>

#include "sdk/tensor/tensor.h"

namespace npukit::speech {

// The encoder position at which each token begins. Dynamic time warping finds the monotonic path
// through `attention`, f32[tokens, heads, positions], that has the largest sum of weights. No axis
// may be empty, and `median_width`, the width of the filter that smooths the weights, must be odd.
std::vector<int64_t> AlignTokens(const Tensor& attention, int64_t median_width);

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_ALIGNMENT_H_
