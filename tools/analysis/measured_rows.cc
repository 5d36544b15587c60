#include "tools/analysis/measured_rows.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <map>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sdk/base/status.h"
#include "simulator/plugin.h"
#include "tools/analysis/measured_workloads.h"

namespace npukit {

namespace {

using Predictor = decltype(MeasuredRow::predict);

double Positive(const Settings& row, std::string_view column) {
  const double value = row.Float(column);
  if (!(value > 0 && std::isfinite(value))) row.Reject(column, "it must be a positive number");
  return value;
}

// Whether the cell says `first`. It must say that or `second`.
bool Says(const Settings& row, std::string_view column, std::string_view first,
          std::string_view second) {
  const std::string cell = row.String(column);
  if (cell != first && cell != second)
    row.Reject(column, absl::StrCat("it must be ", first, " or ", second));
  return cell == first;
}

bool IsAmong(int64_t value, std::initializer_list<int64_t> values) {
  return std::ranges::count(values, value) > 0;
}

// In microseconds. Two older files have columns of their own for the time.
Comparison Timed(const Settings& row, std::string suite, std::string name, bool held_out) {
  return {.suite = std::move(suite),
          .name = std::move(name),
          .unit = "us",
          .measured = row.Has("latency_ns")
                          ? Positive(row, "latency_ns") / 1e3
                          : Positive(row, row.Has("tpu_us") ? "tpu_us" : "measured_us"),
          .held_out = held_out};
}

Predictor OfGraph(const absl::StatusOr<Graph>& graph, const TensorMap& indices = {}) {
  return [=](const Plugin& device) -> absl::StatusOr<PredictedTime> {
    NPUKIT_RETURN_IF_ERROR(graph.status());
    return PredictGraph(*graph, device, indices);
  };
}

// The same work on a chip with some fields changed.
Predictor With(const Predictor& predict, const std::map<std::string, int64_t>& fields) {
  if (!predict) return {};
  return [=](Plugin device) {
    for (const auto& [field, value] : fields)
      device.options.settings["spec." + field] = absl::StrCat(value);
    return predict(std::move(device));
  };
}

MeasuredRow Product(const Settings& row, std::string suite, bool held_out) {
  const Shape sizes = {row.Size("M"), row.Size("K"), row.Size("N")};
  return {Timed(row, std::move(suite), absl::StrJoin(sizes, "x"), held_out),
          OfGraph(GemmGraph(sizes[0], sizes[1], sizes[2]))};
}

bool IsDecoder(const Json& config) { return config.contains("num_hidden_layers"); }

// A prefill, or the mean decode step, of a whole model.
MeasuredRow Generation(const Settings& row, ModelWork& work) {
  const std::string model = row.String("model");
  const int64_t prompt = row.Size("prompt");
  const int64_t chunk = row.Int("chunk");
  if (chunk < 0) row.Reject("chunk", "it must be a size, or 0 for the whole prompt");
  work.config = MeasuredModelConfig(model);
  work.decode = Says(row, "mode", "decode", "prefill");
  work.options.decoder.tensor_parallel_size = row.Size("chips");
  work.options.batch_size = row.Size("batch");
  work.options.prefill_chunk_size = chunk > 0 || work.decode ? chunk : prompt;
  work.workload = {.prompt_tokens = prompt, .new_tokens = row.Size("generated")};
  if (work.decode && work.workload.new_tokens < 2)
    row.Reject("generated", "prefill gives the first token, so decode needs at least 2");
  MeasuredRow found{{.unit = "ms", .measured = Positive(row, "measured_us") / 1e3}};
  if (IsDecoder(work.config))
    found.predict = [work](const Plugin& device) { return PredictDecoder(work, device); };
  return found;
}

Predictor OfEncoder(std::string_view model, int64_t batch, int64_t tokens) {
  ModelWork work{.config = MeasuredModelConfig(model), .options = {.batch_size = batch}};
  if (work.config.is_null() || IsDecoder(work.config)) return {};
  if (work.config["model_type"] == "resnet") {
    work.options.image_size = {224, 224};
  } else {
    work.options.max_seq_len = work.workload.prompt_tokens = tokens;
  }
  return [work](const Plugin& device) { return PredictModel(work, device); };
}

}  // namespace

// Every weight of these depths is held out, at all its heights.
MeasuredRow ReadV6eProduct(const Settings& row) {
  return Product(row, "TPU v6e GEMM", IsAmong(row.Size("K"), {768, 2560, 3072, 5120, 14336}));
}

MeasuredRow ReadV6eRaggedProduct(const Settings& row) {
  return Product(row, "TPU v6e ragged GEMM", row.Size("K") % 2 == 1);
}

MeasuredRow ReadV6eFeedForward(const Settings& row) {
  const FeedForwardShape kind = Says(row, "kind", "ffn_gated", "ffn_erf") ? FeedForwardShape::kGated
                                                                          : FeedForwardShape::kGelu;
  const Shape sizes = {row.Size("tokens"), row.Size("hidden"), row.Size("inner")};
  return {Timed(row, "TPU v6e feed-forward",
                absl::StrCat(row.String("kind"), " ", absl::StrJoin(sizes, "x")),
                IsAmong(sizes[1], {768, 4096})),
          OfGraph(FeedForwardGraph(kind, sizes[0], sizes[1], sizes[2]))};
}

MeasuredRow ReadV6eVectorOp(const Settings& row) {
  const Op op = Says(row, "kind", "add", "layernorm") ? Op::kAdd : Op::kLayerNorm;
  const Shape sizes = {row.Size("rows"), row.Size("cols")};
  return {Timed(row, "TPU v6e vector op",
                absl::StrCat(row.String("kind"), " ", absl::StrJoin(sizes, "x")), sizes[0] == 512),
          OfGraph(VectorGraph(op, sizes))};
}

MeasuredRow ReadV6eAttention(const Settings& row) {
  const AttentionShape shape{row.Size("batch"),     row.Size("heads"), row.Size("kv_heads"),
                             row.Size("q"),         row.Size("kv"),    row.Size("dim"),
                             row.Int("causal") != 0};
  const bool held_out = IsAmong(shape.queries, {shape.causal ? 32 : 128, 512});
  TensorMap indices;
  const absl::StatusOr<Graph> graph = AttentionGraph(shape, indices);
  return {Timed(row, shape.causal ? "TPU v6e attention, paged" : "TPU v6e attention, encoder",
                absl::StrCat(shape.batch, " x ", shape.heads, "/", shape.kv_heads, " heads of ",
                             shape.width, ", ", shape.queries, " on ", shape.keys),
                held_out),
          OfGraph(graph, indices)};
}

MeasuredRow ReadV6eLayer(const Settings& row) {
  const std::string model = row.String("model");
  const int64_t tokens = row.Size("tokens");
  const bool decode = Says(row, "mode", "decode", "prefill");
  const ModelWork work{MeasuredModelConfig(model),
                       {.prefill_chunk_size = tokens},
                       {.prompt_tokens = tokens, .new_tokens = decode ? 2 : 1},
                       decode};
  // The one model with experts shows how its prefill is blocked, so only its decode is held out.
  const bool experts = work.config["model_type"] == "mixtral";
  MeasuredRow found{Timed(row,
                          experts ? "TPU v6e expert layer" : "TPU v6e layer, " + row.String("mode"),
                          absl::StrCat(model, experts ? " " + row.String("mode") : "", " ", tokens),
                          experts ? decode : model != "llama2_7b" && model != "gemma2_2b")};
  if (IsDecoder(work.config))
    found.predict = [work](const Plugin& device) { return PredictLayer(work, device); };
  return found;
}

// Single ops are fitted, and whole blocks and models are held out.
MeasuredRow ReadV3Workload(const Settings& row) {
  const std::string name = row.String("workload");
  const bool is_resnet = name.starts_with("resnet");
  const Comparison found{
      .suite = is_resnet || name.starts_with("conv") ? "TPU v3, convolution" : "TPU v3",
      .name = name,
      .unit = "cycles",
      .measured = Positive(row, "cycles"),
      .held_out = is_resnet || name.starts_with("bert")};
  if (is_resnet) return {found, OfEncoder(name, 1, 0)};
  const absl::StatusOr<Graph> graph = MeasuredGraph(name);
  return {found, absl::IsUnimplemented(graph.status()) ? Predictor() : OfGraph(graph)};
}

// The simulator keeps no value in the cores between kernels, so all activations come from DRAM.
MeasuredRow ReadWormholeProduct(const Settings& row) {
  const int64_t passes = Says(row, "chip", "wormhole-hifi2", "wormhole-hifi4") ? 2 : 4;
  const bool from_dram = Says(row, "activations", "DRAM", "L1");
  MeasuredRow found = Product(row, from_dram ? "Wormhole GEMM, DRAM" : "Wormhole GEMM, L1",
                              !from_dram || IsAmong(row.Size("M"), {4096, 16384}));
  absl::StrAppend(&found.comparison.name, ", ", passes, " passes");
  found.predict =
      With(found.predict, {{"matrix.bf16_passes", passes}, {"matrix.f16_passes", passes}});
  return found;
}

MeasuredRow ReadInferentiaEncoder(const Settings& row) {
  const std::string model = row.String("model");
  const int64_t batch = row.Size("batch");
  return {Timed(row, "Inferentia2 encoder", absl::StrCat(model, ", batch ", batch),
                model != "bert_base" && model != "resnet18"),
          With(OfEncoder(model, batch, row.Int("tokens")), {{"cores", 1}})};
}

MeasuredRow ReadInferentiaGeneration(const Settings& row) {
  ModelWork work;
  if (Says(row, "weights", "int8", "bf16"))
    work.options.decoder.quantization = Quantization::kW8A16;
  MeasuredRow found = Generation(row, work);
  const std::string model = row.String("model");
  found.comparison.suite = "Inferentia2 LLM";
  found.comparison.name = absl::StrCat(model, " ", row.String("mode"), " ",
                                       work.workload.prompt_tokens, "+", work.workload.new_tokens);
  found.comparison.held_out = model != "llama2_7b" && model != "llama3_8b";
  return found;
}

MeasuredRow ReadAtomGeneration(const Settings& row) {
  ModelWork work;
  MeasuredRow found = Generation(row, work);
  const std::string model = row.String("model");
  const int64_t batch = work.options.batch_size;
  const int64_t prompt = work.workload.prompt_tokens;
  found.comparison.suite = absl::StrCat("ATOM x ", work.options.decoder.tensor_parallel_size, ", ",
                                        model == "qwen3_4b" ? "Qwen3-4B" : model);
  found.comparison.name = absl::StrCat(found.predict ? "" : model + " ",
                                       work.decode ? "decode step, batch " : "prefill, tokens ",
                                       work.decode ? batch : prompt);
  found.comparison.held_out = model != "qwen3_4b" || batch > 4 || prompt > 1000;
  return found;
}

// SCALE-Sim models one array without overlap, on ideal memory. It does not count the cycles that
// drain an output-stationary array, so those are subtracted from the prediction.
MeasuredRow ReadScaleSimProduct(const Settings& row) {
  constexpr int64_t kIdeal = 1'000'000'000'000;
  const bool drains = !Says(row, "dataflow", "ws", "os");
  const int64_t rows = row.Size("array_rows");
  const int64_t columns = row.Size("array_cols");
  const Shape sizes = {row.Size("M"), row.Size("K"), row.Size("N")};
  const Predictor ideal = With(OfGraph(GemmGraph(sizes[0], sizes[1], sizes[2])),
                               {{"cores", 1},
                                {"matrix.rows", rows},
                                {"matrix.columns", columns},
                                {"matrix.efficiency", 1},
                                {"matrix.overlap", 0},
                                {"launch_ns", 0},
                                {"dma.issue_cycles", 0},
                                {"interconnect.latency_cycles", 0},
                                {"dram.latency_ns", 0},
                                {"scratchpad.bytes", kIdeal},
                                {"dma.bytes_per_cycle", kIdeal},
                                {"interconnect.bytes_per_cycle", kIdeal},
                                {"dram.gigabytes_per_second", kIdeal}});
  const int64_t folds = (sizes[0] + rows - 1) / rows * ((sizes[2] + columns - 1) / columns);
  return {{.suite = drains ? "SCALE-Sim, output-stationary" : "SCALE-Sim, weight-stationary",
           .name = absl::StrCat(rows, "x", columns, " array, ", absl::StrJoin(sizes, "x")),
           .unit = "cycles",
           .measured = Positive(row, "compute_cycles"),
           .held_out = true},
          [=](const Plugin&) -> absl::StatusOr<PredictedTime> {
            Plugin device = SimulatorPlugin();
            device.options.settings["spec.matrix.dataflow"] =
                drains ? "OUTPUT_STATIONARY" : "WEIGHT_STATIONARY";
            NPUKIT_ASSIGN_OR_RETURN(PredictedTime prediction, ideal(device));
            const double drain = drains ? static_cast<double>(folds) * rows : 0;
            prediction.seconds *= 1 - drain / prediction.cycles;
            prediction.cycles -= drain;
            return prediction;
          }};
}

}  // namespace npukit
