// Fields that many configs share. Errors go through the Settings.
#ifndef NPUKIT_MODELS_FAMILIES_CONFIG_FIELDS_H_
#define NPUKIT_MODELS_FAMILIES_CONFIG_FIELDS_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "models/blocks/attention.h"
#include "models/blocks/feed_forward.h"
#include "models/families/architecture.h"

namespace npukit {

int64_t ReadLayerCount(const Settings& config, std::string_view key, int64_t fallback);

// Reads a count of heads that must divide `total`.
int64_t ReadDivisor(const Settings& config, std::string_view key, int64_t fallback, int64_t total);

// How many classes a classifier has.
int64_t ReadLabelCount(const Settings& config);

// A list of from 1 to 64 sizes, none above `most`.
std::vector<int64_t> ReadSizes(const Settings& config, std::string_view key,
                               const std::vector<int64_t>& fallback, int64_t most);

// With a bias, and the config's `layer_norm_eps`.
Norm ReadLayerNorm(const Settings& config, double epsilon);

double ReadEpsilon(const Settings& config, std::string_view key, double fallback);

// By transformers' names.
Activation ReadActivation(const Settings& config, std::string_view key, std::string_view fallback);
Activation ParseActivation(const Settings& config, std::string_view key, std::string_view name);

// Gives `window` to the attention of the layers that slide: those that `layer_types` names or,
// without it, those for which `by_default` holds. A window of 0 leaves every layer full.
void ReadSlidingLayers(const Settings& config, int64_t window,
                       const std::function<bool(int64_t layer)>& by_default, ModelSpec& spec);

// Names the head. A tied one is the token table, under whichever of the two names was saved. As in
// transformers 5, a saved head that differs from the table is used although the config ties them.
void NameHead(const Checkpoint& checkpoint, bool tied, ModelSpec& spec,
              std::string_view module = "lm_head");

// The language model alone of a checkpoint that also has towers for images or sound.
template <ModelSpec (*kDefine)(const Settings&, const Checkpoint&)>
ModelSpec DefineTextPart(const Settings& config, const Checkpoint& checkpoint) {
  ModelSpec spec = kDefine(config.Child("text_config"), checkpoint);
  if (config.Has("tie_word_embeddings"))
    NameHead(checkpoint, config.Bool("tie_word_embeddings"), spec);
  // A nested config leaves out whatever has its default.
  spec.max_positions_is_stated = true;
  return spec;
}

// The first of these modules that has a weight; the first of all if none has.
std::string FirstStored(const Checkpoint& checkpoint, std::initializer_list<std::string> modules);

// Attention whose heads span `hidden`, with projections `q_proj`, `k_proj`, `v_proj` and
// `out_proj`.
Attention BiasedAttention(const std::string& module, int64_t hidden, int64_t heads);

// The same, with projections `query`, `key` and `value` under `module`, and `output`.
Attention BertAttention(const std::string& module, const std::string& output, int64_t hidden,
                        int64_t heads);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_CONFIG_FIELDS_H_
