#include "window/tiles.h"

#include <algorithm>
#include <utility>

#include "base/caches.h"
#include "base/copy_matrix.h"
#include "window/share.h"
#include "window/taps.h"

namespace askew::window {
namespace {

// A tile stays in the second-level cache, with room for what it is copied from.
int64_t tile_bytes() { return caches().second / 8 * 5; }

constexpr int64_t kMaxScratchBytes = int64_t{32} << 20;

// Channels in a block. Adjacent ones are read in long runs, which the processor prefetches. Planes
// are each a stream of their own, so they come four vectors at a time.
constexpr int64_t kAdjacentChannels = Tile::kMaxBlock;
constexpr int64_t kPlanarVectors = 4;

// Shorter rows are not worth cutting.
constexpr int64_t kLongRow = 64;

// From the first position that `outputs` read to the last.
Range inputs_of(const WindowAxis& axis, Range outputs) {
  if (outputs.size() == 0) return {};
  const auto clamp = [&](int64_t position) { return std::clamp<int64_t>(position, 0, axis.input); };
  return {clamp(position_of(axis, outputs.begin, 0)),
          clamp(position_of(axis, outputs.end - 1, 0) + axis.extent())};
}

// The outputs whose extent meets `inputs`.
Range outputs_of(const WindowAxis& axis, Range inputs) {
  return inside(position_of(axis, 0, axis.kernel - 1) - inputs.begin, axis.step.stride, axis.output,
                inputs.size() + axis.extent() - 1);
}

// How much of a tile's side lies within a window's reach of the next tile. Cutting a side that is
// no longer would save little memory, and could multiply the time by a window's whole extent.
int64_t shared_with_neighbour(const WindowAxis& axis, bool backward) {
  const int64_t reach = std::min(axis.extent(), axis.input) - 1;
  return backward ? reach : reach / axis.step.stride;
}

Point size_of(const Box& box) { return {{box[0].size(), box[1].size(), box[2].size()}}; }

// Some channels of one image of a tensor.
struct Block {
  const Volume& volume;
  DType dtype;
  int64_t image;
  Range channels;

  Patch in_place() const {
    return {volume.at<float>({image, channels.begin, {}}), volume.strides, 0};
  }

  // Calls copy(tensor's matrix, patch's matrix, pixels) for each evenly spaced run of the box.
  template <class Copy>
  void for_each_run(const Box& box, const Patch& patch, const Copy& copy) const {
    Point runs = size_of(box);
    if (product(runs) == 0) return;
    int64_t pixels = 1;
    for (int64_t axis = kWidth; axis >= 0; --axis) {
      if (volume.strides[axis] != pixels * volume.strides[kWidth] ||
          patch.strides[axis] != pixels * patch.strides[kWidth]) {
        break;
      }
      pixels *= std::exchange(runs[axis], 1);
    }
    const View view{.data = volume.data, .shape = {}, .strides = {}, .dtype = dtype, .device = {}};
    for (int64_t z = 0; z < runs[kDepth]; ++z) {
      for (int64_t y = 0; y < runs[kHeight]; ++y) {
        const Point point{{box[kDepth].begin + z, box[kHeight].begin + y, box[kWidth].begin}};
        copy(ViewMatrix{view, volume.offset({image, channels.begin, point}), volume.strides[kWidth],
                        volume.channel_stride},
             Matrix<float>{patch.at(point), patch.strides[kWidth], 1}, pixels);
      }
    }
  }

  void read(const Box& box, const Patch& patch) const {
    // Lanes past the channels are computed and dropped. Zeros keep them fast.
    if (channels.size() < patch.strides[kWidth]) {
      std::fill_n(patch.data, product(size_of(box)) * patch.strides[kWidth], 0.0F);
    }
    for_each_run(box, patch, [&](const ViewMatrix& from, Matrix<float> to, int64_t pixels) {
      read_matrix(from, to, pixels, channels.size());
    });
  }

