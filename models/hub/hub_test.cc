#include "models/hub/hub.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "models/hub/mock_server.h"
#include "models/hub/progress_bar.h"
#include "sdk/base/atomic_file.h"
#include "sdk/base/file.h"
#include "sdk/base/json.h"
#include "sdk/base/testing.h"

namespace npukit::hub {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;
using ::testing::SizeIs;

struct Content {
  std::string bytes;
  std::string hash;
};

// Hashes from `git hash-object`, and for the weights the test vectors of FIPS 180-2.
const Content kConfig{"{}", "9e26dfeeb6e641a33dae4961196235bdb965b21b"};
const Content kIndex{R"({"weight_map":{"a":"one.safetensors","b":"sub/t wo.safetensors"}})",
                     "c327ab6b39ee11e752b99b0d7d4e95abb65b7335"};
const Content kEscapingIndex{R"({"weight_map":{"a":"../../../out"}})",
                             "0334c38845df63ff6eab691f336ce050112088b4"};
const Content kShard{"abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"};
const Content kWeights{std::string(1'000'000, 'a'),
                       "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0"};

class HubTest : public testing::Test {
 protected:
  HubTest() {
    for (const char* name : {"HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "TRANSFORMERS_OFFLINE",
                             "HF_HUB_DISABLE_IMPLICIT_TOKEN"})
      unsetenv(name);
    setenv("HF_HOME", home_.c_str(), 1);
    setenv("HF_ENDPOINT", (hub_.url() + "/").c_str(), 1);
    setenv("no_proxy", "*", 1);
  }

  MockResponse Serve(const MockRequest& request) const {
    if (absl::StrContains(request.path, "/revision/")) {
      return {.body = Json::Object({{"sha", commit_}}).Dump()};
    }
    if (absl::StrContains(request.path, "/tree/")) return {.body = List()};
    for (const auto& [name, content] : files_) {
      if (!request.path.ends_with(commit_ + "/" + name) &&
          !(name == "sub/t wo.safetensors" && request.path.ends_with("/sub/t%20wo.safetensors"))) {
        continue;
      }
      return {.code = request.offset > 0 ? 206 : 200, .body = content.bytes.substr(request.offset)};
    }
    return {.code = 404};
  }

  std::string List() const {
    Json entries = Json::Array();
    for (const auto& [name, content] : files_) {
      Json entry = Json::Object({{"oid", content.hash}, {"size", content.bytes.size()}});
      if (name.ends_with(".safetensors")) entry = Json::Object({{"oid", commit_}, {"lfs", entry}});
      entry.Set("type", "file");
      entry.Set("path", name);
      entries.Append(entry);
    }
    return entries.Dump();
  }

  // Passes the next `count` answers for paths that hold `part` through `change`.
  void Disturb(const std::string& part, int count,
               const std::function<void(MockResponse&)>& change) {
    disturb_ = [=](const MockRequest& request, MockResponse& response) mutable {
      if (absl::StrContains(request.path, part) && count-- > 0) change(response);
    };
  }

  void Answer(const std::string& part, int count, const MockResponse& answer) {
    Disturb(part, count, [answer](MockResponse& response) { response = answer; });
  }

  static absl::StatusOr<std::string> Resolve(const std::string& id = "acme/tiny",
                                             HubOptions options = {}) {
    options.retry_delay_ms = 1;
    return ResolveModel(id, options);
  }

  void ExpectWholeModel(const std::string& id = "acme/tiny") {
    ASSERT_OK_AND_ASSIGN(const std::string folder, Resolve(id));
    EXPECT_EQ(folder, Snapshot());
    EXPECT_TRUE(ReadFile(folder + "/model.safetensors", 1 << 20).value_or("") == kWeights.bytes);
  }

  static pid_t Spawn(const std::function<bool()>& body) {
    const pid_t child = fork();
    if (child == 0) _exit(body() ? 0 : 1);
    return child;
  }

  static int Wait(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }

  std::string Snapshot() const { return model_ + "/snapshots/" + commit_; }
  std::string Partial() const { return model_ + "/blobs/" + kWeights.hash + ".incomplete"; }

