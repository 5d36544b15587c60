// The vision transformers of CLIP and SigLIP.
#ifndef NPUKIT_MODELS_FAMILIES_CLIP_VISION_TOWER_H_
#define NPUKIT_MODELS_FAMILIES_CLIP_VISION_TOWER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/families/architecture.h"

namespace npukit {

struct VisionTower {
  // Patches along one side of the image.
  int64_t side() const { return image_size / patch_size; }

  // The hidden states [1,tokens,hidden] of "pixel_values" [1,channels,size,size]: before the first
  // layer of `layers`, then after each.
  std::vector<ValueId> Build(Network& net, const LayerStack& layers) const;

  LayerStack stack;
  std::string root;
  int64_t image_size = 0;
  int64_t patch_size = 0;
  int64_t channels = 0;

  // CLIP has a class token and a norm after the embeddings. SigLIP has a bias on its patches.
  bool is_clip = false;
};

// `config` is a `vision_config`. Its `model_type` is `usual_type` unless it says otherwise.
VisionTower DefineVisionTower(const Settings& config, const Checkpoint& checkpoint,
                              std::string_view usual_type);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_CLIP_VISION_TOWER_H_
