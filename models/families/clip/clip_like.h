#ifndef NPUKIT_MODELS_FAMILIES_CLIP_CLIP_LIKE_H_
#define NPUKIT_MODELS_FAMILIES_CLIP_CLIP_LIKE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/families/architecture.h"

namespace npukit {

// The defaults of a config's keys.
struct ClipLike {
  int64_t inner = 0;
  int64_t heads = 0;
  std::string_view activation;
};

// The layers under `root` of CLIP's text and vision transformers, which SigLIP has too.
std::vector<Layer> DefineClipLayers(const Settings& config, const std::string& root, int64_t hidden,
                                    const Norm& norm, const ClipLike& defaults);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_CLIP_CLIP_LIKE_H_
