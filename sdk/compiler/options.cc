#include "sdk/compiler/options.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/str_join.h"
#include "sdk/base/member_names.h"
#include "sdk/base/settings.h"
#include "sdk/base/status.h"
#include "sdk/base/suggestion.h"

namespace npukit {
namespace {

// Each list is in the order of its enum.
constexpr std::array<std::string_view, 3> kPrecisions = {"fp32", "bf16", "fp16"};
constexpr std::array<std::string_view, 8> kQuantizations = {"none", "w4a16", "w8a16", "fp8",
                                                            "w8a8", "mxfp4", "nvfp4", "w4a4"};
constexpr std::array<std::string_view, 2> kQuantizationMethods = {"search", "absmax"};
constexpr std::array<std::string_view, 2> kKvPrecisions = {"auto", "fp8"};
constexpr std::array<std::string_view, 2> kAttentionImpls = {"eager", "flash_attn"};
constexpr std::array<std::string_view, 8> kOutputs = {"auto",
                                                      "logits",
                                                      "hidden_states",
                                                      "masked_lm",
                                                      "sequence_classification",
                                                      "token_classification",
                                                      "question_answering",
                                                      "projection"};

using Names = std::span<const std::string_view>;

// The one list of keys, which both reading and writing walk.
template <typename Options, typename Visitor>
void VisitModule(Options& options, Visitor& visit) {
  visit("precision", options.precision, kPrecisions);
  visit("quantization", options.quantization, kQuantizations);
  visit("quantization_group_size", options.quantization_group_size);
  visit("quantization_method", options.quantization_method, kQuantizationMethods);
  visit("tensor_parallel_size", options.tensor_parallel_size);
  visit("expert_parallel_size", options.expert_parallel_size);
  visit("pipeline_parallel_size", options.pipeline_parallel_size);
  visit("device_map", options.device_map);
  visit("num_hidden_layers", options.num_hidden_layers);
}

template <typename Options, typename Visitor>
void VisitAll(Options& options, Visitor& visit) {
  VisitModule(options.decoder, visit);
  visit("batch_size", options.batch_size);
  visit("decoder_batch_sizes", options.decoder_batch_sizes);
  visit("max_seq_len", options.max_seq_len);
  visit("enc_max_seq_len", options.enc_max_seq_len);
  visit("prefill_chunk_size", options.prefill_chunk_size);
  visit("prefill_chunk_sizes", options.prefill_chunk_sizes);
  visit("mixed_steps", options.mixed_steps);
  visit("speculative_tokens", options.speculative_tokens);
  visit("attn_impl", options.attn_impl, kAttentionImpls);
  visit("kvcache_partition_len", options.kvcache_partition_len);
  visit("kvcache_block_size", options.kvcache_block_size);
  visit("kvcache_num_blocks", options.kvcache_num_blocks);
  visit("sliding_window", options.sliding_window);
  visit("use_inputs_embeds", options.use_inputs_embeds);
  visit("token_timestamps", options.token_timestamps);
  visit("output", options.output, kOutputs);
  visit("image_size", options.image_size);
  visit("kv_precision", options.kv_precision, kKvPrecisions);
  visit("all_logits", options.all_logits);
  visit("calibration_text", options.calibration_text);
}

struct Reader {
  void operator()(std::string_view key, int64_t& value) {
    value = settings.Size(Known(key), value);
  }
  void operator()(std::string_view key, bool& value) { value = settings.Bool(Known(key), value); }
  void operator()(std::string_view key, std::string& value) {
    value = settings.String(Known(key), value);
  }
  void operator()(std::string_view key, std::vector<int64_t>& value) {
    value = settings.Ints(Known(key), value);
  }

  template <typename Enum>
  void operator()(std::string_view key, Enum& value, Names names) {
    const auto found =
        std::ranges::find(names, settings.String(Known(key), names[static_cast<int>(value)]));
    if (found == names.end()) {
      settings.Reject(key, absl::StrCat("it must be one of ", absl::StrJoin(names, ", ")));
    } else {
      value = static_cast<Enum>(found - names.begin());
    }
  }

  std::string_view Known(std::string_view key) { return known.emplace_back(key); }

  void RejectUnknownKeys() const {
    for (const std::string& key : settings.json().keys()) {
      if (std::ranges::find(known, key) != known.end()) continue;
      settings.Reject(key, absl::StrCat("there is no such option", DidYouMean(key, known),
                                        ". The options are ", absl::StrJoin(known, ", ")));
    }
  }

  Settings settings;
  std::vector<std::string_view> known;
};

struct Writer {
  void operator()(std::string_view key, int64_t value) {
    if (value != 0) json.Set(key, value);
  }
  void operator()(std::string_view key, bool value) { json.Set(key, value); }
  void operator()(std::string_view key, const std::string& value) {
    if (!value.empty()) json.Set(key, value);
  }
  void operator()(std::string_view key, const std::vector<int64_t>& value) {
    if (!value.empty()) json.Set(key, Json::ArrayOf(value));
  }

  template <typename Enum>
  void operator()(std::string_view key, Enum value, Names names) {
    json.Set(key, names[static_cast<int>(value)]);
  }

  Json json = Json::Object();
};

}  // namespace

std::string_view NameOf(Precision precision) { return kPrecisions[static_cast<int>(precision)]; }

std::string_view NameOf(DecoderOutput output) { return kOutputs[static_cast<int>(output)]; }

absl::StatusOr<CompileOptions> CompileOptions::FromJson(const Json& json,
                                                        const std::string& source) {
  if (!json.is_object()) return InvalidArgument(source, ": must hold a JSON object, {...}");
  CompileOptions options;
  Reader reader{Settings(json, source)};
  const Settings& settings = reader.settings;
  VisitAll(options, reader);

  // The name that encoder-decoder models have for it.
  const int64_t decoder_length =
      settings.Size(reader.Known("dec_max_seq_len"), options.max_seq_len);
  if (options.max_seq_len != 0 && options.max_seq_len != decoder_length) {
    settings.Reject("dec_max_seq_len", "it is another name for `max_seq_len`, which differs");
  }
  options.max_seq_len = decoder_length;

  const Settings adapters = settings.Child(reader.Known("lora_adapters"));
  for (const std::string& name : MemberNames(adapters)) {
    options.lora_adapters.push_back({name, adapters.String(name)});
  }
  if (settings.Has(reader.Known("encoder"))) {
    Reader encoder{settings.Child("encoder")};
    VisitModule(options.encoder.emplace(ModuleOptions{.precision = options.decoder.precision}),
                encoder);
    encoder.RejectUnknownKeys();
  }
  reader.RejectUnknownKeys();
  NPUKIT_RETURN_IF_ERROR(settings.status());
  return options;
}

Json CompileOptions::ToJson() const {
  Writer writer;
  VisitAll(*this, writer);
  Json adapters;
  for (const LoraAdapter& adapter : lora_adapters) adapters.Set(adapter.name, adapter.path);
  if (!adapters.is_null()) writer.json.Set("lora_adapters", adapters);
  if (encoder.has_value()) {
    Writer nested;
    VisitModule(*encoder, nested);
    writer.json.Set("encoder", nested.json);
  }
  return writer.json;
}

}  // namespace npukit
