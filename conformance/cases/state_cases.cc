#include "conformance/cases/state_cases.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "conformance/cases/op_case.h"
#include "conformance/cases/random.h"
#include "conformance/judge/op_judge.h"
#include "sdk/base/status.h"
#include "sdk/ir/builder.h"

namespace npukit::conformance {
namespace {

constexpr int64_t kHeads = 4;
constexpr int64_t kKvHeads = 2;
constexpr int64_t kHeadSize = 16;
constexpr double kScale = 0.5;

// All ones is a NaN in every float type.
constexpr std::byte kPoison{0xFF};

struct Schedule {
  std::string name;
  std::vector<int64_t> prompts;

  // How many sequences hold blocks at once. The next ones take over their blocks.
  int64_t slots = 1;

  // Sequence i decodes i tokens more than this, so that rows go idle one by one.
  int64_t steps = 4;

  int64_t chunk = 16;
  int64_t block = 8;
  int64_t window = 0;
  int64_t partition = 0;
  bool shuffle_blocks = false;

  // After the prefill, copy each block elsewhere and poison the old one.
  bool move_blocks = false;

  int64_t sequences() const { return std::ssize(prompts); }
  int64_t Length(int64_t sequence) const { return prompts[sequence] + steps + sequence; }
  int64_t MaxLength() const { return std::ranges::max(prompts) + steps + sequences(); }
  int64_t TableWidth() const {
    return ((window > 0 ? window + chunk - 1 : MaxLength()) + block - 1) / block;
  }
};

OpProblem DenseProblem(const Schedule& schedule, const Trial& trial) {
  const int64_t rows = schedule.sequences();
  const int64_t length = schedule.MaxLength();
  std::vector<double> spans(rows * length * 2);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t t = 0; t < schedule.Length(row); ++t) {
      double* span = &spans[(row * length + t) * 2];
      span[0] = schedule.window > 0 ? std::max<int64_t>(0, t + 1 - schedule.window) : 0;
      span[1] = t + 1;
    }
  }
  const OperandRecipe kv = Input({rows, length, kKvHeads, kHeadSize});
  return DrawProblem(
      {Op::kAttention,
       "dense",
       {Input({rows, length, kHeads, kHeadSize}), kv, kv, Indices({rows, length, 2}, spans)},
       {{"scale", kScale}}},
      trial);
}

Tensor Poisoned(const TensorType& type) {
  Tensor tensor = Tensor::Uninitialized(type);
  std::ranges::fill(tensor.mutable_bytes(), kPoison);
  return tensor;
}

void Copy(const Tensor& source, Tensor target) {
  std::ranges::copy(source.bytes(), target.mutable_bytes().begin());
}

// Takes the operands of DenseProblem through a paged KV cache, in the steps of a schedule.
class ScheduleRunner {
 public:
  ScheduleRunner(const Schedule& schedule, const Trial& trial, Device device)
      : schedule_(schedule),
        dense_(DenseProblem(schedule, trial)),
        device_(std::move(device)),
        width_(schedule.TableWidth()),
        pool_type_{trial.precision,
                   {schedule.slots * width_ + 1, kKvHeads, schedule.block, kHeadSize}},
        blocks_(Random(trial.seed).Permutation(pool_type_.dim(0))),
        y_(Tensor::Zeros(dense_[0].type())) {
    if (!schedule.shuffle_blocks) std::ranges::sort(blocks_);
  }

  absl::StatusOr<Tensor> Run() {
    for (int i = 0; i < 2; ++i) {
      NPUKIT_ASSIGN_OR_RETURN(pools_.emplace_back(), Upload(device_, Poisoned(pool_type_).bytes()));
    }
    NPUKIT_ASSIGN_OR_RETURN(const Executable prefill, Compile("prefill", 1, schedule_.chunk));
    NPUKIT_ASSIGN_OR_RETURN(const Executable decode, Compile("decode", schedule_.slots, 1));
    for (int64_t first = 0; first < schedule_.sequences(); first += schedule_.slots) {
      const int64_t end = first + schedule_.slots;
      for (int64_t sequence = first; sequence < end; ++sequence) {
        const int64_t prompt = schedule_.prompts[sequence];
        for (int64_t t = 0; t < prompt; t += schedule_.chunk) {
          NPUKIT_RETURN_IF_ERROR(Step(prefill, {{sequence, t, prompt}}, schedule_.chunk));
        }
      }
      if (schedule_.move_blocks) NPUKIT_RETURN_IF_ERROR(MoveBlocks());
      for (int64_t step = 0; step < schedule_.steps + end - 1; ++step) {
        std::vector<Row> rows;
        for (int64_t sequence = first; sequence < end; ++sequence) {
          rows.push_back(
              {sequence, schedule_.prompts[sequence] + step, schedule_.Length(sequence)});
        }
        NPUKIT_RETURN_IF_ERROR(Step(decode, rows, 1));
      }
    }
    return y_;
  }

