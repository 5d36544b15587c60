#ifndef NPUKIT_MODELS_SPEECH_LANGUAGES_H_
#define NPUKIT_MODELS_SPEECH_LANGUAGES_H_

#include <string>
#include <string_view>

namespace npukit::speech {

// Turns "de", "<|de|>" or "German", in either case, into "de". Any other text is only lowercased.
std::string LanguageCode(std::string_view language);

}  // namespace npukit::speech

#endif  // NPUKIT_MODELS_SPEECH_LANGUAGES_H_
