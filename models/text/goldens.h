// Comparisons with the goldens in testdata, for the offline and the hub tests.
#ifndef NPUKIT_MODELS_TEXT_GOLDENS_H_
#define NPUKIT_MODELS_TEXT_GOLDENS_H_

#include <string>

#include "sdk/base/json.h"

namespace npukit::text {

// Expects the tokenizer in `folder` to match `golden`, which tools/goldens/text_tokenizers.py made.
// Each string's digest covers its ids with and without special tokens, their text with and without,
// and the text of the ids in reverse, which has broken characters.
void ExpectGoldenDigests(const std::string& folder, const Json& golden, size_t min_strings);

// Expects the chat template in `folder` to render the conversations that `golden` names as it says.
void ExpectGoldenChats(const std::string& folder, const Json& golden);

// The file that tools/goldens/text_chats.py made.
Json ChatGoldens();

}  // namespace npukit::text

#endif  // NPUKIT_MODELS_TEXT_GOLDENS_H_
