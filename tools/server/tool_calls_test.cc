#include "tools/server/tool_calls.h"

#include "sdk/base/testing.h"

namespace npukit::server {

namespace {

// The text, and then each call, from a reply that arrives a byte at a time.
std::string Parse(std::string_view reply) {
  ToolCallParser parser({"f", "g"});
  std::string text;
  for (const char byte : reply) text += parser.Push({&byte, 1});
  text += parser.Finish();
  for (const ToolCall& call : parser.calls())
    absl::StrAppend(&text, "|", call.name, call.arguments);
  return text;
}

TEST(ToolCallsTest, FindsEachForm) {
  EXPECT_EQ(Parse("1 < 2<tool_call>\n{\"name\": \"f\", \"arguments\": "
                  "{\"a\":1}}\n</tool_call>\n<tool_call>{\"name\": \"g\"}"),
            "1 < 2|f{\"a\":1}|g{}");
  EXPECT_EQ(Parse(R"( {"name": "f", "parameters": {}})"), "|f{}");
  EXPECT_EQ(Parse(R"([{"name": "f", "arguments": {}}, {"name": "g", "arguments": "{}"}])"),
            "|f{}|g{}");
}

TEST(ToolCallsTest, WhatIsNoCallStaysText) {
  for (const char* reply :
       {R"({"name": "h"})", "[]", "a <tool_ca", "a<tool_call>{\"name\": </tool_call> b", " \n"})
    EXPECT_EQ(Parse(reply), reply);
}

}  // namespace

}  // namespace npukit::server
