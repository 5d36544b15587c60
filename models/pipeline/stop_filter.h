#ifndef NPUKIT_MODELS_PIPELINE_STOP_FILTER_H_
#define NPUKIT_MODELS_PIPELINE_STOP_FILTER_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace npukit {

// Passes streamed text on up to the first stop string, holding back what may be the start of one.
class StopFilter {
 public:
  explicit StopFilter(std::vector<std::string> stops);

  // Gives the text that is now certain to stand before any stop string.
  std::string Push(std::string_view piece);
  std::string Flush();

  bool stopped() const { return stopped_; }

 private:
  std::vector<std::string> stops_;
  std::string held_;
  bool stopped_ = false;
};

}  // namespace npukit

#endif  // NPUKIT_MODELS_PIPELINE_STOP_FILTER_H_
