#include "conformance/judge/choices.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "conformance/judge/interposer.h"
#include "sdk/base/status.h"

namespace npukit::conformance {

namespace {

using MadeExecutable = absl::StatusOr<std::unique_ptr<BackendExecutable>>;

std::vector<ValueId> TopKsOf(const Graph& graph) {
  std::vector<ValueId> ids;
  for (ValueId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (graph.nodes[id].op == Op::kTopK) ids.push_back(id);
  }
  return ids;
}

// A graph with more outputs than its caller knows of.
class Observed {
 public:
  absl::Status Compile(const Device& device, Graph graph, std::span<const ValueId> values) {
    for (const ValueId id : values) {
      graph.outputs.push_back({absl::StrCat("observed.", graph.outputs.size()), id});
      types_.push_back(graph.type(id));
      NPUKIT_ASSIGN_OR_RETURN(buffers_.emplace_back(),
                              device.CreateBuffer({.size = types_.back().bytes()}));
    }
    NPUKIT_ASSIGN_OR_RETURN(executable_, device.Compile(graph));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Tensor>> Execute(std::span<const Buffer> parameters,
                                              std::vector<Buffer> outputs) const {
    outputs.insert(outputs.end(), buffers_.begin(), buffers_.end());
    NPUKIT_RETURN_IF_ERROR(executable_.Execute(parameters, outputs));
    std::vector<Tensor> values(buffers_.size());
    for (size_t i = 0; i < values.size(); ++i) {
      NPUKIT_ASSIGN_OR_RETURN(values[i], buffers_[i].ReadTensor(types_[i]));
    }
    return values;
  }

 private:
  Executable executable_;
  std::vector<TensorType> types_;
  std::vector<Buffer> buffers_;
};

class Recorder : public BackendExecutable {
 public:
  explicit Recorder(std::vector<int32_t>& record) : record_(record) {}

  absl::Status Compile(const Device& device, const Graph& graph) {
    std::vector<ValueId> indices = TopKsOf(graph);
    for (ValueId& id : indices) ++id;
    return observed_.Compile(device, graph, indices);
  }

  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Tensor> all,
                            observed_.Execute(Unwrap(parameters), Unwrap(outputs)));
    for (const Tensor& indices : all) {
      const std::span<const int32_t> values = indices.values<int32_t>();
      record_.insert(record_.end(), values.begin(), values.end());
    }
    return absl::OkStatus();
  }

 private:
  std::vector<int32_t>& record_;
  Observed observed_;
};

// `graph` with an input for the indices of each `top_k`, before all its other nodes.
Graph WithGivenChoices(const Graph& graph, std::span<const ValueId> top_ks) {
  const auto shift = static_cast<ValueId>(top_ks.size());
  Graph changed = graph;
  for (Node& node : changed.nodes) {
    for (ValueId& operand : node.operands) operand += operand == kNoValue ? 0 : shift;
  }
  for (Output& output : changed.outputs) output.value += shift;
  std::vector<Node> inputs;
  for (const ValueId id : top_ks) {
    const auto given = static_cast<ValueId>(inputs.size());
    Node& values = changed.nodes[id];
    Node& indices = changed.nodes[id + 1];
    inputs.push_back({.type = indices.type, .name = absl::StrCat("choices.", given)});
    values = {Op::kGatherElements, {values.operands[0], given}, {}, values.type, values.name};
    indices = {Op::kReshape, {given}, {{"shape", indices.type.shape}}, indices.type, indices.name};
  }
  changed.nodes.insert(changed.nodes.begin(), inputs.begin(), inputs.end());
  return changed;
}

class Follower : public BackendExecutable {
 public:
  Follower(const Graph& graph, std::span<const int32_t>& unused, std::vector<Ranking>& rankings)
      : graph_(graph), top_ks_(TopKsOf(graph)), unused_(unused), rankings_(rankings) {}

  absl::Status Compile(const Device& device) {
    std::vector<ValueId> scores;
    for (const ValueId id : top_ks_) {
      scores.push_back(graph_.nodes[id].operands[0] + std::ssize(top_ks_));
      NPUKIT_ASSIGN_OR_RETURN(given_.emplace_back(),
                              device.CreateBuffer({.size = graph_.type(id + 1).bytes()}));
    }
    return observed_.Compile(device, WithGivenChoices(graph_, top_ks_), scores);
  }

  absl::Status Execute(std::span<BackendBuffer* const> parameters,
                       std::span<BackendBuffer* const> outputs) override {
    const size_t first = rankings_.size();
    for (size_t i = 0; i < top_ks_.size(); ++i) {
      const Node& node = graph_.nodes[top_ks_[i]];
      const int64_t count = node.type.elements();
      if (count > std::ssize(unused_)) return InvalidArgument("too few choices are recorded");
      const Tensor chosen =
          Tensor::FromInts({count / node.Int("k"), node.Int("k")}, unused_.first(count));
      unused_ = unused_.subspan(count);
      NPUKIT_RETURN_IF_ERROR(given_[i].Write(0, chosen.bytes()));
      rankings_.push_back({.label = node.name, .chosen = chosen});
    }
    std::vector<Buffer> bound = Unwrap(parameters);
    bound.insert(bound.begin(), given_.begin(), given_.end());
    NPUKIT_ASSIGN_OR_RETURN(const std::vector<Tensor> all,
                            observed_.Execute(bound, Unwrap(outputs)));
    for (size_t i = 0; i < all.size(); ++i) {
      std::vector<float> scores = all[i].ToFloats();
      if (graph_.nodes[top_ks_[i]].String("order") == "ascending") {
        for (float& score : scores) score = -score;
      }
      Ranking& ranking = rankings_[first + i];
      ranking.scores = Tensor::FromFloats({ranking.chosen.dim(0), all[i].dim(-1)}, scores);
    }
    return absl::OkStatus();
  }

