// The vision transformers of Qwen2-VL, Qwen2.5-VL and Qwen3-VL, which take images of any size.
#ifndef NPUKIT_MODELS_FAMILIES_QWEN_VL_VISION_TOWER_H_
#define NPUKIT_MODELS_FAMILIES_QWEN_VL_VISION_TOWER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "models/blocks/rope.h"
#include "models/families/architecture.h"
#include "models/families/qwen_vl/patch_layout.h"

namespace npukit::qwen_vl {

// Turns the patches of each token into the token's features.
struct Merger {
  Norm norm;

  // Whether the norm spans a token's patches together, and not each alone.
  bool norm_spans_token = false;
  Projection up, down;
};

struct VisionTower {
  // Builds the graph for `length` patches, whose inputs MakeTowerInputs fills in. A token's output
  // is that of `merger`, followed by that of each of `deepstack`.
  void Build(Network& net, const LayerStack& layers, int64_t length) const;

  PatchLayout layout;
  LayerStack stack;
  std::string patch_embedding;
  bool patch_bias = false;
  Table learned_positions;

  // Of one axis. Half of a head's pairs turn with a patch's row, and half with its column.
  Rope rope;

  Merger merger;

  // Further mergers, and the rising numbers of the layers whose results they take.
  std::vector<Merger> deepstack;
  std::vector<int64_t> deepstack_layers;
};

// `config` is a `vision_config`, and `outputs` the width of the decoder.
VisionTower DefineVisionTower(const Settings& config, const Checkpoint& checkpoint, Version version,
                              int64_t outputs);

}  // namespace npukit::qwen_vl

#endif  // NPUKIT_MODELS_FAMILIES_QWEN_VL_VISION_TOWER_H_
