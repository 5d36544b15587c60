#ifndef NPUKIT_MODELS_CHECKPOINT_FILE_NAMES_H_
#define NPUKIT_MODELS_CHECKPOINT_FILE_NAMES_H_

#include <array>
#include <string_view>

namespace npukit {

// All that is read of a checkpoint but its weights: what a download fetches, and a package copies.
inline constexpr auto kAssetFiles = std::to_array<std::string_view>({
    "1_Pooling/config.json",
    "2_Dense/config.json",
    "2_Dense/model.safetensors",
    "added_tokens.json",
    "chat_template.jinja",
    "chat_template.json",
    "config.json",
    "config_sentence_transformers.json",
    "generation_config.json",
    "hf_quant_config.json",
    "merges.txt",
    "modules.json",
    "preprocessor_config.json",
    "processor_config.json",
    "sentence_bert_config.json",
    "sentencepiece.bpe.model",
    "special_tokens_map.json",
    "spiece.model",
    "tokenizer.json",
    "tokenizer.model",
    "tokenizer_config.json",
    "vocab.json",
    "vocab.txt",
});

// So is each NAME.jinja in this folder.
inline constexpr std::string_view kTemplateFolder = "additional_chat_templates";

}  // namespace npukit

#endif  // NPUKIT_MODELS_CHECKPOINT_FILE_NAMES_H_
