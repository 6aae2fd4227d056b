// The innermost loops of the matrix product, which keep a tile's sums in registers.
#if defined(ASKEW_GEMM_MICROKERNEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_GEMM_MICROKERNEL_INL_H
#undef ASKEW_GEMM_MICROKERNEL_INL_H
#else
#define ASKEW_GEMM_MICROKERNEL_INL_H
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/fixed_array.h"
#include "base/opaque.h"
#include "gemm/accumulate-inl.h"
#include "gemm/multiply.h"
#include "gemm/panel.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// Three quarters of the vector registers hold sums: 12 of 16, or 24 of 32. That is enough to hide
// the latency of two multiply-add units, and leaves room for a row of `right` and a factor.
inline constexpr int64_t kTileRows = HWY_TARGET == HWY_AVX3 ? 12 : 6;
inline constexpr int64_t kTileVectors = HWY_ARCH_ARM_A64 ? 4 : 2;

// The strides that a kernel may take for granted, which spares it an instruction in eight.
enum class Form {
  kAny,
  kPackedRight,  // `right` is a packed strip, and the rows of `left` are contiguous.
  kPanel,        // Likewise, and they are kPanelStride apart.
  kPackedLeft,   // `left` is a packed strip, transposed.
  kWindows,
};

// Each row of windows takes a register for its address.
inline constexpr int64_t kWindowRows = 6;

template <class Real>
inline constexpr int64_t kTileColumns = kTileVectors * kLanesOf<Real>;

template <class Real, int64_t kRows, int64_t kVectors>
using VectorTile = hn::Vec<hn::ScalableTag<Real>>[kRows][kVectors];  // NOLINT(*-avoid-c-arrays)

// Adds a row of the right side, times factor(i), to each row i of the sums.
template <class Real, int64_t kRows, int64_t kVectors, class Factor>
HWY_INLINE void add_row(const Real* right, const Factor& factor,
                        VectorTile<Real, kRows, kVectors>& sums) {
  const hn::ScalableTag<Real> d;
  VectorTile<Real, 1, kVectors> row;
  ASKEW_UNROLL
  for (int64_t j = 0; j < kVectors; ++j) row[0][j] = hn::LoadU(d, right + j * kLanesOf<Real>);
  ASKEW_UNROLL
  for (int64_t i = 0; i < kRows; ++i) {
    const auto broadcast = hn::Set(d, factor(i));
    ASKEW_UNROLL
    for (int64_t j = 0; j < kVectors; ++j) accumulate(broadcast, row[0][j], sums[i][j]);
  }
}

// Walks a tile's operands along the depth.
template <class Real, int64_t kRows, Form kForm>
class Operands {
 public:
  HWY_INLINE Operands(Matrix<const Real> left, const Real* right, int64_t right_stride)
      : row_stride_(kForm == Form::kPanel ? gemm::kPanelStride : left.row_stride),
        left_step_(kRightIsPacked ? 1 : left.column_stride),
        right_step_(kRightIsPacked ? kTileColumns<Real> : right_stride),
        upper_(left.data),
        lower_(kRows > kHalf ? left.at(kHalf, 0) : left.data),
        right_(right) {
    if constexpr (kForm == Form::kPackedLeft) {
      row_stride_ = 1;
      left_step_ = kTileColumns<Real>;
    }
  }

  // Adds the products of the next `kSteps` columns of the left side and rows of the right.
  template <int64_t kSteps, int64_t kVectors>
  HWY_INLINE void add_products(VectorTile<Real, kRows, kVectors>& sums) {
    const auto factor = [&](int64_t i) {
      // Under UndefinedBehaviorSanitizer, GCC 12 miscompiles an index on the conditional itself.
      const Real* const half = i < kHalf ? upper_ : lower_;
      return half[i % kHalf * row_stride_];
    };
    ASKEW_UNROLL
    for (int64_t step = 1; step <= kSteps; ++step) {
      add_row<Real, kRows, kVectors>(right_, factor, sums);
      // Constant steps become part of the instructions, and the pointers then move only once.
      upper_ += left_step_;
      lower_ += left_step_;
      right_ += right_step_;
      if (step == kSteps || !kRightIsPacked) right_ = opaque(right_);
      if (step == kSteps || kForm == Form::kAny) {
        upper_ = opaque(upper_);
        if constexpr (kRows > kHalf) lower_ = opaque(lower_);
      }
    }
  }

 private:
  static constexpr bool kRightIsPacked = kForm == Form::kPackedRight || kForm == Form::kPanel;

  // The upper and the lower rows have a pointer each, and share the registers for their offsets.
  static constexpr int64_t kHalf = kForm == Form::kPanel || kForm == Form::kPackedLeft
                                       ? kTileRows
                                       : std::max(kRows, kTileRows) / 2;

  int64_t row_stride_;
  int64_t left_step_;
  int64_t right_step_;
  const Real* upper_;
  const Real* lower_;
  const Real* right_;
};

// The same for windows, from wherever a piece starts.
template <class Real, int64_t kRows>
class WindowOperands {
 public:
  HWY_INLINE WindowOperands(const Real* image, const int32_t* origins, const Real* right)
      : right_(right) {
    ASKEW_UNROLL
    for (int64_t i = 0; i < kRows; ++i) rows_[i] = opaque(image + origins[i]);
  }

  HWY_INLINE void go_to(int64_t index) { index_ = index; }