  void write(const Box& box, const Patch& patch) const {
    for_each_run(box, patch, [&](const ViewMatrix& to, Matrix<const float> from, int64_t pixels) {
      write_matrix(from, to, pixels, channels.size());
    });
  }
};

// Takes a dense patch from the front of `scratch`.
Patch take_patch(float*& scratch, const Box& box, int64_t channels) {
  const Point strides = dense_strides(size_of(box), channels);
  const Point corner{{box[0].begin, box[1].begin, box[2].begin}};
  return {std::exchange(scratch, scratch + product(size_of(box)) * channels), strides,
          dot(corner, strides)};
}

}  // namespace

Tiles::Tiles(const PoolProblem& problem, const PoolKernels& kernels, Pass pass)
    : problem_(problem),
      kernels_(kernels),
      backward_(pass == Pass::kBackward),
      result_(backward_ ? problem.grad_input : problem.output),
      block_(std::min(problem.input.has_adjacent_channels() ? kAdjacentChannels
                                                            : kPlanarVectors * kernels.lanes,
                      round_up(result_.channels, kernels.lanes))),
      size_(result_.size) {
  while (working_bytes(size_).value() > tile_bytes() && shrink(false)) {
  }
}

Tiles::Floats Tiles::floats_of(const Point& size) const {
  const int64_t channels = block_ + result_.channels % kernels_.lanes;
  Floats floats{channels, channels};
  for (int64_t i = 0; i < kMaxAxes; ++i) {
    const WindowAxis& axis = problem_.geometry.axes[i];
    const int64_t reach = axis.extent() - 1;
    const int64_t inputs =
        backward_ ? size[i] + 2 * reach : (size[i] - 1) * axis.step.stride + 1 + reach;
    const int64_t outputs = backward_ ? (size[i] + reach - 1) / axis.step.stride + 1 : size[i];
    floats.input = floats.input * std::min(inputs, axis.input);
    floats.output = floats.output * std::min(outputs, axis.output);
  }
  return floats;
}

Checked Tiles::working_bytes(const Point& size) const {
  const Floats floats = floats_of(size);
  return (floats.input * (backward_ ? 2 : 1) + floats.output) * kSizeOf<float>;
}

bool Tiles::is_in_place(const Volume& volume) const {
  return problem_.dtype == DType::kFloat32 && volume.channels >= kernels_.lanes &&
         (volume.channel_stride == 1 || volume.channels == 1);
}

Checked Tiles::scratch_bytes() const {
  const Floats floats = floats_of(size_);
  const bool reads_input = !backward_ || problem_.pooling.kind != Kind::kAvg;
  const int inputs = (reads_input && !is_in_place(problem_.input) ? 1 : 0) + (backward_ ? 1 : 0);
  const int outputs = is_in_place(problem_.output) ? 0 : 1;
  return (floats.input * inputs + floats.output * outputs) * kSizeOf<float>;
}

bool Tiles::are_modest() const { return scratch_bytes().value() <= kMaxScratchBytes; }

// Halves the side that saves most, or else the block. Unless it `must`, it leaves alone a side
// whose halves would overlap a lot, and a block of no more vectors than the kernels take at once.
bool Tiles::shrink(bool must) {
  const auto halve_block = [&](int64_t least_vectors) {
    if (block_ <= least_vectors * kernels_.lanes) return false;
    block_ = round_up(block_ / 2, kernels_.lanes);
    return true;
  };
  // Blocks share no windows, which going backward would be computed twice.
  if (backward_ && halve_block(kPlanarVectors)) return true;
  const int64_t bytes = working_bytes(size_).value();
  int64_t least = must ? bytes : bytes / 3 * 2;
  Point best{};
  for (int64_t axis = 0; axis < kMaxAxes; ++axis) {
    if (axis == kWidth && size_[axis] < kLongRow && !must) continue;
    if (size_[axis] <= shared_with_neighbour(problem_.geometry.axes[axis], backward_)) continue;
    Point half = size_;
    half[axis] = ceil_div(half[axis], 2);
    if (const int64_t after = working_bytes(half).value(); after < least) {
      least = after;
      best = half;
    }
  }
  if (best[kWidth] != 0) {
    size_ = best;
    return true;
  }
  return halve_block(must || !problem_.input.has_adjacent_channels() ? 1 : kPlanarVectors);
}

// `corner` counts blocks and tiles, not channels and pixels.
void Tiles::compute(const Site& corner, float* scratch) const {
  Range channels{corner.channel * block_, (corner.channel + 1) * block_};
  if (result_.channels - channels.end < kernels_.lanes) channels.end = result_.channels;
  Tile tile{};
  tile.channels = std::max(channels.size(), kernels_.lanes);
  Box own{};
  Box inputs{};
  for (int64_t i = 0; i < kMaxAxes; ++i) {
    const WindowAxis& axis = problem_.geometry.axes[i];
    own[i] = {corner.point[i] * size_[i],
              std::min((corner.point[i] + 1) * size_[i], result_.size[i])};
    tile.outputs[i] = backward_ ? outputs_of(axis, own[i]) : own[i];
    inputs[i] = inputs_of(axis, tile.outputs[i]);
    if (!backward_) continue;
    if (inputs[i].size() == 0) inputs[i] = own[i];
    inputs[i] = {std::min(inputs[i].begin, own[i].begin), std::max(inputs[i].end, own[i].end)};
  }

  const auto block_of = [&](const Volume& volume) {
    return Block{volume, problem_.dtype, corner.image, channels};
  };
  const auto fetch = [&](const Volume& volume, const Box& box) {
    if (is_in_place(volume)) return block_of(volume).in_place();
    const Patch patch = take_patch(scratch, box, tile.channels);
    block_of(volume).read(box, patch);
    return patch;
  };
  if (backward_) {
    tile.sums = take_patch(scratch, inputs, tile.channels);
    std::fill(tile.sums.data, scratch, 0.0F);
    tile.input = problem_.pooling.kind == Kind::kAvg ? tile.sums : fetch(problem_.input, inputs);
    tile.output = fetch(problem_.output, tile.outputs);
    kernels_.tile_backward(problem_, tile);
    block_of(result_).write(own, tile.sums);
  } else {
    const bool in_place = is_in_place(result_);
    tile.input = fetch(problem_.input, inputs);
    tile.output = in_place ? block_of(result_).in_place() : take_patch(scratch, own, tile.channels);
    kernels_.tile(problem_, tile);
    if (!in_place) block_of(result_).write(own, tile.output);
  }
}

bool Tiles::run(Context& context) {
  while (!context.allows(whole_lines(scratch_bytes())) && shrink(true)) {
  }
  const int64_t vectors = std::max<int64_t>(result_.channels / kernels_.lanes, 1);
  Grid grid{result_.images, ceil_div(vectors, block_ / kernels_.lanes), {}, true};
  for (int64_t i = 0; i < kMaxAxes; ++i) grid.size[i] = ceil_div(result_.size[i], size_[i]);

  const int64_t cycles_per_tap = problem_.pooling.kind == Kind::kPnorm ? 6 : 1;
  const Checked taps = floats_of(size_).output * product(most_taps(problem_.geometry));
  const Checked cycles =
      Checked(taps.value() / kernels_.lanes) * cycles_per_tap + working_bytes(size_).value() / 16;
  return share(context, {grid.count(), cycles * (backward_ ? 2 : 1), scratch_bytes()},
               [&](Range tiles, std::byte* scratch) {
                 Site corner = grid.site(tiles.begin);
                 for (int64_t i = 0; i < tiles.size(); ++i, grid.advance(corner)) {
                   compute(corner, reinterpret_cast<float*>(scratch));
                 }
               });
}

}  // namespace askew::window
