#include "tools/server/service.h"

#include <algorithm>
#include <ctime>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "sdk/base/status.h"

namespace npukit::server {

absl::StatusOr<std::string> AdapterFor(const std::string& model, const std::string& name,
                                       const std::vector<std::string>& adapters) {
  if (model.empty() || model == name) return "";
  if (std::ranges::count(adapters, model) > 0) return model;
  return absl::NotFoundError(
      absl::StrCat("`model` is \"", model.substr(0, 256), "\", and this server has ", name,
                   adapters.empty() ? "" : ", ", absl::StrJoin(adapters, ", ")));
}

std::vector<std::string> AdapterNames(const CompileOptions& options) {
  std::vector<std::string> names;
  names.reserve(options.lora_adapters.size());
  for (const LoraAdapter& adapter : options.lora_adapters) names.push_back(adapter.name);
  return names;
}

Routes RoutesOf(const Service& service, const std::string& name) {
  Routes routes{.posts = service.posts};
  const std::string own = absl::StrJoin(
      service.posts, " and ", [](std::string* out, const auto& post) { *out += post.first; });
  for (const char* path :
       {"/v1/completions", "/v1/chat/completions", "/v1/embeddings", "/v1/audio/transcriptions"})
    routes.posts.emplace(path, [=](const HttpRequest&) {
      return InvalidArgument("this model cannot serve ", path, "; it serves ", own);
    });
  const auto card = [created = std::time(nullptr)](const std::string& id) {
    return Json::Object(
        {{"id", id}, {"object", "model"}, {"created", created}, {"owned_by", "npukit"}});
  };
  Json models = Json::Array({card(name)});
  for (const std::string& adapter : service.adapters) models.Append(card(adapter));
  routes.gets["/v1/models"] = [=](const HttpRequest&) {
    return HttpResponse::Of(Json::Object({{"object", "list"}, {"data", models}}));
  };
  routes.gets["/v1/models/.+"] =
      [=, adapters = service.adapters](const HttpRequest& request) -> absl::StatusOr<HttpResponse> {
    const std::string id = request.path.substr(std::string_view("/v1/models/").size());
    NPUKIT_RETURN_IF_ERROR(AdapterFor(id, name, adapters).status());
    return HttpResponse::Of(card(id));
  };
  routes.gets["/health"] = [](const HttpRequest&) {
    return HttpResponse::Of(Json::Object({{"status", "ok"}}));
  };
  routes.gets["/metrics"] = [metrics = service.metrics](const HttpRequest&) {
    HttpResponse response{.content_type = "text/plain; version=0.0.4; charset=utf-8"};
    for (const Metric& metric : metrics()) {
      absl::StrAppendFormat(
          &response.body, "# HELP npukit_%1$s %2$s\n# TYPE npukit_%1$s %3$s\nnpukit_%1$s %4$.15g\n",
          metric.name, metric.help, metric.name.ends_with("_total") ? "counter" : "gauge",
          metric.value);
    }
    return response;
  };
  return routes;
}

}  // namespace npukit::server
