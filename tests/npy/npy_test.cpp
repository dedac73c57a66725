#include "tools/tilec/npy/npy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <random>
#include <string>
#include <string_view>

namespace tilec::npy {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using namespace std::string_literals;

std::string file_with_header(const std::string& header, std::string_view data, int version = 1) {
  std::string file = "\x93NUMPY"s + static_cast<char>(version) + '\0';
  for (int i = 0; i < (version == 1 ? 2 : 4); ++i) file += static_cast<char>(header.size() >> (8 * i));
  return file + header + std::string(data);
}

std::string file_of(const std::string& descr, const std::string& shape, std::string_view data,
                    const std::string& fortran = "False") {
  return file_with_header("{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n",
                          data);
}

std::string text_of(const Array& array) {
  return {reinterpret_cast<const char*>(array.data.data()), array.data.size()};
}

auto is_refused(const std::string& because) { return ThrowsMessage<FormatError>(HasSubstr(because)); }

TEST(Npy, ColumnMajorElementsComeRowByRow) {
  EXPECT_EQ(text_of(read(file_of("'|u1'", "(2, 3)", "adbecf", "True"))), "abcdef");
  EXPECT_EQ(text_of(read(file_of("'<u2'", "(2, 1, 2)", "aAcCbBdD", "True"))), "aAbBcCdD");
}

TEST(Npy, BigEndianWordsAreSwappedOnTheWayInAndOut) {
  const Array array = read(file_of("'>i4'", "(2,)", "abcdefgh"));
  EXPECT_EQ(text_of(array), "dcbahgfe");
  EXPECT_TRUE(write(array).ends_with("\nabcdefgh"));
  EXPECT_EQ(text_of(read(file_of("'>c8'", "()", "abcdefgh"))), "dcbahgfe");
}

TEST(Npy, EachFieldOfARecordHasItsOwnByteOrder) {
  const std::string record = "[('a', '>u2', (2,)), ('', '|V2'), (('title', 'b'), [('c', '<u2'), ('d', '>u2')])]";
  const Array array = read(file_of(record, "(2,)", "abcd..efghABCD..EFGH"));
  EXPECT_EQ(array.dtype.bytes, 10U);
  EXPECT_EQ(text_of(array), "badc..efhgBADC..EFHG");
  EXPECT_THAT(write(array), HasSubstr(record));
}

TEST(Npy, HeadersOfOtherWritersAreRead) {
  const Array array =
      read(file_with_header("{\"shape\":(1L,2L),u'fortran_order':False,\"descr\":\"float16\"}", "abcdmore", 2));
  EXPECT_THAT(array.shape, ElementsAre(1, 2));
  EXPECT_EQ(name_of(array.dtype), "float16");
  EXPECT_EQ(text_of(array), "abcd");
}

TEST(Npy, WrittenDataStartsOnAMultipleOf64) {
  const std::string file = write(read(file_of("'<f4'", "(1,)", "abcd")));
  EXPECT_EQ(file.size(), 128U + 4);
  EXPECT_TRUE(file.starts_with("\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }  "s));
}

TEST(Npy, FieldNamesOutsideAsciiAreWrittenAsUtf8) {
  const std::string file = write(read(file_of("[('gr\xf6n', '|u1')]", "()", "x")));
  EXPECT_EQ(file[6], 3);
  EXPECT_EQ(read(file).dtype.literal, "[('gr\xc3\xb6n', '|u1')]");
}

TEST(Npy, EachRefusalNamesItsCause) {
  EXPECT_THAT([] { read(""); }, is_refused("empty"));
  EXPECT_THAT([] { read("PK\3\4"); }, is_refused(".npz"));
  EXPECT_THAT([] { read("1.0,2.0\n"); }, is_refused("not a .npy file"));
  EXPECT_THAT([] { read(file_with_header("{}", "", 4)); }, is_refused("version is 4.0"));
  EXPECT_THAT([] { read(file_with_header("{'descr': '<f4'}", "")); }, is_refused("no 'fortran_order'"));
  EXPECT_THAT([] { read(file_of("'|O'", "(1,)", "abcdefgh")); }, is_refused("Python objects"));
  EXPECT_THAT([] { read(file_of("'<i3'", "(1,)", "abc")); }, is_refused("'<i3'"));
  EXPECT_THAT([] { read(file_of("'<f4'", "(2,)", "abcd")); }, is_refused("should have 8 bytes, and has 4"));
  EXPECT_THAT([] { read(file_of("'<f4'", "(-1,)", "")); }, is_refused("damaged"));
  EXPECT_THAT([] { read(file_of("'<f4'", "(4294967296, 4294967296)", "")); }, is_refused("2^63"));
  EXPECT_THAT([] { read(file_of(std::string(5000, '['), "()", "")); }, is_refused("nesting"));
}

TEST(Npy, ADamagedFileIsRefusedOrReadsBackTheSame) {
  const std::string whole = file_of("[('a', '>u2', (2,)), ('b', '<f4')]", "(2, 1, 2)", std::string(32, 'x'), "True");
  const std::string_view alphabet = "0129(),[]{}':<>\\ VUc\xff";
  std::mt19937 engine(1);
  int accepted = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string file = whole;
    for (int change = 0; change < 2; ++change) file[engine() % file.size()] = alphabet[engine() % alphabet.size()];
    Array array;
    try {
      array = read(file);
    } catch (const FormatError&) {
      continue;
    }
    ++accepted;
    const Array again = read(write(array));
    ASSERT_EQ(again.data, array.data);
    ASSERT_EQ(again.shape, array.shape);
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace tilec::npy
