// An HTTP server on the loopback interface, for tests.
#ifndef NPUKIT_MODELS_HUB_MOCK_SERVER_H_
#define NPUKIT_MODELS_HUB_MOCK_SERVER_H_

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace npukit::hub {

struct MockRequest {
  std::string path;
  std::string authorization;
  int64_t offset = 0;  // From the Range header.
};

struct MockResponse {
  int code = 200;
  std::string body;
  std::string header;
  // Closes the connection after this many bytes of the body.
  std::optional<size_t> drop_after;
};

// Answers one request at a time, on a thread of its own.
class MockServer {
 public:
  using Handler = std::function<MockResponse(const MockRequest&)>;

  explicit MockServer(Handler handler);
  MockServer(const MockServer&) = delete;
  MockServer& operator=(const MockServer&) = delete;
  ~MockServer();

  const std::string& url() const { return url_; }

  // The requests so far whose path holds `part`.
  std::vector<MockRequest> Requests(std::string_view part = "") const;

 private:
  void Answer(int connection);

  Handler handler_;
  int listener_;
  std::string url_;
  mutable std::mutex mutex_;
  std::vector<MockRequest> requests_;
  std::thread thread_;
};

}  // namespace npukit::hub

#endif  // NPUKIT_MODELS_HUB_MOCK_SERVER_H_
