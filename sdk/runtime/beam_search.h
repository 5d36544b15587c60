#ifndef NPUKIT_SDK_RUNTIME_BEAM_SEARCH_H_
#define NPUKIT_SDK_RUNTIME_BEAM_SEARCH_H_

#include <cstdint>
#include <memory>

#include "sdk/runtime/request.h"
#include "sdk/runtime/search.h"

namespace npukit {

// Chooses as transformers' beam search does. It keeps up to `num_beams` sequences live.
std::unique_ptr<Search> MakeBeamSearch(const Request& request, int64_t limit);

}  // namespace npukit

#endif  // NPUKIT_SDK_RUNTIME_BEAM_SEARCH_H_