 private:
  // Positions from `end` on are padding.
  struct Row {
    int64_t sequence;
    int64_t start;
    int64_t end;
  };

  // q, k, v, spans, slots and the block table.
  std::vector<TensorType> InputTypes(int64_t rows, int64_t tokens) const {
    const TensorType kv{pool_type_.dtype, {rows, tokens, kKvHeads, kHeadSize}};
    return {{pool_type_.dtype, {rows, tokens, kHeads, kHeadSize}},
            kv,
            kv,
            {DType::kI32, {rows, tokens, 2}},
            {DType::kI32, {rows, tokens}},
            {DType::kI32, {rows, width_}}};
  }

  absl::StatusOr<Executable> Compile(const char* name, int64_t rows, int64_t tokens) const {
    GraphBuilder b(name);
    const ValueId keys = b.State("keys", pool_type_);
    const ValueId values = b.State("values", pool_type_);
    std::vector<ValueId> in;
    for (const TensorType& type : InputTypes(rows, tokens)) {
      in.push_back(b.Input(absl::StrCat("input", in.size()), type));
    }
    b.AddOutput("y", b.Add({.op = Op::kPagedAttention,
                            .operands = {in[0], b.Add(Op::kKvWrite, {keys, in[1], in[4]}),
                                         b.Add(Op::kKvWrite, {values, in[2], in[4]}), in[3],
                                         kNoValue, in[5]},
                            .attributes = {{"scale", kScale}, {"partition", schedule_.partition}},
                            .type = {pool_type_.dtype}}));
    NPUKIT_ASSIGN_OR_RETURN(const Graph graph, std::move(b).Finish());
    return device_.Compile(graph);
  }

  // The inputs start as poison, and padding stays so. As an i32 that is -1, which means no slot, an
  // empty span and no block.
  absl::Status Step(const Executable& executable, const std::vector<Row>& rows, int64_t tokens) {
    std::vector<Tensor> inputs;
    for (const TensorType& type : InputTypes(std::ssize(rows), tokens)) {
      inputs.push_back(Poisoned(type));
    }
    const auto for_each_token = [&](auto visit) {
      for (int64_t i = 0; i < std::ssize(rows); ++i) {
        for (int64_t t = 0; t < std::min(tokens, rows[i].end - rows[i].start); ++t) {
          visit(i, t, rows[i].sequence, rows[i].start + t);
        }
      }
    };
    for_each_token([&](int64_t i, int64_t t, int64_t sequence, int64_t position) {
      for (int operand = 0; operand < 4; ++operand) {
        Copy(dense_[operand].Row(sequence).Row(position), inputs[operand].Row(i).Row(t));
      }
      const int32_t* table = &blocks_[sequence % schedule_.slots * width_];
      const int64_t entry = position / schedule_.block;
      inputs[4].mutable_values<int32_t>()[i * tokens + t] =
          table[entry % width_] * schedule_.block + position % schedule_.block;
      std::copy_n(table, std::min(entry + 1, width_),
                  &inputs[5].mutable_values<int32_t>()[i * width_]);
    });
    std::vector<Buffer> parameters = pools_;
    for (const Tensor& input : inputs) {
      NPUKIT_ASSIGN_OR_RETURN(parameters.emplace_back(), Upload(device_, input.bytes()));
    }
    NPUKIT_ASSIGN_OR_RETURN(const Buffer output,
                            Upload(device_, Poisoned(inputs[0].type()).bytes()));
    NPUKIT_RETURN_IF_ERROR(executable.Execute(parameters, {&output, 1}));
    NPUKIT_ASSIGN_OR_RETURN(const Tensor y, output.ReadTensor(inputs[0].type()));
    for_each_token([&](int64_t i, int64_t t, int64_t sequence, int64_t position) {
      Copy(y.Row(i).Row(t), y_.Row(sequence).Row(position));
    });
    return absl::OkStatus();
  }

