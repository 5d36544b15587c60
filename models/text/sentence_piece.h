#ifndef NPUKIT_MODELS_TEXT_SENTENCE_PIECE_H_
#define NPUKIT_MODELS_TEXT_SENTENCE_PIECE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "models/text/subword_model.h"
#include "models/text/tokenizer_config.h"

namespace npukit::text {

// A SentencePiece model file. libsentencepiece cuts the words; the rest says how to prepare them,
// since text must be split at added tokens first.
struct SentencePieceFile {
  static absl::StatusOr<SentencePieceFile> Load(const std::string& path);

  std::unique_ptr<const SubwordModel> model;
  std::vector<AddedToken> symbols;  // The control and user-defined pieces.
  std::string charsmap;
  bool is_bpe = false;
  bool adds_prefix_space = false;
  bool collapses_whitespace = false;
};

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_SENTENCE_PIECE_H_
