// One model behind the routes that suit it.
#ifndef NPUKIT_TOOLS_SERVER_SERVICE_H_
#define NPUKIT_TOOLS_SERVER_SERVICE_H_

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "models/pipeline/source.h"
#include "sdk/serving/policy.h"
#include "tools/server/http.h"

namespace npukit::server {

struct ServiceOptions {
  ModelSource source;
  PipelineOptions pipeline;

  // What clients call the model.
  std::string name;

  // For a model that generates text.
  std::optional<ModelSource> draft;
  serving::Policy policy;
  bool pace = false;
};

struct Metric {
  std::string_view name;
  std::string_view help;
  double value = 0;
};

struct Service {
  // By path.
  std::map<std::string, Handler> posts;

  // A name that ends in _total is a counter's.
  std::function<std::vector<Metric>()> metrics;

  // The names of its LoRA adapters, which clients use as those of models.
  std::vector<std::string> adapters;

  // For the operator.
  std::vector<std::string> notes;
};

// The adapter that a request's `model` names, which is empty for the model itself.
absl::StatusOr<std::string> AdapterFor(const std::string& model, const std::string& name,
                                       const std::vector<std::string>& adapters);

std::vector<std::string> AdapterNames(const CompileOptions& options);

// The service's routes, refusals on those of other kinds of model, /v1/models, /health and
// /metrics.
Routes RoutesOf(const Service& service, const std::string& name);

}  // namespace npukit::server

#endif  // NPUKIT_TOOLS_SERVER_SERVICE_H_
