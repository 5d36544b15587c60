#include "models/families/language_model.h"

#include <string>

#include "models/families/config_fields.h"

namespace npukit {

ModelSpec DefineLanguageModel(const Settings& config, const Checkpoint& checkpoint) {
  const Settings text = config.Child("text_config");
  const std::string type = text.String("model_type", "llama");
  for (const Architecture& architecture : Architectures()) {
    if (architecture.model_type != type || architecture.kind != ModelKind::kDecoderOnly) continue;
    ModelSpec spec = architecture.define(text, checkpoint);
    // A nested config leaves out whatever has its default.
    spec.max_positions_is_stated = true;
    if (config.Bool("tie_word_embeddings", false)) NameHead(checkpoint, true, spec);
    return spec;
  }
  text.Reject("model_type", "it must be a supported decoder-only architecture");
  return {};
}

}  // namespace npukit