  std::string home_ = MakeScratchDirectory();
  std::string model_ = home_ + "/hub/models--acme--tiny";
  std::string commit_ = std::string(40, '1');
  std::map<std::string, Content> files_ = {{"config.json", kConfig},
                                           {"model.safetensors", kWeights},
                                           {"pytorch_model.bin", kShard},
                                           {"onnx/config.json", kConfig}};
  std::function<void(const MockRequest&, MockResponse&)> disturb_;
  MockServer hub_{[this](const MockRequest& request) {
    MockResponse response = Serve(request);
    if (disturb_) disturb_(request, response);
    return response;
  }};
};

TEST_F(HubTest, PathsNeverReachTheHub) {
  EXPECT_EQ(Resolve(home_).value_or(""), home_);
  for (const char* path : {"./a", "../a", "/no/such", "~/a", "a/b/c", "a/", "a--b", "a b", ""}) {
    EXPECT_ERROR(Resolve(path), "there is no folder");
  }
  ASSERT_OK(WriteFile(home_ + "/config.json", "{}"));
  EXPECT_ERROR(Resolve(home_ + "/config.json"), "is a file");
  EXPECT_ERROR(Resolve("acme/tiny@../../x"), "revision");
  EXPECT_THAT(hub_.Requests(), IsEmpty());
}

TEST_F(HubTest, FillsTheStandardLayoutWithOnlyWhatIsNeeded) {
  files_["model.safetensors.index.json"] = kIndex;
  ExpectWholeModel();
  EXPECT_THAT(*ListDirectory(Snapshot()), ElementsAre("config.json", "model.safetensors"));
  EXPECT_THAT(*ListDirectory(model_ + "/blobs"), ElementsAre(kConfig.hash, kWeights.hash));
  EXPECT_EQ(std::filesystem::read_symlink(Snapshot() + "/config.json"),
            "../../blobs/" + kConfig.hash);
  EXPECT_EQ(*ReadFile(model_ + "/refs/main", 100), commit_);
  EXPECT_TRUE(IsFile(home_ + "/hub/.locks/models--acme--tiny/" + kWeights.hash + ".lock"));
}

TEST_F(HubTest, WeightsCanWait) {
  ASSERT_OK(Resolve("acme/tiny", {.weights = false}));
  EXPECT_THAT(*ListDirectory(Snapshot()), ElementsAre("config.json"));
  setenv("HF_HUB_OFFLINE", "1", 1);
  EXPECT_ERROR(Resolve(), "HF_HUB_OFFLINE");
  unsetenv("HF_HUB_OFFLINE");
  ExpectWholeModel();
  EXPECT_THAT(hub_.Requests("config.json"), SizeIs(1));
}

TEST_F(HubTest, FetchesShardsAndAdapters) {
  files_ = {{"config.json", kConfig},
            {"model.safetensors.index.json", kIndex},
            {"one.safetensors", kWeights},
            {"consolidated.safetensors", kShard}};
  EXPECT_ERROR(Resolve(), "names sub/t wo.safetensors");
  files_["sub/t wo.safetensors"] = kShard;
  ASSERT_OK(Resolve());
  EXPECT_EQ(ReadFile(Snapshot() + "/sub/t wo.safetensors", 9).value_or(""), "abc");
  EXPECT_THAT(hub_.Requests("consolidated"), IsEmpty());

  files_ = {{"adapter_config.json", kConfig}, {"adapter_model.safetensors", kShard}};
  ASSERT_OK_AND_ASSIGN(const std::string adapter, Resolve("lora"));
  EXPECT_EQ(adapter, home_ + "/hub/models--lora/snapshots/" + commit_);
  EXPECT_THAT(*ListDirectory(adapter), SizeIs(2));
}

TEST_F(HubTest, NamesPickledWeights) {
  files_.erase("model.safetensors");
  EXPECT_ERROR(Resolve(), "pytorch_model.bin");
  EXPECT_THAT(hub_.Requests("/resolve/"), IsEmpty());
}

TEST_F(HubTest, AWarmCacheAsksOnceAndNeedsNoAnswer) {
  ExpectWholeModel();
  const size_t cold = hub_.Requests().size();
  ExpectWholeModel();
  Answer("/", 99, {.code = 503});
  ExpectWholeModel();
  EXPECT_THAT(hub_.Requests(), SizeIs(cold + 2));
  ExpectWholeModel("acme/tiny@" + commit_);
  setenv("HF_HUB_OFFLINE", "true", 1);
  // What another client leaves has no marks for absent files.
  std::filesystem::remove_all(model_ + "/.no_exist");
  ExpectWholeModel();
  EXPECT_THAT(hub_.Requests(), SizeIs(cold + 2));
}

TEST_F(HubTest, FollowsARevisionAndKeepsTheOldOneUntilTheNewIsWhole) {
  ExpectWholeModel("acme/tiny@refs/pr/1");
  EXPECT_THAT(hub_.Requests("/revision/refs%2Fpr%2F1"), SizeIs(1));
  const std::string old = std::exchange(commit_, std::string(40, '2'));
  files_["tokenizer.json"] = kIndex;
  Answer("tokenizer.json", 5, {.code = 500});
  EXPECT_ERROR(Resolve("acme/tiny@refs/pr/1"), "tokenizer.json");
  EXPECT_EQ(*ReadFile(model_ + "/refs/refs/pr/1", 100), old);
  ExpectWholeModel("acme/tiny@refs/pr/1");
  EXPECT_THAT(hub_.Requests("model.safetensors"), SizeIs(1));
}

TEST_F(HubTest, RetriesOnlyWhatMayPass) {
  const std::tuple<int, const char*, size_t> cases[] = {
      {401, "set HF_TOKEN", 1}, {403, "gated", 1},     {404, "name and revision", 1},
      {429, "HTTP 429", 5},     {502, "try again", 5}, {200, "not JSON", 1}};
  for (const auto& [code, message, attempts] : cases) {
    const size_t before = hub_.Requests().size();
    Answer("/", 99, {.code = code, .body = "<html>"});
    EXPECT_ERROR(Resolve(), message);
    EXPECT_THAT(hub_.Requests(), SizeIs(before + attempts)) << code;
  }
  EXPECT_FALSE(IsDirectory(model_));
  Answer("model.safetensors", 4, {.code = 429, .body = "slow down", .header = "Retry-After: 0"});
  ExpectWholeModel();
}

TEST_F(HubTest, ResumesAfterEveryDroppedConnection) {
  Disturb("model.safetensors", 7, [](MockResponse& response) { response.drop_after = 1000; });
  ExpectWholeModel();
  ASSERT_THAT(hub_.Requests("model.safetensors"), SizeIs(8));
  EXPECT_EQ(hub_.Requests("model.safetensors").back().offset, 7000);
}

TEST_F(HubTest, RepeatsADroppedListingFromItsStart) {
  Disturb("/tree/", 1, [](MockResponse& response) { response.drop_after = 10; });
  ExpectWholeModel();
  EXPECT_EQ(hub_.Requests("/tree/").back().offset, 0);
}

TEST_F(HubTest, CopesWithAServerThatIgnoresRanges) {
  Answer("model.safetensors", 99, {.body = kWeights.bytes, .drop_after = 1000});
  EXPECT_ERROR(Resolve(), "failed");
  Answer("model.safetensors", 1, {.body = kWeights.bytes});
  ExpectWholeModel();
}

TEST_F(HubTest, ChecksSizeAndHash) {
  Answer("config.json", 99, {.body = "[]"});
  EXPECT_ERROR(Resolve(), "config.json: two downloads did not match the hash");
  Disturb("model.safetensors", 99, [](MockResponse& response) { response.body[5] = 'b'; });
  EXPECT_ERROR(Resolve(), "model.safetensors: two downloads did not match the hash");
  Disturb("model.safetensors", 1, [](MockResponse& response) { response.body += 'a'; });
  EXPECT_ERROR(Resolve(), "more than the 1000000 bytes");
  EXPECT_THAT(*ListDirectory(Snapshot()), ElementsAre("config.json"));
  ASSERT_OK(WriteFile(Partial(), "damaged"));
  ExpectWholeModel();
}

TEST_F(HubTest, RecoversFromAKillAndFromAFullDisk) {
  const auto die = [](std::string_view file, int64_t, int64_t) {
    if (file == "model.safetensors") raise(SIGKILL);
  };
  EXPECT_EQ(Wait(Spawn([&] { return Resolve("acme/tiny", {.progress = die}).ok(); })), SIGKILL);
  constexpr rlim_t kRoom = 600'000;
  const auto fill_disk = [] {
    const rlimit limit{kRoom, kRoom};
    signal(SIGXFSZ, SIG_IGN);
    return setrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           StatusMentions(Resolve().status(), "cannot write");
  };
  EXPECT_EQ(Wait(Spawn(fill_disk)), 0);
  EXPECT_FALSE(IsFile(Snapshot() + "/model.safetensors"));
  ExpectWholeModel();
  EXPECT_EQ(hub_.Requests("model.safetensors").back().offset, kRoom);
}

TEST_F(HubTest, TwoProcessesDownloadOnce) {
  Disturb("model.safetensors", 1, [](MockResponse& response) { response.drop_after = 1000; });
  // This takes the server's lock: ThreadSanitizer sees no order through another process.
  ASSERT_TRUE(hub_.Requests().empty());
  // The wait before the retry keeps the first in its download while the second arrives.
  const auto resolve = [] { return ResolveModel("acme/tiny", {.retry_delay_ms = 300}).ok(); };
  // Both are forked before either wakes the server's thread.
  const pid_t first = Spawn([&] { return raise(SIGSTOP) == 0 && resolve(); });
  waitpid(first, nullptr, WUNTRACED);
  const pid_t second = Spawn(resolve);
  kill(first, SIGCONT);
  EXPECT_EQ(Wait(first), 0);
  EXPECT_EQ(Wait(second), 0);
  EXPECT_THAT(hub_.Requests("model.safetensors"), SizeIs(2));
  ExpectWholeModel();
}

TEST_F(HubTest, TheTokenGoesToTheHubOnly) {
  ASSERT_OK(WriteFile(home_ + "/token", "secret\n"));
  const MockServer other([this](const MockRequest& request) { return Serve(request); });
  disturb_ = [&](const MockRequest& request, MockResponse& response) {
    if (request.path.ends_with("/main")) {
      response = {.code = 307, .header = "Location: /renamed/revision/head"};
    } else if (absl::StrContains(request.path, "/tree/")) {
      response = {.body = "[]", .header = "Link: <" + other.url() + "/tree/2>; rel=\"next\""};
    } else if (request.path.ends_with("safetensors")) {
      response = {
          .code = 302, .body = "moved", .header = "Location: " + other.url() + request.path};
    }
  };
  ExpectWholeModel();
  EXPECT_THAT(hub_.Requests("/renamed"), SizeIs(1));
  EXPECT_THAT(hub_.Requests(), Each(Field(&MockRequest::authorization, "Bearer secret")));
  EXPECT_THAT(other.Requests(), AllOf(SizeIs(2), Each(Field(&MockRequest::authorization, ""))));

  setenv("HF_TOKEN", "first", 1);
  ExpectWholeModel();
  EXPECT_EQ(hub_.Requests().back().authorization, "Bearer first");
  setenv("HF_TOKEN", "two\nlines", 1);
  EXPECT_ERROR(Resolve(), "HF_TOKEN must hold only the token");
}

TEST_F(HubTest, RedirectsStayOnHttpAndEnd) {
  ASSERT_OK(WriteFile(home_ + "/local", kConfig.bytes));
  Answer("config.json", 1, {.code = 302, .header = "Location: file://" + home_ + "/local"});
  EXPECT_ERROR(Resolve(), "\"file\"");
  Answer("/", 99, {.code = 302, .header = "Location: /again"});
  EXPECT_ERROR(Resolve(), "redirects");
}

TEST_F(HubTest, NothingFromTheHubNamesAPathOutsideTheCache) {
  files_ = {{"config.json", kConfig},
            {"model.safetensors.index.json", kEscapingIndex},
            {"../../../out", kShard}};
  EXPECT_ERROR(Resolve(), "inside the model's folder");
  files_["model.safetensors"] = {"abc", "../../out"};
  EXPECT_ERROR(Resolve(), "no valid hash");
  commit_ = "../../out";
  EXPECT_ERROR(Resolve(), "`sha` is not a commit");
  EXPECT_THAT(*ListDirectory(home_ + "/hub"), ElementsAre(".locks", "models--acme--tiny"));
}

TEST_F(HubTest, TheCacheVariableOutranksHome) {
  setenv("HF_HUB_CACHE", (home_ + "/elsewhere").c_str(), 1);
  model_ = home_ + "/elsewhere/models--acme--tiny";
  ExpectWholeModel();
}

// huggingface_hub waits for the time that the header gives, and one second more.
TEST_F(HubTest, WaitsForARateLimitToEnd) {
  Answer("/revision/", 1, {.code = 429, .header = R"(RateLimit: "api";r=0;t=1)"});
  const absl::Time start = absl::Now();
  ExpectWholeModel();
  EXPECT_GE(absl::Now() - start, absl::Seconds(2));

  Answer("/", 1, {.code = 429, .header = R"(RateLimit: "pages";r=5;t=9000, "api"; r=0; t=3600)"});
  EXPECT_ERROR(Resolve("acme/other"), "a wait of 3601 seconds, past the limit of 600");
}

TEST_F(HubTest, WhatAnotherClientCachedDoesNotWaitForAListing) {
  ExpectWholeModel();
  std::filesystem::remove_all(model_ + "/.no_exist");
  Answer("/tree/", 99, {.code = 503});
  ExpectWholeModel();
  EXPECT_THAT(hub_.Requests("/tree/"), SizeIs(2));
}

TEST_F(HubTest, NewConfigsLeaveTheOldWeightsInUse) {
  ExpectWholeModel();
  const std::string old = std::exchange(commit_, std::string(40, '2'));
  EXPECT_EQ(Resolve("acme/tiny", {.weights = false}).value_or(""), Snapshot());
  commit_ = old;
  setenv("TRANSFORMERS_OFFLINE", "1", 1);
  const size_t requests = hub_.Requests().size();
  ExpectWholeModel();
  EXPECT_THAT(hub_.Requests(), SizeIs(requests));
}

TEST_F(HubTest, NeedsNoRefAndSharesItsLocks) {
  std::filesystem::create_directories(model_ + "/refs/main");
  const mode_t mask = umask(077);
  ExpectWholeModel();
  umask(mask);
  const std::string lock = home_ + "/hub/.locks/models--acme--tiny/" + kWeights.hash + ".lock";
  EXPECT_EQ(std::filesystem::status(lock).permissions(), std::filesystem::perms(0664));
}

TEST_F(HubTest, ExpandsVariablesInPathsAndCanHoldTheTokenBack) {
  setenv("NPUKIT_ROOT", home_.c_str(), 1);
  setenv("NPUKIT_PART", "a b", 1);
  setenv("HF_HOME", "$NPUKIT_ROOT/${NPUKIT_PART}c/$NPUKIT_UNSET", 1);
  model_ = home_ + "/a bc/$NPUKIT_UNSET/hub/models--acme--tiny";
  setenv("HF_TOKEN", "secret", 1);
  setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "True", 1);
  ExpectWholeModel();
  EXPECT_THAT(hub_.Requests(), Each(Field(&MockRequest::authorization, "")));
}

