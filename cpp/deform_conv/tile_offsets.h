// Reading the offsets and the mask of one offset group over one tile, and writing their gradients.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/reals.h"
#include "conv/map.h"
#include "deform_conv/band.h"
#include "deform_conv/sampling.h"
#include "deform_conv/spread.h"
#include "gemm/lookahead.h"

namespace askew::deform_conv {

// It holds them in scratch memory, a channel to a row.
template <class Real>
class TileOffsets {
 public:
  // `offsets` has two rows for each tap, and `masks` one. Rows are `stride` apart.
  TileOffsets(const BandPass& pass, int64_t image, int64_t group, int64_t stride,
              std::byte* offsets, std::byte* masks)
      : pass_(pass),
        image_(image),
        taps_{group * pass.problem.filter.taps(), (group + 1) * pass.problem.filter.taps()},
        stride_(stride),
        offsets_(reinterpret_cast<Real*>(offsets)),
        masks_(reinterpret_cast<Real*>(masks)) {}

  void read_offsets(Range pixels) {
    pixels_ = pixels;
    origins_.set(pass_.problem, pixels);
    pass_.offset.read<Real>(image_, offset_channels(), pixels, {offsets_, 1, stride_});
  }

  void read_mask() {
    if (pass_.mask.given()) {
      pass_.mask.read<Real>(image_, taps_, pixels_, {masks_, 1, stride_});
    } else {
      std::fill_n(masks_, taps_.size() * stride_, Real{1});
    }
  }

  void expect(gemm::Lookahead& lookahead, Range pixels) const {
    pass_.offset.expect(lookahead, image_, offset_channels(), pixels);
    pass_.mask.expect(lookahead, image_, taps_, pixels);
  }

  // The input row that the tile's dead samples belong to.
  int32_t home() const {
    return std::clamp(origins_.y[0], 0, static_cast<int32_t>(pass_.problem.y.input - 1));
  }

  size_t pixels() const { return static_cast<size_t>(pixels_.size()); }

  TapOffsets<Real> tap(int64_t index) const {
    const Real* const down = offsets_ + 2 * index * stride_;
    return origins_.tap<Real>(pass_.problem, pixels(), index, down, down + stride_,
                              masks_ + index * stride_);
  }

  // Gradients that are all written take the place of their tap's values, and leave together.
  void keep(int64_t index, const TapGradients<Real>& gradients) const {
    std::copy_n(gradients.down.begin(), pixels(), offsets_ + 2 * index * stride_);
    std::copy_n(gradients.right.begin(), pixels(), offsets_ + (2 * index + 1) * stride_);
    std::copy_n(gradients.mask.begin(), pixels(), masks_ + index * stride_);
  }

  void write_kept() const {
    if (pass_.grad_offset.given()) {
      pass_.grad_offset.write<Real>(image_, offset_channels(), pixels_, {offsets_, 1, stride_});
    }
    if (pass_.grad_mask.given()) {
      pass_.grad_mask.write<Real>(image_, taps_, pixels_, {masks_, 1, stride_});
    }
  }

  void write_some(int64_t index, const TapGradients<Real>& gradients, const Chosen& chosen) const {
    const int64_t channel = taps_.begin + index;
    write_channel(pass_.grad_offset, 2 * channel, gradients.down.data(), chosen.list());
    write_channel(pass_.grad_offset, 2 * channel + 1, gradients.right.data(), chosen.list());
    write_channel(pass_.grad_mask, channel, gradients.mask.data(), chosen.list());
  }

 private:
  Range offset_channels() const { return {2 * taps_.begin, 2 * taps_.end}; }

  void write_channel(const conv::Map& map, int64_t channel, const Real* values,
                     std::span<const int32_t> chosen) const {
    if (!map.given()) return;
    with_element_of<Real>(map.dtype(), [&]<class T>(T /*type*/) {
      auto next = chosen.begin();
      map.for_each_stretch(image_, channel, pixels_, [&](Stretch part, const ViewMatrix& to) {
        for (; next != chosen.end() && *next < part.index + part.count; ++next) {
          *to.as<T>().at(*next - part.index, 0) = static_cast<T>(values[*next]);
        }
      });
    });
  }

  const BandPass& pass_;
  int64_t image_;
  Range taps_;  // As channels of the mask.
  int64_t stride_;
  Real* offsets_;
  Real* masks_;
  Range pixels_;
  Origins origins_;
};

}  // namespace askew::deform_conv
