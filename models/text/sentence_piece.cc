#include "models/text/sentence_piece.h"

#include <utility>

#include "sdk/base/file.h"
#include "sdk/base/status.h"
#include "sentencepiece_model.pb.h"
#include "sentencepiece_processor.h"

namespace npukit::text {
namespace {

using sentencepiece::ModelProto;
using sentencepiece::SentencePieceProcessor;

constexpr int64_t kMaxModelBytes = int64_t{256} << 20;

class SentencePiece final : public SubwordModel {
 public:
  SentencePiece(Vocabulary vocabulary, std::unique_ptr<SentencePieceProcessor> processor)
      : SubwordModel(std::move(vocabulary)), processor_(std::move(processor)) {}

  absl::Status Encode(std::string_view word, std::vector<int32_t>& ids) const override {
    std::vector<int> pieces;
    if (const auto status = processor_->Encode(word, &pieces); !status.ok()) {
      return InvalidArgument("SentencePiece cannot encode the text: ", status.ToString());
    }
    ids.insert(ids.end(), pieces.begin(), pieces.end());
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<SentencePieceProcessor> processor_;
};

}  // namespace

absl::StatusOr<SentencePieceFile> SentencePieceFile::Load(const std::string& path) {
  NPUKIT_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxModelBytes));
  auto proto = std::make_unique<ModelProto>();
  if (!proto->ParseFromString(bytes) || proto->pieces().empty() || !proto->has_normalizer_spec()) {
    return InvalidArgument(path, " is not a whole SentencePiece model; fetch it again, or put ",
                           "the checkpoint's tokenizer.json beside it");
  }
  if (proto->trainer_spec().treat_whitespace_as_suffix()) {
    return Unsupported(path, ": treat_whitespace_as_suffix is not supported");
  }
  sentencepiece::NormalizerSpec& spec = *proto->mutable_normalizer_spec();
  SentencePieceFile file = {
      .charsmap = spec.precompiled_charsmap(),
      .is_bpe = proto->trainer_spec().model_type() == sentencepiece::TrainerSpec::BPE,
      .adds_prefix_space = spec.add_dummy_prefix(),
      .collapses_whitespace = spec.remove_extra_whitespaces()};
  spec.clear_precompiled_charsmap();
  spec.set_add_dummy_prefix(false);
  spec.set_remove_extra_whitespaces(false);
  proto->clear_self_test_data();

  Vocabulary vocabulary;
  for (const ModelProto::SentencePiece& piece : proto->pieces()) {
    NPUKIT_RETURN_IF_ERROR(WithContext(vocabulary.Add(piece.piece(), vocabulary.size()), path));
    const bool is_control = piece.type() == ModelProto::SentencePiece::CONTROL;
    if (is_control || piece.type() == ModelProto::SentencePiece::USER_DEFINED) {
      file.symbols.push_back({.content = piece.piece(), .special = is_control});
    }
  }
  auto processor = std::make_unique<SentencePieceProcessor>();
  if (const auto status = processor->Load(std::move(proto)); !status.ok()) {
    return InvalidArgument(path, " is not a valid SentencePiece model: ", status.ToString());
  }
  file.model = std::make_unique<SentencePiece>(std::move(vocabulary), std::move(processor));
  return file;
}

}  // namespace npukit::text
