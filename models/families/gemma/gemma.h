#ifndef NPUKIT_MODELS_FAMILIES_GEMMA_GEMMA_H_
#define NPUKIT_MODELS_FAMILIES_GEMMA_GEMMA_H_

#include "models/families/llama/llama_like.h"

namespace npukit {

// What every generation of Gemma shares, with the defaults of the first.
LlamaLike GemmaVariant(const Settings& config);

// The same for the second, which the third starts from.
LlamaLike Gemma2Variant(const Settings& config);

}  // namespace npukit

#endif  // NPUKIT_MODELS_FAMILIES_GEMMA_GEMMA_H_
