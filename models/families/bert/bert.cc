#include <utility>

#include "models/families/bert/bert_like.h"
#include "models/families/config_fields.h"

namespace npukit {
namespace {

EncoderOnlySpec Define(const Settings& config, const Checkpoint& checkpoint, DecoderOutput head) {
  BertLike model = DefineBertBase(config, FindBertRoot(checkpoint, "bert."), 30522);
  model.summary = model.pooler;
  model.transform = {"cls.predictions.transform.dense",
                     ReadActivation(config, "hidden_act", "gelu")};
  model.transform_norm = "cls.predictions.transform.LayerNorm";
  model.decoder = "cls.predictions.decoder";
  model.bias_owner = "cls.predictions";
  return AddBertHead(config, checkpoint, std::move(model), head);
}

const ArchitectureRegistration kRegistration({
    .model_type = "bert",
    .kind = ModelKind::kTextEncoder,
    .define_encoder_only = Define,
    .heads = BertHeads(),
    .example_config = R"({"model_type": "bert", "vocab_size": 320, "hidden_size": 64,
        "intermediate_size": 160, "num_hidden_layers": 2, "num_attention_heads": 4,
        "max_position_embeddings": 64, "num_labels": 40})",
});

}  // namespace
}  // namespace npukit
