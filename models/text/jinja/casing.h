// Python's changes of case, which may change a string's length and look at a letter's neighbours.
#ifndef NPUKIT_MODELS_TEXT_JINJA_CASING_H_
#define NPUKIT_MODELS_TEXT_JINJA_CASING_H_

#include <string>
#include <string_view>

namespace npukit::jinja {

std::string Lower(std::string_view value);
std::string Upper(std::string_view value);

// The first character in title case, and the rest in lower case.
std::string Capitalize(std::string_view value);

// The same for each run of letters that have a case.
std::string Title(std::string_view value);

}  // namespace npukit::jinja

#endif  // NPUKIT_MODELS_TEXT_JINJA_CASING_H_
