#include "tools/server/http_server.h"

#include <atomic>
#include <csignal>
#include <memory>
#include <thread>

#include "absl/strings/str_cat.h"
#include "sdk/base/status.h"

#define CPPHTTPLIB_LISTEN_BACKLOG 1024
// curl sends JSON under that type unless it is told another.
#define CPPHTTPLIB_FORM_URL_ENCODED_PAYLOAD_MAX_LENGTH (npukit::server::kMaxBodyBytes)
#include "httplib.h"

namespace npukit::server {

namespace {

// Beyond those of requests: for idle connections, refusals and GET.
constexpr int64_t kSpareThreads = 256;

sigset_t EndSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

void Send(HttpResponse reply, const httplib::Request& request, httplib::Response& response,
          std::shared_ptr<void> ticket = {}) {
  response.status = reply.status;
  if (reply.status == 429) response.set_header("Retry-After", "1");
  if (!reply.stream) return response.set_content(std::move(reply.body), reply.content_type);
  response.set_header("Cache-Control", "no-cache");
  response.set_chunked_content_provider(
      reply.content_type, [stream = std::move(reply.stream), ticket = std::move(ticket), &request](
                              size_t, httplib::DataSink& sink) {
        stream([&](std::string_view text) { return sink.write(text.data(), text.size()); },
               request.is_connection_closed);
        sink.done();
        return true;
      });
}

HttpResponse Call(const Handler& handler, const httplib::Request& given) {
  HttpRequest request{
      .path = given.path, .body = given.body, .has_hung_up = given.is_connection_closed};
  for (const auto& [name, field] : given.form.fields) request.form.emplace(name, field.content);
  for (const auto& [name, file] : given.form.files) {
    request.form.emplace(name, file.content);
    request.file_name = file.filename;
  }
  absl::StatusOr<HttpResponse> reply = handler(request);
  return reply.ok() ? *std::move(reply) : HttpResponse::Error(reply.status());
}

// It takes as long wherever the first difference lies.
bool IsSameSecret(std::string_view given, std::string_view secret) {
  size_t difference = given.size() ^ secret.size();
  for (size_t i = 0; i < given.size(); ++i) difference |= given[i] ^ secret[i % secret.size()];
  return difference == 0;
}

class HttpServer {
 public:
  HttpServer(const Routes& routes, const HttpOptions& options) : options_(options) {
    server_.new_task_queue = [&] {
      return new httplib::ThreadPool(options_.max_requests + kSpareThreads);
    };
    server_.set_payload_max_length(kMaxBodyBytes)
        .set_tcp_nodelay(true)
        .set_read_timeout(30)
        .set_write_timeout(30);
    // The library's default would let two servers share a port.
    server_.set_socket_options([](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    });
    server_.set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          const HttpResponse refusal = Screen(request);
          if (refusal.status == 200) return httplib::Server::HandlerResponse::Unhandled;
          // The body is left unread, so the connection can carry nothing more.
          response.set_header("Connection", "close");
          Send(refusal, request, response);
          return httplib::Server::HandlerResponse::Handled;
        });
    server_.set_error_handler([](const httplib::Request& request, httplib::Response& response) {
      if (!response.body.empty()) return;
      const std::string message =
          response.status == 404
              ? absl::StrCat("there is no route ", request.method, " ", request.path)
              : httplib::status_message(response.status);
      Send(HttpResponse::Error(response.status, message), request, response);
    });
    for (const auto& [path, handler] : routes.gets) {
      server_.Get(path, [&handler](const httplib::Request& request, httplib::Response& response) {
        Send(Call(handler, request), request, response);
      });
    }
    for (const auto& [path, handler] : routes.posts) {
      server_.Post(path,
                   [this, &handler](const httplib::Request& request, httplib::Response& response) {
                     Post(handler, request, response);
                   });
    }
  }

  absl::Status Run(const std::function<void(int port)>& on_ready) {
    int port = options_.port;
    if (port == 0) port = server_.bind_to_any_port(options_.host);
    if (port < 0 || (options_.port != 0 && !server_.bind_to_port(options_.host, port)))
      return InvalidArgument("cannot listen on ", options_.host, ", port ", options_.port,
                             "; is it in use, or not this machine's?");
    const std::jthread listener([&] { server_.listen_after_bind(); });
    server_.wait_until_ready();
    on_ready(port);
    const sigset_t signals = EndSignals();
    int received = 0;
    sigwait(&signals, &received);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    draining_ = true;
    for (int64_t left = requests_; left > 0; left = requests_) requests_.wait(left);
    server_.stop();
    return absl::OkStatus();
  }

 private:
  // A status of 200 lets the request in.
  HttpResponse Screen(const httplib::Request& request) const {
    if (draining_) return HttpResponse::Error(503, "the server is shutting down");
    if (!options_.api_key.empty() && request.path != "/health" &&
        !IsSameSecret(request.get_header_value("Authorization"), "Bearer " + options_.api_key))
      return HttpResponse::Error(401, "the API key is missing or wrong");
    if (request.get_header_value_u64("Content-Length") > kMaxBodyBytes)
      return HttpResponse::Error(
          413, absl::StrCat("the body may have at most ", kMaxBodyBytes >> 20, " MiB"));
    return {};
  }

  void Post(const Handler& handler, const httplib::Request& request, httplib::Response& response) {
    const bool is_full = ++requests_ > options_.max_requests;
    std::shared_ptr<void> ticket(nullptr, [this](void*) {
      --requests_;
      requests_.notify_all();
    });
    Send(is_full ? HttpResponse::Error(429, absl::StrCat("the queue is full: it holds ",
                                                         options_.max_requests, " requests"))
                 : Call(handler, request),
         request, response, std::move(ticket));
  }

  const HttpOptions& options_;
  std::atomic<int64_t> requests_ = 0;
  std::atomic<bool> draining_ = false;
  httplib::Server server_;
};

}  // namespace

void HoldEndSignals() {
  const sigset_t signals = EndSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

absl::Status ServeHttp(const Routes& routes, const HttpOptions& options,
                       const std::function<void(int port)>& on_ready) {
  return HttpServer(routes, options).Run(on_ready);
}

}  // namespace npukit::server
