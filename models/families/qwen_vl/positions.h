#ifndef NPUKIT_MODELS_FAMILIES_QWEN_VL_POSITIONS_H_
#define NPUKIT_MODELS_FAMILIES_QWEN_VL_POSITIONS_H_

#include <span>

#include "absl/status/status.h"
#include "models/image/image.h"
#include "sdk/runtime/tokens.h"

namespace npukit::qwen_vl {

// Gives each token its time, height and width for multimodal RoPE. Text counts on along all three.
// An image stands at one time, with its rows and columns counted from there, and what follows goes
// on after its longer side. Masked tokens are at 0, and are not counted.
//
// The embedded tokens of `rows` are those of images, whose sizes in tokens are `grids`, in order.
absl::Status AssignPositions(std::span<const ImageSize> grids, std::span<Tokens> rows);

}  // namespace npukit::qwen_vl

#endif  // NPUKIT_MODELS_FAMILIES_QWEN_VL_POSITIONS_H_
