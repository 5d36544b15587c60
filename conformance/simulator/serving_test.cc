// A long run of the whole stack, from the engine down to the simulator's caches of timings.
#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <random>

#include "models/compile/compile.h"
#include "models/families/architecture.h"
#include "models/pipeline/model.h"
#include "sdk/base/testing.h"
#include "sdk/runtime/engine.h"
#include "simulator/plugin.h"

// A sanitizer's allocator answers this instead of mallinfo2.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace npukit {
namespace {

constexpr int kRequests = 10'000;
constexpr int kWarmUp = 2'000;
constexpr int64_t kBlocks = 24;

bool IsSanitized() { return __sanitizer_get_current_allocated_bytes != nullptr; }

int64_t HeapBytes() {
  if (IsSanitized()) return static_cast<int64_t>(__sanitizer_get_current_allocated_bytes());
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

// This also sees what is mapped, as the simulator's memory is.
int64_t ResidentBytes() {
  int64_t size = 0;
  int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * getpagesize();
}

// Gemma2 has layers of both kinds, so both pools are in use. The full one cannot hold every slot.
absl::StatusOr<Model> LoadModel(Precision precision, const std::vector<int64_t>& buckets) {
  NPUKIT_ASSIGN_OR_RETURN(const Architecture* gemma2,
                          FindArchitecture({Json::Object({{"model_type", "gemma2"}}), ""}));
  NPUKIT_ASSIGN_OR_RETURN(const Json config, Json::Parse(gemma2->example_config));
  const CompileOptions options{.decoder = {.precision = precision, .num_hidden_layers = 2},
                               .decoder_batch_sizes = buckets,
                               .max_seq_len = 32,
                               .prefill_chunk_size = 16,
                               .kvcache_block_size = 4,
                               .kvcache_num_blocks = kBlocks,
                               .sliding_window = 6};
  NPUKIT_ASSIGN_OR_RETURN(const Package package,
                          CompileModel(Checkpoint::Seeded(config, 1), options));
  Plugin device = SimulatorPlugin();
  device.options.host_threads = 1;
  return Model::Load(package, device);
}

class Server {
 public:
  Server(Precision precision, const std::vector<int64_t>& buckets, double temperature)
      : served_(LoadModel(precision, buckets).value()),
        other_(LoadModel(precision, buckets).value()),
        temperature_(temperature) {}

  int cancelled() const { return cancelled_; }

  // Serves `count` requests to their end, cancels some, and runs each again alone.
  void Serve(int count) {
    std::map<RequestId, Request> open;
    while (count > 0 || !engine_.idle()) {
      for (; count > 0 && open.size() < 12 && random_() % 5 != 0; --count) {
        const Request request = RandomRequest();
        ASSERT_OK_AND_ASSIGN(const RequestId id, engine_.Submit(request));
        open[id] = request;
      }
      if (!open.empty() && random_() % 4 == 0) {
        engine_.Cancel(std::next(open.begin(), random_() % open.size())->first);
      }
      for (const Completion& completion : engine_.Step()) {
        ASSERT_OK(completion.status);
        ASSERT_OK_AND_ASSIGN(const auto alone,
                             other_.Generate({open.extract(completion.id).mapped()}));
        std::vector<int32_t> expected = alone[0].token_ids();
        if (completion.reason == FinishReason::kCancelled) {
          ++cancelled_;
          expected.resize(completion.tokens.size());
        }
        ASSERT_EQ(completion.token_ids(), expected) << "request " << completion.id;
      }
    }
    EXPECT_TRUE(open.empty());
    EXPECT_EQ(engine_.free_blocks(), kBlocks);
  }

 private:
  Request RandomRequest() {
    Request request{.prompt = {.ids = std::vector<int32_t>(1 + random_() % 20)},
                    .options = {.max_new_tokens = static_cast<int64_t>(1 + random_() % 8),
                                .do_sample = true,
                                .temperature = temperature_,
                                .seed = random_()}};
    for (int32_t& id : request.prompt.ids) {
      id = static_cast<int32_t>(random_() % served_.decoder().vocab_size());
    }
    return request;
  }

  Model served_;
  Model other_;
  double temperature_;
  Engine engine_{served_.decoder()};
  std::mt19937 random_{3};
  int cancelled_ = 0;
};

TEST(ServingTest, TheHeapGaugeSeesALeak) {
  const int64_t before = HeapBytes();
  const std::vector<std::string> kept(kRequests, std::string(16, 'x'));
  EXPECT_GT(HeapBytes() - before, 48 * kRequests);
}

// Each bucket's graph sums in an order of its own, so at 16 bits a draw may fall on another token.
TEST(ServingTest, AChangeOfBucketChangesOnlyTheRounding) {
  Server(Precision::kFp32, {1, 4, 8}, /*temperature=*/0).Serve(500);
}

TEST(ServingTest, TenThousandRequestsLeakNothingAndGetTheTokensThatTheyGetAlone) {
  Server server(Precision::kBf16, {8}, /*temperature=*/2);
  ASSERT_NO_FATAL_FAILURE(server.Serve(kWarmUp));
  const int64_t heap = HeapBytes();
  const int64_t resident = ResidentBytes();
  ASSERT_NO_FATAL_FAILURE(server.Serve(kRequests - kWarmUp));
  const int64_t heap_growth = HeapBytes() - heap;
  const int64_t resident_growth = ResidentBytes() - resident;
  std::cout << server.cancelled() << " cancelled; after the warm-up, the heap grew by "
            << heap_growth << " of " << heap << " bytes, and resident memory by " << resident_growth
            << '\n';
  EXPECT_GT(server.cancelled(), kRequests / 20);

  // The smallest allocation, once for each request, would be twice this.
  EXPECT_LT(heap_growth, 16 * (kRequests - kWarmUp));
  // A sanitizer holds freed memory back.
  if (IsSanitized()) return;
  EXPECT_LT(resident_growth, 1 << 20);
}

}  // namespace
}  // namespace npukit
