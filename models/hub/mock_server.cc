#include "models/hub/mock_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace npukit::hub {
namespace {

std::string Between(std::string_view text, std::string_view before, char after) {
  const size_t start = text.find(before);
  if (start == std::string_view::npos) return "";
  text.remove_prefix(start + before.size());
  return std::string(text.substr(0, text.find(after)));
}

}  // namespace

MockServer::MockServer(Handler handler)
    : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  PCHECK(bind(listener_, generic, size) == 0 && listen(listener_, SOMAXCONN) == 0 &&
         getsockname(listener_, generic, &size) == 0);
  url_ = absl::StrCat("http://127.0.0.1:", ntohs(address.sin_port));
  thread_ = std::thread([this] {
    for (int connection; (connection = accept(listener_, nullptr, nullptr)) >= 0;) {
      Answer(connection);
      close(connection);
    }
  });
}

MockServer::~MockServer() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

std::vector<MockRequest> MockServer::Requests(std::string_view part) const {
  const std::lock_guard lock(mutex_);
  std::vector<MockRequest> found = requests_;
  std::erase_if(found,
                [&](const MockRequest& each) { return !absl::StrContains(each.path, part); });
  return found;
}

void MockServer::Answer(int connection) {
  std::string text;
  std::array<char, 4096> block;
  while (!text.ends_with("\r\n\r\n")) {
    const ssize_t count = read(connection, block.data(), block.size());
    if (count <= 0) return;
    text.append(block.data(), count);
  }
  MockRequest request{.path = Between(text, "GET ", ' '),
                      .authorization = Between(text, "\nAuthorization: ", '\r')};
  if (!absl::SimpleAtoi(Between(text, "\nRange: bytes=", '-'), &request.offset)) request.offset = 0;

  std::unique_lock lock(mutex_);
  requests_.push_back(request);
  const MockResponse response = handler_(request);
  lock.unlock();

  const std::string answer =
      absl::StrCat("HTTP/1.1 ", response.code,
                   " Mock\r\nConnection: close\r\nContent-Length: ", response.body.size(), "\r\n",
                   response.header, response.header.empty() ? "" : "\r\n", "\r\n",
                   response.body.substr(0, response.drop_after.value_or(std::string::npos)));
  send(connection, answer.data(), answer.size(), MSG_NOSIGNAL);
}

}  // namespace npukit::hub
