// The values of HTTP headers that the hub sends.
#ifndef NPUKIT_MODELS_HUB_HEADERS_H_
#define NPUKIT_MODELS_HUB_HEADERS_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace npukit::hub {

// Of a Link header, such as `<URL>; rel="next"`: the URL of the next page, or empty.
std::string NextPage(std::string_view links);

// Of a RateLimit header, such as `"api";r=0;t=55`: how long it takes until every quota that is used
// up has been renewed, or 0.
int64_t SecondsToReset(std::string_view quotas);

}  // namespace npukit::hub

#endif  // NPUKIT_MODELS_HUB_HEADERS_H_
