#ifndef NPUKIT_MODELS_FAMILIES_BART_BART_LIKE_H_
#define NPUKIT_MODELS_FAMILIES_BART_BART_LIKE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "models/families/architecture.h"

namespace npukit {

// How one side of BART or Whisper is laid out. The numbers are transformers' defaults.
struct BartLike {
  // "encoder" or "decoder", which starts the names of both keys and tensors.
  std::string side;
  std::string root;
  int64_t hidden = 0;
  int64_t layers = 0;
  int64_t heads = 0;
  int64_t inner = 0;

  // Where each sublayer has its norm.
  Norm SublayerNorms::* norm_place = &SublayerNorms::after_sum;
  bool key_bias = true;
};

inline constexpr double kBartEpsilon = 1e-5;

inline Norm BartNorm(std::string module) {
  return {
      .kind = Norm::Kind::kLayer, .epsilon = kBartEpsilon, .bias = true, .name = std::move(module)};
}

// The layers alone: embeddings and the outer norms are the architecture's to add.
LayerStack DefineBartLike(const Settings& config, const BartLike& variant);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_BART_BART_LIKE_H_
