#include "tools/tilec/npy/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <span>

#include "tools/tilec/npy/literal.h"

namespace tilec::npy {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
/// NumPy itself refuses more than 10,000 bytes unless told otherwise.
constexpr std::size_t kMaxHeaderBytes = 1 << 20;
constexpr std::size_t kMaxAxes = 64;
constexpr std::size_t kDataAlignment = 64;

std::string_view take(std::string_view& file, std::uint64_t bytes, std::string_view part) {
  if (bytes > file.size()) {
    throw FormatError(
        fmt::format("it is cut short: its {} should have {} bytes, and has {}", part, bytes, file.size()));
  }
  const std::string_view taken = file.substr(0, bytes);
  file.remove_prefix(bytes);
  return taken;
}

std::string from_latin1(std::string_view text) {
  std::string utf8;
  for (const unsigned char c : text) {
    if (c >= 0x80) utf8 += static_cast<char>(0xc0 | c >> 6);
    utf8 += static_cast<char>(c < 0x80 ? c : 0x80 | (c & 0x3f));
  }
  return utf8;
}

/// Leaves `file` at the data.
std::string take_header(std::string_view& file) {
  if (file.empty()) throw FormatError("it is empty");
  if (file.starts_with("PK")) throw FormatError("it is a zip archive, such as .npz; save one array with numpy.save");
  if (!kMagic.starts_with(file.substr(0, kMagic.size()))) {
    throw FormatError("it is not a .npy file; save the array with numpy.save");
  }
  const std::string_view version = take(file, kMagic.size() + 2, "start").substr(kMagic.size());
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw FormatError(fmt::format("its version is {}.{}, and the known ones are 1.0, 2.0 and 3.0", major, minor));
  }
  std::size_t length = 0;
  const std::string_view digits = take(file, major == 1 ? 2 : 4, "header's length");
  for (std::size_t i = digits.size(); i-- > 0;) length = length << 8 | static_cast<unsigned char>(digits[i]);
  if (length > kMaxHeaderBytes) throw FormatError(fmt::format("its header has {} bytes; the limit is 1 MiB", length));
  const std::string_view header = take(file, length, "header");
  return major == 3 ? std::string(header) : from_latin1(header);
}

const Literal& entry(const Literal& header, std::string_view key) {
  if (header.kind == Literal::Kind::Dictionary) {
    for (std::size_t i = header.items.size(); i > 0; i -= 2) {
      if (header.items[i - 2].text == key) return header.items[i - 1];
    }
  }
  throw FormatError(fmt::format("its header has no '{}'", key));
}

std::vector<std::uint64_t> shape_from(const Literal& shape) {
  const auto is_extent = [](const Literal& item) { return item.kind == Literal::Kind::Integer; };
  if (shape.kind != Literal::Kind::Tuple || shape.items.size() > kMaxAxes ||
      !std::ranges::all_of(shape.items, is_extent)) {
    throw FormatError(fmt::format("its shape is not a tuple of up to {} numbers", kMaxAxes));
  }
  std::vector<std::uint64_t> extents(shape.items.size());
  std::ranges::transform(shape.items, extents.begin(), &Literal::number);
  return extents;
}

/// Walks the file's elements in their order, first axis fastest, keeping the place of each in `array`.
void copy_from_column_major(std::span<const std::byte> from, Array& array) {
  const std::size_t rank = array.shape.size();
  std::vector<std::size_t> strides(rank, array.dtype.bytes);
  for (std::size_t axis = rank; axis-- > 1;) strides[axis - 1] = strides[axis] * array.shape[axis];
  std::vector<std::size_t> index(rank, 0);
  std::size_t place = 0;
  for (std::size_t at = 0; at < from.size(); at += array.dtype.bytes) {
    std::ranges::copy(from.subspan(at, array.dtype.bytes), &array.data[place]);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      place += strides[axis];
      if (++index[axis] < array.shape[axis]) break;
      place -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
}

}  // namespace

Array read(std::string_view file) {
  const std::string text = take_header(file);
  const Literal header = parse_literal(text);
  const Literal& is_column_major = entry(header, "fortran_order");
  if (is_column_major.kind != Literal::Kind::Boolean) throw FormatError("its 'fortran_order' is not True or False");
  Array array{.dtype = parse_dtype(entry(header, "descr").source), .shape = shape_from(entry(header, "shape"))};

  std::uint64_t bytes = array.dtype.bytes;
  for (const std::uint64_t extent : array.shape) bytes = multiply_sizes(bytes, extent);
  const std::span<const std::byte> data = std::as_bytes(std::span(take(file, bytes, "data")));
  array.data.assign(data.begin(), data.end());
  if (is_column_major.number != 0) copy_from_column_major(data, array);
  swap_bytes(array.dtype, array.data);
  return array;
}

std::string write(const Array& array) {
  std::string header = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}", array.dtype.literal,
                                   fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  const bool is_ascii = std::ranges::all_of(header, [](unsigned char c) { return c < 0x80; });
  const bool is_short = header.size() + kDataAlignment <= 0xffff;
  const int ascii_version = is_short ? 1 : 2;
  const int major = is_ascii ? ascii_version : 3;
  const std::size_t length_bytes = major == 1 ? 2 : 4;
  const std::size_t unpadded = kMagic.size() + 2 + length_bytes + header.size() + 1;
  header.append((kDataAlignment - unpadded % kDataAlignment) % kDataAlignment, ' ');
  header += '\n';

  std::string file(kMagic);
  file += {static_cast<char>(major), '\0'};
  for (std::size_t i = 0; i < length_bytes; ++i) file += static_cast<char>(header.size() >> (8 * i));
  file += header;
  const std::size_t start = file.size();
  file.resize(start + array.data.size());
  const std::span<std::byte> data = std::as_writable_bytes(std::span(file)).subspan(start);
  std::ranges::copy(array.data, data.begin());
  swap_bytes(array.dtype, data);
  return file;
}

}  // namespace tilec::npy
