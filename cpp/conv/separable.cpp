#include "conv/separable.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <limits>

#include "base/caches.h"
#include "base/fixed_array.h"
#include "base/views.h"

namespace askew::conv {
namespace {

// The forward pass works in pieces whose intermediate is still in cache when it is read: about a
// core's second level for each thread, or a large GPU's.
constexpr int64_t kPieceBytesOnGpu = int64_t{32} << 20;

// Whole images, or a band of the rows of one.
struct Piece {
  int64_t images;
  int64_t rows;

  // The largest of at most `most_rows` in all that cuts the problem evenly.
  static Piece of(const Problem& problem, int64_t most_rows) {
    const auto even = [](int64_t count, int64_t most) {
      return ceil_div(count, ceil_div(count, most));
    };
    const int64_t height = problem.y.output;
    if (most_rows < height) return {1, even(height, std::max<int64_t>(most_rows, 1))};
    return {even(problem.images, most_rows / height), height};
  }

  // Of its intermediate.
  int64_t bytes(Problem depthwise, const View& input) const {
    depthwise.images = images;
    depthwise.y.output = rows;
    return intermediate_bytes(depthwise, input);
  }
};

// The pieces that a call may be done in, best first. They halve from the one that suits the cache
// down to one row. Under a limit, those that take over half the memory come last.
class Pieces {
 public:
  Pieces(const Context& context, const Problem& depthwise, const View& input) {
    const int64_t target = context.device().is_cuda()
                               ? kPieceBytesOnGpu
                               : 2 * caches().second * context.executor().threads();
    const int64_t row_bytes = Piece{1, 1}.bytes(depthwise, input);
    for (int64_t most_rows = std::max<int64_t>(target / row_bytes, 1); most_rows > 0;) {
      const Piece piece = Piece::of(depthwise, most_rows);
      list_[count_++] = piece;
      most_rows = piece.images * piece.rows / 2;
    }
    const auto leaves_half = [&](const Piece& piece) {
      return context.allows(2 * piece.bytes(depthwise, input));
    };
    // NOLINTNEXTLINE(modernize-use-ranges): Clang 14 cannot compile the subrange of libstdc++ 12.
    std::rotate(begin(), std::find_if(begin(), end() - 1, leaves_half), end());
  }

  Piece* begin() { return list_.begin(); }
  Piece* end() { return list_.begin() + count_; }

 private:
  FixedArray<Piece, 64> list_{};
  int64_t count_ = 0;
};

}  // namespace

Problem pointwise_problem(const Problem& depthwise, const gemm::Filter& pointwise) {
  const auto axis = [](int64_t size) {
    return WindowAxis{.input = size, .kernel = 1, .output = size, .step = {}};
  };
  return {pointwise, depthwise.images, axis(depthwise.y.output), axis(depthwise.x.output),
          depthwise.allow_tf32};
}

View intermediate(const Problem& depthwise, const View& input, void* data) {
  const Shape shape = depthwise.output_shape();
  const Nchw<std::byte> source(&input);
  const bool channels_last = std::abs(source.channel_stride) < std::abs(source.column_stride);
  return {.data = data,
          .shape = shape,
          .strides = channels_last ? channels_last_strides(shape) : row_major_strides(shape),
          .dtype = intermediate_dtype(input.device, input.dtype),
          .device = input.device};
}

int64_t intermediate_bytes(const Problem& depthwise, const View& input) {
  const DType dtype = intermediate_dtype(input.device, input.dtype);
  return round_up(dense_bytes(dtype, depthwise.output_shape()), kCacheLine);
}

Separable::Separable(const Packing& depthwise, const Packing& pointwise, Device device)
    : depthwise_(depthwise),
      pointwise_(pointwise),
      depthwise_bytes_(conv::packed_bytes(device, depthwise)),
      pointwise_bytes_(conv::packed_bytes(device, pointwise)) {}

void Separable::pack(Sequence& sequence, const Tensors& tensors, std::byte* packed) const {
  sequence.pack(depthwise_, {.weight = &tensors.depthwise}, packed);
  sequence.pack(pointwise_, {.weight = &tensors.pointwise, .bias = tensors.bias},
                packed + depthwise_bytes_);
}

void Separable::add_piece(Sequence& sequence, const Problem& whole, const std::byte* packed,
                          Range images, Range rows, const View& input, const View& output) const {
  // The input's rows that the band reads. One that lies in the padding still gets a row to miss.
  const int64_t origin = whole.y.origin(rows.begin);
  const int64_t top = std::clamp<int64_t>(origin, 0, whole.y.input - 1);
  const int64_t bottom =
      std::clamp(whole.y.origin(rows.end - 1) + whole.y.extent(), top + 1, whole.y.input);
  Problem piece = whole;
  piece.images = images.size();
  piece.y.input = bottom - top;
  piece.y.output = rows.size();
  piece.y.step.before = top - origin;

  const auto part = [&](const View& view, int64_t first, int64_t count) {
    return sliced(sliced(view, 0, images.begin, images.size()), 2, first, count);
  };
  const View between = intermediate(piece, input, sequence.kept());
  sequence.add(
      Forward{piece, depthwise_, {.packed = packed}, part(input, top, bottom - top), between});
  sequence.add(Forward{pointwise_problem(piece, pointwise_.filter),
                       pointwise_,
                       {.packed = packed + depthwise_bytes_},
                       between,
                       part(output, rows.begin, rows.size())});
}

void Separable::forward(Context& context, const Problem& depthwise, const void* packed,
                        const Tensors* tensors, const View& input, const View& output) const {
  // A call keeps one piece's intermediate, and after it any weights that it has to pack.
  const auto kept_bytes = [&](const Piece& piece) {
    return (Checked(piece.bytes(depthwise, input)) + (packed == nullptr ? packed_bytes() : 0))
        .value();
  };
  const auto recipe = [&](const Piece& piece) {
    return [&, piece](Sequence& sequence) {
      std::byte* const own = sequence.kept() + piece.bytes(depthwise, input);
      if (packed == nullptr) pack(sequence, *tensors, own);
      const std::byte* weights = packed == nullptr ? own : static_cast<const std::byte*>(packed);
      for (int64_t image = 0; image < depthwise.images; image += piece.images) {
        const Range images{image, std::min(image + piece.images, depthwise.images)};
        for (int64_t row = 0; row < depthwise.y.output; row += piece.rows) {
          const Range rows{row, std::min(row + piece.rows, depthwise.y.output)};
          add_piece(sequence, depthwise, weights, images, rows, input, output);
        }
      }
    };
  };

  // The first that fits. A smaller piece may need more, so a refusal names the least of all.
  Piece chosen{1, 1};
  int64_t least = std::numeric_limits<int64_t>::max();
  for (const Piece& piece : Pieces(context, depthwise, input)) {
    const int64_t bytes = Sequence::measure(context, kept_bytes(piece), recipe(piece));
    if (bytes < least) chosen = piece;
    least = std::min(least, bytes);
    if (context.allows(least)) break;
  }
  Sequence::perform(context, kept_bytes(chosen), least, recipe(chosen));
}

}  // namespace askew::conv
