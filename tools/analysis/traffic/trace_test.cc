#include "tools/analysis/traffic/trace.h"

#include "sdk/base/testing.h"

namespace npukit::traffic {

namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;

TEST(TraceTest, ReadsEachFormatUnsortedWithBlankLines) {
  for (const char* text :
       {"TIMESTAMP,ContextTokens,GeneratedTokens\r\n2024-01-01 00:00:00.2500000,7,2\r\n\r\n"
        "2023-12-31 23:59:59.75+00:00,5,0\r\n",
        "Arrived_At,NUM_PREFILL_TOKENS,Num_Decode_Tokens\n3.5,7,2\n3,5,1",
        "arrived_at,num_prefill_tokens,num_decode_tokens\n3.5,7.0,2\n3,5,1",
        "\n{\"timestamp\": 600, \"input_length\": 7, \"output_length\": 2}\n\n"
        "{\"timestamp\": 100, \"input_length\": 5, \"output_length\": 1, \"hash_ids\": []}\n"}) {
    ASSERT_OK_AND_ASSIGN(const Trace trace, ParseTrace(text, "t"));
    EXPECT_THAT(trace, ElementsAre(FieldsAre(0, 5, 1, ElementsAre()),
                                   FieldsAre(DoubleNear(0.5, 1e-9), 7, 2, ElementsAre())));
  }
}

TEST(TraceTest, NamesABadRowByItsLine) {
  const std::string head = "TIMESTAMP,ContextTokens,GeneratedTokens\n\n2024-01-01 00:00:00,1,1\n";
  for (const char* row :
       {"2024-01-01 00:00:01,-3,1", "noon,1,1", "2024-01-01 00:00:01,1", "1,1.5,1", "nan,1,1"})
    EXPECT_ERROR(ParseTrace(head + row, "t"), "t, line 4");
  EXPECT_ERROR(ParseTrace("{\"timestamp\": 1, \"input_length\": 2}", "t"), "output_length");
  EXPECT_ERROR(ParseTrace("a,b\n1,2", "t"), "Mooncake");
  EXPECT_ERROR(ParseTrace("", "t"), "no requests");
}

TEST(TraceTest, DrawsAndStretchesToARate) {
  ASSERT_OK_AND_ASSIGN(Trace trace, DrawTrace(20, 10'001, {0, 3, 4}, 0));
  // Three standard deviations of a sum of 10,000 exponentials.
  EXPECT_NEAR(trace.back().seconds, 500, 15);
  ASSERT_OK(SetRate(100, trace));
  EXPECT_NEAR(trace.back().seconds, 100, 1e-9);
  EXPECT_ERROR(DrawTrace(0, 1, {}, 0), "--rate");
}

}  // namespace

}  // namespace npukit::traffic
