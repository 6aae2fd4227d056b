// Cuts a product into register tiles, and chooses a microkernel for each.
#include "gemm/multiply.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "base/simd.h"
#include "gemm/panel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gemm/multiply.cpp"
#include <hwy/foreach_target.h>

#include "gemm/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using gemm::Lookahead;
using gemm::Product;

// Only these products are worth the code of special forms.
template <class Real>
constexpr bool kHasForms =
    std::is_same_v<Real, float> && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

// The kernels for every height, and for `kVectors` and then more.
template <class Real, int64_t kVectors, Form kForm, int64_t kHeights = kTileRows, int64_t... kIndex>
constexpr auto list_kernels(std::integer_sequence<int64_t, kIndex...> /*indices*/) {
  return std::array{
      &multiply_tiles<Real, kIndex % kHeights + 1, kVectors + kIndex / kHeights, kForm>...};
}

// Gives the kernels for heights from 1 on.
template <class Real>
const auto* choose_kernels(const Product<Real>& product, int64_t vectors) {
  static constexpr auto kAny = list_kernels<Real, 1, Form::kAny>(
      std::make_integer_sequence<int64_t, kTileRows * kTileVectors>());
  if constexpr (kHasForms<Real>) {
    static constexpr auto kWindows = list_kernels<Real, 1, Form::kWindows, kWindowRows>(
        std::make_integer_sequence<int64_t, kWindowRows * kTileVectors>());
    if (product.windows.origins != nullptr) return kWindows.data() + (vectors - 1) * kWindowRows;
    constexpr auto kHeights = std::make_integer_sequence<int64_t, kTileRows>();
    static constexpr auto kRight = list_kernels<Real, kTileVectors, Form::kPackedRight>(kHeights);
    static constexpr auto kPanel = list_kernels<Real, kTileVectors, Form::kPanel>(kHeights);
    static constexpr auto kLeft = list_kernels<Real, kTileVectors, Form::kPackedLeft>(kHeights);
    const Matrix<const Real>& left = product.left;
    if (vectors == kTileVectors) {
      if (left.column_stride == 1 && product.right_stride == kTileColumns<Real>) {
        return left.row_stride == gemm::kPanelStride ? kPanel.data() : kRight.data();
      }
      if (left.row_stride == 1 && left.column_stride == kTileColumns<Real>) return kLeft.data();
    }
  }
  return kAny.data() + (vectors - 1) * kTileRows;
}

// A tile of one vector needs more rows to hide the latency of its multiply-adds. This does as many
// as fill such tiles, and gives their number.
template <int64_t kRows, Form kForm>
int64_t multiply_narrow(const Product<float>& product, Range strips, Lookahead* lookahead) {
  const int64_t done = product.rows / kRows * kRows;
  if (done > 0) multiply_tiles<float, kRows, 1, kForm>(product, {0, done}, strips, lookahead);
  return done;
}

// Tiles of nearly equal height, as a low one cannot hide that latency either.
template <class Real>
void multiply_strips(const Product<Real>& product, Range strips, int64_t vectors,
                     Lookahead* lookahead) {
  Range rows{0, product.rows};
  const bool has_windows = product.windows.origins != nullptr;
  if constexpr (kHasForms<Real>) {
    if (vectors == 1) {
      rows.begin = has_windows ? multiply_narrow<10, Form::kWindows>(product, strips, lookahead)
                               : multiply_narrow<12, Form::kAny>(product, strips, lookahead);
    }
    if (rows.size() == 0) return;
  }
  const auto* const kernels = choose_kernels(product, vectors);
  const int64_t tiles = ceil_div(rows.size(), has_windows ? kWindowRows : kTileRows);
  const int64_t height = ceil_div(rows.size(), tiles);
  const int64_t split = rows.begin + (rows.size() - tiles * (height - 1)) * height;
  kernels[height - 1](product, {rows.begin, split}, strips, lookahead);
  if (split < rows.end) kernels[height - 2](product, {split, rows.end}, strips, lookahead);
}

template <class Real>
constexpr Real kZero = 0;

// Adding it changes nothing, not even the sign of a zero.
template <class Real>
constexpr Real kMinusZero = -kZero<Real>;

// A last strip that ends within a vector goes through a buffer.
template <class Real>
HWY_NOINLINE void multiply_ragged(const Product<Real>& product, int64_t strip,
                                  Lookahead* lookahead) {
  constexpr int64_t kColumns = kTileColumns<Real>;
  constexpr int64_t kRows = 4 * kTileRows;
  const int64_t first = strip * kColumns;
  const int64_t columns = product.columns - first;
  alignas(kCacheLine) std::array<Real, kRows * kColumns> buffer;
  Product<Real> part = product;
  part.right += strip * product.strip_stride;
  part.start = {&kMinusZero<Real>, 0, 0};
  part.sums = buffer.data();
  part.sums_stride = kColumns;
  for (int64_t row = 0; row < product.rows; row += kRows) {
    part.rows = std::min(kRows, product.rows - row);
    if (product.windows.origins != nullptr) {
      part.windows.origins = product.windows.origins + row;
    } else {
      part.left.data = product.left.at(row, 0);
    }
    multiply_strips(part, {0, 1}, ceil_div(columns, kLanesOf<Real>), lookahead);
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t i = 0; i < part.rows; ++i) {
        const Real sum = part.sums[i * kColumns + j];
        product.sums[(row + i) * product.sums_stride + first + j] =
            *product.start.at(row + i, first + j) + sum;
      }
    }
  }
}

template <class Real>
void multiply_any(const Product<Real>& given, Lookahead* lookahead) {
  constexpr int64_t kColumns = kTileColumns<Real>;
  if (given.rows == 0) return;
  Product<Real> product = given;
  if (product.strip_stride == 0) product.strip_stride = kColumns;
  if (product.start.data == nullptr) product.start = {&kZero<Real>, 0, 0};
  const int64_t whole = product.columns / kColumns;
  const int64_t rest = product.columns % kColumns;
  if (whole > 0) multiply_strips(product, {0, whole}, kTileVectors, lookahead);
  if (rest % kLanesOf<Real> != 0) {
    multiply_ragged(product, whole, lookahead);
  } else if (rest > 0) {
    multiply_strips(product, {whole, whole + 1}, rest / kLanesOf<Real>, lookahead);
  }
}

gemm::RegisterTile describe_tile(DType dtype) {
  const int64_t lanes = dtype == DType::kFloat64 ? kLanesOf<double> : kLanesOf<float>;
  return {.rows = kTileRows,
          .columns = kTileVectors * lanes,
          .lanes = lanes,
          .takes_windows = dtype != DType::kFloat64 && kHasForms<float>};
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::gemm {

RegisterTile register_tile(DType dtype) {
  return for_simd_target<RegisterTile(DType)>(ASKEW_SIMD_VERSIONS(describe_tile))(dtype);
}

template <class Real>
void multiply(const Product<Real>& product, Lookahead* lookahead) {
  using Multiply = void(const Product<Real>&, Lookahead*);
  for_simd_target<Multiply>(ASKEW_SIMD_VERSIONS(multiply_any))(product, lookahead);
}

template void multiply(const Product<float>&, Lookahead*);
template void multiply(const Product<double>&, Lookahead*);

}  // namespace askew::gemm
#endif
