// What BERT, DistilBERT and RoBERTa share.
#ifndef NPUKIT_MODELS_FAMILIES_BERT_BERT_LIKE_H_
#define NPUKIT_MODELS_FAMILIES_BERT_BERT_LIKE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/families/architecture.h"

namespace npukit {

// A projection from the hidden size to itself, and what follows it.
struct Dense {
  std::string name;
  Activation activation = Activation::kNone;
};

struct BertLike {
  LayerStack stack;
  Table token_types;
  std::optional<int64_t> padding_id;

  // Of the base model, which may have been saved without it.
  Dense pooler;

  // Sequence classification: classifier(summary(first token)).
  Dense summary;
  std::string classifier = "classifier";

  // Masked LM: decoder(transform_norm(transform(x))). A tied decoder's bias may be stored under
  // `bias_owner`.
  Dense transform;
  std::string transform_norm;
  std::string decoder;
  std::string bias_owner;
};

std::vector<HeadClass> BertHeads();

// What stands before the names of the base model's tensors.
std::string FindBertRoot(const Checkpoint& checkpoint, std::string_view usual);

// A stack without layers.
LayerStack DefineBertEmbeddings(const Settings& config, const std::string& root, int64_t hidden,
                                int64_t vocab_size, const Norm& norm);

// The base model under BERT's keys and names, which RoBERTa has too.
BertLike DefineBertBase(const Settings& config, const std::string& root, int64_t vocab_size);

EncoderOnlySpec AddBertHead(const Settings& config, const Checkpoint& checkpoint, BertLike model,
                            DecoderOutput head);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_BERT_BERT_LIKE_H_
