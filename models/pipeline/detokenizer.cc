#include "models/pipeline/detokenizer.h"

#include <algorithm>
#include <utility>

namespace npukit {

StopFilter::StopFilter(std::vector<std::string> stops) : stops_(std::move(stops)) {
  std::erase(stops_, "");
}

std::string StopFilter::Push(std::string_view piece) {
  if (stopped_) return "";
  held_ += piece;
  size_t end = std::string::npos;
  for (const std::string& stop : stops_) end = std::min(end, held_.find(stop));
  if (end != std::string::npos) {
    stopped_ = true;
    return Flush().substr(0, end);
  }
  const auto may_start_at = [&](size_t at) {
    return std::ranges::any_of(stops_, [&](const std::string& stop) {
      return stop.starts_with(std::string_view(held_).substr(at));
    });
  };
  for (end = 0; end < held_.size() && !may_start_at(end);) ++end;
  std::string certain = held_.substr(0, end);
  held_.erase(0, end);
  return certain;
}

std::string StopFilter::Flush() { return std::exchange(held_, ""); }

Detokenizer::Detokenizer(TextStream stream, std::vector<std::string> stops,
                         std::function<void(std::string_view text)> on_text)
    : stream_(std::move(stream)), filter_(std::move(stops)), on_text_(std::move(on_text)) {}

bool Detokenizer::Push(int32_t id) {
  Write(filter_.Push(stream_.Push(id)));
  return !filter_.stopped();
}

std::string Detokenizer::Finish() {
  Write(filter_.Push(stream_.Flush()));
  Write(filter_.Flush());
  return std::move(text_);
}

void Detokenizer::Write(const std::string& piece) {
  text_ += piece;
  if (on_text_ && !piece.empty()) on_text_(piece);
}

}  // namespace npukit