 private:
  const Graph& graph_;
  const std::vector<ValueId> top_ks_;
  std::span<const int32_t>& unused_;
  std::vector<Ranking>& rankings_;
  std::vector<Buffer> given_;
  Observed observed_;
};

// Infinite if a choice is no candidate, or is made twice.
double Regret(std::span<const float> scores, std::span<const int32_t> chosen) {
  std::vector<float> left(scores.begin(), scores.end());
  double regret = 0;
  for (const int32_t index : chosen) {
    if (index < 0 || index >= std::ssize(left) || std::ranges::count(chosen, index) > 1)
      return INFINITY;
    regret = std::fmax(regret, double{std::ranges::max(left)} - left[index]);
    left[index] = -INFINITY;
  }
  return regret;
}

// The largest error of a row's scores.
double Noise(const Ranking& exact, const Ranking& noisy, int64_t row) {
  const Tensor a = exact.scores.Row(row);
  const Tensor b = noisy.scores.Row(row);
  double noise = 0;
  for (int64_t i = 0; i < a.elements(); ++i)
    noise = std::fmax(noise, std::abs(double{a.values<float>()[i]} - b.values<float>()[i]));
  return noise;
}

// A router's rankings over the whole run share a label and a number of candidates.
using Site = std::pair<std::string, int64_t>;
Site SiteOf(const Ranking& ranking) { return {ranking.label, ranking.scores.dim(1)}; }

// The root mean square over each site's rows.
std::map<Site, double> TypicalNoise(std::span<const Ranking> exact,
                                    std::span<const Ranking> noisy) {
  std::map<Site, double> typical;
  std::map<Site, int64_t> rows;
  for (size_t i = 0; i < exact.size(); ++i) {
    double& sum = typical[SiteOf(exact[i])];
    for (int64_t row = 0; row < exact[i].scores.dim(0); ++row)
      sum += std::pow(Noise(exact[i], noisy[i], row), 2);
    rows[SiteOf(exact[i])] += exact[i].scores.dim(0);
  }
  for (auto& [site, sum] : typical) sum = std::sqrt(sum / rows[site]);
  return typical;
}

}  // namespace

absl::StatusOr<TensorMap> RecordChoices(const Plugin& plugin, const Workload& workload) {
  std::vector<int32_t> record;
  const Interposer recording = [&](const Plugin&, const Device& device,
                                   const Graph& graph) -> MadeExecutable {
    auto made = std::make_unique<Recorder>(record);
    NPUKIT_RETURN_IF_ERROR(made->Compile(device, graph));
    return made;
  };
  NPUKIT_ASSIGN_OR_RETURN(TensorMap outputs, RunThrough(recording, plugin, workload));
  if (!record.empty()) outputs[kChoices] = Tensor::FromInts({std::ssize(record)}, record);
  return outputs;
}

absl::StatusOr<TensorMap> FollowChoices(const Tensor& choices, const Plugin& plugin,
                                        const Workload& workload, std::vector<Ranking>& rankings) {
  if (choices.dtype() != DType::kI32) return InvalidArgument("the choices are not i32");
  std::span<const int32_t> unused = choices.values<int32_t>();
  const Interposer following = [&](const Plugin&, const Device& device,
                                   const Graph& graph) -> MadeExecutable {
    auto made = std::make_unique<Follower>(graph, unused, rankings);
    NPUKIT_RETURN_IF_ERROR(made->Compile(device));
    return made;
  };
  NPUKIT_ASSIGN_OR_RETURN(TensorMap outputs, RunThrough(following, plugin, workload));
  if (!unused.empty()) return InvalidArgument("too many choices are recorded");
  outputs.erase(kChoices);
  return outputs;
}

Judgement JudgeChoices(std::span<const Ranking> exact, std::span<const NoisyRankings> yardsticks) {
  std::vector<std::map<Site, double>> typical;
  for (const NoisyRankings& each : yardsticks)
    typical.push_back(TypicalNoise(exact, each.rankings));
  Judgement judgement;
  for (size_t i = 0; i < exact.size(); ++i) {
    const Ranking& ranking = exact[i];
    for (int64_t row = 0; row < ranking.scores.dim(0); ++row) {
      const double regret = Regret(ranking.scores.Row(row).values<float>(),
                                   ranking.chosen.Row(row).values<int32_t>());
      if (regret == 0) continue;
      double bound = 0;
      for (size_t j = 0; j < yardsticks.size(); ++j) {
        const double noise = Noise(ranking, yardsticks[j].rankings[i], row);
        bound =
            std::max(bound, yardsticks[j].multiple * std::max(noise, typical[j][SiteOf(ranking)]));
      }
      judgement.ratio = std::max(judgement.ratio, regret / bound);
      if (regret <= bound || !judgement.passed()) continue;
      judgement.failure = absl::StrFormat(
          "in row %d of \"%s\" a choice trails the best by %.3g, and a near tie is at most %.3g",
          row, ranking.label, regret, bound);
    }
  }
  return judgement;
}

}  // namespace npukit::conformance
