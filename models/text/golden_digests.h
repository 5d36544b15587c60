#ifndef NPUKIT_MODELS_TEXT_GOLDEN_DIGESTS_H_
#define NPUKIT_MODELS_TEXT_GOLDEN_DIGESTS_H_

#include <string>

#include "sdk/base/json.h"

namespace npukit::text {

// Expects the tokenizer in `folder` to match `golden`, which tools/goldens/text_tokenizers.py made.
// Each string's digest covers its ids with and without special tokens, their text with and without,
// and the text of the ids in reverse, which has broken characters.
void ExpectGoldenDigests(const std::string& folder, const Json& golden, size_t min_strings);

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_GOLDEN_DIGESTS_H_