  absl::Status MoveBlocks() {
    const int64_t size = pool_type_.bytes() / pool_type_.dim(0);
    const std::vector<std::byte> poison(size, kPoison);
    int32_t& spare = blocks_.back();
    for (int32_t& block : std::span(blocks_).first(blocks_.size() - 1)) {
      for (const Buffer& pool : pools_) {
        NPUKIT_RETURN_IF_ERROR(pool.CopyFrom(spare * size, pool, block * size, size));
        NPUKIT_RETURN_IF_ERROR(pool.Write(block * size, poison));
      }
      std::swap(block, spare);
    }
    return absl::OkStatus();
  }

  const Schedule& schedule_;
  OpProblem dense_;
  Device device_;
  int64_t width_;
  TensorType pool_type_;
  std::vector<int32_t> blocks_;  // Each slot's table, then one spare block.
  std::vector<Buffer> pools_;
  Tensor y_;
};

Case MakeCase(const Schedule& schedule) {
  return {.name = "state/" + schedule.name,
          .run = [schedule](const Plugin& plugin, const Trial& trial) -> absl::StatusOr<TensorMap> {
            NPUKIT_ASSIGN_OR_RETURN(Device device, OpenChips(plugin, 1));
            NPUKIT_ASSIGN_OR_RETURN(const Tensor y,
                                    ScheduleRunner(schedule, trial, std::move(device)).Run());
            return TensorMap{{"y", y}};
          },
          .judge =
              [schedule](const Plugin& reference, const Trial& trial, const TensorMap& outputs) {
                return JudgeOp(reference, DenseProblem(schedule, trial), outputs, trial.rules);
              },
          .conditions = BothConditions(),
          .is_traceable = true};
}

// `once`, and again with other numbers of host threads. Every run must give the same bits.
Case Repeated(const std::string& name, const Case& once) {
  static constexpr int kThreads[] = {0, 1, 3};
  return {.name = "state/determinism/" + name,
          .run = [once](Plugin plugin, const Trial& trial) -> absl::StatusOr<TensorMap> {
            NPUKIT_ASSIGN_OR_RETURN(TensorMap outputs, once.run(plugin, trial));
            for (const int threads : kThreads) {
              plugin.options.host_threads = threads;
              NPUKIT_ASSIGN_OR_RETURN(TensorMap again, once.run(plugin, trial));
              outputs[absl::StrCat("threads_", threads)] = again["y"];
            }
            return outputs;
          },
          .judge = [once](const Plugin& reference, const Trial& trial,
                          TensorMap outputs) -> absl::StatusOr<Judgement> {
            for (const int threads : kThreads) {
              const Tensor again = outputs[absl::StrCat("threads_", threads)];
              if (std::ranges::equal(again.bytes(), outputs["y"].bytes())) continue;
              return Judgement{
                  absl::StrCat("a second run, with host_threads ", threads, ", gave other bits")};
            }
            return once.judge(reference, trial, outputs);
          },
          .is_traceable = true};
}

}  // namespace

std::vector<Case> StateCases() {
  const Schedule busy{.name = "batch_neighbours/ragged",
                      .prompts = {40, 1, 17, 8},
                      .slots = 4,
                      .shuffle_blocks = true};
  const std::vector<Schedule> schedules = {
      {.name = "chunking/edges", .prompts = {1, 15, 16, 17, 32}, .slots = 5},
      {.name = "chunking/unaligned_blocks", .prompts = {45}, .chunk = 7, .block = 5},
      {.name = "chunking/flash", .prompts = {131}, .chunk = 64, .block = 16, .partition = 32},
      {.name = "window_wrap/in_prefill", .prompts = {70}, .block = 4, .window = 5},
      {.name = "window_wrap/in_decode",
       .prompts = {10},
       .steps = 30,
       .chunk = 5,
       .block = 4,
       .window = 12},
      {.name = "block_order/shuffled",
       .prompts = {50, 23},
       .slots = 2,
       .block = 4,
       .shuffle_blocks = true},
      {.name = "block_order/copied", .prompts = {21, 9}, .slots = 2, .move_blocks = true},
      {.name = "slot_reuse/shorter", .prompts = {40, 3, 18}},
      {.name = "slot_reuse/window",
       .prompts = {40, 33, 2, 9},
       .slots = 2,
       .window = 9,
       .shuffle_blocks = true},
      busy,
  };
  std::vector<Case> cases;
  std::ranges::transform(schedules, std::back_inserter(cases), MakeCase);
  cases.push_back(Repeated("attention", MakeCase(busy)));
  cases.push_back(Repeated(
      "linear",
      MakeOpCase({Op::kLinear, "", {Input({33, 1031}), Weight({257, 1031})}, {}, DType::kF32})));
  return cases;
}

}  // namespace npukit::conformance