TEST_F(HubTest, SaysWhoRefusedAndWhy) {
  Answer("config.json", 1, {.code = 403, .header = "X-Error-Code: GatedRepo"});
  EXPECT_ERROR(Resolve(), "the model is gated: ask for access");
  const MockServer storage([](const MockRequest&) { return MockResponse{.code = 403}; });
  Answer("config.json", 1,
         {.code = 302, .header = "Location: " + storage.url() + "/a?signature=b"});
  EXPECT_ERROR(Resolve(), storage.url() + " answered HTTP 403; the hub sent the request on");
}

TEST_F(HubTest, FollowsEverySpellingOfTheNextPage) {
  int models = 0;
  for (const char* relation :
       {"rel=next", R"(title="a"; REL = "last Next")", "rel=next, <a>; rel=last"}) {
    const std::string links =
        absl::StrCat("Link: <a>; rel=prev\r\nLink: <", hub_.url(), "/tree/2>; ", relation);
    Answer("/tree/", 1, {.body = "[]", .header = links});
    EXPECT_OK(Resolve(absl::StrCat("acme/model", ++models))) << relation;
  }
}

TEST_F(HubTest, StartsAgainIfTheServerWillNotResume) {
  std::filesystem::create_directories(model_ + "/blobs");
  ASSERT_OK(WriteFile(Partial(), "aaa"));
  disturb_ = [](const MockRequest& request, MockResponse& response) {
    if (request.offset > 0) response = {.code = 416};
  };
  ExpectWholeModel();
}

TEST_F(HubTest, FetchesNamedChatTemplates) {
  for (const char* name : {"rag.jinja", "tool_use.jinja", "notes.txt"})
    files_[JoinPath("additional_chat_templates", name)] = kConfig;
  ExpectWholeModel();
  EXPECT_THAT(*ListDirectory(Snapshot() + "/additional_chat_templates"),
              ElementsAre("rag.jinja", "tool_use.jinja"));
}

TEST_F(HubTest, ProgressOutsideATerminalIsAFewLines) {
  std::FILE* log = std::fopen((home_ + "/log").c_str(), "w");
  const HubProgress progress = MakeProgressBar(log);
  ASSERT_OK(Resolve("acme/tiny", {.progress = progress}));
  for (int64_t done = 6; done <= 10; ++done) progress("big", done * 200'000'000, 2'000'000'000);
  std::fclose(log);
  EXPECT_EQ(*ReadFile(home_ + "/log", 1000),
            "downloaded config.json (0.0 kB)\n"
            "downloaded model.safetensors (1.0 MB)\n"
            "downloading big: 60% of 2.00 GB\n"
            "downloading big: 80% of 2.00 GB\n"
            "downloaded big (2.00 GB)\n");
}

}  // namespace
}  // namespace npukit::hub
