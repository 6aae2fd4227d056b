// Nearest upsampling on the CPU.
#include <algorithm>
#include <cstring>

#include "window/back_ends.h"
#include "window/share.h"
#include "window/upsample_kernel.h"

namespace askew::window {
namespace {

template <class Word>
constexpr int64_t kChunk = 16 / kSizeOf<Word>;

template <class Word>
void copy_words(const Word* from, Word* to, int64_t count) {
  std::memcpy(to, from, static_cast<size_t>(count) * sizeof(Word));
}

// For adjacent words. Each is stored in whole chunks, and the next overwrites what is too much.
template <class Word>
void repeat(const Word* from, Word* to, int64_t count, int64_t factor) {
  const int64_t whole = std::max<int64_t>(count - (kChunk<Word> - 1), 0);
  for (int64_t x = 0; x < whole; ++x) {
    const Word word = from[x];
    for (int64_t i = 0; i < factor; i += kChunk<Word>) {
      std::fill_n(to + x * factor + i, kChunk<Word>, word);
    }
  }
  for (int64_t x = whole; x < count; ++x) std::fill_n(to + x * factor, factor, from[x]);
}

// For adjacent pixels of fewer words than two chunks, in the same way.
template <class Word>
void repeat_pixels(const Word* from, Word* to, int64_t count, int64_t factor, int64_t words) {
  constexpr int64_t kPair = 2 * kChunk<Word>;
  const int64_t whole = std::max<int64_t>(count - ceil_div(kPair, words), 0);
  for (int64_t x = 0; x < whole; ++x) {
    for (int64_t i = 0; i < factor; ++i) {
      copy_words(from + x * words, to + (x * factor + i) * words, kPair);
    }
  }
  for (int64_t u = whole * factor; u < count * factor; ++u) {
    std::copy_n(from + u / factor * words, words, to + u * words);
  }
}

// One row, of one channel or of all.
struct Row {
  int64_t width;  // The input's.
  int64_t factor;
  int64_t channels;
  int64_t from_column;  // Strides.
  int64_t from_channel;
  int64_t to_column;

  bool is_planar() const { return channels == 1 && from_column == 1 && to_column == 1; }

  // Whether a pixel is worth a call of memcpy.
  template <class Word>
  bool has_long_pixels() const {
    return from_channel == 1 && channels >= 2 * kChunk<Word>;
  }

  template <class Word>
  void widen(const Word* from, Word* to) const {
    if (is_planar()) return repeat(from, to, width, factor);
    if (has_long_pixels<Word>()) {
      for (int64_t x = 0; x < width; ++x) {
        for (int64_t i = 0; i < factor; ++i) {
          copy_words(from + x * from_column, to + (x * factor + i) * to_column, channels);
        }
      }
      return;
    }
    if (from_channel == 1 && from_column == channels && to_column == channels) {
      return repeat_pixels(from, to, width, factor, channels);
    }
    for (int64_t c = 0; c < channels; ++c) {
      for (int64_t i = 0; i < factor; ++i) {
        for (int64_t x = 0; x < width; ++x) {
          to[(x * factor + i) * to_column + c] = from[x * from_column + c * from_channel];
        }
      }
    }
  }
};

template <class Word>
void upsample_rows(const UpsampleProblem problem, const Row row, const Grid grid, Range rows) {
  const Point& factors = problem.factors;
  // Where widening is slower than a copy, a row's repeats are copied from it.
  const bool copies = row.to_column == row.channels && !row.has_long_pixels<Word>();
  Site site = grid.site(rows.begin);
  for (int64_t i = 0; i < rows.size(); ++i, grid.advance(site)) {
    const Word* const from = problem.input.at<const Word>(site);
    const Point corner{
        {site.point[kDepth] * factors[kDepth], site.point[kHeight] * factors[kHeight], 0}};
    Word* const first = problem.output.at<Word>({site.image, site.channel, corner});
    for (int64_t z = 0; z < factors[kDepth]; ++z) {
      for (int64_t y = 0; y < factors[kHeight]; ++y) {
        Word* const to = first + dot({{z, y, 0}}, problem.output.strides);
        if (copies && to != first) {
          copy_words(first, to, row.width * row.factor * row.channels);
        } else {
          row.widen(from, to);
        }
      }
    }
  }
}

}  // namespace

void upsample_on_cpu(Context& context, const UpsampleProblem& problem) {
  const Volume& input = problem.input;
  const Row row{.width = input.size[kWidth],
                .factor = problem.factors[kWidth],
                .channels = problem.output.has_adjacent_channels() ? input.channels : 1,
                .from_column = input.strides[kWidth],
                .from_channel = input.channel_stride,
                .to_column = problem.output.strides[kWidth]};
  const Grid grid = input.rows(row.channels);
  const int64_t bytes =
      row.width * row.channels * product(problem.factors) * size_of(problem.dtype);
  auto* const spread = row.is_planar() ? spreading_kernel(problem) : nullptr;
  share(context, {grid.count(), bytes / 12 + 20}, [&](Range rows, std::byte*) {
    if (spread != nullptr) return spread(problem, rows);
    with_word_of(problem.dtype, [&]<class Word>(Word /*type*/) {
      if constexpr (sizeof(Word) > 1) upsample_rows<Word>(problem, row, grid, rows);
    });
  });
}

}  // namespace askew::window