  template <int64_t kSteps, int64_t kVectors>
  HWY_INLINE void add_products(VectorTile<Real, kRows, kVectors>& sums) {
    ASKEW_UNROLL
    for (int64_t step = 0; step < kSteps; ++step) {
      add_row<Real, kRows, kVectors>(
          right_ + step * kTileColumns<Real>, [&](int64_t i) { return (rows_[i] + step)[index_]; },
          sums);
      index_ = opaque(index_);
    }
    index_ += kSteps;
    right_ = opaque(right_ + kSteps * kTileColumns<Real>);
  }

 private:
  FixedArray<const Real*, kRows> rows_{};
  int64_t index_ = 0;
  const Real* right_;
};

template <class Real, int64_t kRows, int64_t kVectors>
HWY_INLINE void clear_tile(VectorTile<Real, kRows, kVectors>& sums) {
  ASKEW_UNROLL
  for (int64_t i = 0; i < kRows * kVectors; ++i) {
    sums[i / kVectors][i % kVectors] = hn::Zero(hn::ScalableTag<Real>());
  }
}

// Stores start + sums. With `kBroadcast`, a row of `start` is one value.
template <bool kBroadcast, class Real, int64_t kRows, int64_t kVectors>
HWY_INLINE void store_tile(const VectorTile<Real, kRows, kVectors>& sums, Matrix<const Real> start,
                           Matrix<Real> to) {
  const hn::ScalableTag<Real> d;
  ASKEW_UNROLL
  for (int64_t i = 0; i < kRows; ++i) {
    start.data = opaque(i > 0 ? start.at(1, 0) : start.data);
    to.data = opaque(i > 0 ? to.at(1, 0) : to.data);
    ASKEW_UNROLL
    for (int64_t j = 0; j < kVectors; ++j) {
      const int64_t at = j * kLanesOf<Real>;
      const auto first = kBroadcast ? hn::Set(d, *start.data) : hn::LoadU(d, start.data + at);
      hn::StoreU(hn::Add(first, sums[i][j]), d, to.data + at);
    }
  }
}

template <class Real, int64_t kRows, int64_t kVectors>
HWY_INLINE void finish_tile(const VectorTile<Real, kRows, kVectors>& sums,
                            const gemm::Product<Real>& product, int64_t row, int64_t strip) {
  const int64_t column = strip * kTileColumns<Real>;
  const Matrix<const Real> start{product.start.at(row, column), product.start.row_stride, 1};
  const Matrix<Real> to{product.sums + row * product.sums_stride + column, product.sums_stride, 1};
  if (product.start.column_stride == 0) {
    store_tile<true, Real, kRows, kVectors>(sums, start, to);
  } else {
    store_tile<false, Real, kRows, kVectors>(sums, start, to);
  }
}

// Only the kernels that do most of the work are worth the code.
template <class Real>
constexpr bool is_worth_unrolling(int64_t rows, Form form) {
  return std::is_same_v<Real, float> &&
         2 * rows > (form == Form::kWindows ? kWindowRows : kTileRows);
}

// Some rows by some strips, in tiles of one size. Being static, it is specialised for a lone
// caller.
template <class Real, int64_t kRows, int64_t kVectors, Form kForm>
static HWY_NOINLINE HWY_FLATTEN void multiply_tiles(const gemm::Product<Real>& given, Range rows,
                                                    Range strips, gemm::Lookahead* lookahead) {
  // One line in about 24 cycles is as much as main memory gives a core.
  constexpr int64_t kStepsPerLine = 4;
  constexpr int64_t kUnrolled = is_worth_unrolling<Real>(kRows, kForm) ? kStepsPerLine : 1;
  const gemm::Product<Real> product = given;  // Vector stores may alias anything that is not local.
  size_t pending = lookahead != nullptr ? lookahead->size() : 0;
  for (int64_t row = rows.begin; row < rows.end; row += kRows) {
    for (int64_t strip = strips.begin; strip < strips.end; ++strip) {
      VectorTile<Real, kRows, kVectors> sums;
      clear_tile<Real, kRows, kVectors>(sums);
      const auto add = [&](auto& operands, int64_t depth) HWY_ATTR {
        for (int64_t groups = depth / kStepsPerLine; groups > 0; --groups) {
          if (pending > 0) lookahead->prefetch(--pending);
          for (int64_t steps = kStepsPerLine; steps > 0; steps -= kUnrolled) {
            operands.template add_products<kUnrolled, kVectors>(sums);
            if constexpr (kUnrolled == 1) steps = opaque(steps);
          }
        }
        for (int64_t rest = opaque(depth % kStepsPerLine); rest > 0; --rest) {
          operands.template add_products<1, kVectors>(sums);
        }
      };
      const Matrix<const Real>& left = product.left;
      const Real* const right = product.right + strip * product.strip_stride;
      if constexpr (kForm == Form::kWindows) {
        WindowOperands<Real, kRows> operands(left.data, product.windows.origins + row, right);
        for (const Range piece : product.windows.pieces) {
          operands.go_to(piece.begin);
          add(operands, piece.size());
        }
      } else {
        Operands<Real, kRows, kForm> operands(
            {left.at(row, 0), left.row_stride, left.column_stride}, right, product.right_stride);
        add(operands, product.depth);
      }

      finish_tile<Real, kRows, kVectors>(sums, product, row, strip);
    }
  }
  if (lookahead != nullptr) lookahead->shrink_to(pending);
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
