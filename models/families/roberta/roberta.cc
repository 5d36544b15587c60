// RoBERTa and XLM-RoBERTa, which differ in their tokenizers.
#include <utility>

#include "models/families/bert/bert_like.h"

namespace npukit {
namespace {

template <int64_t kVocabSize>
EncoderOnlySpec Define(const Settings& config, const Checkpoint& checkpoint, DecoderOutput head) {
  BertLike model = DefineBertBase(config, FindBertRoot(checkpoint, "roberta."), kVocabSize);
  model.padding_id = config.Int("pad_token_id", 1);
  if (*model.padding_id < 0 || *model.padding_id >= model.stack.positions.rows - 1) {
    config.Reject(
        "pad_token_id",
        "positions count on from it, so it must be from 0 to max_position_embeddings - 2");
  }
  model.summary = {"classifier.dense", Activation::kTanh};
  model.classifier = "classifier.out_proj";
  model.transform = {"lm_head.dense", Activation::kGelu};
  model.transform_norm = "lm_head.layer_norm";
  model.decoder = "lm_head.decoder";
  model.bias_owner = "lm_head";
  return AddBertHead(config, checkpoint, std::move(model), head);
}

const ArchitectureRegistration kRoberta({
    .model_type = "roberta",
    .kind = ModelKind::kTextEncoder,
    .define_encoder_only = Define<50265>,
    .heads = BertHeads(),
    .example_config = R"({"model_type": "roberta", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "max_position_embeddings": 66, "type_vocab_size": 1, "layer_norm_eps": 1e-5,
        "num_labels": 40})",
});

const ArchitectureRegistration kXlmRoberta({
    .model_type = "xlm-roberta",
    .kind = ModelKind::kTextEncoder,
    .define_encoder_only = Define<30522>,
    .heads = BertHeads(),
    .example_config = R"({"model_type": "xlm-roberta", "vocab_size": 402, "hidden_size": 96,
        "intermediate_size": 128, "num_hidden_layers": 1, "num_attention_heads": 4,
        "max_position_embeddings": 66, "type_vocab_size": 1, "layer_norm_eps": 1e-5,
        "num_labels": 40})",
});

}  // namespace
}  // namespace npukit
