// Columns on the CPU. Each tap of each channel is a strided copy of one box of the volume.
#include <algorithm>

#include "window/back_ends.h"
#include "window/formulas.h"
#include "window/share.h"
#include "window/taps.h"

namespace askew::window {
namespace {

// The outputs for which one tap is real, and what they read.
struct TapBox {
  PerAxis<Range> outputs{};
  Point first{};  // The position that the first of them reads.
  Point steps{};  // From one to the next.
  bool empty = false;

  TapBox(const Geometry& geometry, const Point& tap) {
    for (int64_t i = 0; i < kMaxAxes; ++i) {
      const WindowAxis& axis = geometry.axes[i];
      outputs[i] = outputs_inside(axis, tap[i]);
      empty = empty || outputs[i].size() == 0;
      if (empty) return;
      first[i] = position_of(axis, outputs[i].begin, tap[i]);
      steps[i] = outputs[i].size() > 1 ? axis.step.stride : 1;
    }
  }

  bool holds_row(int64_t z, int64_t y) const {
    return !empty && z >= outputs[kDepth].begin && z < outputs[kDepth].end &&
           y >= outputs[kHeight].begin && y < outputs[kHeight].end;
  }

  // What the first real tap of such a row reads.
  Point start_of_row(int64_t z, int64_t y) const {
    return {{first[kDepth] + (z - outputs[kDepth].begin) * steps[kDepth],
             first[kHeight] + (y - outputs[kHeight].begin) * steps[kHeight], first[kWidth]}};
  }
};

// Calls visit(to[x * to_step], from[x * from_step]). The usual steps are constants, which lets the
// compiler use vectors.
template <class To, class From, class Visit>
void zip(To* __restrict to, int64_t to_step, const From* __restrict from, int64_t from_step,
         int64_t count, const Visit& visit) {
  const auto loop = [&](int64_t a, int64_t b) {
    for (int64_t x = 0; x < count; ++x) visit(to[x * a], from[x * b]);
  };
  if (to_step == 1 && from_step == 1) return loop(1, 1);
  loop(to_step, from_step);
}

// `tap` is a site in a grid whose points are the kernel's.
template <class Word>
void copy_tap(const ColumnsProblem& problem, const Site& tap) {
  const Volume columns = problem.columns;
  const TapBox box(problem.geometry, tap.point);
  const int64_t step = columns.strides[kWidth];
  Word* const plane =
      columns.at<Word>({tap.image, tap.channel, {}}) + dot(tap.point, problem.tap_strides);
  for (int64_t z = 0; z < columns.size[kDepth]; ++z) {
    for (int64_t y = 0; y < columns.size[kHeight]; ++y) {
      Word* const row = plane + dot({{z, y, 0}}, columns.strides);
      const Range real = box.holds_row(z, y) ? box.outputs[kWidth] : Range{};
      for (int64_t x = 0; x < real.begin; ++x) row[x * step] = 0;
      for (int64_t x = real.end; x < columns.size[kWidth]; ++x) row[x * step] = 0;
      if (real.size() == 0) continue;
      zip(row + real.begin * step, step,
          problem.volume.at<const Word>({tap.image, tap.channel, box.start_of_row(z, y)}),
          box.steps[kWidth] * problem.volume.strides[kWidth], real.size(),
          [](Word& to, Word from) { to = from; });
    }
  }
}

template <class T>
void add_tap(const ColumnsProblem& problem, const Site& tap, double* sums) {
  const TapBox box(problem.geometry, tap.point);
  if (box.empty) return;
  const Volume& columns = problem.columns;
  const Point strides = dense_strides(problem.volume.size);
  const T* const plane =
      columns.at<const T>({tap.image, tap.channel, {}}) + dot(tap.point, problem.tap_strides);
  for (int64_t z = box.outputs[kDepth].begin; z < box.outputs[kDepth].end; ++z) {
    for (int64_t y = box.outputs[kHeight].begin; y < box.outputs[kHeight].end; ++y) {
      zip(sums + dot(box.start_of_row(z, y), strides), box.steps[kWidth],
          plane + dot({{z, y, box.outputs[kWidth].begin}}, columns.strides),
          columns.strides[kWidth], box.outputs[kWidth].size(),
          [](double& sum, const T& term) { sum += load<double>(&term); });
    }
  }
}

}  // namespace

void to_columns_on_cpu(Context& context, const ColumnsProblem& problem) {
  const Grid taps{problem.volume.images, problem.volume.channels, problem.kernel, false};
  share(context, {taps.count(), product(problem.columns.size) + 50}, [&](Range some, std::byte*) {
    with_word_of(problem.dtype, [&]<class Word>(Word /*type*/) {
      if constexpr (sizeof(Word) > 1) {
        Site tap = taps.site(some.begin);
        for (int64_t i = 0; i < some.size(); ++i, taps.advance(tap)) copy_tap<Word>(problem, tap);
      }
    });
  });
}

void from_columns_on_cpu(Context& context, const ColumnsProblem& problem) {
  const Grid taps{1, 1, problem.kernel, false};
  const Checked cycles = (Checked(product(problem.columns.size)) + 50) * taps.count();
  with_float_of(problem.dtype, [&]<class T>(T /*type*/) {
    sum_planes<T>(context, problem.volume, cycles, [&](const Site& plane, double* sums) {
      for (Site tap{}; tap.image == 0; taps.advance(tap)) {
        add_tap<T>(problem, {plane.image, plane.channel, tap.point}, sums);
      }
    });
  });
}

}  // namespace askew::window
